package gitlab_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/testenv"
	"github.com/drover/drover/internal/tracker"
)

func TestScopedLabels_AreReplacedOnEveryTier(t *testing.T) {
	t.Parallel()
	for name, tier := range map[string]gitlabtest.Tier{"free": gitlabtest.Free, "premium": gitlabtest.Premium} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tier)
			n := f.addIssue("status::ready", "bug", "Bug")
			f.requireNoError(f.forge.UpdateIssueLabels(f.ctx, n, []string{"status::in-progress"}, []string{"status::ready", "BUG"}))
			f.assertEqual("labels", f.mustGetIssue(n).Labels, []string{"status::in-progress"})
			var labelEvents []string
			for _, change := range f.mustGetIssue(n).History {
				labelEvents = append(labelEvents, change.Actor+" "+change.Label)
			}
			f.assertEqual("history", labelEvents, []string{"writer status::ready", "writer bug", "writer Bug", "drover status::in-progress"})
			f.assertError(f.forge.UpdateIssueLabels(f.ctx, n, []string{"a,b"}, nil), nil, "comma")
		})
	}
}

func TestHistory_IncludesTitleAndChecklistEdits(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	renamed, checked := f.addIssue(), f.AddIssue(forgetest.UntrustedUser, "Task", "- [ ] one")
	f.RenameIssue(forgetest.UntrustedUser, renamed.Number(), "Another task")
	f.EditIssue(forgetest.UntrustedUser, checked, "- [x] one\n\nAnd something else.")
	for _, n := range []issue.Key{renamed, checked} {
		editor, _ := board.Writers{}.FindUntrustedEdit(f.mustGetIssue(n), time.Time{})
		f.assertEqual("actor of the edit event", editor, string(forgetest.UntrustedUser))
	}
}

func TestConfidentialIssue_IsIneligibleUnlessProjectIsPrivate(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	ordinary, confidential := f.addIssue(), f.addIssue()
	f.MakeConfidential(confidential.Number())
	for visibility, isIneligible := range map[sdk.VisibilityValue]bool{sdk.PrivateVisibility: false, sdk.InternalVisibility: true, sdk.PublicVisibility: true} {
		f.UpdateSettings(func(s *gitlabtest.Settings) { s.Visibility = visibility })
		f.assertEqual(string(visibility), []bool{f.mustGetIssue(ordinary).BlockedReason != "", f.mustGetIssue(confidential).BlockedReason != ""}, []bool{false, isIneligible})
	}
}

func TestLargeIssue_IsShallowInListAndCompleteWhenFetched(t *testing.T) {
	f := newFixture(t, gitlabtest.Premium)
	epic := f.addIssue("ready")
	for range 120 {
		f.SetParent(f.addIssue(), epic)
	}
	f.AddBlocker(epic, "2")
	f.RelateIssues(epic.Number(), 3)
	f.AddHiddenBlocker(epic.Number())
	f.UpdateSettings(func(s *gitlabtest.Settings) { s.TimeoutAbovePageSize = 30 })

	listed, err := f.forge.ListOpenIssues(f.ctx)
	f.requireNoError(err)
	complete := f.mustGetIssue(epic)
	f.assertEqual("listed, children and changes", []int{len(listed), len(complete.Children), len(complete.History)}, []int{121, 120, 124})
	f.assertEqual("shallow", []bool{listed[0].Shallow, listed[1].Shallow, complete.Shallow}, []bool{true, false, false})
	f.assertEqual("blockers", complete.BlockedBy, []board.Ref{{Key: "2"}, {Repo: "(hidden)"}})
	states, err := f.forge.GetIssueStates(f.ctx, complete.BlockedBy)
	f.requireNoError(err)
	f.assertEqual("their states", states, map[board.Ref]board.State{{Key: "2"}: board.Open})

	f.UpdateSettings(func(s *gitlabtest.Settings) { s.TimeoutAbovePageSize = 5 })
	_, err = f.forge.ListOpenIssues(f.ctx)
	f.assertError(err, forge.ErrUnavailable, "timed out")
}

