package azure

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"unicode/utf16"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
)

const branchRefPrefix = "refs/heads/"

func (f *Forge) pullRequestPath(number int) string {
	return f.repoAPIURL(fmt.Sprint("/pullrequests/", number))
}

func (f *Forge) convertPullRequest(pr git.GitPullRequest) forge.PullRequest {
	pullRequest := forge.PullRequest{
		Number: deref(pr.PullRequestId), URL: fmt.Sprint(f.Info().URL, "/pullrequest/", deref(pr.PullRequestId)),
		Body: deref(pr.Description), Base: strings.TrimPrefix(deref(pr.TargetRefName), branchRefPrefix),
		State: board.PullRequestOpen, Labels: getTagNames(deref(pr.Labels)),
	}
	pullRequest.Title, pullRequest.Draft = parseTitle(pr)
	if pr.ForkSource == nil {
		pullRequest.Head = strings.TrimPrefix(deref(pr.SourceRefName), branchRefPrefix)
	}
	switch deref(pr.Status) {
	case git.PullRequestStatusValues.Completed:
		pullRequest.State = board.PullRequestMerged
	case git.PullRequestStatusValues.Abandoned:
		pullRequest.State = board.PullRequestClosed
	}
	return pullRequest
}

// getHeadCommit returns the source commit of Azure's last trial merge.
func getHeadCommit(pr git.GitPullRequest) string {
	return deref(deref(pr.LastMergeSourceCommit).CommitId)
}

// readPullRequest returns a pull request with its complete description and without labels.
func (f *Forge) readPullRequest(ctx context.Context, number int) (pr git.GitPullRequest, err error) {
	err = f.doRequest(ctx, request{operation: fmt.Sprint("reading pull request !", number), path: f.pullRequestPath(number)}, &pr)
	// Pull request IDs are organization-wide, so number may belong to another repository.
	if name := deref(deref(pr.Repository).Name); err == nil && !strings.EqualFold(name, f.name) {
		err = fmt.Errorf("pull request !%d is %w in %s: the pull request belongs to %s", number, forge.ErrNotFound, f.name, f.sanitizeMessage(name))
	}
	return pr, err
}

// convertWithLabels is convertPullRequest for a pr whose labels must be fetched separately.
func (f *Forge) convertWithLabels(ctx context.Context, pr git.GitPullRequest) (forge.PullRequest, error) {
	labels, err := f.listPullRequestTags(ctx, deref(pr.PullRequestId))
	pr.Labels = &labels
	return f.convertPullRequest(pr), err
}

// queryPullRequests lists the pull requests that match query. Their descriptions are truncated.
func (f *Forge) queryPullRequests(ctx context.Context, query url.Values) ([]git.GitPullRequest, error) {
	return readAllPages[git.GitPullRequest](ctx, f, request{operation: "listing pull requests", path: f.repoAPIURL("/pullrequests"), query: query}, defaultPaging)
}

func (f *Forge) listActivePullRequests(ctx context.Context) ([]git.GitPullRequest, error) {
	return f.queryPullRequests(ctx, url.Values{"searchCriteria.status": {"active"}})
}

// GetPullRequest implements forge.PullRequestClient.
func (f *Forge) GetPullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	pr, err := f.readPullRequest(ctx, number)
	if err != nil {
		return forge.PullRequest{}, err
	}
	return f.convertWithLabels(ctx, pr)
}

// FindPullRequest implements forge.PullRequestClient.
func (f *Forge) FindPullRequest(ctx context.Context, head string) (forge.PullRequest, error) {
	listed, err := f.queryPullRequests(ctx, url.Values{"searchCriteria.status": {"all"}, "searchCriteria.sourceRefName": {branchRefPrefix + head}})
	if err != nil {
		return forge.PullRequest{}, err
	}
	var pullRequests []forge.PullRequest
	for _, pr := range listed {
		pullRequests = append(pullRequests, f.convertPullRequest(pr))
	}
	best, err := forge.SelectPullRequest(head, pullRequests)
	if err != nil {
		return forge.PullRequest{}, err
	}
	return f.GetPullRequest(ctx, best.Number)
}

