package azure_test

import (
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge/azure/azuretest"
	"github.com/drover/drover/internal/issue"
)

func TestIssue_ReportsAssignmentsReopeningAndRevision(t *testing.T) {
	t.Parallel()
	server := azuretest.NewServer(t)
	f, key := server.NewClient(), server.AddIssue(writer, "Task", "", "ready")
	server.SetFields(writer, key.Number(), azuretest.Fields{azuretest.AssignedTo: "ann"})
	server.SetFields(writer, key.Number(), azuretest.Fields{azuretest.AssignedTo: "", azuretest.State: "Active"})
	server.SetIssueState(key, board.NotPlanned)
	server.SetIssueState(key, board.Closed)
	server.SetIssueState(key, board.Open)
	server.SetFields(untrustedUser, key.Number(), azuretest.Fields{azuretest.AssignedTo: "bob"})

	before := mustGetIssue(t, f, key)
	var history []string
	for _, change := range before.History {
		history = append(history, change.Actor+" "+string(change.Kind)+" "+change.Label+change.Assignee)
	}
	assertEqual(t, "history", history, []string{"writer labelled ready", "writer assigned ann", "writer reopened ", "stranger assigned bob"})
	assertEqual(t, "assignees", before.Assignees, []string{"bob"})

	server.AddComment(writer, key, "One more thing.")
	commented := mustGetIssue(t, f, key)
	server.EditIssue(writer, key, "Revised.")
	revisions := map[string]bool{before.Revision: true, commented.Revision: true, mustGetIssue(t, f, key).Revision: true}
	assertEqual(t, "distinct revisions", len(revisions), 3)
	assertEqual(t, "shallow issues", listShallowIssues(t, f), []issue.Key(nil))
}
