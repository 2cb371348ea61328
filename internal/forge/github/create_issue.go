package github

import (
	"context"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

// CreateIssue implements forge.IssueCreator. The labels are set in the same mutation, so the issue never exists
// without them.
func (f *Forge) CreateIssue(ctx context.Context, title, body sanitize.Text, labels []string) (issue.Key, error) {
	// Refresh the label cache, because a cached label may have been deleted. This also caches the repository ID.
	if _, err := f.readLabels(ctx); err != nil {
		return "", err
	}
	repository, err := f.getRepositoryID(ctx)
	if err != nil {
		return "", err
	}
	labelIDs, err := f.ensureLabelIDs(ctx, labels)
	if err != nil {
		return "", err
	}
	payload, err := runMutations[struct {
		Issue struct {
			ID     string
			Number int
		}
	}](ctx, f, mutation{"createIssue", struct {
		Repository string   `json:"repositoryId"`
		Title      string   `json:"title"`
		Body       string   `json:"body"`
		Labels     []string `json:"labelIds,omitempty"`
	}{repository, title.String(), body.String(), labelIDs}, "issue {id number}"})
	if err != nil {
		return "", err
	}
	if payload.Issue.ID == "" {
		return "", errIncomplete
	}
	f.ids.items.Store(itemKey{kindIssue, payload.Issue.Number}, payload.Issue.ID)
	return issue.FromNumber(payload.Issue.Number), nil
}

// openPullRequestsPageSize is small because GitHub computes a diff for each pull request, and times out from about 50.
const openPullRequestsPageSize = 25

// ListOpenPullRequests implements forge.IssueCreator. It returns the first 100 files of each pull request.
func (f *Forge) ListOpenPullRequests(ctx context.Context) ([]forge.PullRequestSummary, error) {
	type summaryNode struct {
		linkedPullRequest
		BaseRefName string
		Files       page[struct{ Path string }]
	}
	nodes, err := fetchAllPages("", func(after variable) (found page[summaryNode], err error) {
		_, err = f.pageSizes.openPullRequests.runQuery(ctx, openPullRequestsPageSize, func(ctx context.Context, size int) error {
			r, err := f.postGraphQL(ctx, "query", f.selectRepository(fmt.Sprintf(
				`pullRequests(first: %d, after: $after, states: [OPEN], orderBy: {field: CREATED_AT, direction: ASC})
				{nodes {number headRefName baseRefName isCrossRepository files(first: 100) {nodes {path}}} %s}`, size, pageInfoFields)), []variable{after})
			if err != nil {
				return err
			}
			// Ignore errors under files, so that one oversized diff does not fail the whole listing.
			r.Errors = slices.DeleteFunc(r.Errors, func(p graphQLError) bool { return p.hasPathElement("files") })
			repository, err := decodeRepository[struct{ PullRequests page[summaryNode] }](f, r)
			found = repository.PullRequests
			return err
		})
		return found, err
	})
	if err != nil {
		return nil, err
	}
	pullRequests := make([]forge.PullRequestSummary, len(nodes))
	for i, n := range nodes {
		if n.Number == 0 {
			return nil, errIncomplete
		}
		pullRequests[i] = forge.PullRequestSummary{Number: n.Number, Head: n.head(), Base: n.BaseRefName}
		for _, file := range n.Files.Nodes {
			pullRequests[i].Files = append(pullRequests[i].Files, file.Path)
		}
	}
	return pullRequests, nil
}
