package board_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

func findIneligibility(b *board.Board, key issue.Key) board.Ineligibility {
	entries := b.ListEntries()
	return entries[slices.IndexFunc(entries, func(e board.Entry) bool { return e.Key == key })].Ineligibility
}

func assignTo(issue board.Issue, login string, age time.Duration) board.Issue {
	issue.Assignees = append(slices.Clone(issue.Assignees), login)
	issue.History = append(slices.Clone(issue.History), board.IssueEvent{Kind: board.EventAssigned, Assignee: login, Actor: login, CreatedAt: now.Add(-age)})
	return issue
}

func addLabelEvent(issue board.Issue, label, actor string, age time.Duration) board.Issue {
	issue.History = append(slices.Clone(issue.History), board.IssueEvent{Kind: board.EventLabeled, Label: label, Actor: actor, CreatedAt: now.Add(-age)})
	return issue
}

func removeHistory(issue board.Issue) board.Issue {
	issue.History = nil
	return issue
}

func TestReadyRule_AssignmentAfterLabelBlocksIssue(t *testing.T) {
	labeled := newIssue("1", "", readyLabel)
	assigned := assignTo(labeled, "alice", 3*time.Hour)
	unassigned, truncated := assigned, labeled
	unassigned.Assignees, truncated.Assignees = nil, []string{"alice"}
	relabeled := addLabelEvent(assigned, readyLabel, "writer", time.Hour)
	for name, c := range map[string]struct {
		issue    board.Issue
		status   board.JobStatus
		expected board.IneligibleReason
	}{
		"assigned after the label":      {issue: assigned, expected: board.ReasonAssigned},
		"assigned before the label":     {issue: assignTo(labeled, "alice", 48*time.Hour)},
		"assigned in the same second":   {issue: assignTo(labeled, "alice", 24*time.Hour), expected: board.ReasonAssigned},
		"labelled in the same second":   {issue: addLabelEvent(assigned, readyLabel, "writer", 3*time.Hour)},
		"unassigned since":              {issue: unassigned},
		"an earlier assignee remains":   {issue: assignTo(unassigned, "bob", 48*time.Hour)},
		"labelled again":                {issue: relabeled},
		"label restored by drover":      {issue: relabeled, status: board.JobStatus{LabeledAt: oneDayAgo, LabelRestoredAt: now}, expected: board.ReasonAssigned},
		"assignment precedes history":   {issue: truncated},
		"a forge that keeps no history": {issue: removeHistory(assigned), expected: board.ReasonAssigned},
	} {
		if actual := findIneligibility(newBuilder(c.issue).Build(newInputs(map[issue.Key]board.JobStatus{"1": c.status})), "1"); actual.Reason != c.expected {
			t.Errorf("%s: got %+v, expected %q", name, actual, c.expected)
		}
	}
}

func TestEpic_ExcludesSubIssueAssignedAfterLabel(t *testing.T) {
	epic, child := newIssue("1", "", readyLabel), withParent(1, newIssue("2", ""))
	for name, c := range map[string]struct {
		epic, child board.Issue
		isLeftOut   bool
	}{
		"after the epic's label":  {epic, assignTo(child, "alice", time.Hour), true},
		"before the epic's label": {epic, assignTo(child, "alice", 48*time.Hour), false},
		"before its own label":    {epic, addLabelEvent(assignTo(child, "alice", 2*time.Hour), readyLabel, "writer", time.Hour), false},
		"no history":              {removeHistory(epic), removeHistory(assignTo(child, "alice", 0)), true},
		"epic without the label":  {newIssue("1", ""), assignTo(child, "alice", time.Hour), false},
	} {
		if reason := buildBoard(c.epic, c.child).NewGroup("1").ListMembers()[1].ExclusionReason; strings.Contains(reason, "alice") != c.isLeftOut {
			t.Errorf("%s: LeftOut is %q", name, reason)
		}
	}
}

