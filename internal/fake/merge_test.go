package fake

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/git"
)

func TestMergeText_MergesByLine(t *testing.T) {
	// Each word is a line. The expected texts are those of `git merge-file`.
	for name, test := range map[string]struct{ base, ours, theirs, expected string }{
		"separate changes":       {"a b c", "A b c", "a b C", "A b C"},
		"insertion and deletion": {"a b c d", "x a b c d", "a b c", "x a b c"},
		"identical changes":      {"a b c d e", "a B c d e", "a B c d E", "a B c d E"},
		"same line":              {"a b c", "a x c", "a y c", "a < x = y > c"},
		"adjacent lines":         {"a b c", "A b c", "a B c", "< A b = a B > c"},
		"both append":            {"a", "a x", "a y", "a < x = y >"},
		"edit and deletion":      {"a b c", "a x c", "a c", "a < x = > c"},
		"both add the file":      {"", "a x c", "a y c", "a < x = y > c"},
	} {
		expand := strings.NewReplacer(" ", "\n", "<", "<<<<<<< ours", "=", "=======", ">", ">>>>>>> theirs")
		toText := func(words string) string { return strings.TrimPrefix(expand.Replace(words)+"\n", "\n") }

		actual, isClean := mergeText(toText(test.base), toText(test.ours), toText(test.theirs), "ours", "theirs")

		if expected := toText(test.expected); actual != expected || isClean == strings.Contains(expected, "<") {
			t.Errorf("%s: got %q (clean: %t), expected %q", name, actual, isClean, expected)
		}
	}
}

func TestMergeCommits_KeepsModifiedFileThatOtherSideDeleted(t *testing.T) {
	r := NewRemote(t, Files{"modified": "a\n", "unchanged": "b\n"})
	ours := r.EditBranch("ours", "Delete both", func(files Files) { clear(files) })
	theirs := r.CommitToBranch("theirs", "modified", "c\n")

	treeID, conflicts := r.Objects.MergeCommits(ours, theirs)

	if files := r.Objects.ReadFiles(treeID); len(files) != 1 || files["modified"] != "c\n" || !slices.Equal(conflicts, []string{"modified"}) {
		t.Errorf("got the files %q and the conflicts %q, expected only the modified file, as a conflict", files, conflicts)
	}
}

func TestPush_AppliesAllUpdatesOrNone(t *testing.T) {
	r := NewRemote(t, Files{})
	root, tip := r.ResolveBranch("main"), r.CommitFiles("a", "a\n")
	client := r.NewMirror().NewClient(nil)
	create := git.RefUpdate{Ref: "refs/heads/new", New: tip}
	if err := client.Push(t.Context(), []git.RefUpdate{create}); !errors.Is(err, ErrMissingObject) {
		t.Errorf("before a fetch: got %v, expected %v", err, ErrMissingObject)
	}
	if _, err := client.Fetch(t.Context()); err != nil {
		t.Fatal(err)
	}

	for _, test := range []struct {
		update   git.RefUpdate
		expected error
	}{
		{git.RefUpdate{Ref: "refs/heads/main", New: root}, git.ErrRejected},
		{git.RefUpdate{Ref: "refs/heads/main", New: root, CompareAndSwap: true, Old: root}, git.ErrRejected},
		{git.RefUpdate{Ref: "refs/heads/main", New: root, CompareAndSwap: true, Old: tip}, nil},
	} {
		err := client.Push(t.Context(), []git.RefUpdate{create, test.update})
		if isCreated := r.ResolveBranch("new") != ""; !errors.Is(err, test.expected) || isCreated != (err == nil) {
			t.Errorf("%+v: got %v (other ref created: %t), expected %v", test.update, err, isCreated, test.expected)
		}
	}
}