// ListOpenPullRequests implements forge.IssueCreator.
func (f *Forge) ListOpenPullRequests(ctx context.Context) ([]forge.PullRequestSummary, error) {
	listed, err := f.listActivePullRequests(ctx)
	var all []forge.PullRequestSummary
	for _, pr := range listed {
		pullRequest := f.convertPullRequest(pr)
		all = append(all, forge.PullRequestSummary{Number: pullRequest.Number, Head: pullRequest.Head, Base: pullRequest.Base})
	}
	return all, err
}

// CreatePullRequest implements forge.PullRequestClient.
func (f *Forge) CreatePullRequest(ctx context.Context, head, base string, text forge.PullRequestContent) (forge.PullRequest, error) {
	pr := encodeText(git.GitPullRequest{}, text)
	pr.SourceRefName, pr.TargetRefName = new(branchRefPrefix+head), new(branchRefPrefix+base)
	return f.writePullRequest(ctx, request{operation: "creating a pull request", method: http.MethodPost, path: f.repoAPIURL("/pullrequests"), body: pr}, text.Body.String())
}

// EditPullRequest implements forge.PullRequestClient.
func (f *Forge) EditPullRequest(ctx context.Context, number int, text forge.PullRequestContent) (forge.PullRequest, error) {
	current, err := f.readPullRequest(ctx, number)
	if err != nil {
		return forge.PullRequest{}, err
	}
	return f.writePullRequest(ctx, f.newUpdateRequest(number, encodeText(current, text)), text.Body.String())
}

func (f *Forge) newUpdateRequest(number int, change git.GitPullRequest) request {
	return request{operation: fmt.Sprint("updating pull request !", number), method: http.MethodPatch, path: f.pullRequestPath(number), body: change}
}

func (f *Forge) writePullRequest(ctx context.Context, r request, body string) (forge.PullRequest, error) {
	if size := len(utf16.Encode([]rune(body))); size > maxDescriptionLength {
		return forge.PullRequest{}, fmt.Errorf("%s: the description has %d characters, and the limit of Azure DevOps is %d: shorten the description", r.operation, size, maxDescriptionLength)
	}
	var stored git.GitPullRequest
	if err := f.doRequest(ctx, r, &stored); err != nil {
		return forge.PullRequest{}, err
	}
	if err := f.linkWorkItems(ctx, deref(stored.PullRequestId), body); err != nil {
		return forge.PullRequest{}, err
	}
	return f.convertWithLabels(ctx, stored)
}

// RetargetPullRequest implements forge.PullRequestClient.
func (f *Forge) RetargetPullRequest(ctx context.Context, number int, base string) error {
	pr, err := f.readPullRequest(ctx, number)
	if err != nil {
		return err
	}
	if needed, err := forge.NeedsRetarget(f.convertPullRequest(pr), base); !needed {
		return err
	}
	if err := f.doRequest(ctx, f.newUpdateRequest(number, git.GitPullRequest{TargetRefName: new(branchRefPrefix + base)}), &pr); err != nil {
		return err
	}
	if f.convertPullRequest(pr).Base != base { // a server with retargeting disabled ignores the change
		return fmt.Errorf("the server did not retarget pull request !%d to %s: change the target branch manually", number, base)
	}
	return nil
}

// ClosePullRequest implements forge.PullRequestClient.
func (f *Forge) ClosePullRequest(ctx context.Context, number int) error {
	pr, err := f.readPullRequest(ctx, number)
	if err != nil || f.convertPullRequest(pr).State != board.PullRequestOpen {
		return err
	}
	return f.doRequest(ctx, f.newUpdateRequest(number, git.GitPullRequest{Status: &git.PullRequestStatusValues.Abandoned}), nil)
}
