package azure

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/build"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/policy"

	"github.com/drover/drover/internal/forge"
)

const evaluationsVersion = apiVersion + "-preview.1"

// evaluation is the result of one branch policy for a pull request. The SDK's type leaves the settings and the context
// untyped.
type evaluation struct {
	ID            string `json:"evaluationId"`
	Status        policy.PolicyEvaluationStatus
	Configuration struct {
		IsEnabled, IsBlocking bool
		Type                  struct{ ID, DisplayName string }
		Settings              struct {
			BuildDefinitionID       int
			MinimumApproverCount    int
			StatusGenre, StatusName string

			AllowSquash, AllowNoFastForward, AllowRebase bool
			UseSquashMerge                               *bool // replaces the Allow fields in policies from before 2019
		}
	}
	Context struct {
		BuildID                 int
		BuildDefinitionName     string
		IsExpired               bool
		LastMergeSourceCommitID string
		LastMergeTargetCommitID string
	}
}

func (e evaluation) isBuild() bool { return e.Configuration.Settings.BuildDefinitionID != 0 }

// isMergeTypePolicy reports whether e is for the policy "Limit merge types". Until a completion specifies a method,
// Azure evaluates that policy for a plain merge, so e.Status is meaningless.
func (e evaluation) isMergeTypePolicy() bool {
	return strings.EqualFold(e.Configuration.Type.ID, "fa4e907d-c16b-4a4c-9dfa-4916e5d171ab")
}

// describeMethodRequirement describes what a merge type policy requires, or returns "" if the policy allows method.
func (e evaluation) describeMethodRequirement(method forge.MergeMethod) string {
	settings := e.Configuration.Settings
	isAllowed := map[forge.MergeMethod]bool{forge.MethodSquash: settings.AllowSquash, forge.MethodMerge: settings.AllowNoFastForward, forge.MethodRebase: settings.AllowRebase}
	if only := settings.UseSquashMerge; only != nil && !settings.AllowSquash && !settings.AllowNoFastForward && !settings.AllowRebase {
		isAllowed[forge.MethodSquash], isAllowed[forge.MethodMerge] = *only, !*only
	}
	if isAllowed[method] {
		return ""
	}
	for _, alternative := range []forge.MergeMethod{forge.MethodSquash, forge.MethodMerge, forge.MethodRebase} {
		if isAllowed[alternative] {
			return fmt.Sprintf("merge.method = %q, which the branch's policy allows", alternative)
		}
	}
	return "a person to complete it, since the branch's policy allows only a semi-linear merge"
}

// describeRequirement returns a user-facing description of what the policy requires.
func (e evaluation) describeRequirement() string {
	switch settings := e.Configuration.Settings; {
	case e.isBuild():
		return "a green check from the pipeline " + cmp.Or(e.Context.BuildDefinitionName, fmt.Sprint(settings.BuildDefinitionID))
	case settings.StatusName != "":
		return "a green check " + settings.StatusName
	case settings.MinimumApproverCount > 0:
		return fmt.Sprintf("approval by %d of its reviewers, with no vote against", settings.MinimumApproverCount)
	}
	return fmt.Sprintf("the policy %q to be met", e.Configuration.Type.DisplayName)
}

// listEvaluations lists the policies that apply to a pull request.
func (f *Forge) listEvaluations(ctx context.Context, number int) ([]evaluation, error) {
	repo, err := f.getRepository(ctx)
	if err != nil {
		return nil, err
	}
	all, err := readAllPages[evaluation](ctx, f, request{
		operation: fmt.Sprint("reading the policies of pull request !", number), path: f.projectAPIURL("policy/evaluations"), version: evaluationsVersion,
		query: url.Values{"artifactId": {fmt.Sprintf("vstfs:///CodeReview/CodeReviewId/%s/%d", repo.Project.Id, number)}},
	}, defaultPaging)
	return slices.DeleteFunc(all, func(e evaluation) bool {
		return !e.Configuration.IsEnabled || e.Status == policy.PolicyEvaluationStatusValues.NotApplicable
	}), err
}

// convertPolicyBuilds returns a check for each build that a policy runs for pr. A failed optional build counts as
// passing.
func (f *Forge) convertPolicyBuilds(ctx context.Context, pr git.GitPullRequest, evaluations []evaluation) ([]forge.Check, error) {
	all := slices.Clone(evaluations)
	for i, e := range all {
		if cmp.Or(e.Context.LastMergeSourceCommitID, getHeadCommit(pr)) != getHeadCommit(pr) { // the evaluation is for an earlier head commit
			all[i].Status, all[i].Context.BuildID = policy.PolicyEvaluationStatusValues.Queued, 0
		}
	}
	// Omit optional builds that have not started: they may wait indefinitely for a manual trigger.
	all = slices.DeleteFunc(all, func(e evaluation) bool { return !e.isBuild() || !e.Configuration.IsBlocking && e.Context.BuildID == 0 })
	return mapConcurrently(ctx, all, f.convertPolicyBuild)
}

func (f *Forge) convertPolicyBuild(ctx context.Context, e evaluation) (check forge.Check, err error) {
	id := e.Context.BuildID
	check = forge.Check{Name: e.Context.BuildDefinitionName, State: forge.CheckPending, RunID: runRef{buildID: id, isPolicy: true, id: e.ID}.String()}
	if id != 0 {
		check.URL = f.buildURL(id)
	}
	if check.Name == "" {
		var definition build.DefinitionReference
		path := f.projectAPIURL(fmt.Sprint("build/definitions/", e.Configuration.Settings.BuildDefinitionID))
		if err := f.doRequest(ctx, request{operation: "reading a policy's pipeline", path: path}, &definition); err != nil && !isInaccessible(err) {
			return check, err
		}
		check.Name = cmp.Or(deref(definition.Name), fmt.Sprint("pipeline ", e.Configuration.Settings.BuildDefinitionID))
	}
	switch states := policy.PolicyEvaluationStatusValues; {
	case e.Context.IsExpired && id != 0: // expiry is not a failure of the commit; checkMergeRequirements handles expiry
		check.State, err = f.readBuildState(ctx, id)
	case e.Status == states.Approved:
		check.State = forge.CheckSuccess
	case e.Status == states.Rejected, e.Status == states.Broken:
		check.State, check.Description = forge.CheckFailure, fmt.Sprintf("The policy that runs %s is %s.", check.Name, e.Status)
	}
	if check.State == forge.CheckFailure && !e.Configuration.IsBlocking {
		check.State = forge.CheckSuccess
	}
	return check, err
}

func (f *Forge) requeueEvaluation(ctx context.Context, evaluationID string) error {
	return f.doRequest(ctx, request{
		operation: "requeuing a build", method: http.MethodPatch, path: f.projectAPIURL("policy/evaluations/" + url.PathEscape(evaluationID)), version: evaluationsVersion,
	}, nil)
}
