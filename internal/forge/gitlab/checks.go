package gitlab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// ListChecks implements forge.PullRequestLifecycle. Each job is a check, and so is each status that another CI reports.
func (f *Forge) ListChecks(ctx context.Context, commit string) ([]forge.Check, error) {
	mergeRequests, _, err := f.api.Commits.ListMergeRequestsByCommit(f.repo, commit, sdk.WithContext(ctx))
	if err = f.wrapError("finding the merge request of "+commit, err); errors.Is(err, forge.ErrNotFound) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var mr *sdk.MergeRequest
	if i := slices.IndexFunc(mergeRequests, func(mr *sdk.BasicMergeRequest) bool { return mr.SHA == commit && mr.State == "opened" }); i >= 0 {
		if mr, err = f.readMergeRequest(ctx, int(mergeRequests[i].IID)); err != nil {
			return nil, err
		}
	}
	return f.collectChecks(ctx, commit, mr)
}

// collectChecks returns the checks of the pipelines on commit and of mr's merged results pipeline. mr is the merge
// request whose head is commit, or nil.
func (f *Forge) collectChecks(ctx context.Context, commit string, mr *sdk.MergeRequest) ([]forge.Check, error) {
	if commit == "" { // a merge request that GitLab is still preparing
		return nil, nil
	}
	pipelines, err := f.listLatestPipelines(ctx, commit)
	if err != nil {
		return nil, err
	}
	if mr != nil && mr.HeadPipeline != nil && mr.HeadPipeline.SHA != commit && strings.HasSuffix(mr.HeadPipeline.Ref, "/merge") {
		// The pipeline runs on a merge commit that GitLab created, and may still belong to an earlier head.
		p := mr.HeadPipeline
		merged, _, err := f.api.Commits.GetCommit(f.repo, p.SHA, nil, sdk.WithContext(ctx))
		if err != nil && !sdk.HasStatusCode(err, http.StatusNotFound) {
			return nil, f.wrapError("reading the commit of a merged results pipeline", err)
		}
		if err == nil && slices.Contains(merged.ParentIDs, commit) {
			pipelines = append(pipelines, &sdk.PipelineInfo{ID: p.ID, SHA: p.SHA, Status: p.Status, WebURL: p.WebURL})
		}
	}
	byName := map[string]forge.Check{}
	for _, pipeline := range pipelines {
		checks, err := f.listJobChecks(ctx, pipeline)
		if err != nil {
			return nil, err
		}
		for _, check := range checks {
			byName[check.Name] = check
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b forge.Check) int { return strings.Compare(a.Name, b.Name) }), nil
}

// ignoredSources are those of pipelines that do not test the commit: schedules, and
// the sources that GitLab calls dangling and keeps out of a ref's status.
var ignoredSources = []string{
	"schedule", "webide", "parent_pipeline", "ondemand_dast_scan", "ondemand_dast_validation",
	"security_orchestration_policy", "container_registry_push", "duo_workflow", "pipeline_execution_policy_schedule",
}

// listLatestPipelines returns the newest pipeline on commit for each ref and source, oldest first.
func (f *Forge) listLatestPipelines(ctx context.Context, commit string) ([]*sdk.PipelineInfo, error) {
	all, err := readAllPages(ctx, func(o ...sdk.RequestOptionFunc) ([]*sdk.PipelineInfo, *sdk.Response, error) {
		return f.api.Pipelines.ListProjectPipelines(f.repo, &sdk.ListProjectPipelinesOptions{ListOptions: newListOptions(), SHA: &commit}, o...)
	})
	if sdk.HasStatusCode(err, http.StatusForbidden) { // GitLab also returns 403 if CI/CD is disabled
		if project, err := f.getProject(ctx); err != nil || project.BuildsAccessLevel == sdk.DisabledAccessControl {
			return nil, err
		}
	}
	newest := map[[2]string]*sdk.PipelineInfo{}
	for _, p := range all {
		if key := [2]string{p.Ref, p.Source}; !slices.Contains(ignoredSources, p.Source) && (newest[key] == nil || p.ID > newest[key].ID) {
			newest[key] = p
		}
	}
	return slices.SortedFunc(maps.Values(newest), func(a, b *sdk.PipelineInfo) int { return cmp.Compare(a.ID, b.ID) }), f.wrapError("listing pipelines", err)
}

