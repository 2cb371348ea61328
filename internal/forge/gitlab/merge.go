package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/retry"
	"github.com/drover/drover/internal/sanitize"
)

// requirementByMergeStatus describes the unmet requirement for each blocking detailed_merge_status.
var requirementByMergeStatus = map[string]string{
	"draft_status":               "the merge request is a draft, and must be marked as ready",
	"not_approved":               "more approvals",
	"requested_changes":          "an approval from the reviewer who requested changes",
	"ci_must_pass":               "a pipeline in which all checks pass",
	"ci_still_running":           "the end of the checks that are still running",
	"status_checks_must_pass":    "the external status checks to pass",
	"discussions_not_resolved":   "all threads to be resolved",
	"merge_request_blocked":      "the merge requests that it depends on to be merged",
	"merge_time":                 "the time that is set for the merge to come",
	"jira_association_missing":   "a Jira issue in the title or the description",
	"title_regex":                "a title that matches the project's pattern",
	"locked_paths":               "the locks on its files to be lifted",
	"locked_lfs_files":           "the locks on its LFS files to be lifted",
	"security_policy_violations": "the security policies to be met",
	"commits_status":             "a source branch with commits on it",
}

// MergePullRequest implements forge.PullRequestLifecycle. It is idempotent: repeating a successful merge returns no error.
func (f *Forge) MergePullRequest(ctx context.Context, number int, options forge.MergeOptions) (queued bool, err error) {
	mr, err := f.checkMergeable(ctx, number, options)
	if err != nil || mr.State == "merged" {
		return false, err
	}
	if err := f.checkProjectSettings(ctx, options); err != nil {
		return false, err
	}
	if err := f.setSquash(ctx, mr, options.Method == forge.MethodSquash); err != nil {
		return false, err
	}
	// Override GitLab's default messages, which can quote unsanitized commit messages.
	message := sanitize.JoinParagraphs(options.Title, options.Message).String()
	merged, _, err := f.api.MergeRequests.AcceptMergeRequest(f.repo, int64(number), &sdk.AcceptMergeRequestOptions{
		SHA: &options.HeadCommit, Squash: new(options.Method == forge.MethodSquash), ShouldRemoveSourceBranch: new(false),
		MergeCommitMessage: &message, SquashCommitMessage: &message,
	}, sdk.WithContext(ctx))
	if err != nil {
		return false, f.convertMergeError(ctx, number, options, err)
	} else if merged.State != "merged" {
		return false, fmt.Errorf("%w: GitLab has not finished merging !%d", forge.ErrUnavailable, number)
	}
	return false, nil
}

func isMergeStatusPending(mr *sdk.MergeRequest) bool {
	return mr.State == "locked" || mr.State == "opened" && slices.Contains([]string{"unchecked", "checking", "preparing", "approvals_syncing"}, mr.DetailedMergeStatus)
}

// pollMergeStatus reads a merge request until GitLab has computed its merge status, for about six seconds by default.
// Reading the merge request triggers that computation.
func (f *Forge) pollMergeStatus(ctx context.Context, number int) (mr *sdk.MergeRequest, err error) {
	err = retry.Do(ctx, retry.Backoff{InitialDelay: f.mergePollDelay, MaxAttempts: 7}, func() (shouldRetry bool, err error) {
		mr, err = f.readMergeRequest(ctx, number)
		return err == nil && isMergeStatusPending(mr), err
	})
	return mr, err
}

// checkMergeable reads the merge request and returns an error if anything blocks the merge of options.Commit.
func (f *Forge) checkMergeable(ctx context.Context, number int, options forge.MergeOptions) (*sdk.MergeRequest, error) {
	mr, err := f.pollMergeStatus(ctx, number)
	if err != nil {
		return nil, err
	}
	head, err := f.readHeadCommit(ctx, mr)
	switch status := mr.DetailedMergeStatus; {
	case err != nil:
		return nil, err
	case head != options.HeadCommit:
		return nil, fmt.Errorf("!%d: %w", number, forge.ErrHeadMoved)
	case mr.State == "merged":
		return mr, nil
	case mr.State == "closed":
		return nil, &forge.MergeBlockedError{Code: "closed", Reason: "the merge request is closed, and must be reopened"}
	case head != mr.SHA || isMergeStatusPending(mr):
		return nil, fmt.Errorf("%w: GitLab has not yet computed whether !%d can be merged", forge.ErrUnavailable, number)
	case status == "conflict" || status == "need_rebase":
		return nil, fmt.Errorf("!%d: %w", number, forge.ErrBehind)
	case status != "mergeable":
		return nil, &forge.MergeBlockedError{Code: "status " + status, Reason: cmp.Or(requirementByMergeStatus[status], "what GitLab calls "+f.sanitizeMessage(status))}
	}
	return mr, nil
}

