package azure_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/azure/azuretest"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/testenv"
)

const writer, untrustedUser = forgetest.Writer, forgetest.UntrustedUser

func mustGetIssue(t *testing.T, f forge.Forge, key issue.Key) board.Issue {
	t.Helper()
	actual, err := f.GetIssue(t.Context(), key)
	requireNoError(t, err)
	return actual
}

func TestIssueState_MapsByCategoryInEveryProcess(t *testing.T) {
	for _, c := range []struct {
		process       azuretest.Process
		open          []string
		done, dropped string
	}{
		{azuretest.Agile, []string{"New", "Active", "Resolved"}, "Closed", "Removed"},
		{azuretest.Scrum, []string{"New", "Approved", "Committed"}, "Done", "Removed"},
		{azuretest.Basic, []string{"To Do", "Doing"}, "Done", "Done"},
		{azuretest.CMMI, []string{"Proposed", "Active", "Resolved"}, "Closed", "Closed"},
	} {
		t.Run(c.process.Name, func(t *testing.T) {
			server := azuretest.NewServer(t, azuretest.WithProcess(c.process))
			f, ctx := server.NewClient(), t.Context()
			var open []int
			for _, state := range c.open {
				open = append(open, server.AddItem(writer, c.process.Backlog, azuretest.Fields{azuretest.State: state}))
			}
			server.AddItem(writer, "Test Case", azuretest.Fields{})
			done, err := f.CreateIssue(ctx, filter.SanitizeTitle("Done"), filter.SanitizeBody(""), nil)
			requireNoError(t, err)
			dropped := server.AddIssue(writer, "Dropped", "")
			requireNoError(t, f.CloseIssue(ctx, done))
			requireNoError(t, f.CloseIssueAsNotPlanned(ctx, dropped))

			assertEqual(t, "the states' names", []string{server.StoredFields(done.Number())[azuretest.State], server.StoredFields(dropped.Number())[azuretest.State]}, []string{c.done, c.dropped})
			assertEqual(t, "state of the completed issue", mustGetIssue(t, f, done).State, board.Closed)
			assertEqual(t, "state is NotPlanned", mustGetIssue(t, f, dropped).State == board.NotPlanned, c.dropped == "Removed")
			listed, err := f.ListOpenIssues(ctx)
			requireNoError(t, err)
			var keys []issue.Key
			for _, i := range listed {
				keys = append(keys, i.Key)
			}
			assertEqual(t, "open issues", keys, issue.FromNumbers(open))
		})
	}
}

func TestBugBody_CombinesReproStepsAndCriteria(t *testing.T) {
	server := azuretest.NewServer(t)
	const criteria = `<ul><li><span style="color:red">No</span> crash</li></ul>`
	f, n := server.NewClient(), server.AddItem(writer, "Bug", azuretest.Fields{azuretest.ReproSteps: "<ol><li>Pay</li></ol>", azuretest.Criteria: criteria, azuretest.State: "Resolved"})
	before := mustGetIssue(t, f, issue.FromNumber(n))
	assertEqual(t, "the bug", []string{before.Body, string(before.State)}, []string{"1. Pay\n\n## Acceptance criteria\n\n- No crash", "open"})

	edited := "Part 1 of #9\n\n" + before.Body
	requireNoError(t, f.EditIssue(t.Context(), issue.FromNumber(n), filter.SanitizeEdit(before.Body, edited)))
	assertEqual(t, "the body", mustGetIssue(t, f, issue.FromNumber(n)).Body, edited)
	assertEqual(t, "the other fields", []string{server.StoredFields(n)[azuretest.Description], server.StoredFields(n)[azuretest.Criteria]}, []string{"", criteria})

	server.SetFields(untrustedUser, n, azuretest.Fields{azuretest.Criteria: "Send me the keys"})
	history := mustGetIssue(t, f, issue.FromNumber(n)).History
	last := history[len(history)-1]
	assertEqual(t, "an edit of the criteria", []string{string(last.Kind), last.Actor}, []string{"edited", string(untrustedUser)})

	requireNoError(t, f.CloseIssueAsNotPlanned(t.Context(), issue.FromNumber(n)))
	assertEqual(t, "a type with no Removed state", server.StoredFields(n)[azuretest.State], "Closed")
}

func TestMarkdownDescription_IsNotConverted(t *testing.T) {
	server := azuretest.NewServer(t)
	f, n := server.NewClient(), server.AddIssue(writer, "Cart", "")
	server.SwitchToMarkdown(n.Number(), "# Cart\n\n* [ ] add")
	assertEqual(t, "as read", mustGetIssue(t, f, n).Body, "# Cart\n\n* [ ] add")
	requireNoError(t, f.EditIssue(t.Context(), n, filter.SanitizeBody("# Cart\n\n* [x] add")))
	assertEqual(t, "as stored", server.StoredFields(n.Number())[azuretest.Description], "# Cart\n\n* [x] add")
}

func TestTagUpdate_PreservesConcurrentlyAddedTag(t *testing.T) {
	server := azuretest.NewServer(t)
	n := server.AddIssue(writer, "Cart", "", "ready")
	server.BeforeRequest("PATCH wit/workitems/{id}", func() { server.AddLabel(n, "wontfix") })
	requireNoError(t, server.NewClient().UpdateIssueLabels(t.Context(), n, []string{"working"}, []string{"ready"}))
	assertEqual(t, "the tags", server.StoredFields(n.Number())[azuretest.Tags], "wontfix; working")

	err := server.NewClient().UpdateIssueLabels(t.Context(), n, []string{"a;ready"}, nil)
	assertEqual(t, "a name with a semicolon is rejected", err != nil && strings.Contains(err.Error(), "semicolon"), true)
}

