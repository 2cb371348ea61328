package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/retry"
)

// trimDraftPrefix removes the title prefixes that make a pull request a draft.
func trimDraftPrefix(title string) string {
	for _, prefix := range []string{"WIP:", "[WIP]"} {
		if len(title) > len(prefix) && strings.EqualFold(title[:len(prefix)], prefix) {
			return trimDraftPrefix(strings.TrimSpace(title[len(prefix):]))
		}
	}
	return title
}

// isDraft also checks the title, because a server that is configured with other draft prefixes would report drover's
// drafts as ready.
func isDraft(pr *sdk.PullRequest) bool { return pr.Draft || trimDraftPrefix(pr.Title) != pr.Title }

// formatTitle returns the title with a draft prefix only if text.Draft is set, so an issue titled "WIP: cart" does not
// make a ready pull request a draft.
func formatTitle(text forge.PullRequestContent) string {
	title := trimDraftPrefix(text.Title.String())
	if text.Draft {
		return "WIP: " + title
	}
	return title
}

func convertPullRequestState(state sdk.StateType, merged bool) board.PullRequestState {
	switch {
	case merged:
		return board.PullRequestMerged
	case state == sdk.StateClosed:
		return board.PullRequestClosed
	default:
		return board.PullRequestOpen
	}
}

func convertPullRequest(pr *sdk.PullRequest) forge.PullRequest {
	pullRequest := forge.PullRequest{
		Number: int(pr.Index), URL: pr.HTMLURL, Title: trimDraftPrefix(pr.Title), Body: pr.Body,
		Draft: isDraft(pr), State: convertPullRequestState(pr.State, pr.HasMerged), Labels: getLabelNames(pr.Labels),
	}
	// Unlike Ref, Name remains the branch name after the branch is deleted.
	if pr.Base != nil {
		pullRequest.Base = pr.Base.Name
		if pr.Head != nil && pr.Head.RepoID == pr.Base.RepoID {
			pullRequest.Head = pr.Head.Name
		}
	}
	return pullRequest
}

// FindPullRequest implements forge.PullRequestClient. Gitea cannot filter by branch, so closed pull requests, which may be numerous, are
// listed only if no open one matches, and only up to the first match.
func (f *Forge) FindPullRequest(ctx context.Context, head string) (pullRequest forge.PullRequest, err error) {
	for _, state := range []sdk.StateType{sdk.StateOpen, sdk.StateClosed} {
		var pullRequests []forge.PullRequest
		if pullRequests, err = f.listPullRequestsUntil(ctx, state, func(pr *sdk.PullRequest) bool { return convertPullRequest(pr).Head == head }); err != nil {
			return forge.PullRequest{}, err
		}
		if pullRequest, err = forge.SelectPullRequest(head, pullRequests); !errors.Is(err, forge.ErrNotFound) {
			break
		}
	}
	return pullRequest, err
}

// ListOpenPullRequests implements forge.IssueCreator. It lists no files, which would take a request each.
func (f *Forge) ListOpenPullRequests(ctx context.Context) ([]forge.PullRequestSummary, error) {
	pullRequests, err := f.listPullRequestsUntil(ctx, sdk.StateOpen, func(*sdk.PullRequest) bool { return false })
	var open []forge.PullRequestSummary
	for _, pullRequest := range pullRequests {
		open = append(open, forge.PullRequestSummary{Number: pullRequest.Number, Head: pullRequest.Head, Base: pullRequest.Base})
	}
	return open, err
}

// listPullRequestsUntil lists pull requests newest first, and stops after the first page on which isMatch returns
// true.
func (f *Forge) listPullRequestsUntil(ctx context.Context, state sdk.StateType, isMatch func(*sdk.PullRequest) bool) ([]forge.PullRequest, error) {
	var last []*sdk.PullRequest
	var reply *sdk.Response
	listed, resp, err := readAllPages(func(pr *sdk.PullRequest) int64 { return pr.ID }, func(page sdk.ListOptions) ([]*sdk.PullRequest, *sdk.Response, error) {
		if page.Page > 1 && slices.ContainsFunc(last, isMatch) {
			return nil, reply, nil
		}
		var err error
		last, reply, err = f.newSDKClient(ctx).ListRepoPullRequests(f.owner, f.name, sdk.ListPullRequestsOptions{ListOptions: page, State: state})
		return last, reply, err
	})
	if statusCode(resp) == http.StatusNotFound {
		// If pull requests are enabled, the 404 means that Gitea has not yet processed the repository's first push.
		_, err := f.requirePullRequestsEnabled(ctx)
		return nil, err
	}
	var pullRequests []forge.PullRequest
	for _, pr := range listed {
		pullRequests = append(pullRequests, convertPullRequest(pr))
	}
	return pullRequests, f.wrapError("listing pull requests", resp, err)
}