// readHeadCommit reads the head from the source branch, because an open merge request is updated with a delay.
func (f *Forge) readHeadCommit(ctx context.Context, mr *sdk.MergeRequest) (string, error) {
	if mr.State != "opened" || isFromFork(&mr.BasicMergeRequest) {
		return mr.SHA, nil
	}
	branch, _, err := f.api.Branches.GetBranch(f.repo, mr.SourceBranch, sdk.WithContext(ctx))
	if sdk.HasStatusCode(err, http.StatusNotFound) {
		return mr.SHA, nil
	} else if err != nil {
		return "", f.wrapError("reading the branch "+mr.SourceBranch, err)
	}
	return cmp.Or(branch.Commit, &sdk.Commit{}).ID, nil
}

// checkProjectSettings returns an error if the project's settings would make GitLab silently deviate from the
// requested merge.
func (f *Forge) checkProjectSettings(ctx context.Context, options forge.MergeOptions) error {
	project, err := f.getProject(ctx)
	switch {
	case err != nil:
		return err
	case project.MergeTrainsEnabled && project.MergePipelinesEnabled:
		// A direct merge would bypass the merge train, and joining the train guarantees neither the commit message nor that
		// the branch is kept.
		return &forge.MergeBlockedError{Code: "merge-train", Reason: "a person to add it to the merge train, which drover neither joins nor skips"}
	case options.Method == forge.MethodRebase && project.MergeMethod != sdk.FastForwardMerge:
		return &forge.MergeBlockedError{Code: "fast-forward", Reason: `the merge method "Fast-forward merge" at ` + f.Info().URL + `/-/settings/merge_requests, or another merge.method than "rebase", ` +
			`since the project adds a merge commit to every merge`}
	}
	return nil
}

// setSquash stores squash on the merge request, because the merge endpoint ignores squash=false. It returns an error
// if the project's option or a branch rule overrides the value.
func (f *Forge) setSquash(ctx context.Context, mr *sdk.MergeRequest, squash bool) (err error) {
	if number := mr.IID; mr.Squash != squash {
		if mr, _, err = f.api.MergeRequests.UpdateMergeRequest(f.repo, number, &sdk.UpdateMergeRequestOptions{Squash: &squash}, sdk.WithContext(ctx)); err != nil {
			return f.wrapError(fmt.Sprintf("setting squash=%t on !%d", squash, number), err)
		}
	}
	switch {
	case squash && !mr.SquashOnMerge:
		return &forge.MergeBlockedError{Code: "squash-forbidden", Reason: `merge.method = "merge", since the project or a branch rule does not allow squashing`}
	case !squash && mr.SquashOnMerge:
		return &forge.MergeBlockedError{Code: "squash-required", Reason: `merge.method = "squash", since the project or a branch rule requires squashing`}
	}
	return nil
}

// convertMergeError maps mergeErr to the forge package's merge errors. It rereads the merge request if the status code
// does not identify the cause.
func (f *Forge) convertMergeError(ctx context.Context, number int, options forge.MergeOptions, mergeErr error) error {
	switch sdk.StatusCode(mergeErr) {
	case http.StatusConflict:
		return fmt.Errorf("!%d: %w", number, forge.ErrHeadMoved)
	case http.StatusUnauthorized: // the token was accepted for the preceding requests
		return &forge.MergeBlockedError{Code: "permission", Reason: "a login that may merge into the protected branch: allow that to drover's role, or merge by hand"}
	case http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusUnprocessableEntity:
		mr, err := f.checkMergeable(ctx, number, options)
		if err != nil {
			return err
		}
		if mr.State != "merged" && mr.MergeError != "" {
			return &forge.MergeBlockedError{Code: "message " + f.sanitizeMessage(mr.MergeError), Reason: f.sanitizeMessage(mr.MergeError)}
		}
		return fmt.Errorf("%w: !%d changed during the merge %s", forge.ErrUnavailable, number, f.getErrorMessage(mergeErr))
	}
	return f.wrapError(fmt.Sprintf("merging !%d", number), mergeErr)
}