func TestDuplicateIssue_IsNotPlanned(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	n := f.addIssue()
	f.SetIssueState(n, board.NotPlanned)
	f.assertEqual("state", f.mustGetIssue(n).State, board.NotPlanned)
}

func TestListComments_OmitsInternalNotes(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	n := f.addIssue()
	f.AddInternalNote(n.Number(), "The customer is Acme.")
	comments, err := f.forge.ListComments(f.ctx, n)
	f.requireNoError(err)
	f.assertEqual("comments", comments, []board.Comment{})
}

func TestRevision_SendsTwoConditionalRequests(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	f.addIssue()
	for range 2 {
		_, err := f.forge.(tracker.Poller).GetRevision(f.ctx)
		f.requireNoError(err)
	}
	var statuses []int
	for _, request := range f.Requests() {
		statuses = append(statuses, request.Status)
	}
	f.assertEqual("statuses", statuses, []int{200, 200, 304, 304})
}

func TestEdit_EscapesQuickActionsInUserText(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	const stored = "/usr/bin/shop fails.\n\n```\n/close\n```"
	n := f.AddIssue(forgetest.Writer, "Plan", stored)
	for _, edited := range []string{stored + "\n\n/close", "```\n" + stored} {
		f.requireNoError(f.forge.EditIssue(f.ctx, n, f.filter.SanitizeEdit(stored, edited)))
		f.assertEqual("the body, without joiners", strings.ReplaceAll(f.mustGetIssue(n).Body, "\u2060", ""), edited)
	}
	f.requireNoError(f.forge.EditIssue(f.ctx, n, f.filter.SanitizeEdit(stored, stored+"\n\nMore.")))
	f.assertEqual("a path and a code block", f.mustGetIssue(n).Body, stored+"\n\nMore.")

	f.openMergeRequest()
	first, last := sanitize.NewMarker("start"), sanitize.NewMarker("end")
	before, after := sanitize.SplitAroundMarkers("    /merge\n\n"+first.String()+last.String()+"\n\n /\rCLOSE", first, last)
	_, err := f.forge.EditPullRequest(f.ctx, 1, forge.PullRequestContent{Title: f.filter.SanitizeTitle("A change"), Body: sanitize.JoinParagraphs(before, first, last, after)})
	f.requireNoError(err)
	f.assertEqual("quick actions", f.QuickActions(), []string{})
}

func TestBlockedBy_IncludesAHiddenBlockerOnlyIfOneIsCounted(t *testing.T) {
	f := newFixture(t, gitlabtest.Premium)
	key, open, closed := f.addIssue(), f.addIssue(), f.addIssue()
	f.AddBlocker(key, open)
	f.AddBlocker(key, closed)
	f.SetIssueState(closed, board.Closed)
	visible := []board.Ref{{Key: open}, {Key: closed}}
	f.assertEqual("blockers", f.mustGetIssue(key).BlockedBy, visible)

	f.AddHiddenBlocker(key.Number())
	listed, err := f.forge.ListOpenIssues(f.ctx)
	f.requireNoError(err)
	f.assertEqual("blockers in the listing", listed[0].BlockedBy, append(visible, board.Ref{Repo: "(hidden)"}))
}

