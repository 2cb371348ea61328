package workspace

import (
	"fmt"
	"testing"

	"github.com/drover/drover/internal/sandbox"
)

// submoduleFunctions defines two shell functions. `commit_sibling NAME SCRIPT` commits the changes of SCRIPT to a
// repository beside the origin. `pin PATH NAME` makes PATH a submodule at that repository's HEAD, with a relative URL.
const submoduleFunctions = `
commit_sibling() ( git init -q -b main "../$1"; cd "../$1"; eval "$2"; git add -A; git commit -qm change )
pin() {
	mkdir -p "$1"; git update-index --add --cacheinfo "160000,$(git -C "../$2" rev-parse HEAD),$1"
	printf '[submodule "the.module"]\npath = %s\nurl = ../%s\n' "$1" "$2" >.gitmodules
}
`

// newSubmoduleFixture returns a fixture whose base has the submodule ext/lib, and in that the submodule deep.
func newSubmoduleFixture(t *testing.T) *fixture {
	f := newFixture(t, sandbox.Options{Off: true})
	f.createCommit(submoduleFunctions + `commit_sibling deep 'echo deep >deep.txt'; commit_sibling lib 'echo 1 >lib.txt; pin deep deep'; pin ext/lib lib`)
	return f
}

func TestPrepare_ChecksOutSubmodulesRecursivelyAtThePinnedCommit(t *testing.T) {
	f := newSubmoduleFixture(t)
	f.pools.Setup.Command = "echo built >ext/lib/deep/deep.o"
	const script = `status=$(git status --short 2>&1); echo $status $(cat ext/lib/lib.txt ext/lib/deep/deep.txt ext/lib/deep/deep.o) >seen.txt`
	for _, expected := range []string{"A:seen.txt 1 deep built []", "A:seen.txt 2 deep built []"} {
		snapshot := f.runEdit("1", f.base, script)
		f.assertEqual("the changes", fmt.Sprint(f.readSnapshot(snapshot, listChangesScript+"; git show $TREE:seen.txt"), " ", snapshot.ChangedSubmodules), expected)
		f.base = f.createCommit(submoduleFunctions + `commit_sibling lib 'echo 2 >lib.txt; echo >>log'; pin ext/lib lib`)
	}
	f.assertEqual("a check", f.runCheck("1", f.base, "cat ext/lib/deep/deep.txt ext/lib/deep/deep.o"), "deep built")
}

func TestSnapshot_ReportsChangedSubmodules(t *testing.T) {
	f := newSubmoduleFixture(t)
	const assertClean = `test "$(echo $(cat ext/lib/*.txt ext/lib/deep/*.txt))" = "1 deep"; `
	for script, expected := range map[string]string{
		`echo x >>ext/lib/lib.txt`:       "[ext/lib]",
		`echo x >ext/lib/new.txt`:        "[ext/lib]",
		`echo x >>ext/lib/deep/deep.txt`: "[ext/lib/deep]",
	} {
		f.assertEqual(script, fmt.Sprint(f.runEdit("1", f.base, assertClean+script).ChangedSubmodules), expected)
	}
	f.assertEqual("a call without edits", fmt.Sprint(f.runEdit("1", f.base, assertClean).ChangedSubmodules), "[]")
}

func TestPrepare_ReportsPathOfUnfetchableSubmodule(t *testing.T) {
	f := newFixture(t, sandbox.Options{Off: true})
	f.assertPrepareFails(f.createCommit(submoduleFunctions+`commit_sibling lib 'touch a'; pin ext/lib lib; rm -rf ../lib`), "fetch the submodule ext/lib")
}
