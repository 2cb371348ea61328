package gitea_test

import (
	"slices"
	"testing"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitea/giteatest"
	"github.com/drover/drover/internal/issue"
)

func TestIssue_ReportsAssignmentsAndReopening(t *testing.T) {
	r := newRepoFixture(t)
	writer, key := string(forgetest.Writer), r.AddIssue(forgetest.Writer, "Task", "")
	for _, assignee := range []string{giteatest.Bot, writer} { // the second replaces the first
		_, _, err := r.server.AdminClient().EditIssue(org, r.name, int64(key.Number()), sdk.EditIssueOption{Assignees: []string{assignee}})
		requireNoError(t, err)
	}
	r.SetIssueState(key, board.Closed)
	r.SetIssueState(key, board.Open)
	issue, err := r.newBotForge().GetIssue(t.Context(), key)
	requireNoError(t, err)
	expected := []board.IssueEvent{
		{Kind: board.EventAssigned, Actor: giteatest.Owner, Assignee: giteatest.Bot},
		{Kind: board.EventAssigned, Actor: giteatest.Owner, Assignee: writer},
		{Kind: board.EventReopened, Actor: writer},
	}
	if diff := cmp.Diff(expected, issue.History, cmpopts.IgnoreFields(board.IssueEvent{}, "CreatedAt")); diff != "" || !slices.Equal(issue.Assignees, []string{writer}) {
		t.Errorf("assignees %v, history:\n%s", issue.Assignees, diff)
	}
}

// The changes are made without delay, so most have the same updated_at value.
func TestReadActivity_ReturnsEachChangeDespiteCachedEntry(t *testing.T) {
	r := newCacheFixture(t)
	r.populateCache(1, func() {})
	f, revisions := r.newCachingForge(), map[string]bool{}
	readDiscussion := func() forge.Discussion {
		t.Helper()
		listed, err := f.ListOpenIssues(t.Context())
		requireNoError(t, err)
		activity, err := forge.ReadActivity(t.Context(), f, f, nil, []issue.Key{"1"})
		requireNoError(t, err)
		revision := activity.Discussions["1"].Issue.Revision
		if revision == "" || revision != listed[0].Revision || revisions[revision] {
			t.Errorf("revision %q, listed as %q, after %v", revision, listed[0].Revision, revisions)
		}
		revisions[revision] = true
		return activity.Discussions["1"]
	}
	readDiscussion()
	for _, text := range []string{"first", "second"} {
		r.AddLabel("1", text)
		r.EditIssue(forgetest.Writer, "1", text)
		if issue := readDiscussion().Issue; issue.Body != text || !issue.HasLabel(text) {
			t.Errorf("got %+v, expected the body and label %q", issue, text)
		}
		r.AddComment(forgetest.Writer, "1", text)
		if comments := readDiscussion().Comments; len(comments) == 0 || comments[len(comments)-1].Body != text {
			t.Errorf("got %+v, expected the last comment %q", comments, text)
		}
	}
}
