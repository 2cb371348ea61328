package board_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

func TestReadyRule_ReportsFirstIneligibleReason(t *testing.T) {
	type issues = []board.Issue
	readyIssue := newIssue("1", "", readyLabel)
	merged := readyIssue
	merged.PullRequests = []board.LinkedPullRequest{{Number: 7, State: board.PullRequestMerged, Head: "drover/1-x"}, {Number: 8, State: board.PullRequestClosed, Head: "theirs"}}
	// Each case is about #1.
	for name, c := range map[string]struct {
		issues issues
		job    board.JobStatus
		reason board.IneligibleReason
		detail string
	}{
		"a label in other case":         {issues: issues{newIssue("1", "", "Ready-For-Agent")}},
		"a plan":                        {issues: issues{newIssue("1", "", readyLabel, "harness:partition-plan")}, reason: board.ReasonPlan},
		"a plan's part":                 {issues: issues{withParent(2, readyIssue), newIssue("2", "", "partition-plan")}, job: board.JobStatus{InPlan: true}},
		"a plan's other sub-issue":      {issues: issues{withParent(2, readyIssue), newIssue("2", "", "partition-plan")}, reason: board.ReasonSubIssue, detail: "plan #2"},
		"a claim":                       {issues: issues{readyIssue}, job: board.JobStatus{ClaimDetail: "held"}, reason: board.ReasonClaimed, detail: "held"},
		"in progress":                   {issues: issues{newIssue("1", "", "IN-PROGRESS")}, reason: board.ReasonClaimed, detail: "IN-PROGRESS"},
		"no label":                      {issues: issues{newIssue("1", "")}, reason: board.ReasonNotLabeled, detail: readyLabel},
		"a hold":                        {issues: issues{newIssue("1", "", readyLabel, "Executor:Human")}, reason: board.ReasonHoldLabel, detail: "Executor:Human"},
		"an open parent":                {issues: issues{withParent(2, readyIssue), newIssue("2", "")}, reason: board.ReasonSubIssue, detail: "#2"},
		"a closed parent":               {issues: issues{withParent(90, readyIssue)}},
		"closed blockers":               {issues: issues{newIssue("1", "Blocked by #90 and acme/api#1", readyLabel)}},
		"an open blocker":               {issues: issues{newIssue("1", "Blocked by #2", readyLabel), newIssue("2", "")}, reason: board.ReasonBlocked, detail: "#2 is open"},
		"a dropped blocker":             {issues: issues{newIssue("1", "Blocked by #91", readyLabel)}, reason: board.ReasonBlocked, detail: "not planned"},
		"an unknown blocker":            {issues: issues{newIssue("1", "Blocked by acme/api#90", readyLabel)}, reason: board.ReasonBlocked, detail: "acme/api#90 cannot be read"},
		"a sub-issue's blocker":         {issues: issues{readyIssue, withParent(1, newIssue("2", "Blocked by #3")), newIssue("3", "")}, reason: board.ReasonBlocked, detail: "#3"},
		"blockers inside an epic":       {issues: issues{newIssue("1", "Blocked by #2", readyLabel), withParent(1, newIssue("2", "Blocked by #3")), withParent(1, newIssue("3", "Blocked by #1"))}},
		"a sub-issue's vague one":       {issues: issues{readyIssue, withParent(1, newIssue("2", "Blocked by: legal"))}, reason: board.ReasonUnclearBlocker, detail: "#2"},
		"a merged pull request":         {issues: issues{merged}, reason: board.ReasonStarted, detail: "#7 is merged"},
		"a released one":                {issues: issues{merged}, job: board.JobStatus{Released: true}},
		"only closed sub-issues":        {issues: issues{newIssue("1", "## Sub-issues\n- [x] #90", readyLabel)}, reason: board.ReasonNoRunnableTasks},
		"only held sub-issues":          {issues: issues{readyIssue, withParent(1, newIssue("2", "", "wontfix")), withParent(1, newIssue("3", "Blocked by #2"))}, reason: board.ReasonNoRunnableTasks, detail: "held"},
		"one free sub-issue":            {issues: issues{readyIssue, withParent(1, newIssue("2", "", "wontfix")), withParent(1, newIssue("3", ""))}},
		"a writer's edit":               {issues: issues{withEvent(readyIssue, board.EventEdited, "writer", time.Hour)}},
		"an edit before the label":      {issues: issues{withEvent(readyIssue, board.EventEdited, "untrusted-user", 48*time.Hour)}},
		"an edit after the label":       {issues: issues{withEvent(readyIssue, board.EventEdited, "untrusted-user", time.Hour)}, reason: board.ReasonEdited, detail: "untrusted-user"},
		"an edit by nobody known":       {issues: issues{withEvent(readyIssue, board.EventEdited, "", time.Hour)}, reason: board.ReasonEdited},
		"an untrusted user's own label": {issues: issues{withEvent(withUntrustedAuthor(readyIssue), board.EventLabeled, "untrusted-user", time.Hour)}, reason: board.ReasonEdited},
		"a fresh label":                 {issues: issues{withEvent(readyIssue, board.EventLabeled, "writer", time.Minute)}, reason: board.ReasonRecentlyChanged, detail: "9m"},
		"a sub-issue's fresh link":      {issues: issues{readyIssue, withEvent(withParent(1, newIssue("2", "")), board.EventLinked, "writer", time.Minute)}, reason: board.ReasonRecentlyChanged},
		"a back-off":                    {issues: issues{readyIssue}, job: board.JobStatus{RetryAt: now.Add(time.Minute)}, reason: board.ReasonBackoff, detail: "1m"},
		"a back-off that is over":       {issues: issues{readyIssue}, job: board.JobStatus{RetryAt: now}},
		"a cycle of one":                {issues: issues{newIssue("1", "Blocked by #1", readyLabel)}, reason: board.ReasonCycle, detail: "#1 → #1"},
		"the shortest cycle":            {issues: issues{newIssue("1", "Blocked by #2, #3", readyLabel), newIssue("2", "Blocked by #3"), newIssue("3", "Blocked by #1")}, reason: board.ReasonCycle, detail: "#1 → #3 → #1"},
		"waiting on a cycle":            {issues: issues{newIssue("1", "Blocked by #2", readyLabel), newIssue("2", "Blocked by #3"), newIssue("3", "Blocked by #2")}, reason: board.ReasonBlocked},
		"a cycle through an epic":       {issues: issues{readyIssue, withParent(1, newIssue("2", "Blocked by #4")), withParent(1, newIssue("3", "")), newIssue("4", "Blocked by #3")}, reason: board.ReasonCycle, detail: "#1 → #4 → #1"},
		"a cycle inside an epic":        {issues: issues{readyIssue, withParent(1, newIssue("2", "Blocked by #3")), withParent(1, newIssue("3", "Blocked by #2"))}, reason: board.ReasonCycle, detail: "#2 → #3 → #2"},
		"a task that blocks itself":     {issues: issues{readyIssue, withParent(1, newIssue("2", "Blocked by #2"))}, reason: board.ReasonCycle, detail: "#2 → #2"},
		"a cycle with an inner epic":    {issues: issues{readyIssue, withParent(1, newIssue("2", "Blocked by #3")), withParent(1, newIssue("3", "")), withParent(3, newIssue("4", "Blocked by #2"))}, reason: board.ReasonCycle, detail: "#2 → #3 → #4 → #2"},
	} {
		t.Run(name, func(t *testing.T) {
			entries := newBuilder(c.issues...).Build(newInputs(map[issue.Key]board.JobStatus{"1": c.job})).ListEntries()
			actual := entries[slices.IndexFunc(entries, func(e board.Entry) bool { return e.Key == "1" })].Ineligibility
			if actual.Reason != c.reason || !strings.Contains(actual.Detail, c.detail) {
				t.Errorf("got %+v, expected %q with %q", actual, c.reason, c.detail)
			}
		})
	}
}

