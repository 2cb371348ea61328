package git

import (
	"path/filepath"
	"testing"

	"github.com/drover/drover/internal/testenv"
)

func TestContainsChange_FindsMergesSquashesAndCherryPicks(t *testing.T) {
	testenv.SkipIfShort(t)
	ctx := t.Context()
	mirror, err := OpenMirror(ctx, filepath.Join(t.TempDir(), "mirror.git"), Checkout{}, Credentials{})
	if err != nil {
		t.Fatal(err)
	}
	root, err := mirror.WriteRecordCommit(ctx, "root", nil)
	if err != nil {
		t.Fatal(err)
	}
	commitFile := func(parent, path, content, message string) string {
		tree, _, err := mirror.WriteTreeWithFile(ctx, parent, path, content)
		if err != nil {
			t.Fatal(err)
		}
		commit, err := mirror.CreateCommit(ctx, tree, []string{parent}, message)
		if err != nil {
			t.Fatal(err)
		}
		return commit
	}
	base := commitFile(root, "cart", "old\n", "Start")
	before := commitFile(base, "unrelated", "develop only\n", "Other work")
	change := commitFile(before, "cart", "new\n", "Change the cart (#2)")
	cherryPick := commitFile(base, "cart", "new\n", "Backport")
	for name, tc := range map[string]struct {
		tip      string
		expected bool
	}{
		"absent":                    {base, false},
		"a conflicting edit":        {commitFile(base, "cart", "other\n", "Edit"), false},
		"merged":                    {commitFile(change, "cart", "newer\n", "Edit"), true},
		"cherry-picked":             {cherryPick, true},
		"cherry-picked then edited": {commitFile(cherryPick, "cart", "newer\n", "Edit"), true},
	} {
		if actual, err := mirror.ContainsChange(ctx, tc.tip, before, change); actual != tc.expected || err != nil {
			t.Errorf("%s: expected %t, actual %t (%v)", name, tc.expected, actual, err)
		}
	}
	tip := commitFile(change, "cart", "newer\n", "Follow up on (#2) and (#3) again")
	for suffix, expected := range map[string]string{"(#2)": change, "(#3)": ""} {
		if actual, err := mirror.FindCommitBySubject(ctx, tip, suffix); actual != expected || err != nil {
			t.Errorf("subject ending in %s: expected %q, actual %q (%v)", suffix, expected, actual, err)
		}
	}
}

func TestFindSeriesBase_SkipsTheCommitsOfARebasedPullRequest(t *testing.T) {
	f := newFixture(t)
	root := f.runGit("rev-parse", "HEAD")
	squash := f.commitFiles("Add tax (#9)", "tax", "tax\n")
	f.commitFiles("Add a cart (#2)", "cart", "new\n")
	last := f.commitFiles("Add tests (#2)", "cart_test", "test\n")
	f.fetchIntoMirror()
	for commit, expected := range map[string]string{last: squash, squash: root, root: ""} {
		actual, err := f.mirror.FindSeriesBase(t.Context(), commit, "(#2)")
		f.assertNoError(err)
		f.assertEqual("base of "+commit, actual, expected)
	}
}
