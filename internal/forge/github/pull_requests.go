package github

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
)

// draftPrefix marks a draft's title in a repository whose plan has no drafts.
const draftPrefix = "[Draft, do not merge] "

func isDraftUnsupported(err error) bool {
	return hasGraphQLError(err, matchMessage("draft pull requests are not supported"))
}

// isStackError reports whether GitHub rejected a change because the pull request is in a native GitHub stack, which
// drover never creates.
func isStackError(err error) bool { return hasGraphQLError(err, matchMessage("part of a stack")) }

const (
	pullRequestFields  = "id url title body baseRefName isDraft labels(first: 100) {nodes {id name}} " + linkedPullRequestFields
	pullRequestPayload = "pullRequest {" + pullRequestFields + "}"
)

type pullRequestNode struct {
	linkedPullRequest
	ID, URL, Title, Body, BaseRefName string
	IsDraft                           bool
	Labels                            page[label]
}

func parsePullRequestState(state string) board.PullRequestState {
	return board.PullRequestState(strings.ToLower(state))
}

// convertPullRequest validates n, caches its node ID, and converts it to a forge.PullRequest.
func (f *Forge) convertPullRequest(n *pullRequestNode) (forge.PullRequest, error) {
	if n.ID == "" {
		return forge.PullRequest{}, errIncomplete
	}
	f.ids.items.Store(itemKey{kindPullRequest, n.Number}, n.ID)
	title, hasDraftPrefix := strings.CutPrefix(n.Title, draftPrefix)
	return forge.PullRequest{
		Number: n.Number, URL: n.URL, Title: title, Body: n.Body, Head: n.head(), Base: n.BaseRefName,
		Draft: n.IsDraft || hasDraftPrefix, State: parsePullRequestState(n.State), Labels: labelNames(n.Labels.Nodes),
	}, nil
}

func (f *Forge) mutatePullRequest(ctx context.Context, name string, input any) (forge.PullRequest, error) {
	payload, err := runMutations[struct{ PullRequest pullRequestNode }](ctx, f, mutation{name, input, pullRequestPayload})
	if err != nil {
		return forge.PullRequest{}, err
	}
	return f.convertPullRequest(&payload.PullRequest)
}

// FindPullRequest implements forge.PullRequestClient.
func (f *Forge) FindPullRequest(ctx context.Context, head string) (forge.PullRequest, error) {
	nodes, err := fetchAllPages("", func(after variable) (page[pullRequestNode], error) {
		repository, err := queryRepository[struct{ PullRequests page[pullRequestNode] }](ctx, f,
			"pullRequests(first: 50, after: $after, headRefName: $head, orderBy: {field: CREATED_AT, direction: DESC}) "+
				"{nodes {"+pullRequestFields+"} "+pageInfoFields+"}", after, variable{"head", "String!", head})
		return repository.PullRequests, err
	})
	if err != nil {
		return forge.PullRequest{}, err
	}
	nodes = slices.DeleteFunc(nodes, func(n pullRequestNode) bool { return n.IsCrossRepository || n.HeadRefName != head })
	if len(nodes) == 0 {
		return forge.PullRequest{}, fmt.Errorf("%w in %s: a pull request from %s", forge.ErrNotFound, f.repo(), head)
	}
	open := slices.IndexFunc(nodes, func(n pullRequestNode) bool { return n.State == "OPEN" })
	return f.convertPullRequest(&nodes[max(open, 0)])
}

// GetPullRequest implements forge.PullRequestClient.
func (f *Forge) GetPullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	n, err := queryItem[pullRequestNode](ctx, f, kindPullRequest, number, pullRequestFields)
	if err != nil {
		return forge.PullRequest{}, err
	}
	return f.convertPullRequest(n)
}

// CreatePullRequest implements forge.PullRequestClient.
func (f *Forge) CreatePullRequest(ctx context.Context, head, base string, content forge.PullRequestContent) (forge.PullRequest, error) {
	repository, err := f.getRepositoryID(ctx)
	if err != nil {
		return forge.PullRequest{}, err
	}
	input := struct {
		Repository string `json:"repositoryId"`
		Head       string `json:"headRefName"`
		Base       string `json:"baseRefName"`
		Title      string `json:"title"`
		Body       string `json:"body"`
		Draft      bool   `json:"draft"`
	}{repository, head, base, content.Title.String(), content.Body.String(), content.Draft}
	pr, err := f.mutatePullRequest(ctx, "createPullRequest", input)
	if isDraftUnsupported(err) {
		input.Title, input.Draft = draftPrefix+input.Title, false
		return f.mutatePullRequest(ctx, "createPullRequest", input)
	}
	return pr, err
}

type pullRequestInput struct {
	PullRequestID string `json:"pullRequestId"`
}

// EditPullRequest implements forge.PullRequestClient. It converts to a draft before updating the text and marks as
// ready afterwards, so a partial failure leaves a draft.
func (f *Forge) EditPullRequest(ctx context.Context, number int, content forge.PullRequestContent) (forge.PullRequest, error) {
	current, err := queryItem[pullRequestNode](ctx, f, kindPullRequest, number, "id isDraft")
	if err != nil {
		return forge.PullRequest{}, err
	}
	target, title := pullRequestInput{current.ID}, content.Title.String()
	if content.Draft && !current.IsDraft {
		if err := f.applyMutations(ctx, mutation{name: "convertPullRequestToDraft", input: target}); isDraftUnsupported(err) {
			title = draftPrefix + title
		} else if err != nil {
			return forge.PullRequest{}, err
		}
	}
	pr, err := f.mutatePullRequest(ctx, "updatePullRequest", struct {
		pullRequestInput
		Title string `json:"title"`
		Body  string `json:"body"`
	}{target, title, content.Body.String()})
	if err == nil && current.IsDraft && !content.Draft {
		return f.mutatePullRequest(ctx, "markPullRequestReadyForReview", target)
	}
	return pr, err
}

// RetargetPullRequest implements forge.PullRequestClient.
func (f *Forge) RetargetPullRequest(ctx context.Context, number int, base string) error {
	current, err := queryItem[pullRequestNode](ctx, f, kindPullRequest, number, "id state headRefName baseRefName")
	if err != nil {
		return err
	}
	if needed, err := forge.NeedsRetarget(forge.PullRequest{Head: current.HeadRefName, Base: current.BaseRefName, State: parsePullRequestState(current.State)}, base); !needed {
		return err
	}
	err = f.applyMutations(ctx, mutation{name: "updatePullRequest", input: struct {
		pullRequestInput
		Base string `json:"baseRefName"`
	}{pullRequestInput{current.ID}, base}})
	if isStackError(err) {
		return fmt.Errorf("#%d cannot be retargeted to %s while in a stack on GitHub: unstack the pull request", number, base)
	}
	return err
}

// ClosePullRequest implements forge.PullRequestClient.
func (f *Forge) ClosePullRequest(ctx context.Context, number int) error {
	current, err := queryItem[pullRequestNode](ctx, f, kindPullRequest, number, "id state")
	if err != nil || current.State != "OPEN" {
		return err
	}
	return f.applyMutations(ctx, mutation{name: "closePullRequest", input: pullRequestInput{current.ID}})
}