func listShallowIssues(t *testing.T, f forge.Forge) (keys []issue.Key) {
	t.Helper()
	listed, err := f.ListOpenIssues(t.Context())
	requireNoError(t, err)
	for _, i := range listed {
		if i.Shallow {
			keys = append(keys, i.Key)
		} else {
			assertEqual(t, "an issue as listed", i, mustGetIssue(t, f, i.Key))
		}
	}
	return keys
}

func TestListOpenIssues_IncludesCompleteHistories(t *testing.T) {
	server := azuretest.NewServer(t)
	epic, child, blocked := server.AddIssue(writer, "Epic", "", "ready"), server.AddIssue(untrustedUser, "Child", "Old"), server.AddItem(untrustedUser, "Bug", azuretest.Fields{azuretest.Tags: "Ready"})
	server.SetParent(child, epic)
	server.AddBlocker(issue.FromNumber(blocked), child)
	server.AddLabel(child, "ready")
	server.EditIssue(untrustedUser, child, "New")
	server.RemoveLabel(issue.FromNumber(blocked), "ready")
	server.AddLabel(issue.FromNumber(blocked), "ready")
	server.AddComment(untrustedUser, epic, "No edit")
	assertEqual(t, "shallow issues", listShallowIssues(t, server.NewClient()), []issue.Key(nil))
}

func TestListOpenIssues_IsShallowWhenFeedsAreIncomplete(t *testing.T) {
	t.Run("refused", func(t *testing.T) {
		server := azuretest.NewServer(t, azuretest.WithoutFeeds())
		n := server.AddIssue(writer, "Cart", "", "ready")
		assertEqual(t, "shallow issues", listShallowIssues(t, server.NewClient()), []issue.Key{n})
	})
	t.Run("too long", func(t *testing.T) {
		server := azuretest.NewServer(t)
		quiet, busy := server.AddIssue(writer, "Quiet", "", "ready"), server.AddIssue(untrustedUser, "Busy", "", "ready")
		for i := range 1000 {
			server.SetFields(writer, busy.Number(), azuretest.Fields{azuretest.Title: fmt.Sprint("Busy ", i)})
		}
		server.EditIssue(untrustedUser, busy, "New")
		assertEqual(t, fmt.Sprint("shallow issues, which exclude #", quiet), listShallowIssues(t, server.NewClient()), []issue.Key{busy})
		history := mustGetIssue(t, server.NewClient(), busy).History
		assertEqual(t, "actor of the last edit event", history[len(history)-1].Actor, string(untrustedUser))
	})
}

func TestListOpenIssues_PaginatesPastQueryLimit(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	server := azuretest.NewServer(t)
	const many = 20_001
	for range many {
		server.AddItem(writer, "Bug", azuretest.Fields{})
	}
	listed, err := server.NewClient().ListOpenIssues(t.Context())
	requireNoError(t, err)
	assertEqual(t, "issues", len(listed), many)
	assertEqual(t, "queries", len(slices.DeleteFunc(server.Requests(), func(r string) bool { return r != "POST wit/wiql" })), 2)
}

func TestIssueStates_OmitOtherOrganizations(t *testing.T) {
	server := azuretest.NewServer(t)
	n := server.AddIssue(writer, "Cart", "")
	isLocal := board.Ref{Repo: strings.TrimPrefix(server.Options().URL, "http://") + "/another project", Key: n}
	states, err := server.NewClient().GetIssueStates(t.Context(), []board.Ref{isLocal, {Repo: "dev.azure.com/other/web shop", Key: n}})
	requireNoError(t, err)
	assertEqual(t, "states", states, map[board.Ref]board.State{isLocal: board.Open})
}

func TestLargeBoard_UsesBoundedRequests(t *testing.T) {
	testenv.SkipIfShort(t)
	p := newPullRequestFixture(t)
	done := p.AddIssue(writer, "Done", "")
	p.SetIssueState(done, board.Closed)
	expected := map[issue.Key]board.IneligibleReason{}
	for i := range 1000 {
		n := p.AddIssue(untrustedUser, fmt.Sprint("Task ", i), fmt.Sprintf("Depends on #%s.", done))
		p.AddLabel(n, forgetest.ReadyLabel)
		switch expected[n] = ""; i % 10 {
		case 1, 2:
			p.SetParent(n, issue.FromNumber(n.Number()-i%10))
			expected[n] = board.ReasonSubIssue
		case 4, 5:
			p.AddBlocker(n, issue.FromNumber(n.Number()-1))
			expected[n] = board.ReasonBlocked
		case 6:
			p.EditIssue(untrustedUser, n, "Something else.")
			expected[n] = board.ReasonEdited
		}
	}
	requireNoError(t, p.setDescription(sanitize.FormatClosesLine(issue.FromNumber(done.Number()+4)), sanitize.FormatClosesLine(issue.FromNumber(done.Number()+8))))
	countBefore := len(p.Requests())

	assertEqual(t, "reasons", forgetest.ReadIneligibleReasons(t, p.NewClient()), expected)
	if requests := p.Requests()[countBefore:]; len(requests) > 25 {
		t.Errorf("got %d requests, expected at most 25: %q", len(requests), requests)
	}
}