func TestIssue_ReportsAssignmentsReopeningAndRevision(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	key := f.addIssue()
	f.SetAssignees(forgetest.Writer, key.Number(), "ann", "bob.b")
	f.SetIssueState(key, board.Closed)
	f.SetIssueState(key, board.Open)
	f.SetAssignees(gitlabtest.Reporter, key.Number(), "bob.b", "cy")

	var history []string
	for _, change := range f.mustGetIssue(key).History {
		history = append(history, change.Actor+" "+string(change.Kind)+" "+change.Assignee)
	}
	f.assertEqual("history", history, []string{"writer assigned ann", "writer assigned bob.b", "writer reopened ", "reporter assigned cy"})
	f.assertEqual("assignees", f.mustGetIssue(key).Assignees, []string{"bob.b", "cy"})

	revisions := map[string]bool{f.mustGetIssue(key).Revision: true}
	for _, change := range []func(){
		func() { f.AddComment(forgetest.Writer, key, "One more thing.") },
		func() { f.AddComment(forgetest.Writer, key, "And another.") },
		func() { f.EditIssue(forgetest.Writer, key, "Revised.") },
		func() { f.RenameIssue(forgetest.Writer, key.Number(), "Renamed") },
	} {
		change()
		listed, err := f.forge.ListOpenIssues(f.ctx)
		f.requireNoError(err)
		f.assertEqual("the listed revision", listed[0].Revision, f.mustGetIssue(key).Revision)
		revisions[listed[0].Revision] = true
	}
	f.assertEqual("distinct revisions", len(revisions), 5)
}

func TestLargeBoard_UsesBoundedRequests(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	for name, tier := range map[string]gitlabtest.Tier{"free": gitlabtest.Free, "premium": gitlabtest.Premium} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, tier)
			addBlockedIssue := func(blocker issue.Key) issue.Key {
				if !f.Capabilities().Blockers {
					return f.AddIssue(forgetest.Writer, "Task", fmt.Sprintf("Blocked by #%s", blocker), forgetest.ReadyLabel)
				}
				key := f.addIssue(forgetest.ReadyLabel)
				f.AddBlocker(key, blocker)
				return key
			}
			expected := map[issue.Key]board.IneligibleReason{}
			for range 250 {
				done := f.addIssue(forgetest.ReadyLabel)
				f.SetIssueState(done, board.Closed)
				epic, task, unblocked := f.addIssue(forgetest.ReadyLabel), f.addIssue(forgetest.ReadyLabel), addBlockedIssue(done)
				f.SetParent(task, epic)
				f.AddLabel(unblocked, "triage")
				f.RemoveLabel(unblocked, "triage")
				f.EditIssue(forgetest.Writer, epic, "More.")
				expected[epic], expected[task], expected[unblocked], expected[addBlockedIssue(unblocked)] = "", board.ReasonSubIssue, "", board.ReasonBlocked
			}

			f.assertEqual("reasons", forgetest.ReadIneligibleReasons(t, f.forge), expected)
			if requests := f.Requests(); len(requests) > 25 {
				t.Errorf("got %d requests, expected at most 25: %+v", len(requests), requests)
			}
		})
	}
}

func TestQuickAction_RunsInUserTextButNotInSanitizedText(t *testing.T) {
	f := newFixture(t, gitlabtest.Free)
	const question, summary = "Which colour?\n\n/close\n\nOr none?", "It works.\n\n/merge\n/close"
	key := f.addIssue()
	f.openMergeRequest()
	f.requireNoError(f.forge.CreateComment(f.ctx, key, f.filter.SanitizeBody(question)))
	pr, err := f.forge.EditPullRequest(f.ctx, 1, forge.PullRequestContent{Title: f.filter.SanitizeTitle("A change"), Body: f.filter.SanitizeBody(summary)})
	f.requireNoError(err)
	comments, err := f.forge.ListComments(f.ctx, key)
	f.requireNoError(err)

	f.assertEqual("quick actions", f.QuickActions(), []string{})
	f.assertEqual("states", []any{f.mustGetIssue(key).State, f.getStatus().State}, []any{board.Open, board.PullRequestOpen})
	f.assertEqual("text without joiners", strings.ReplaceAll(comments[0].Body+pr.Body, "\u2060", ""), question+summary)

	f.AddComment(forgetest.Writer, key, question)
	f.CommentOnPullRequest(forgetest.Writer, 1, "It works.\n\n/merge")
	f.assertEqual("states after a user's comments", []any{f.mustGetIssue(key).State, f.getStatus().State}, []any{board.Closed, board.PullRequestMerged})
}
