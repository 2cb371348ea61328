package github_test

import (
	"fmt"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
)

func TestReadActivity_ReadsFiftyPullRequestsAndIssuesInOneRequest(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	var pullRequests []int
	var issues []issue.Key
	for range 51 {
		number := server.AddIssues(1, "ready")
		server.AddComment(forgetest.Writer, issue.FromNumber(number), fmt.Sprint("On ", number))
		pullRequests, issues = append(pullRequests, server.AddForkPullRequest("topic", fmt.Sprint("Closes #", number))), append(issues, issue.FromNumber(number))
	}
	f, ctx := newForge(t, server.Options()), t.Context()
	activity, err := f.ReadActivity(ctx, pullRequests[:50], issues[:50])
	requireNoError(t, err)
	assertEqual(t, "statuses, discussions, requests and points",
		[]int{len(activity.PullRequestStatuses), len(activity.Discussions), len(server.Requests()), server.Requests()[0].Points}, []int{50, 50, 1, 18})

	var expected forge.Discussion
	expected.Issue, err = f.GetIssue(ctx, "1")
	requireNoError(t, err)
	expected.Comments, err = f.ListComments(ctx, "1")
	requireNoError(t, err)
	assertEqual(t, "discussion", activity.Discussions["1"], expected)

	server.ResetRequests()
	server.InjectFault(githubtest.Fault{Kind: githubtest.Timeout200})
	activity, err = f.ReadActivity(ctx, pullRequests[:30], issues)
	requireNoError(t, err)
	assertEqual(t, "after a timeout", []int{len(activity.PullRequestStatuses), len(activity.Discussions), len(server.Requests())}, []int{30, 51, 4})

	server.InjectFault(githubtest.Fault{Kind: githubtest.PartialResult})
	assertError(t, extractError(f.ReadActivity(ctx, nil, issues)), forge.ErrUnavailable, "")
}

func TestReadActivity_OmitsMissingNumbersAndCompletesLongLists(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	server := githubtest.NewServer(t, githubtest.WithLegacySchema())
	number, prNumber := server.AddIssues(1), server.AddForkPullRequest("topic", "")
	for i := range 130 {
		server.AddComment(forgetest.Writer, issue.FromNumber(number), fmt.Sprint("Comment ", i))
		server.RenameIssue(forgetest.Writer, number, fmt.Sprint("Title ", i))
	}
	numbers := []int{number, prNumber, prNumber, 99, -1}
	activity, err := newForge(t, server.Options()).ReadActivity(t.Context(), numbers, issue.FromNumbers(numbers))
	requireNoError(t, err)
	discussion := activity.Discussions[issue.FromNumber(number)]
	assertEqual(t, "statuses, discussions, comments and changes",
		[]int{len(activity.PullRequestStatuses), len(activity.Discussions), len(discussion.Comments), len(discussion.Issue.History)}, []int{1, 1, 130, 130})

	options := server.Options()
	options.Repo = "acme/missing"
	assertError(t, extractError(newForge(t, options).ReadActivity(t.Context(), nil, issue.FromNumbers(numbers))), forge.ErrNoAccess, "acme/missing")
}

func TestIssueRevision_ChangesWithEachCommentAndEdit(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	f, number := server.NewClient(), server.AddIssues(1)
	revisions := map[string]bool{}
	for _, change := range []func(){
		func() {},
		func() { server.AddComment(forgetest.Writer, issue.FromNumber(number), "Also this") },
		func() { server.EditIssue(forgetest.Writer, issue.FromNumber(number), "New body") },
		func() { server.RenameIssue(forgetest.Writer, number, "New title") },
	} {
		change()
		listed, err := f.ListOpenIssues(t.Context())
		requireNoError(t, err)
		item, err := f.GetIssue(t.Context(), issue.FromNumber(number))
		requireNoError(t, err)
		assertEqual(t, "listed revision", listed[0].Revision, item.Revision)
		revisions[item.Revision] = true
	}
	assertEqual(t, "distinct revisions", len(revisions), 4)
}

func TestIssueHistory_HasAssignedUsersAndReopenings(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t)
	number := server.AddIssues(1)
	server.AssignIssue(forgetest.Writer, issue.FromNumber(number), githubtest.Triager)
	server.AssignIssue(forgetest.Writer, issue.FromNumber(number), "assistant[bot]")
	server.SetIssueState(issue.FromNumber(number), board.Closed)
	server.SetIssueState(issue.FromNumber(number), board.Open)
	issues, err := server.NewClient().ListOpenIssues(t.Context())
	requireNoError(t, err)
	var changes []string
	for _, c := range issues[0].History {
		changes = append(changes, fmt.Sprintf("%s %s %s", c.Actor, c.Kind, c.Assignee))
	}
	assertEqual(t, "history", changes, []string{"writer assigned triager", "writer reopened "})
	assertEqual(t, "assignees", issues[0].Assignees, []string{"triager"})
}

func TestReviewComment_HasDiffHunkOfLineComment(t *testing.T) {
	t.Parallel()
	s := newPullRequestFixture(t)
	s.CommentOnLine(forgetest.Writer, 1, "cart.go", 4, "Why?")
	assertEqual(t, "diff hunk", s.getStatus().ReviewComments[0].DiffHunk, githubtest.FormatDiffHunk(4))
}
