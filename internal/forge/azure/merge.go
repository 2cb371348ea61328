package azure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/policy"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/retry"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/textutil"
)

const (
	// mergeTimeout limits the wait for Azure's trial merge and, separately, for the completion.
	mergeTimeout = time.Minute
	// maxMergeMessageLength keeps the encoded completion options within Azure's limit of 4,000 characters.
	maxMergeMessageLength = 1500
)

var mergeStrategies = map[forge.MergeMethod]git.GitPullRequestMergeStrategy{
	forge.MethodSquash: git.GitPullRequestMergeStrategyValues.Squash,
	forge.MethodMerge:  git.GitPullRequestMergeStrategyValues.NoFastForward,
	forge.MethodRebase: git.GitPullRequestMergeStrategyValues.Rebase,
}

// MergePullRequest implements forge.PullRequestLifecycle. Azure completes a pull request asynchronously, so this method polls for the outcome.
func (f *Forge) MergePullRequest(ctx context.Context, number int, options forge.MergeOptions) (queued bool, err error) {
	pr, err := f.pollPullRequest(ctx, number, func(pr git.GitPullRequest) (bool, error) { return f.isTrialMergeDone(ctx, pr, options.HeadCommit) })
	if err != nil || f.convertPullRequest(pr).State == board.PullRequestMerged {
		return false, err
	}
	if deref(pr.MergeStatus) == git.PullRequestAsyncStatusValues.Conflicts {
		return false, forge.ErrBehind
	}
	method := cmp.Or(options.Method, forge.MethodMerge)
	if err := f.checkMergeRequirements(ctx, pr, method); err != nil {
		return false, err
	}
	if err := f.doRequest(ctx, f.newUpdateRequest(number, git.GitPullRequest{
		Status: &git.PullRequestStatusValues.Completed, LastMergeSourceCommit: &git.GitCommitRef{CommitId: &options.HeadCommit},
		CompletionOptions: &git.GitPullRequestCompletionOptions{
			MergeStrategy: new(mergeStrategies[method]), MergeCommitMessage: new(textutil.TruncateMiddle(sanitize.JoinParagraphs(options.Title, options.Message).String(), maxMergeMessageLength)),
			// Set explicitly, because the pull request may store options that a user selected earlier.
			BypassPolicy: new(false), DeleteSourceBranch: new(false), TransitionWorkItems: new(false),
		},
	}), nil); err != nil {
		return false, convertCompletionError(err)
	}
	_, err = f.pollPullRequest(ctx, number, func(pr git.GitPullRequest) (bool, error) {
		// A rebase moves the source branch, after Azure has compared the branch with options.Commit.
		if method == forge.MethodRebase && (f.convertPullRequest(pr).State == board.PullRequestMerged || deref(pr.MergeStatus) == git.PullRequestAsyncStatusValues.Queued) {
			return f.isMergeCompleted(pr, getHeadCommit(pr))
		}
		return f.isMergeCompleted(pr, options.HeadCommit)
	})
	return false, err
}

// pollPullRequest reads a pull request until done returns true or an error, or mergeTimeout expires.
func (f *Forge) pollPullRequest(ctx context.Context, number int, done func(git.GitPullRequest) (bool, error)) (pr git.GitPullRequest, err error) {
	backoff := retry.Backoff{InitialDelay: f.mergePollDelay, MaxDelay: 3 * time.Second, Timeout: mergeTimeout}
	err = retry.Do(ctx, backoff, func() (shouldRetry bool, err error) {
		if pr, err = f.readPullRequest(ctx, number); err != nil {
			return false, err
		}
		if isDone, err := done(pr); isDone || err != nil {
			return false, err
		}
		return true, fmt.Errorf("%w: Azure DevOps is still merging pull request !%d", forge.ErrUnavailable, number)
	})
	return pr, err
}

