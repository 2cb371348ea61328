package gitlab

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/lazyregexp"
)

// draftPrefixPattern matches the title prefixes that make a merge request a draft.
var draftPrefixPattern = lazyregexp.Regexp(`(?i)^(?:(?:draft:|\[draft\]|\(draft\))\s*)+`)

func formatTitle(text forge.PullRequestContent) *string {
	title := text.Title.String()
	if draftPrefixPattern().MatchString(title) {
		title = wordJoiner + title // otherwise the merge request would always be a draft
	}
	if text.Draft {
		title = "Draft: " + title
	}
	return &title
}

// convertMergeRequestState counts a locked merge request, which is being merged, as open.
func convertMergeRequestState(state string) board.PullRequestState {
	switch state {
	case "merged":
		return board.PullRequestMerged
	case "closed":
		return board.PullRequestClosed
	default:
		return board.PullRequestOpen
	}
}

func convertMergeRequest(mr *sdk.BasicMergeRequest) forge.PullRequest {
	return forge.PullRequest{
		Number: int(mr.IID), URL: mr.WebURL, Title: strings.TrimPrefix(draftPrefixPattern().ReplaceAllString(mr.Title, ""), wordJoiner), Body: mr.Description,
		Head: mr.SourceBranch, Base: mr.TargetBranch, Draft: mr.Draft, State: convertMergeRequestState(mr.State), Labels: mr.Labels,
	}
}

func isFromFork(mr *sdk.BasicMergeRequest) bool { return mr.SourceProjectID != mr.TargetProjectID }

func (f *Forge) readMergeRequest(ctx context.Context, number int) (*sdk.MergeRequest, error) {
	mr, _, err := f.api.MergeRequests.GetMergeRequest(f.repo, int64(number), nil, sdk.WithContext(ctx))
	return mr, f.wrapError(fmt.Sprintf("reading !%d", number), err)
}

func (f *Forge) listMergeRequests(ctx context.Context, options sdk.ListProjectMergeRequestsOptions) ([]*sdk.BasicMergeRequest, error) {
	options.ListOptions = newListOptions()
	all, err := readAllPages(ctx, func(o ...sdk.RequestOptionFunc) ([]*sdk.BasicMergeRequest, *sdk.Response, error) {
		return f.api.MergeRequests.ListProjectMergeRequests(f.repo, &options, o...)
	})
	return all, f.wrapError("listing merge requests", err)
}

// GetPullRequest implements forge.PullRequestClient.
func (f *Forge) GetPullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	mr, err := f.readMergeRequest(ctx, number)
	if err != nil {
		return forge.PullRequest{}, err
	}
	return convertMergeRequest(&mr.BasicMergeRequest), nil
}

// FindPullRequest implements forge.PullRequestClient.
func (f *Forge) FindPullRequest(ctx context.Context, head string) (forge.PullRequest, error) {
	all, err := f.listMergeRequests(ctx, sdk.ListProjectMergeRequestsOptions{SourceBranch: &head})
	if err != nil {
		return forge.PullRequest{}, err
	}
	var pullRequests []forge.PullRequest
	for _, mr := range slices.DeleteFunc(all, isFromFork) {
		pullRequests = append(pullRequests, convertMergeRequest(mr))
	}
	return forge.SelectPullRequest(head, pullRequests)
}

// ListOpenPullRequests implements forge.IssueCreator. The list endpoint does not return changed files.
func (f *Forge) ListOpenPullRequests(ctx context.Context) ([]forge.PullRequestSummary, error) {
	all, err := f.listMergeRequests(ctx, sdk.ListProjectMergeRequestsOptions{State: new("opened")})
	var pullRequests []forge.PullRequestSummary
	for _, mr := range all {
		pr := forge.PullRequestSummary{Number: int(mr.IID), Base: mr.TargetBranch}
		if !isFromFork(mr) {
			pr.Head = mr.SourceBranch
		}
		pullRequests = append(pullRequests, pr)
	}
	return pullRequests, err
}

// CreatePullRequest implements forge.PullRequestClient.
func (f *Forge) CreatePullRequest(ctx context.Context, head, base string, text forge.PullRequestContent) (forge.PullRequest, error) {
	options := &sdk.CreateMergeRequestOptions{SourceBranch: &head, TargetBranch: &base, Title: formatTitle(text), Description: escapeQuickActions(text.Body)}
	mr, _, err := f.api.MergeRequests.CreateMergeRequest(f.repo, options, sdk.WithContext(ctx))
	if err != nil {
		return forge.PullRequest{}, f.wrapError("creating a merge request from "+head, err)
	}
	return convertMergeRequest(&mr.BasicMergeRequest), nil
}

func (f *Forge) updateMergeRequest(ctx context.Context, operation string, number int, options *sdk.UpdateMergeRequestOptions) (forge.PullRequest, error) {
	mr, _, err := f.api.MergeRequests.UpdateMergeRequest(f.repo, int64(number), options, sdk.WithContext(ctx))
	if err != nil {
		return forge.PullRequest{}, f.wrapError(fmt.Sprintf("%s !%d", operation, number), err)
	}
	return convertMergeRequest(&mr.BasicMergeRequest), nil
}

// EditPullRequest implements forge.PullRequestClient.
func (f *Forge) EditPullRequest(ctx context.Context, number int, text forge.PullRequestContent) (forge.PullRequest, error) {
	pr, err := f.updateMergeRequest(ctx, "editing", number, &sdk.UpdateMergeRequestOptions{Title: formatTitle(text), Description: escapeQuickActions(text.Body)})
	if err == nil && !pr.Draft && pr.State == board.PullRequestOpen {
		err = f.ensureReadyPipeline(ctx, number)
	}
	return pr, err
}

// RetargetPullRequest implements forge.PullRequestClient.
func (f *Forge) RetargetPullRequest(ctx context.Context, number int, base string) error {
	pr, err := f.GetPullRequest(ctx, number)
	if err != nil {
		return err
	}
	if needed, err := forge.NeedsRetarget(pr, base); !needed {
		return err
	}
	_, err = f.updateMergeRequest(ctx, "retargeting", number, &sdk.UpdateMergeRequestOptions{TargetBranch: &base})
	return err
}

// ClosePullRequest implements forge.PullRequestClient.
func (f *Forge) ClosePullRequest(ctx context.Context, number int) error {
	pr, err := f.GetPullRequest(ctx, number)
	if err == nil && pr.State == board.PullRequestOpen {
		_, err = f.updateMergeRequest(ctx, "closing", number, &sdk.UpdateMergeRequestOptions{StateEvent: new("close")})
	}
	return err
}

func (f *Forge) listMergeRequestNotes(ctx context.Context, number int) ([]*sdk.Note, error) {
	notes, err := readAllPages(ctx, func(o ...sdk.RequestOptionFunc) ([]*sdk.Note, *sdk.Response, error) {
		return f.api.Notes.ListMergeRequestNotes(f.repo, int64(number), &sdk.ListMergeRequestNotesOptions{ListOptions: newListOptions()}, o...)
	})
	return notes, f.wrapError(fmt.Sprintf("reading the notes on !%d", number), err)
}
