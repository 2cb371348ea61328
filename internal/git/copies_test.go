package git

import (
	"testing"

	"github.com/drover/drover/internal/testenv"
)

func TestContainsCopies_RecognizesRewrittenCommits(t *testing.T) {
	testenv.SkipIfShort(t)
	// Each case starts at the job's head: "First" has changed cart, and "Second" has added client and key.
	for name, tc := range map[string]struct {
		rewrite  func(f *fixture)
		expected bool
	}{
		"a commit on top": {func(f *fixture) { f.commitFiles("More", "cart", "more\n") }, true},
		"amended and reworded": {func(f *fixture) {
			f.writeFile("client", "edited\n")
			f.writeFile("key", "edited\n")
			f.runGit("commit", "--all", "--amend", "--message", "Reworded")
		}, true},
		"reset and committed without one file": {func(f *fixture) {
			f.runGit("reset", "main")
			f.commitFiles("Mine", "cart", "first\n", "client", "client\n")
		}, true},
		"only the first commit": {func(f *fixture) {
			f.runGit("reset", "--hard", "HEAD^")
			f.commitFiles("Mine", "notes", "notes\n")
		}, false},
		"unrelated changes to the same files in the same second": {func(f *fixture) {
			f.runGit("reset", "--hard", "main")
			f.commitFiles("Mine", "cart", "mine\n", "client", "mine\n")
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.runGit("switch", "--create", "job")
			f.commitFiles("First", "cart", "first\n")
			f.commitFiles("Second", "client", "client\n", "key", "key\n")
			f.runGit("commit", "--amend", "--no-edit", "--date=2020-01-01T00:00:00Z")
			f.runGit("switch", "--create", "person")
			tc.rewrite(f)
			f.fetchIntoMirror()

			known := []string{f.runGit("rev-parse", "main"), ""}
			if actual, err := f.mirror.ContainsCopies(t.Context(), f.runGit("rev-parse", "person"), f.runGit("rev-parse", "job"), known); actual != tc.expected || err != nil {
				t.Errorf("ContainsCopies = %t (%v), expected %t", actual, err, tc.expected)
			}
		})
	}
}
