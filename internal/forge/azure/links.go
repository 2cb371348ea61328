package azure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/webapi"
	wit "github.com/microsoft/azure-devops-go-api/azuredevops/v7/workitemtracking"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

// listedDescriptionLength is the length to which the list endpoint truncates a pull request's description.
const listedDescriptionLength = 400

// formatArtifactPrefix returns the artifact URL of a pull request in repo, without the trailing number.
func formatArtifactPrefix(repo git.GitRepository) string {
	return fmt.Sprintf("vstfs:///Git/PullRequestId/%s%%2F%s%%2F", repo.Project.Id, repo.Id)
}

// pullRequestNumbers lists the repository's pull requests that are linked to the work item.
func (w workItem) pullRequestNumbers(repo git.GitRepository) []int {
	var numbers []int
	for _, r := range w.Relations {
		rest, isLocal := strings.CutPrefix(strings.ToLower(r.URL), strings.ToLower(formatArtifactPrefix(repo)))
		if number, err := strconv.Atoi(rest); isLocal && err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

// linkWorkItems links a pull request to the work items that body closes or relates to. Other mentions are not linked,
// because a user who completes the pull request can have Azure close all linked work items.
func (f *Forge) linkWorkItems(ctx context.Context, number int, body string) error {
	repo, err := f.getRepository(ctx)
	if err != nil {
		return err
	}
	mentions := forge.ParseMentions(body)
	for _, id := range slices.SortedFunc(maps.Keys(mentions), issue.Compare) {
		if !mentions[id] && !hasRelatesToLine(body, id.Number()) {
			continue
		}
		err := f.updateWorkItem(ctx, id.Number(), func(item workItem) (patch, error) {
			if slices.Contains(item.pullRequestNumbers(repo), number) {
				return nil, nil
			}
			return patch{newPatchOperation(webapi.OperationValues.Add, "/relations/-", wit.WorkItemRelation{
				Rel: new(relArtifact), Url: new(fmt.Sprint(formatArtifactPrefix(repo), number)), Attributes: &map[string]any{"name": "Pull Request"},
			})}, nil
		})
		if err != nil && !errors.Is(err, forge.ErrNotFound) {
			return fmt.Errorf("linking pull request !%d: %w", number, err)
		}
	}
	return nil
}

// hasRelatesToLine reports whether body contains drover's non-closing reference to work item id.
func hasRelatesToLine(body string, id int) bool {
	return slices.Contains(strings.Split(strings.ReplaceAll(body, "\r", ""), "\n"), sanitize.FormatRelatesToLine(issue.FromNumber(id)).String())
}

func newLinkedPullRequest(pr forge.PullRequest, item int) board.LinkedPullRequest {
	return board.LinkedPullRequest{Number: pr.Number, State: pr.State, Head: pr.Head, Closes: forge.ParseMentions(pr.Body)[issue.FromNumber(item)]}
}

// readLinkedPullRequests reads each pull request that is linked to one work item.
func (f *Forge) readLinkedPullRequests(ctx context.Context, item workItem) ([]board.LinkedPullRequest, error) {
	repo, err := f.getRepository(ctx)
	if err != nil {
		return nil, err
	}
	linked, err := mapConcurrently(ctx, item.pullRequestNumbers(repo), func(ctx context.Context, number int) (board.LinkedPullRequest, error) {
		pr, err := f.readPullRequest(ctx, number)
		return ignoreNotFound(newLinkedPullRequest(f.convertPullRequest(pr), item.ID), err)
	})
	return slices.DeleteFunc(linked, func(link board.LinkedPullRequest) bool { return link.Number == 0 }), err
}

// matchActivePullRequests returns the linked pull requests by work item ID, using only the list of active pull
// requests. It omits work items for which that list is insufficient.
func (f *Forge) matchActivePullRequests(ctx context.Context, items []workItem) (map[int][]board.LinkedPullRequest, error) {
	repo, err := f.getRepository(ctx)
	if err != nil {
		return nil, err
	}
	active, isTruncated := map[int]forge.PullRequest{}, map[int]bool{}
	if slices.ContainsFunc(items, func(item workItem) bool { return len(item.pullRequestNumbers(repo)) > 0 }) {
		listed, err := f.listActivePullRequests(ctx)
		if err != nil {
			return nil, err
		}
		for _, pr := range listed {
			pullRequest := f.convertPullRequest(pr)
			if isTruncated[pullRequest.Number] = len(utf16.Encode([]rune(pullRequest.Body))) >= listedDescriptionLength; isTruncated[pullRequest.Number] {
				pullRequest.Body = strings.TrimRight(pullRequest.Body, "0123456789") // a truncated number would identify a different work item
			}
			active[pullRequest.Number] = pullRequest
		}
	}
	complete := map[int][]board.LinkedPullRequest{}
	for _, item := range items {
		complete[item.ID] = nil
		for _, number := range item.pullRequestNumbers(repo) {
			linked := newLinkedPullRequest(active[number], item.ID)
			if linked.Number == 0 || isTruncated[number] && !linked.Closes {
				delete(complete, item.ID)
				break
			}
			complete[item.ID] = append(complete[item.ID], linked)
		}
	}
	return complete, nil
}
