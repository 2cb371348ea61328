package workspace

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/issue"
)

// listStateScript prints everything about a workspace that a check could depend on.
const listStateScript = `find . "$XDG_CACHE_HOME/.." -name .git -prune -o -printf '%P %y %m\n' -type f -exec cat {} \; | sort; git status --short --ignored`

func TestPrepare_RemovesAllStateOfPreviousRun(t *testing.T) {
	const corruptScript = `echo stale >dist; echo broken >deps/runner; rm -r deps/sub pkg; mkdir -p pkg empty "$XDG_CACHE_HOME"; echo 2 >pkg/a; mkfifo pipe
		echo poison >"$XDG_CACHE_HOME/entry"; chmod 600 key; chmod 500 src; git tag leftover; git config user.name other`
	for _, inputs := range [][]string{nil, {"lock"}} {
		t.Run(fmt.Sprint("inputs ", inputs), func(t *testing.T) {
			withAndWithoutOverlays(t, func(f *fixture) {
				f.pools.Setup = Setup{Command: `mkdir -p deps/sub pkg/deps; echo ok | tee deps/runner deps/sub/a >pkg/deps/b`, Inputs: inputs}
				f.createCommit(`printf 'dist\ndeps\n' >.gitignore; mkdir src pkg; echo 1 | tee lock key src/a >pkg/a`)
				head := f.createCommit(`echo 2 >src/a`)
				f.runCheck("", f.base, "true")
				expected := f.runCheck("1", head, listStateScript+"; git tag")

				f.runCheck("1", head, corruptScript)
				f.runEdit("1", f.base, corruptScript)

				f.assertEqual("a later check", f.runCheck("2", head, listStateScript+"; git tag"), expected)
				f.assertEqual("a later agent", f.readSnapshot(f.runEdit("2", head, `cat deps/runner deps/sub/a pkg/deps/b >seen; test ! -e dist -a ! -e "$XDG_CACHE_HOME/entry"`), "git show $TREE:seen"), "ok\nok\nok")
			})
		})
	}
}

func TestPrepare_RunsSetupForEveryCommitUnlessInputsAreDeclared(t *testing.T) {
	withAndWithoutOverlays(t, func(f *fixture) {
		f.pools.Setup = Setup{Command: `cp source built; echo generated >>tracked`}
		f.createCommit(`echo 1 >source; echo committed >tracked`)
		f.assertEqual("the base", f.runCheck("", f.base, "cat built tracked"), "1 committed generated")
		f.assertEqual("the job", f.runCheck("1", f.createCommit(`echo 2 >source`), "cat built tracked"), "2 committed generated")
	})
}

func TestPrepare_RunsSetupForEveryCommitIfInputsMatchNoFile(t *testing.T) {
	withAndWithoutOverlays(t, func(f *fixture) {
		f.pools.Setup = Setup{Command: `cp sour* built`, Inputs: []string{"suorce"}}
		f.createCommit(`echo 1 >source`)
		f.runCheck("", f.base, "true")
		f.assertEqual("the job", f.runCheck("1", f.createCommit(`echo 2 >source`), "cat built"), "2")
	})
}

func TestSaveBaseCache_ExpiresGoTestResults(t *testing.T) {
	withAndWithoutOverlays(t, func(f *fixture) {
		f.createCommit(`echo 1 >source`)
		f.runCheck("", f.base, `mkdir -p "$GOCACHE"; date +%s%N >"$GOCACHE/result"`)
		f.assertEqual("the result", f.runCheck("1", f.createCommit(`echo 2 >source`), `cd "$GOCACHE"; [ $(cat result) -lt $(cat testexpire.txt) ] && echo expired`), "expired")
	})
}

func TestSaveBaseCache_DropsMavenInstallsOnlyForLaterRuns(t *testing.T) {
	withAndWithoutOverlays(t, func(f *fixture) {
		const install = `dir="$MAVEN_USER_HOME/repository/org/$(cat name)"; mkdir -p "$dir" "$dir/../downloaded"; touch "$dir/maven-metadata-local.xml"`
		f.pools.Setup = Setup{Command: install, Inputs: []string{"name"}}
		f.createCommit(`echo old >name`)
		f.assertEqual("the base", f.runCheck("", f.base, `ls "$MAVEN_USER_HOME/repository/org"`), "downloaded old")
		f.assertEqual("the job", f.runCheck("1", f.createCommit(`echo new >name`), `ls "$MAVEN_USER_HOME/repository/org"`), "downloaded new")
	})
}

func TestSaveBaseCache_DropsBuildsOfLocalPackages(t *testing.T) {
	withAndWithoutOverlays(t, func(f *fixture) {
		f.createCommit(`echo 1 >source`)
		f.runCheck("", f.base, `for kind in path editable index; do mkdir -p "$UV_CACHE_DIR/sdists-v9/$kind/wheel"; done`)
		f.assertEqual("uv's cache", f.runCheck("1", f.createCommit(`echo 2 >source`), `ls "$UV_CACHE_DIR/sdists-v9"`), "index")
	})
}

