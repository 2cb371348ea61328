package workspace

import (
	"path/filepath"
	"testing"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/testenv"
)

const enableLFSScript = `git lfs install --local --skip-repo >/dev/null; echo "*.big filter=lfs diff=lfs merge=lfs -text" >.gitattributes; `

func TestLFS_FilesAreReadAddedAndPushed(t *testing.T) {
	testenv.RequireProgram(t, "git-lfs")
	t.Parallel()
	for name, hasOrigin := range map[string]bool{"origin is a path": true, "no origin": false} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, sandbox.Options{Off: true})
			if !hasOrigin {
				var err error
				f.pools.Mirror, err = git.OpenMirror(t.Context(), filepath.Join(t.TempDir(), "mirror.git"), git.Checkout{Root: f.origin}, git.Credentials{})
				f.requireNoError(err)
			}
			f.createCommit(enableLFSScript + `echo picture >old.big`)

			snapshot := f.runEdit("1", f.base, `test -z "$(git status --short 2>&1)"; cat old.big old.big >new.big`)
			head, err := f.pools.Mirror.CreateCommit(t.Context(), snapshot.Tree, []string{f.base}, "Change")
			f.requireNoError(err)
			f.requireNoError(f.pools.Mirror.Push(t.Context(), []git.RefUpdate{{Ref: "refs/heads/topic", New: head}}))

			f.assertEqual("the pointer", f.readSnapshot(snapshot, listChangesScript+"; git show $TREE:new.big | grep size"), "A:new.big size 16")
			f.assertEqual("the user's file", f.runInOrigin("git switch -q topic; cat new.big"), "picture\npicture")
		})
	}
}

func TestLFS_SubmoduleFilesComeFromSubmoduleRemote(t *testing.T) {
	testenv.RequireProgram(t, "git-lfs")
	f := newFixture(t, sandbox.Options{Off: true})
	f.createCommit(submoduleFunctions + `commit_sibling art '` + enableLFSScript + `echo picture >logo.big'; pin art art`)
	f.assertEqual("the file", f.runCheck("", f.base, "cat art/logo.big"), "picture")
}
