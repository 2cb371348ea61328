package azure

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"

	"github.com/drover/drover/internal/forge"
)

// runRef is the parsed form of forge.Check.Run.
type runRef struct {
	buildID  int    // 0 if the status does not come from a pipeline
	isPolicy bool   // id identifies a policy evaluation instead of a status
	id       string // serialized last; must not contain spaces
}

func (r runRef) String() string { return fmt.Sprint(r.buildID, " ", r.isPolicy, " ", r.id) }

func parseRunRef(check forge.Check) (r runRef) {
	_, _ = fmt.Sscan(check.RunID, &r.buildID, &r.isPolicy, &r.id) // an unparsable value leaves buildID 0
	return r
}

// ListChecks implements forge.PullRequestLifecycle. A pull request's builds run on a merge commit that Azure creates, and are attributed
// to the head commit.
func (f *Forge) ListChecks(ctx context.Context, commit string) ([]forge.Check, error) {
	active, err := f.listActivePullRequests(ctx)
	if err != nil {
		return nil, err
	}
	return f.collectChecks(ctx, commit, slices.DeleteFunc(active, func(pr git.GitPullRequest) bool { return getHeadCommit(pr) != commit }))
}

// collectChecks returns the checks of commit and of pullRequests, whose head commit must be commit.
func (f *Forge) collectChecks(ctx context.Context, commit string, pullRequests []git.GitPullRequest) ([]forge.Check, error) {
	statuses, err := readAllPages[git.GitPullRequestStatus](ctx, f, request{
		operation: fmt.Sprintf("reading the statuses of %.10s", commit), path: f.repoAPIURL("/commits/" + url.PathEscape(commit) + "/statuses"),
		query: url.Values{"latestOnly": {"true"}},
	}, paging{"top", "skip", 100})
	if err != nil {
		return nil, err
	}
	all := f.convertLatestStatuses(statuses)
	for _, pr := range pullRequests {
		if statuses, err = f.listHeadStatuses(ctx, pr); err != nil {
			return nil, err
		}
		evaluations, err := f.listEvaluations(ctx, deref(pr.PullRequestId))
		if err != nil {
			return nil, err
		}
		builds, err := f.convertPolicyBuilds(ctx, pr, evaluations)
		if err != nil {
			return nil, err
		}
		all = slices.Concat(builds, f.convertLatestStatuses(applyStatusPolicies(statuses, evaluations)), all)
	}
	// A pipeline can run for both the branch and the pull request. Keep the worse result.
	worst := []forge.CheckState{forge.CheckFailure, forge.CheckPending, forge.CheckSuccess}
	slices.SortStableFunc(all, func(a, b forge.Check) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), slices.Index(worst, a.State)-slices.Index(worst, b.State))
	})
	return slices.CompactFunc(all, func(a, b forge.Check) bool { return a.Name == b.Name }), nil
}

// listHeadStatuses returns the statuses that were posted on pr for its current head commit.
func (f *Forge) listHeadStatuses(ctx context.Context, pr git.GitPullRequest) ([]git.GitPullRequestStatus, error) {
	number := deref(pr.PullRequestId)
	operation := fmt.Sprint("reading the statuses of pull request !", number)
	statuses, err := readList[git.GitPullRequestStatus](ctx, f, request{operation: operation, path: f.pullRequestPath(number) + "/statuses"})
	if err != nil || len(statuses) == 0 {
		return nil, err
	}
	iterations, err := readList[git.GitPullRequestIteration](ctx, f, request{operation: operation, path: f.pullRequestPath(number) + "/iterations"})
	iterations = slices.DeleteFunc(iterations, func(i git.GitPullRequestIteration) bool {
		return deref(deref(i.SourceRefCommit).CommitId) != getHeadCommit(pr)
	})
	return slices.DeleteFunc(statuses, func(s git.GitPullRequestStatus) bool {
		return !slices.ContainsFunc(iterations, func(i git.GitPullRequestIteration) bool {
			return deref(s.IterationId) == deref(i.Id) || deref(s.IterationId) == 0 && !deref(s.CreationDate).Time.Before(deref(i.CreatedDate).Time)
		})
	}), err
}

// coverageStatus is the name of the status that Azure Pipelines posts automatically for a pipeline that publishes
// coverage.
const coverageStatus = "codecoverage"

func joinStatusName(genre, name string) string { return strings.TrimPrefix(genre+"/"+name, "/") }

// applyStatusPolicies drops coverage statuses that no blocking policy names, and
// turns a failure into a success where only optional policies name the status.
func applyStatusPolicies(statuses []git.GitPullRequestStatus, evaluations []evaluation) []git.GitPullRequestStatus {
	isBlockingByName := map[string]bool{}
	for _, e := range evaluations {
		if settings := e.Configuration.Settings; settings.StatusName != "" {
			name := strings.ToLower(joinStatusName(settings.StatusGenre, settings.StatusName))
			isBlockingByName[name] = isBlockingByName[name] || e.Configuration.IsBlocking
		}
	}
	var applicable []git.GitPullRequestStatus
	for _, s := range statuses {
		name := deref(deref(s.Context).Name)
		isBlocking, hasPolicy := isBlockingByName[strings.ToLower(joinStatusName(deref(deref(s.Context).Genre), name))]
		if name == coverageStatus && !isBlocking {
			continue
		}
		if hasPolicy && !isBlocking && getCheckState(s) == forge.CheckFailure {
			s.State = new(git.GitStatusStateValues.Succeeded)
		}
		applicable = append(applicable, s)
	}
	return applicable
}

func getCheckState(s git.GitPullRequestStatus) forge.CheckState {
	switch states := git.GitStatusStateValues; deref(s.State) {
	case states.Succeeded, states.NotApplicable, "partiallySucceeded":
		return forge.CheckSuccess
	case states.Failed, states.Error:
		return forge.CheckFailure
	}
	return forge.CheckPending
}

// convertLatestStatuses returns one check for the newest status of each name.
func (f *Forge) convertLatestStatuses(statuses []git.GitPullRequestStatus) []forge.Check {
	slices.SortFunc(statuses, func(a, b git.GitPullRequestStatus) int { return deref(a.Id) - deref(b.Id) })
	byName := map[string]forge.Check{}
	for _, s := range statuses {
		name, handle := deref(deref(s.Context).Name), runRef{buildID: f.parseBuildID(deref(s.TargetUrl)), id: strconv.Itoa(deref(s.Id))}
		if name == coverageStatus { // the linked build has passed, so its log and a retry are useless
			handle.buildID = 0
		}
		check := forge.Check{State: getCheckState(s), RunID: handle.String(), URL: deref(s.TargetUrl), Description: deref(s.Description)}
		if handle.buildID != 0 { // use the pipeline's name, as convertPolicyBuild does
			check.Name, check.URL = strings.TrimPrefix(name, "build/"), f.buildURL(handle.buildID)
		} else {
			check.Name = joinStatusName(deref(deref(s.Context).Genre), name)
		}
		byName[check.Name] = check
	}
	return slices.Collect(maps.Values(byName))
}

// parseBuildID returns the ID of the build that link refers to, or 0 if link is not a build of this organization.
func (f *Forge) parseBuildID(link string) (id int) {
	if strings.HasPrefix(link, "vstfs:///Build/Build/") {
		id, _ = strconv.Atoi(path.Base(link))
	} else if address, err := url.Parse(link); err == nil && strings.HasPrefix(strings.ToLower(link), strings.ToLower(f.url)+"/") && strings.HasSuffix(address.Path, "/_build/results") {
		id, _ = strconv.Atoi(address.Query().Get("buildId"))
	}
	return id
}