// forge.Check.Run is one of these prefixes followed by an ID.
const jobRunPrefix, pipelineRunPrefix = "job/", "pipeline/"

// listJobChecks returns the checks of pipeline, oldest first. A failed or pending pipeline without jobs becomes a
// single check.
func (f *Forge) listJobChecks(ctx context.Context, pipeline *sdk.PipelineInfo) ([]forge.Check, error) {
	statuses, err := readAllPages(ctx, func(o ...sdk.RequestOptionFunc) ([]*sdk.CommitStatus, *sdk.Response, error) {
		return f.api.Commits.GetCommitStatuses(f.repo, pipeline.SHA, &sdk.GetCommitStatusesOptions{ListOptions: newListOptions(), PipelineID: &pipeline.ID}, o...)
	})
	if err != nil {
		return nil, f.wrapError(fmt.Sprintf("listing the jobs of pipeline %d", pipeline.ID), err)
	}
	if state := convertJobStatus(pipeline.Status, false); len(statuses) == 0 && state != forge.CheckSuccess {
		return []forge.Check{{Name: "pipeline", State: state, RunID: fmt.Sprint(pipelineRunPrefix, pipeline.ID), URL: pipeline.WebURL}}, nil
	}
	slices.SortFunc(statuses, func(a, b *sdk.CommitStatus) int { return cmp.Compare(a.ID, b.ID) })
	checks := make([]forge.Check, len(statuses))
	for i, s := range statuses {
		checks[i] = forge.Check{
			Name: s.Name, State: convertJobStatus(s.Status, s.AllowFailure), RunID: fmt.Sprint(jobRunPrefix, s.ID),
			URL: cmp.Or(s.TargetURL, pipeline.WebURL), Description: s.Description,
		}
	}
	return checks, nil
}

func convertJobStatus(status string, allowFailure bool) forge.CheckState {
	failed := status == "failed" || status == "canceled"
	switch {
	case status == "success" || status == "skipped" || allowFailure && (failed || status == "manual"):
		return forge.CheckSuccess
	case failed:
		return forge.CheckFailure
	default:
		return forge.CheckPending
	}
}

func parseRunID(check forge.Check, kind string) (int64, bool) {
	digits, ok := strings.CutPrefix(check.RunID, kind)
	id, err := strconv.ParseInt(digits, 10, 64)
	return id, ok && err == nil
}

// WriteCheckLog implements forge.PullRequestLifecycle. Another CI's status, and a job that triggers a pipeline, have no log.
func (f *Forge) WriteCheckLog(ctx context.Context, check forge.Check, w io.Writer) error {
	operation, message := "reading the log of "+check.Name, check.Description
	if id, ok := parseRunID(check, pipelineRunPrefix); ok {
		pipeline, _, err := f.api.Pipelines.GetPipeline(f.repo, id, sdk.WithContext(ctx))
		if err != nil {
			return f.wrapError(operation, err)
		}
		message = cmp.Or(pipeline.YamlErrors, "the pipeline ended with no job")
	} else if id, ok := parseRunID(check, jobRunPrefix); ok {
		// The SDK's method would buffer the entire log in memory.
		path := fmt.Sprintf("projects/%s/jobs/%d/trace", sdk.PathEscape(f.repo), id)
		request, err := f.api.NewRequest(http.MethodGet, path, nil, []sdk.RequestOptionFunc{sdk.WithContext(httpclient.AsStream(ctx))})
		if err == nil {
			_, err = f.api.Do(request, w)
		}
		if !isInaccessible(err) {
			return f.wrapError(operation, err)
		}
	}
	_, err := io.WriteString(w, message)
	return err
}

func isInaccessible(err error) bool {
	return sdk.HasStatusCode(err, http.StatusNotFound) || sdk.HasStatusCode(err, http.StatusForbidden)
}

// RerunCheck implements forge.Rerunner.
func (f *Forge) RerunCheck(ctx context.Context, check forge.Check) (bool, error) {
	id, ok := parseRunID(check, jobRunPrefix)
	if !ok {
		return false, nil
	}
	_, _, err := f.api.Jobs.RetryJob(f.repo, id, sdk.WithContext(ctx))
	if isInaccessible(err) {
		return false, nil
	}
	return err == nil, f.wrapError("running "+check.Name+" again", err)
}
