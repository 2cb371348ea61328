package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/sandbox"
)

func TestSnapshot_HoldsFilesAfterAnyGitOperation(t *testing.T) {
	f := newFixture(t, sandbox.Options{Off: true})
	f.createCommit(`mkdir src; echo shop >README.md; echo text >src/a.txt`)
	const commit = `git add -A; git commit -qm mine; `
	for script, expected := range map[string]string{
		`echo a >a; ` + commit + `echo b >b`:                                                         "A:a A:b",
		`git checkout -qb other; echo a >a; ` + commit + `git checkout -q --detach`:                  "A:a",
		`rm -rf .git; echo a >a`:                                                                     "A:a",
		`mv README.md x; mkdir README.md; mv x README.md/x`:                                          "D:README.md A:README.md/x",
		`git init -q lib; cd lib; echo a >a; ` + commit + `git init -q in; echo b >in/b`:             "A:lib/a A:lib/in/b",
		`mkdir -p x/y; echo a >x/y/a; echo b >b; echo c >>src/a.txt; chmod 0 x/y/a x/y x b src .git`: "A:b M:src/a.txt A:x/y/a",
		`mv README.md x; git init -q README.md; mv x README.md/x; cd README.md; ` + commit:           "D:README.md A:README.md/x",
		`mv src lib; ln -s lib src`:                                                                  "A:lib/a.txt A:src D:src/a.txt",
		`echo a >'-a *'; echo b >':(top)é'`:                                                          "A:-a * A::(top)é",
	} {
		f.assertEqual(script, f.readSnapshot(f.runEdit("1", f.base, script), listChangesScript), expected)
	}
}

func TestSnapshot_PreservesModesAndSymlinks(t *testing.T) {
	f := newFixture(t, sandbox.Options{Off: true})
	f.createCommit(`echo a >script; chmod +x script`)
	snapshot := f.runEdit("1", f.base, `chmod -x script; echo : >tool; chmod +x tool; ln -s script link; ln -s absent dangling`)
	f.assertEqual("the modes", f.readSnapshot(snapshot, `echo $(git ls-tree --format='%(path):%(objectmode)' $TREE)`), "dangling:120000 link:120000 script:100644 tool:100755")
}

func TestSnapshot_OmitsUnignoredChangesOfSetup(t *testing.T) {
	f := newFixture(t, sandbox.Options{Off: true})
	f.pools.Setup.Command = `mkdir gen; echo a >gen/a.txt; echo b >'b [1].txt'; echo noise >>tracked.txt`
	f.createCommit(`printf '*\n!*/\n!*.txt\n!.gitignore\n' >.gitignore; echo committed >tracked.txt`)
	snapshot := f.runEdit("1", f.base, `cat gen/a.txt b*.txt >seen.txt`)
	f.assertEqual("the changes", f.readSnapshot(snapshot, listChangesScript+"; git show $TREE:seen.txt"), "A:seen.txt a\nb")
}

func TestSnapshot_NeverHoldsCopiedFiles(t *testing.T) {
	f := newFixture(t, sandbox.Options{Off: true})
	f.pools.CopyPatterns = []string{".env.test", "conf/local.ini"}
	f.createCommit(`printf '.env.test\nlocal.ini\n' >.gitignore; mkdir conf; echo shared >conf/shared.ini; echo MODE=test >.env.test; echo private >conf/local.ini`)

	snapshot := f.runEdit("1", f.base, `cut -d= -f2 .env.test >mode.txt; echo '!.env.test' >.gitignore; echo X=1 >>.env.test; git add -f .env.test; mv conf settings`)

	f.assertEqual("the changes", f.readSnapshot(snapshot, listChangesScript+"; git show $TREE:mode.txt"), "M:.gitignore D:conf/shared.ini A:mode.txt A:settings/shared.ini test")
	f.assertEqual("the copy in a check", f.runCheck("1", f.base, "cat .env.test"), "MODE=test")
}

func TestPrepare_ReportsMissingCopySource(t *testing.T) {
	f := newFixture(t, sandbox.Options{Off: true})
	f.pools.CopyPatterns = []string{".env.test"}
	f.assertPrepareFails(f.createCommit("true"), `workspace.copy names ".env.test"`)
}

func TestPrepare_RecreatesCorruptWorkspace(t *testing.T) {
	f := newFixture(t, sandbox.Options{Off: true})
	f.pools.Setup.Command = "echo installed >output"
	f.runCheck("", f.createCommit(`echo shop >README.md`), "true")
	for _, corruption := range []string{"rm -r 0/tree", "rm -r 0", "echo truncated >0/index", "touch 0/index.lock"} {
		f.runInOrigin("cd '" + filepath.Join(f.pools.Dir, string(Check)) + "'; " + corruption)
		f.assertEqual(corruption, f.runCheck("", f.base, "cat output README.md"), "installed shop")
	}
}

// installHooksScript defines the shell function install_hooks, which installs hooks, an fsmonitor, filters and diff
// drivers in a repository. Each of them appends to $SHARED/executed.
const installHooksScript = `install_hooks() {
	hook=$SHARED/hook.sh
	printf '#!/bin/sh\necho "$0 $*" >>%s/executed\ncat\n' "$SHARED" >"$hook"; chmod +x "$hook"
	mkdir -p "$1/.git/hooks" "$1/.git/info"
	for name in pre-commit commit-msg post-commit post-checkout post-merge pre-push reference-transaction post-index-change; do
		cp "$hook" "$1/.git/hooks/$name"
	done
	cat >>"$1/.git/config" <<EOF
[core]
fsmonitor = $hook
sshCommand = $hook
pager = $hook
[diff]
external = $hook
[diff "agent"]
textconv = $hook
[filter "agent"]
clean = $hook
smudge = $hook
EOF
	echo '* filter=agent diff=agent' | tee "$1/.git/info/attributes" >"$1/.gitattributes"
}
`

func TestSnapshot_NeverExecutesAgentHooksOrConfig(t *testing.T) {
	f := newFixture(t, sandbox.Options{Off: true})
	f.createCommit(`echo shop >README.md`)
	const nested = "git init -q inner; echo 1 >inner/f; git -C inner add f; git -C inner commit -qm f; echo 2 >inner/f; install_hooks inner"
	for _, script := range []string{
		"install_hooks .",
		"install_hooks .; mv .git $SHARED/moved; echo gitdir: $SHARED/moved >.git",
		nested,
		"echo inner >.gitignore; " + nested,
	} {
		sharedDir := t.TempDir()
		snapshot := f.runEdit("1", f.base, "SHARED="+sharedDir+"\n"+installHooksScript+"echo edit >>README.md; "+script)
		head, err := f.pools.Mirror.CreateCommit(t.Context(), snapshot.Tree, []string{f.base}, "Change")
		f.requireNoError(err)
		// The next call reuses the workspace, and runs git in it.
		f.runEdit("1", head, "git status; echo fixed >fixed.txt; git diff HEAD; git add fixed.txt; git commit -qm Fix")

		executed, _ := os.ReadFile(filepath.Join(sharedDir, "executed"))
		f.assertEqual("the programs that ran after "+script, string(executed), "")
		// A gitlink to a nonexistent commit would break every clone of the branch.
		if tree := f.readSnapshot(snapshot, "git ls-tree -r $TREE"); strings.Contains(tree, "160000 commit") {
			t.Errorf("%s: got a gitlink in the tree:\n%s", script, tree)
		}
	}
}
