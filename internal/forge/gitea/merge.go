package gitea

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/retry"
)

// MergePullRequest implements forge.PullRequestLifecycle.
func (f *Forge) MergePullRequest(ctx context.Context, number int, options forge.MergeOptions) (queued bool, err error) {
	pr, err := f.readMergeCandidate(ctx, number, options.HeadCommit)
	if err != nil {
		return false, err
	}
	option := sdk.MergePullRequestOption{
		Style: getMergeStyle(options.Method), Title: options.Title.String(), Message: options.Message.String(),
		HeadCommitId: options.HeadCommit, DeleteBranchAfterMerge: new(false),
	}
	payload, err := json.Marshal(option)
	if err != nil {
		return false, err
	}
	resp, err := f.sendMergeWithRetry(ctx, number, payload)
	if err == nil && statusCode(resp) == http.StatusCreated { // the base requires a merge queue
		return true, nil
	}
	if err == nil {
		f.mergedHeads.Store(pr.Index, options.HeadCommit)
		return false, nil
	}
	// Gitea validates the head commit last, so any rejection may be caused by a concurrent push.
	if code := statusCode(resp); code == http.StatusMethodNotAllowed || code == http.StatusConflict || code == http.StatusNotFound {
		refreshed, err := f.readMergeCandidate(ctx, number, options.HeadCommit)
		if err != nil {
			return false, err
		}
		pr = refreshed
	}
	return false, f.convertMergeError(ctx, pr, option.Style, resp, err)
}

func getMergeStyle(method forge.MergeMethod) sdk.MergeStyle {
	switch method {
	case forge.MethodSquash:
		return sdk.MergeStyleSquash
	case forge.MethodRebase:
		return sdk.MergeStyleRebase
	default:
		return sdk.MergeStyleMerge
	}
}

// readMergeCandidate reads a pull request, and returns an error unless it is open, not a draft and has commit as its
// head. Gitea reads the head directly from git, so a push is visible immediately.
func (f *Forge) readMergeCandidate(ctx context.Context, number int, commit string) (*sdk.PullRequest, error) {
	pr, err := f.readRawPullRequest(ctx, number)
	if err != nil {
		return nil, err
	}
	switch state := convertPullRequestState(pr.State, pr.HasMerged); {
	case state != board.PullRequestOpen:
		return nil, &forge.MergeBlockedError{Code: "closed", Reason: fmt.Sprintf("#%d is %s, and only an open pull request can be merged", number, state)}
	case isDraft(pr):
		return nil, &forge.MergeBlockedError{Code: "draft", Reason: fmt.Sprintf("#%d is a draft: remove WIP: from the title", number)}
	case commit == "" || pr.Head == nil || pr.Head.Sha != commit:
		return nil, fmt.Errorf("merging #%d: %w", number, forge.ErrHeadMoved)
	}
	return pr, nil
}

// sendMergeWithRetry sends the merge request and retries while Gitea responds "try again later". It must not poll the
// pull request instead: each read queues another conflict check, and Gitea discards a check's result while another is
// queued.
func (f *Forge) sendMergeWithRetry(ctx context.Context, number int, payload []byte) (resp *sdk.Response, err error) {
	backoff := retry.Backoff{InitialDelay: 100 * time.Millisecond, MaxDelay: time.Second, Timeout: f.conflictCheckTimeout}
	err = retry.Do(ctx, backoff, func() (shouldRetry bool, err error) {
		// The SDK's method discards the reason for a rejection.
		_, resp, err = f.sendRequest(ctx, http.MethodPost, f.apiPath("/pulls/%d/merge", number), payload)
		return isTryAgainLater(resp, err), err
	})
	if err != nil && ctx.Err() != nil {
		return nil, err // resp belongs to an earlier attempt
	}
	return resp, err
}

func isTryAgainLater(resp *sdk.Response, err error) bool {
	return statusCode(resp) == http.StatusMethodNotAllowed && strings.Contains(err.Error(), "try again later")
}

// diagnoseUnmergeable distinguishes a conflict from a pending conflict check where possible: a branch that contains
// its entire base neither conflicts nor is behind.
func (f *Forge) diagnoseUnmergeable(ctx context.Context, pr *sdk.PullRequest) error {
	query := url.Values{"sha": {pr.Base.Sha}, "not": {pr.Head.Sha}, "limit": {"1"}, "stat": {"false"}, "files": {"false"}, "verification": {"false"}}
	var missingCommits []struct{}
	if resp, err := f.getJSON(ctx, f.apiPath("/commits?%s", query.Encode()), &missingCommits); err != nil {
		return f.wrapRepositoryError(ctx, fmt.Sprintf("comparing #%d with its base", pr.Index), resp, err)
	}
	if len(missingCommits) > 0 {
		return fmt.Errorf("#%d cannot be merged into %s: %w", pr.Index, pr.Base.Name, forge.ErrBehind)
	}
	return newCheckPendingError(pr)
}

