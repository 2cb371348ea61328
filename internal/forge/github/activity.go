package github

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
)

// activityBatchSize is the number of pull requests, and of issues, in one query. A full batch costs 18 points.
const activityBatchSize = 50

// issuesAlias is the alias of the repository under which an activity query selects issues.
const issuesAlias = "issues"

// ReadActivity implements forge.ActivityReader.
func (f *Forge) ReadActivity(ctx context.Context, pullRequests []int, issues []issue.Key) (forge.Activity, error) {
	activity := forge.Activity{PullRequestStatuses: map[int]forge.PullRequestStatus{}, Discussions: map[issue.Key]forge.Discussion{}}
	for pullRequests, issues = normalizeNumbers(pullRequests), issue.FromNumbers(normalizeNumbers(issue.ToNumbers(issues))); len(pullRequests)+len(issues) > 0; {
		var batch activityBatch
		size, err := f.pageSizes.activity.runQuery(ctx, min(activityBatchSize, max(len(pullRequests), len(issues))), func(ctx context.Context, size int) error {
			return f.withFeatureFallback(func() (err error) {
				batch, err = f.readActivityBatch(ctx, pullRequests[:min(size, len(pullRequests))], issue.ToNumbers(issues[:min(size, len(issues))]))
				return err
			})
		})
		if err == nil {
			err = f.addActivity(ctx, activity, batch)
		}
		if err != nil {
			return forge.Activity{}, err
		}
		pullRequests, issues = pullRequests[min(size, len(pullRequests)):], issues[min(size, len(issues)):]
	}
	return activity, nil
}

// normalizeNumbers returns the valid numbers, sorted and without duplicates.
func normalizeNumbers(numbers []int) []int {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(numbers))), func(n int) bool { return !isValidNumber(n) })
}

// activityBatch is the result of one query, by alias.
type activityBatch struct {
	PullRequests map[string]*pullRequestStatusNode `json:"repository"`
	Issues       map[string]*issueNode
}

func (f *Forge) readActivityBatch(ctx context.Context, pullRequests, issues []int) (activityBatch, error) {
	var fragments, selection string
	if len(pullRequests) > 0 {
		fragments += "fragment pullRequestStatus on PullRequest {" + f.selectStatusFields() + "} "
		selection += f.selectRepository(selectNumbers(kindPullRequest, pullRequests, "pullRequestStatus"))
	}
	if len(issues) > 0 {
		fragments += "fragment discussion on Issue {" + f.selectIssueFields(commentList.selectFirstPage()) + "} "
		selection += " " + issuesAlias + ": " + f.selectRepository(selectNumbers(kindIssue, issues, "discussion"))
	}
	r, err := f.postGraphQL(ctx, fragments+"query", selection, nil)
	if err != nil {
		return activityBatch{}, err
	}
	errorCount := len(r.Errors)
	r.Errors = slices.DeleteFunc(r.Errors, func(p graphQLError) bool { return p.Type == errorTypeNotFound && len(p.Path) == 2 })
	batch, err := decodeResponse[activityBatch](f, r)
	if err != nil {
		return activityBatch{}, err
	}
	maps.DeleteFunc(batch.PullRequests, func(_ string, n *pullRequestStatusNode) bool { return n == nil })
	maps.DeleteFunc(batch.Issues, func(_ string, n *issueNode) bool { return n == nil })
	// Each missing node must be explained by a NOT_FOUND error.
	if len(batch.PullRequests)+len(batch.Issues)+errorCount < len(pullRequests)+len(issues) {
		return activityBatch{}, errIncomplete
	}
	return batch, nil
}

// selectNumbers selects the fragment on each of the numbers.
func selectNumbers(k itemKind, numbers []int, fragment string) string {
	var selection strings.Builder
	for _, number := range numbers {
		fmt.Fprintf(&selection, " n%d: %s(number: %[1]d) {...%[3]s}", number, k, fragment)
	}
	return selection.String()
}

// addActivity reads the remaining pages of the lists in batch, and stores the results in activity.
func (f *Forge) addActivity(ctx context.Context, activity forge.Activity, batch activityBatch) (err error) {
	for _, n := range batch.PullRequests {
		if activity.PullRequestStatuses[n.Number], err = f.completeStatus(ctx, n); err != nil {
			return err
		}
	}
	for _, n := range batch.Issues {
		if n.Comments == nil || n.Comments.PageInfo == nil {
			return errIncomplete
		}
		if err := readRemainingPages(ctx, f, kindIssue, n.Number, commentList, n.Comments); err != nil {
			return err
		}
		item, err := f.completeIssue(ctx, n)
		if err != nil {
			return err
		}
		activity.Discussions[issue.FromNumber(n.Number)] = forge.Discussion{Issue: item, Comments: toComments(n.Comments.Nodes)}
	}
	return nil
}