func (f *Forge) requirePullRequestsEnabled(ctx context.Context) (*sdk.Repository, error) {
	repo, err := f.getRepository(ctx)
	if err == nil && !repo.HasPullRequests {
		return nil, f.newFeatureDisabledError("pull requests")
	}
	return repo, err
}

func (f *Forge) readRawPullRequest(ctx context.Context, number int) (*sdk.PullRequest, error) {
	pr, resp, err := f.newSDKClient(ctx).GetPullRequest(f.owner, f.name, int64(number))
	return pr, f.wrapReadError(ctx, "pull request", number, resp, err)
}

// GetPullRequest implements forge.PullRequestClient.
func (f *Forge) GetPullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	pr, err := f.readRawPullRequest(ctx, number)
	if err != nil {
		return forge.PullRequest{}, err
	}
	return convertPullRequest(pr), nil
}

// CreatePullRequest implements forge.PullRequestClient.
func (f *Forge) CreatePullRequest(ctx context.Context, head, base string, text forge.PullRequestContent) (forge.PullRequest, error) {
	if err := f.waitForFirstPush(ctx); err != nil {
		return forge.PullRequest{}, err
	}
	pr, resp, err := f.newSDKClient(ctx).CreatePullRequest(f.owner, f.name, sdk.CreatePullRequestOption{Head: head, Base: base, Title: formatTitle(text), Body: text.Body.String()})
	if statusCode(resp) == http.StatusNotFound {
		err = fmt.Errorf("both branches must be pushed first (%w)", err)
	}
	if err != nil {
		return forge.PullRequest{}, f.wrapRepositoryError(ctx, fmt.Sprintf("creating a pull request from %s into %s", head, base), resp, err)
	}
	return convertPullRequest(pr), nil
}

// waitForFirstPush polls until Gitea no longer reports the repository as empty. Until then Gitea rejects pull
// requests.
func (f *Forge) waitForFirstPush(ctx context.Context) error {
	return retry.Do(ctx, retry.Backoff{InitialDelay: 50 * time.Millisecond, MaxAttempts: 9}, func() (shouldRetry bool, err error) {
		if repo, err := f.requirePullRequestsEnabled(ctx); err != nil || !repo.Empty {
			return false, err
		}
		return true, fmt.Errorf("%w: Gitea has not yet processed the first push to %s", forge.ErrUnavailable, f.fullName())
	})
}

// EditPullRequest implements forge.PullRequestClient.
func (f *Forge) EditPullRequest(ctx context.Context, number int, text forge.PullRequestContent) (forge.PullRequest, error) {
	return f.patchPullRequest(ctx, number, sdk.EditPullRequestOption{Title: formatTitle(text), Body: new(text.Body.String())})
}

// RetargetPullRequest implements forge.PullRequestClient.
func (f *Forge) RetargetPullRequest(ctx context.Context, number int, base string) error {
	pullRequest, err := f.GetPullRequest(ctx, number)
	if err != nil {
		return err
	}
	if needed, err := forge.NeedsRetarget(pullRequest, base); !needed {
		return err
	}
	_, resp, err := f.newSDKClient(ctx).EditPullRequest(f.owner, f.name, int64(number), sdk.EditPullRequestOption{Base: base})
	if statusCode(resp) == http.StatusNotFound {
		err = fmt.Errorf("the new base branch must be pushed first (%w)", err)
	}
	return f.wrapRepositoryError(ctx, fmt.Sprintf("retargeting pull request #%d to %s", number, base), resp, err)
}

// ClosePullRequest implements forge.PullRequestClient.
func (f *Forge) ClosePullRequest(ctx context.Context, number int) error {
	pullRequest, err := f.GetPullRequest(ctx, number)
	if err == nil && pullRequest.State == board.PullRequestOpen {
		_, err = f.patchPullRequest(ctx, number, sdk.EditPullRequestOption{State: new(sdk.StateClosed)})
	}
	return err
}

func (f *Forge) patchPullRequest(ctx context.Context, number int, option sdk.EditPullRequestOption) (forge.PullRequest, error) {
	pr, resp, err := f.newSDKClient(ctx).EditPullRequest(f.owner, f.name, int64(number), option)
	if statusCode(resp) == http.StatusNotFound {
		return forge.PullRequest{}, f.wrapReadError(ctx, "pull request", number, resp, err)
	} else if err != nil {
		return forge.PullRequest{}, f.wrapError(fmt.Sprintf("updating pull request #%d", number), resp, err)
	}
	return convertPullRequest(pr), nil
}