// isTrialMergeDone reports whether Azure has finished its trial merge of commit.
func (f *Forge) isTrialMergeDone(ctx context.Context, pr git.GitPullRequest, commit string) (bool, error) {
	switch pullRequest := f.convertPullRequest(pr); {
	case pullRequest.State != board.PullRequestOpen:
		return f.isMergeCompleted(pr, commit)
	case pullRequest.Draft:
		return false, &forge.MergeBlockedError{Code: "draft", Reason: "it is a draft: publish it"}
	}
	// After a push, the pull request is updated slightly later than the branch.
	branch := deref(pr.SourceRefName)
	refs, err := readList[git.GitRef](ctx, f, request{
		operation: "reading " + branch, path: f.repoAPIURL("/refs"), query: url.Values{"filter": {strings.TrimPrefix(branch, "refs/")}},
	})
	if err != nil {
		return false, err
	}
	for _, ref := range refs {
		if deref(ref.Name) == branch && deref(ref.ObjectId) == commit {
			return getHeadCommit(pr) == commit && deref(pr.MergeStatus) != git.PullRequestAsyncStatusValues.Queued, nil
		}
	}
	return false, forge.ErrHeadMoved
}

// isMergeCompleted reports whether commit has been merged. It returns an error if the merge can no longer succeed.
func (f *Forge) isMergeCompleted(pr git.GitPullRequest, commit string) (bool, error) {
	switch state, merge := f.convertPullRequest(pr).State, git.PullRequestAsyncStatusValues; {
	case state == board.PullRequestClosed:
		return false, &forge.MergeBlockedError{Code: "closed", Reason: "it is closed: reactivate it"}
	case getHeadCommit(pr) != commit:
		return false, forge.ErrHeadMoved
	case state == board.PullRequestMerged:
		return true, nil
	case deref(pr.MergeStatus) == merge.Conflicts:
		return false, forge.ErrBehind
	case deref(pr.MergeStatus) == merge.RejectedByPolicy:
		return false, &forge.MergeBlockedError{Code: "message " + f.sanitizeMessage(deref(pr.MergeFailureMessage)), Reason: cmp.Or(f.sanitizeMessage(deref(pr.MergeFailureMessage)), "a branch policy must be met")}
	case deref(pr.MergeStatus) == merge.Failure:
		return false, &forge.MergeBlockedError{Reason: "the merge failed: " + f.sanitizeMessage(deref(pr.MergeFailureMessage)), Manual: true}
	}
	return false, nil
}

// checkMergeRequirements returns an error that lists the unmet branch policies and the rejecting reviewers.
func (f *Forge) checkMergeRequirements(ctx context.Context, pr git.GitPullRequest, method forge.MergeMethod) error {
	all, err := f.listEvaluations(ctx, deref(pr.PullRequestId))
	if err != nil {
		return err
	}
	var requirements forge.Requirements
	for _, e := range all {
		switch {
		case !e.Configuration.IsBlocking:
		case e.isMergeTypePolicy():
			if requirement := e.describeMethodRequirement(method); requirement != "" {
				requirements.Add("method "+string(method), requirement)
			}
		case e.Context.IsExpired && e.Context.LastMergeTargetCommitID != deref(deref(pr.LastMergeTargetCommit).CommitId):
			return forge.ErrBehind
		case e.Context.IsExpired: // Azure does not requeue an expired build automatically
			if err := f.requeueEvaluation(ctx, e.ID); err != nil {
				return err
			}
			requirements.Add(fmt.Sprint("policy ", e.ID, " ", e.Status), e.describeRequirement())
		case e.Status != policy.PolicyEvaluationStatusValues.Approved:
			requirements.Add(fmt.Sprint("policy ", e.ID, " ", e.Status), e.describeRequirement())
		}
	}
	reviewComments, err := f.readReviewComments(ctx, pr)
	if err != nil {
		return err
	}
	for _, login := range listRejectingReviewers(pr, reviewComments) {
		requirements.Add("vote "+login, login+" to withdraw their vote against it by voting again")
	}
	if len(requirements) > 0 {
		return &forge.MergeBlockedError{Code: f.sanitizeMessage(requirements.FormatCode()), Reason: "it needs " + f.sanitizeMessage(requirements.JoinTexts("; "))}
	}
	return nil
}

// convertCompletionError maps Azure's rejection of a completion request to the forge package's merge errors.
func convertCompletionError(err error) error {
	reply, ok := errors.AsType[*responseError](err)
	switch {
	case !ok:
		return err
	case reply.typeKey == "GitPullRequestStaleException":
		return forge.ErrHeadMoved
	case strings.Contains(reply.typeKey, "Policy"):
		return &forge.MergeBlockedError{Code: "message " + reply.status.Message, Reason: reply.status.Message}
	case reply.status.StatusCode == http.StatusBadRequest, reply.status.StatusCode == http.StatusConflict:
		return &forge.MergeBlockedError{Reason: reply.status.Message, Manual: true}
	}
	return err
}
