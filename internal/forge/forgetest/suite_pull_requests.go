package forgetest

import (
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

func testPullRequests(s *suite) {
	key := s.testForge.AddIssue(Writer, "First", "")
	s.pushBranches("drover/1-cart")
	content := forge.PullRequestContent{Title: s.filter.SanitizeTitle("Add a cart"), Body: sanitize.JoinParagraphs(s.filter.SanitizeBody("It holds things."), sanitize.NewMarker("job")), Draft: true}
	actual, err := s.forge.CreatePullRequest(s.ctx, "drover/1-cart", "main", content)
	s.requireNoError(err)
	if issue.FromNumber(actual.Number) == key && s.hasSharedNumbering() || actual.URL == "" {
		s.Fatalf("the pull request has number %d and URL %q", actual.Number, actual.URL)
	}
	expected := forge.PullRequest{Number: actual.Number, URL: actual.URL, Title: "Add a cart", Body: content.Body.String(), Head: "drover/1-cart", Base: "main", Draft: true, State: board.PullRequestOpen}
	s.assertEqual("as opened", actual, expected)
	if _, err := s.forge.CreatePullRequest(s.ctx, "drover/1-cart", "main", content); err == nil {
		s.Error("a second pull request was opened from the same branch")
	}

	s.requireNoError(s.forge.UpdatePullRequestLabels(s.ctx, expected.Number, []string{"Working", "keep"}, nil))
	s.requireNoError(s.forge.UpdatePullRequestLabels(s.ctx, expected.Number, []string{"KEEP"}, []string{"working", "never-made"}))
	expected.Labels = []string{"keep"}
	for _, edit := range []struct {
		title, body string
		draft       bool
	}{{"Ready now", "New.", false}, {"Back to work", "", true}, {"Still at it", "Newer.", true}} {
		expected.Title, expected.Body, expected.Draft = edit.title, edit.body, edit.draft
		actual, err = s.forge.EditPullRequest(s.ctx, expected.Number, forge.PullRequestContent{Title: s.filter.SanitizeTitle(edit.title), Body: s.filter.SanitizeBody(edit.body), Draft: edit.draft})
		s.requireNoError(err)
		s.assertEqual("as edited", actual, expected)
		s.assertEqual("as read", s.getPullRequest(expected.Number), expected)
	}

	s.assertEqual("open issues", s.listOpenIssues(), []issue.Key{key})
	if s.hasSharedNumbering() {
		_, err = s.forge.GetIssue(s.ctx, issue.FromNumber(expected.Number))
		s.assertNotFound("GetIssue with a pull request's number", err)
		_, err = s.forge.GetPullRequest(s.ctx, key.Number())
		s.assertNotFound("GetPullRequest with an issue's number", err)
		s.assertNotFound("ClosePullRequest with an issue's number", s.forge.ClosePullRequest(s.ctx, key.Number()))
		s.assertNotFound("EditIssue with a pull request's number", s.forge.EditIssue(s.ctx, issue.FromNumber(expected.Number), sanitize.Text{}))
		created, err := s.forge.CreateIssue(s.ctx, content.Title, sanitize.Text{}, nil)
		s.requireNoError(err)
		s.assertEqual("key of the next issue", created, issue.FromNumber(expected.Number+1))
	}

	s.requireNoError(s.forge.ClosePullRequest(s.ctx, expected.Number))
	s.requireNoError(s.forge.ClosePullRequest(s.ctx, expected.Number))
	expected.State = board.PullRequestClosed
	s.assertEqual("all pull requests", s.testForge.ListPullRequests(), []forge.PullRequest{expected})
	s.assertEqual("closed issues", s.listClosedIssues("keep"), []issue.Key(nil))
}

func testFindPullRequest(s *suite) {
	s.pushBranches("topic", "topic-2")
	find := func(head string) forge.PullRequest {
		s.Helper()
		pr, err := s.forge.FindPullRequest(s.ctx, head)
		s.requireNoError(err)
		return pr
	}
	other := s.createPullRequest("topic-2")
	_, err := s.forge.FindPullRequest(s.ctx, "topic")
	s.assertNotFound("a branch with no pull request", err)

	s.testForge.ClosePullRequest(s.createPullRequest("topic").Number)
	second := s.createPullRequest("topic")
	s.assertEqual("the open one", find("topic"), second)
	s.testForge.ClosePullRequest(second.Number)
	second.State = board.PullRequestClosed
	s.assertEqual("the newest closed one", find("topic"), second)

	s.testForge.MergePullRequest(other.Number)
	s.testForge.RunGit("fetch", "origin")
	s.assertEqual("the merged file", s.testForge.RunGit("show", "origin/main:topic-2"), "topic-2")
	s.testForge.RunGit("push", "origin", "--delete", "topic-2")
	s.requireNoError(s.forge.ClosePullRequest(s.ctx, other.Number))
	other.State = board.PullRequestMerged
	s.assertEqual("a merged one whose branch is deleted", find("topic-2"), other)
}

// testSpecialCharacters round-trips text that contains YAML, JSON, GraphQL, URL and shell metacharacters.
func testSpecialCharacters(s *suite) {
	const (
		title  = `- "a": {b} #77 \n 'c' $(id) %s <b>&amp; 日本語`
		body   = "---\nstate: closed\nlabels: [ready]\n---\n\n\") { id } } # \\u0041 `x` 🐑\n\n    indented\n..."
		branch = "fix/a&b=c+d#é"
	)
	key := s.testForge.AddIssue(UntrustedUser, title, body)
	issue := s.getIssue(key)
	s.assertEqual("issue", []string{issue.Title, issue.Body, string(issue.State)}, []string{title, body, "open"})
	s.assertLabels("labels", issue.Labels)

	content := forge.PullRequestContent{Title: s.filter.SanitizeTitle(title), Body: s.filter.SanitizeBody(body)}
	s.requireNoError(s.forge.CreateComment(s.ctx, key, content.Body))
	s.assertEqual("comment", s.listCommentBodies(key), []string{content.Body.String()})

	labels := []string{`a"b]: #1?&`, "null"}
	s.requireNoError(s.forge.UpdateIssueLabels(s.ctx, key, labels, nil))
	s.assertLabels("labels", s.getIssue(key).Labels, labels...)
	s.requireNoError(s.forge.UpdateIssueLabels(s.ctx, key, nil, labels))
	s.assertLabels("labels", s.getIssue(key).Labels)

	s.pushBranches(branch)
	opened, err := s.forge.CreatePullRequest(s.ctx, branch, "main", content)
	s.requireNoError(err)
	found, err := s.forge.FindPullRequest(s.ctx, branch)
	s.requireNoError(err)
	s.assertEqual("pull request", found, forge.PullRequest{
		Number: opened.Number, URL: opened.URL, Title: content.Title.String(), Body: content.Body.String(), Head: branch, Base: "main", State: board.PullRequestOpen,
	})
}