func TestPrepare_ReusesSetupUntilAnInputChanges(t *testing.T) {
	withAndWithoutOverlays(t, func(f *fixture) {
		f.pools.Setup = Setup{Command: `mkdir -p deps "$XDG_CACHE_HOME"; cp locks/a deps/version; cp locks/a "$XDG_CACHE_HOME/download"; pwd >deps/path`, Inputs: []string{"locks"}}
		f.createCommit(`mkdir locks; echo 1 >locks/a`)
		sameInputs, newInputs := f.createCommit(`echo x >source`), f.createCommit(`echo 2 >locks/a`)
		for i, run := range []struct {
			job              issue.Key
			commit, expected string
			setupCount       int
		}{
			{"", f.base, "1 1", 1}, {"1", sameInputs, "1 1", 1},
			{"1", newInputs, "2 2", 2}, {"1", newInputs, "2 2", 2},
			{"2", newInputs, "2 2", 3}, // what setup made from job 1's files is job 1's alone
			{"3", sameInputs, "1 1", 3},
		} {
			actual := f.runCheck(run.job, run.commit, `cat deps/version "$XDG_CACHE_HOME/download"; test "$(cat deps/path)" = "$(pwd)"`)
			f.assertEqual(fmt.Sprint("run ", i), fmt.Sprint(actual, " after ", f.setupCount), fmt.Sprint(run.expected, " after ", run.setupCount))
		}
	})
}

func TestPrepare_DoesNotReuseSetupThatLayersCannotReproduce(t *testing.T) {
	withAndWithoutOverlays(t, func(f *fixture) {
		f.createCommit(`echo 1 >tracked`)
		tracksOutput := f.createCommit(`echo committed >output`)

		f.pools.Setup = Setup{Command: `echo 2 >tracked`, Inputs: []string{"tracked"}}
		f.assertEqual("a tracked file that setup modifies", f.runCheck("", f.base, "cat tracked")+f.runCheck("", f.base, "cat tracked"), "22")
		f.pools.Setup.Command = `echo generated >output`
		f.runCheck("", f.base, "true")
		f.assertEqual("an output that is now tracked", f.runCheck("1", tracksOutput, "cat output"), "generated")
		f.pools.Setup.Command, f.pools.Setup.InputsCover = `ls >listing`, func(fs.FS) bool { return false }
		f.runCheck("", f.base, "true")
		f.assertEqual("inputs that do not cover setup", f.runCheck("1", tracksOutput, "cat listing"), "listing output tracked")
		if !strings.Contains(f.log, `it modifies the tracked file "tracked"`) {
			f.Errorf("the log does not say why: %s", f.log)
		}
	})
}

func TestSaveBaseCache_KeepsOnlyBaseWrites(t *testing.T) {
	withAndWithoutOverlays(t, func(f *fixture) {
		f.createCommit(`echo 1 >a`)
		head := f.createCommit(`echo 2 >a`)
		const enter = `mkdir -p "$XDG_CACHE_HOME"; cd "$XDG_CACHE_HOME"; `
		f.runCheck("", f.base, enter+`mkdir kept replaced; touch kept/a kept/removed replaced/old; ln -s kept/a link`)
		f.runCheck("", f.base, enter+`rm -r kept/removed replaced; mkdir replaced; touch kept/b replaced/new`)
		f.runCheck("1", head, enter+`rm kept/a; echo poison >kept/b; touch other`)
		f.assertEqual("the cache", f.runCheck("2", head, enter+`find . ! -type d | sort; cat kept/b link`), "./kept/a ./kept/b ./link ./replaced/new")
	})
}

func TestPrune_RemovesLayersOnceNoRunUsesThem(t *testing.T) {
	withAndWithoutOverlays(t, func(f *fixture) {
		f.pools.Setup = Setup{Command: `mkdir -p "$XDG_CACHE_HOME"; echo ok | tee installed >"$XDG_CACHE_HOME/a"`, Inputs: []string{"lock"}}
		runner, _ := f.prepareWorkspace(Check, "", f.createCommit(`echo 1 >lock`))
		future := time.Now().Add(time.Hour)

		f.requireNoError(f.pools.Prune(future, future))
		f.requireNoError(runner.RunShell(f.Context(), `cat installed "$XDG_CACHE_HOME/a"`))
		runner.workspace.Release()
		f.requireNoError(f.pools.Prune(future, future))

		remaining, err := os.ReadDir(filepath.Join(f.pools.Dir, "layers"))
		f.requireNoError(err)
		f.assertEqual("the layers", fmt.Sprint(remaining), "[]")
	})
}

func TestPrepare_ProvidesTagsAndTheRemoteBase(t *testing.T) {
	withAndWithoutOverlays(t, func(f *fixture) {
		f.createCommit(`echo 1 >a`)
		head := f.createCommit(`git tag -a v1.0 -m release; git tag a-light; git checkout -qb topic; echo 2 >b`)
		f.assertEqual("git", f.runCheck("1", head, `git describe --abbrev=0; git tag; git diff --name-only origin/main; git rev-parse origin/HEAD`), "v1.0 a-light v1.0 b "+f.base)
	})
}

func TestPrepare_AppliesChangedAttributesToUnchangedFiles(t *testing.T) {
	withAndWithoutOverlays(t, func(f *fixture) {
		f.createCommit(`echo a >a.txt`)
		head := f.createCommit(`echo '*.txt text eol=crlf' >.gitattributes`)
		f.assertEqual("the sizes", f.runCheck("", f.base, `wc -c <a.txt`)+f.runCheck("1", head, `wc -c <a.txt`), "23")
	})
}