func TestIneligibilities_FollowRuleOrder(t *testing.T) {
	reasons := func(labels ...string) (all []board.IneligibleReason) {
		ineligible := withParent(2, newIssue("1", "Blocked by #1 and #91\n\nDepends on: legal\n\n## Sub-issues\n- [x] #90", append(labels, "partition-plan", "in-review", "wontfix", "base-fix")...))
		ineligible = withEvent(withEvent(ineligible, board.EventEdited, "untrusted-user", time.Hour), board.EventLinked, "writer", 0)
		b := newBuilder(ineligible, newIssue("2", "Blocked by #3"), newIssue("3", "")).Build(newInputs(map[issue.Key]board.JobStatus{"1": {PreviousJobDetail: "a branch", RetryAt: now.Add(time.Hour)}}))
		for o := range b.NewGroup("1").Ineligibilities() {
			all = append(all, o.Reason)
		}
		return all
	}
	assertEqual(t, reasons()[:4], []board.IneligibleReason{"plan", "claimed", "not-labelled", "unready-label"})
	assertEqual(t, reasons(readyLabel), []board.IneligibleReason{
		"plan", "claimed", "unready-label", "sub-issue", "base-fix", "blocked", "unclear-blocker", "started", "nothing-left", "edited", "unsettled", "backoff",
	})
}

func TestIneligibilities_IdentifyBlockedIssueInBatch(t *testing.T) {
	b := buildBoard(newIssue("1", "Blocked by #2", readyLabel), newIssue("2", "Blocked by #3", readyLabel), newIssue("3", ""))
	assertEqual(t, slices.Collect(b.NewGroup("1", "2").Ineligibilities()), []board.Ineligibility{{Issue: "2", Reason: board.ReasonBlocked, Detail: "its blocker #3 is open"}})
}