func newCheckPendingError(pr *sdk.PullRequest) error {
	return fmt.Errorf("%w: Gitea is still checking whether #%d can be merged", forge.ErrUnavailable, pr.Index)
}

// convertMergeError classifies a failed merge by Gitea's message, because Gitea uses two status codes for a dozen
// causes.
func (f *Forge) convertMergeError(ctx context.Context, pr *sdk.PullRequest, style sdk.MergeStyle, resp *sdk.Response, err error) error {
	operation, code := fmt.Sprintf("merging #%d", pr.Index), statusCode(resp)
	if code == http.StatusInternalServerError && f.isBlocked(ctx, pr) {
		return &forge.MergeBlockedError{Code: "dependencies", Reason: "the issues that the pull request depends on must be closed first"}
	}
	if code != http.StatusMethodNotAllowed && code != http.StatusConflict {
		return f.wrapRepositoryError(ctx, operation, resp, err)
	}
	messageContains := func(substring string) bool { return strings.Contains(strings.ToLower(err.Error()), substring) }
	requirement := f.sanitizeError(err)
	switch {
	case messageContains("pushrejected"): // rejected by a hook, whose message follows
	case messageContains("head out of date"):
		return fmt.Errorf("%s: %w", operation, forge.ErrHeadMoved)
	case messageContains("push out of date"), isTryAgainLater(resp, err) && pr.Mergeable:
		return newCheckPendingError(pr)
	case isTryAgainLater(resp, err), messageContains("behind the base"): // Gitea's behind count lags after a push
		return f.diagnoseUnmergeable(ctx, pr)
	case code == http.StatusConflict && style == sdk.MergeStyleRebase && messageContains(`"commitsha"`):
		// A rebase drops merge commits, so merging the base into the branch cannot resolve this conflict.
		return &forge.MergeBlockedError{Manual: true, Reason: fmt.Sprintf(
			`a commit of #%d conflicts when it is rebased onto %s: rebase the branch by hand, or set merge.method to "squash" or "merge"`, pr.Index, pr.Base.Name)}
	case code == http.StatusConflict:
		return fmt.Errorf("%s: %w", operation, forge.ErrBehind)
	case messageContains("enough approvals"), messageContains("status checks"):
		branch, resp, err := f.newSDKClient(ctx).GetRepoBranch(f.owner, f.name, pr.Base.Name)
		if err != nil {
			return f.wrapRepositoryError(ctx, "reading the rules of "+pr.Base.Name, resp, err)
		}
		requirement = fmt.Sprintf("more approvals, as %s requires %d", pr.Base.Name, branch.RequiredApprovals)
		if messageContains("status checks") {
			requirement = strings.TrimSuffix(fmt.Sprintf("the checks that %s requires must pass: %s", pr.Base.Name, strings.Join(branch.StatusCheckContexts, ", ")), ": ")
		}
	case messageContains("requested changes"):
		requirement = "a reviewer has requested changes, and must approve or have that review dismissed"
	case messageContains("review requests"):
		requirement = "a review from everyone who was asked for one"
	case messageContains("merge style"):
		requirement = fmt.Sprintf("the repository does not allow the merge style %q: allow that style at %s/settings, or change merge.method", style, f.Info().URL)
	case messageContains("not allowed to merge"):
		requirement = fmt.Sprintf("drover's login may not merge into %s: add the login to the branch's merge allowlist, or merge manually", pr.Base.Name)
	}
	return &forge.MergeBlockedError{Code: "message " + f.sanitizeError(err), Reason: requirement}
}

// isBlocked reports whether pr has an open dependency, which Gitea's merge endpoint reports as HTTP 500.
func (f *Forge) isBlocked(ctx context.Context, pr *sdk.PullRequest) bool {
	blockers, _, _ := f.newSDKClient(ctx).ListIssueDependencies(f.owner, f.name, pr.Index, sdk.ListIssueDependenciesOptions{ListOptions: sdk.ListOptions{PageSize: pageSize}})
	return slices.ContainsFunc(blockers, func(blocker *sdk.Issue) bool { return blocker.State == sdk.StateOpen })
}
