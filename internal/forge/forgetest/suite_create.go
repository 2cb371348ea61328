package forgetest

import (
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

func testCreateIssue(s *suite) {
	client := s.forge
	first := s.testForge.AddIssue(Writer, "First", "", "Ready")
	before := s.listLabels()

	title, body := s.filter.SanitizeTitle(`- "Fix": [the] #base`), sanitize.JoinParagraphs(s.filter.SanitizeBody("---\nstate: closed\n---"), sanitize.NewMarker("fix"))
	key, err := client.CreateIssue(s.ctx, title, body, []string{"ready", "new & too", "READY"})
	s.requireNoError(err)
	actual := s.getIssue(key)
	s.assertEqual("the new issue", []string{actual.Title, actual.Body, string(actual.State)}, []string{title.String(), body.String(), "open"})
	s.assertLabels("its labels", actual.Labels, "ready", "new & too")
	s.assertLabels("the repository's labels", s.listLabels(), append(before, "new & too")...)

	concurrentNumbers := make([]issue.Key, 3)
	var group errgroup.Group
	for i := range concurrentNumbers {
		group.Go(func() (err error) {
			concurrentNumbers[i], err = client.CreateIssue(s.ctx, title, sanitize.Text{}, nil)
			return err
		})
	}
	s.requireNoError(group.Wait())
	s.assertEqual("open issues", s.listOpenIssues(), slices.SortedFunc(slices.Values(append(concurrentNumbers, first, key)), issue.Compare))
}

func (s *suite) createDraft(head string) int {
	s.Helper()
	pr, err := s.forge.CreatePullRequest(s.ctx, head, "main", forge.PullRequestContent{Title: s.filter.SanitizeTitle("Half a change"), Draft: true})
	s.requireNoError(err)
	return pr.Number
}
