package git

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/testenv"
)

// newSwitch returns SwitchOptions for a commit on top of main that exists only in the mirror.
func (f *fixture) newSwitch(files ...string) SwitchOptions {
	f.fetchIntoMirror()
	s := SwitchOptions{Branch: "job", Commit: f.runGit("rev-parse", "main")}
	for pair := range slices.Chunk(files, 2) {
		blob, err := f.mirror.WriteBlob(f.Context(), pair[1])
		f.assertNoError(err)
		tree, err := f.mirror.EditTree(f.Context(), s.Commit, []Entry{{Mode: "100755", ID: blob, Path: pair[0]}})
		f.assertNoError(err)
		s.Commit, err = f.mirror.CreateCommit(f.Context(), tree, []string{s.Commit}, "Add "+pair[0])
		f.assertNoError(err)
	}
	return s
}

func (f *fixture) switchCheckout(s SwitchOptions) (result SwitchResult, err error) {
	f.mirror.checkout, err = FindCheckout(f.Context(), f.root)
	f.assertNoError(err)
	return f.mirror.SwitchCheckout(f.Context(), s)
}

func (f *fixture) describeCheckout() string {
	return f.runGit("status", "--branch", "--porcelain", "--ignored") + f.runGit("for-each-ref") + f.runGit("diff", "HEAD")
}

func TestSwitchCheckout_RefusesAndChangesNothing(t *testing.T) {
	testenv.SkipIfShort(t)
	for expected, prepare := range map[string]func(f *fixture){
		`uncommitted changes, such as in "cart"`: func(f *fixture) { f.writeFile("cart", "edited\n") },
		`uncommitted changes, such as in "staged"`: func(f *fixture) {
			f.writeFile("staged", "staged\n")
			f.runGit("add", "staged")
		},
		`ignored file "src/new"`: func(f *fixture) {
			f.writeFile(".git/info/exclude", "new\n")
			f.writeFile("src/new", "mine\n")
		},
		`ignored file "src"`: func(f *fixture) { f.writeFile("src", "mine\n") },
		"git branch -m job backup-": func(f *fixture) {
			f.runGit("switch", "--create", "job")
			f.commitFiles("Mine", "notes", "notes\n")
			f.runGit("switch", "main")
		},
		"is on no branch": func(f *fixture) {
			f.runGit("switch", "--detach")
			f.commitFiles("Mine", "notes", "notes\n")
		},
		"git rebase --abort": func(f *fixture) { _, _ = f.tryGit("", "rebase", "--exec", "false", "--root") },
		"git bisect reset":   func(f *fixture) { f.runGit("bisect", "start") },
		"switch that worktree": func(f *fixture) {
			f.runGit("worktree", "add", "-b", "job", filepath.Join(f.TempDir(), "other"))
		},
		"rebasing: run the command in that worktree": func(f *fixture) {
			worktree := filepath.Join(f.TempDir(), "rebasing")
			f.runGit("worktree", "add", "-b", "job", worktree)
			_, _ = f.tryGit("", "-C", worktree, "rebase", "--exec", "false", "--root")
		},
		"git reads as configuration": func(f *fixture) { f.runGit("config", "include.path", "../src/new") },
		"your filter crypt": func(f *fixture) {
			f.writeFile(".git/info/attributes", "new filter=crypt\n")
			f.runGit("config", "filter.crypt.smudge", "cat")
		},
	} {
		t.Run(expected, func(t *testing.T) {
			f := newFixture(t)
			s := f.newSwitch("src/new", "new\n")
			prepare(f)
			before := f.describeCheckout()
			if _, err := f.switchCheckout(s); err == nil || !strings.Contains(err.Error(), expected) {
				t.Errorf("error = %v, expected %q", err, expected)
			}
			f.assertEqual("checkout", f.describeCheckout(), before)
		})
	}
}

func TestSwitchCheckout_DoesNotRunBranchScripts(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	marker := filepath.Join(t.TempDir(), "ran")
	script := "#!/bin/sh\necho $0 >>" + marker + "\ncat\n"
	s := f.newSwitch("hooks/post-checkout", script, "hooks/reference-transaction", script, "hooks/post-index-change", script, "script", script, ".gitattributes", "cart filter=local\n")
	s.RemoteTip = f.runGit("rev-parse", "main")
	f.runGit("remote", "add", "origin", f.root)
	for key, value := range map[string]string{"core.hooksPath": "hooks", "core.fsmonitor": "./script", "filter.local.clean": "./script", "filter.local.required": "true"} {
		f.runGit("config", key, value)
	}

	for range 2 {
		_, err := f.switchCheckout(s)
		f.assertNoError(err)
	}

	if ran, err := os.ReadFile(marker); err == nil {
		t.Errorf("these scripts ran:\n%s", ran)
	}
	f.assertEqual("HEAD and its upstream", f.runGit("rev-parse", "HEAD", "job@{upstream}"), s.Commit+"\n"+s.RemoteTip)
}

func TestSwitchCheckout_KeepsLocalCommitsAndBoardEdits(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	f.commitFiles("Add an issue", ".drover/issues/1.md", "open\n")
	s := f.newSwitch("new", "new\n")
	f.runGit("branch", "job")
	f.writeFile(".drover/issues/1.md", "labelled\n")
	_, err := f.switchCheckout(s)
	f.assertNoError(err)
	local := f.commitFiles("Mine", "notes", "notes\n")
	f.runGit("switch", "main")

	result, err := f.switchCheckout(s)

	f.assertNoError(err)
	f.assertEqual("commit", result.Commit, local)
	f.assertEqual("parent", f.runGit("rev-parse", "job^"), s.Commit)
	f.assertEqual("status", f.runGit("status", "--short", "--branch"), "## job\n M .drover/issues/1.md")
}
