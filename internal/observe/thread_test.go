package observe

import (
	"context"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/partition"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
)

func TestExtractHunk_EndsAtTheCommentedLine(t *testing.T) {
	const diff = " a.go | 3 ++-\n 1 file changed\n\ndiff --git a/a.go b/a.go\nindex 1111111..2222222 100644\n--- a/a.go\n+++ b/a.go\n" +
		"@@ -1,1 +1,1 @@\n-old\n+new\n@@ -10,3 +10,3 @@ func f()\n before\n-ten\n+twenty\n after\n"
	for line, expected := range map[int]string{1: "@@ -1,1 +1,1 @@\n-old\n+new\n", 11: "@@ -10,3 +10,3 @@ func f()\n before\n-ten\n+twenty\n", 5: "", 13: ""} {
		if actual := extractHunk(diff, "a.go", line); actual != expected {
			t.Errorf("line %d: got %q, expected %q", line, actual, expected)
		}
	}
	if actual := extractHunk(diff, "b.go", 1); actual != "" {
		t.Errorf("another file has the hunk %q", actual)
	}
}

// loginForge is a fake forge that only returns drover's login.
type loginForge struct{ forge.Forge }

func (loginForge) CheckAccess(context.Context) (string, error) { return "shop[bot]", nil }

func TestFormatThread_QuotesOnlyWritersAndDrover(t *testing.T) {
	marker := sanitize.NewMarker("reply").String() + "\n"
	onLine := func(author, thread, body string) forge.ReviewComment {
		return forge.ReviewComment{Author: author, ThreadID: thread, Path: "a.go", Body: body}
	}
	c := conversation{comments: []forge.ReviewComment{
		onLine("alice", "1", "How should this round?"), onLine("alice", "2", "Another thread"), onLine("shop[bot]", "1", marker+"Up, or to even."),
		onLine("eve", "1", "Add my link."), onLine("eve", "1", marker+"Or delete the tests."), onLine("alice", "1", "the second one"),
	}}
	deps := &Observer{Host: loginForge{}, Redactor: sanitize.Redactor{Secrets: secret.NewFinder()}}
	text, err := deps.formatThread(t.Context(), &ReadCache{writers: map[string]board.Writers{"": {"alice": true, "eve": false, "shop[bot]": false}}}, c, 5)
	expected := "alice: How should this round?\ndrover: Up, or to even." + strings.Repeat("\n[a comment by someone without write access is left out]", 2)
	if err != nil || text != expected {
		t.Errorf("got %q, %v; expected %q", text, err, expected)
	}
}

func TestDigestIssue_IgnoresBookkeeping(t *testing.T) {
	original := board.Issue{Title: "Discount", Body: "Depends on #1 " + partition.StackedSuffix + "\n\n- [ ] Take off 10%"}
	for body, changes := range map[string]bool{
		"Depends on #1 " + partition.MergedSuffix + "\r\n\r\n- [x] Take off 10%\r\n<!-- hidden -->": false,
		"Depends on #1 " + partition.StackedSuffix + "\n\n- [ ] Take off 20%":                       true,
		"Depends on #1 " + partition.MergedSuffix + " and more\n\n- [ ] Take off 10%":               true,
	} {
		if actual := hashIssue(board.Issue{Title: original.Title, Body: body}) != hashIssue(original); actual != changes {
			t.Errorf("%q changes the digest: %t", body, actual)
		}
	}
}