func TestReadyRule_ReopenedAndRelabeledIssueIsReady(t *testing.T) {
	merged := addLabelEvent(newIssue("1", "", readyLabel), "in-review", "writer", 10*time.Hour)
	merged.PullRequests = []board.LinkedPullRequest{{Number: 7, State: board.PullRequestMerged, Head: "drover/1-x"}}
	reopened := withEvent(merged, board.EventReopened, "untrusted-user", 5*time.Hour)
	relabeled := addLabelEvent(reopened, readyLabel, "writer", 4*time.Hour)
	abandoned := board.JobStatus{HasClaim: true, PreviousJobDetail: "its job was abandoned"}
	for name, c := range map[string]struct {
		issue    board.Issue
		status   board.JobStatus
		expected board.IneligibleReason
	}{
		"relabelled by a writer":          {issue: relabeled},
		"after an abandoned job":          {issue: relabeled, status: abandoned},
		"relabelled by an untrusted user": {issue: addLabelEvent(reopened, readyLabel, "untrusted-user", time.Hour), expected: board.ReasonStarted},
		"never reopened":                  {issue: addLabelEvent(merged, readyLabel, "writer", time.Hour), expected: board.ReasonStarted},
		"a job since the reopening":       {issue: addLabelEvent(addLabelEvent(relabeled, "in-progress", "writer", 3*time.Hour), readyLabel, "writer", time.Hour), status: abandoned, expected: board.ReasonStarted},
		"no history and no claim":         {issue: removeHistory(merged)},
		"no history, an ended claim":      {issue: removeHistory(merged), status: abandoned, expected: board.ReasonStarted},
		"no history, only a branch":       {issue: removeHistory(newIssue("1", "", readyLabel)), status: board.JobStatus{PreviousJobDetail: "a branch"}, expected: board.ReasonStarted},
	} {
		if actual := findIneligibility(newBuilder(c.issue).Build(newInputs(map[issue.Key]board.JobStatus{"1": c.status})), "1"); actual.Reason != c.expected {
			t.Errorf("%s: got %+v, expected %q", name, actual, c.expected)
		}
	}
	if logins := newBuilder(relabeled).ListLoginsToCheck(); !slices.Contains(logins, "writer") {
		t.Errorf("Logins() = %q, expected it to include the user who added the label", logins)
	}
}

func TestReadyRule_ResearchBlockersApplyUntilDelivered(t *testing.T) {
	for name, c := range map[string]struct {
		blocker  issue.Key
		expected board.IneligibleReason
	}{
		"open": {"2", board.ReasonBlocked}, "delivered": {"90", ""}, "not planned": {"91", ""}, "deleted": {"99", ""},
		"waiting for the issue": {"3", board.ReasonCycle}, "merged into another branch": {"92", board.ReasonBlocked},
	} {
		inputs := newInputs(map[issue.Key]board.JobStatus{
			"1":  {ResearchBlockers: []board.Ref{{Key: c.blocker}}},
			"92": {Undelivered: &board.Undelivered{MergedInto: "next", Base: "main"}},
		})
		inputs.States[board.Ref{Key: "92"}] = board.Closed
		actual := findIneligibility(newBuilder(newIssue("1", "", readyLabel), newIssue("2", ""), newIssue("3", "Blocked by #1")).Build(inputs), "1")
		if actual.Reason != c.expected || c.expected != "" && !strings.Contains(actual.Detail, "drover release 1") {
			t.Errorf("%s: got %+v, expected %q", name, actual, c.expected)
		}
	}
}

func TestListNonBlockers_HasAncestorsAndOpenBlockers(t *testing.T) {
	b := buildBoard(newIssue("1", ""), withParent(1, newIssue("2", "")), withParent(2, newIssue("3", "Blocked by #4, #90")), newIssue("4", ""))
	assertEqual(t, b.NewGroup("3").ListNonBlockers(), []board.Ref{{Key: "1"}, {Key: "2"}, {Key: "4"}})
}

func TestCheckPlanLabel_ForeignPlanNeedsAWritersReadyLabel(t *testing.T) {
	const foreign = "harness:partition-plan"
	for name, c := range map[string]struct {
		plan      board.Issue
		isAllowed bool
	}{
		"own plan":                      {newIssue("1", "", board.PlanLabel), true},
		"both labels":                   {newIssue("1", "", foreign, board.PlanLabel), true},
		"not labelled":                  {newIssue("1", "", foreign), false},
		"labelled by a writer":          {newIssue("1", "", foreign, readyLabel), true},
		"labelled by an untrusted user": {addLabelEvent(newIssue("1", "", foreign, readyLabel), readyLabel, "untrusted-user", time.Hour), false},
		"no history":                    {removeHistory(newIssue("1", "", foreign, readyLabel)), true},
	} {
		if detail := buildBoard(c.plan).CheckPlanLabel("1"); (detail == "") != c.isAllowed {
			t.Errorf("%s: CheckPlanLabel(1) = %q", name, detail)
		}
	}
}
