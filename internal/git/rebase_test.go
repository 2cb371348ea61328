package git

import (
	"errors"
	"strings"
	"testing"

	"github.com/drover/drover/internal/testenv"
)

// commitOnMain commits files on main, and switches back to job.
func (f *fixture) commitOnMain(message string, files ...string) {
	f.runGit("switch", "--quiet", "main")
	defer f.runGit("switch", "--quiet", "job")
	f.commitFiles(message, files...)
}

// mergeMain merges main into the current branch, with files as the merge commit's own changes.
func (f *fixture) mergeMain(message string, files ...string) {
	_, _ = f.tryGit("", "merge", "--no-ff", "--no-commit", "main") // files resolve any conflict
	f.commitFiles(message, files...)
}

func TestLinearize_ProducesExpectedTreeOrFails(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Setenv("GIT_AUTHOR_NAME", "drover")
	for name, tc := range map[string]struct {
		// build continues from job, on which the generated commit "Task" has changed cart. It returns
		// RebaseOptions.Excluded.
		build                          func(f *fixture) []string
		isExact                        bool
		expectedCommits, expectedError string
	}{
		"behind the base": {func(f *fixture) []string {
			f.commitOnMain("Tax", "tax", "tax\n")
			return nil
		}, true, "Alice Task drover", ""},
		"a clean merge and a person's commit": {func(f *fixture) []string {
			f.commitOnMain("Tax", "tax", "tax\n")
			f.mergeMain("Merge")
			f.commitFiles("Manual", "cart", "manual\n")
			return nil
		}, true, "Alice Task drover\nAlice Manual", ""},
		"a generated merge with changes of its own": {func(f *fixture) []string {
			f.commitOnMain("Tax", "tax", "tax\n")
			f.mergeMain(AddTrailer("Merge"), "extra", "extra\n")
			return nil
		}, false, "Alice Task drover\ndrover Remainder drover", ""},
		"a generated resolution": {func(f *fixture) []string {
			f.commitFiles("Manual", "notes", "notes\n")
			f.commitOnMain("Rival", "cart", "rival\n")
			f.mergeMain(AddTrailer("Merge"), "cart", "both\n")
			return nil
		}, false, "Alice Task drover\nAlice Manual", ""},
		"a resolution that deletes the file": {func(f *fixture) []string {
			f.commitOnMain("Rival", "cart", "rival\n")
			_, _ = f.tryGit("", "merge", "main")
			f.runGit("rm", "--quiet", "cart")
			f.commitFiles(AddTrailer("Merge"))
			return nil
		}, false, "Alice Task drover", ""},
		"a patch that the base applied and reverted": {func(f *fixture) []string {
			f.commitOnMain("Same patch", "cart", "task\n")
			f.commitOnMain("Revert", "cart", "start\n")
			return nil
		}, false, "Alice Task drover", ""},
		"a parent that was rebased": {func(f *fixture) []string {
			parent := f.commitFiles(AddTrailer("Parent fix"), "cart", "fixed\n")
			f.commitFiles(AddTrailer("Child"), "cart", "child\n")
			f.commitOnMain("Parent again", "cart", "fixed\n")
			f.mergeMain(AddTrailer("Merge"), "cart", "child\n")
			return []string{parent, strings.Repeat("1", 40)}
		}, false, "Alice Child drover", ""},
		"a disowned parent whose commits cancel out": {func(f *fixture) []string {
			parent := f.commitFiles(AddTrailer("Parent fix"), "cart", "start\n")
			f.commitFiles(AddTrailer("Child"), "child", "child\n")
			return []string{parent}
		}, false, "Alice Child drover", ""},
		"a person's resolution": {func(f *fixture) []string {
			f.commitOnMain("Rival", "cart", "rival\n")
			f.mergeMain("Merge", "cart", "both\n")
			return nil
		}, false, "", "a merge with changes of its own"},
		"a person's commit that conflicts": {func(f *fixture) []string {
			f.commitFiles("Manual", "tax", "manual\n")
			f.commitOnMain("Rival", "tax", "rival\n")
			f.mergeMain(AddTrailer("Merge"), "tax", "both\n")
			return nil
		}, false, "", "conflicts in tax"},
		"a person's commit after a resolution": {func(f *fixture) []string {
			f.commitOnMain("Rival", "cart", "rival\n")
			f.mergeMain(AddTrailer("Merge"), "cart", "both\n")
			f.commitFiles("Manual", "cart", "manual\n")
			return nil
		}, false, "", "would be lost"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.runGit("switch", "--quiet", "--create", "job")
			f.commitFiles(AddTrailer("Task"), "cart", "task\n")
			r := RebaseOptions{Excluded: tc.build(f)}
			r.Head, r.Onto, r.Tree = f.runGit("rev-parse", "job"), f.runGit("rev-parse", "main"), f.runGit("merge-tree", "--write-tree", "main", "job")
			f.fetchIntoMirror()
			f.runGitInMirror("merge-tree", "--write-tree", r.Onto, r.Head)

			if preview, err := f.mirror.PreviewRebase(t.Context(), r); err != nil || preview.IsExact != tc.isExact {
				t.Errorf("preview = %+v (%v), expected IsExact = %t", preview, err, tc.isExact)
			}
			if _, err := f.mirror.rebaseExactly(t.Context(), r); errors.Is(err, ErrCannotRebase) == tc.isExact {
				t.Errorf("rebaseExactly = %v, expected success = %t", err, tc.isExact)
			}
			head, err := f.mirror.Linearize(t.Context(), r, AddTrailer("Remainder"))
			if tc.expectedError != "" {
				if !errors.Is(err, ErrCannotRebase) || !strings.Contains(err.Error(), tc.expectedError) {
					t.Errorf("error = %v, expected %q", err, tc.expectedError)
				}
				return
			}
			f.assertNoError(err)
			f.assertEqual("tree", f.runGitInMirror("rev-parse", head+"^{tree}"), r.Tree)
			f.assertEqual("commits", f.runGitInMirror("log", "--reverse", "--format=%an %s %(trailers:valueonly,separator=)", r.Onto+".."+head), tc.expectedCommits)
		})
	}
}
