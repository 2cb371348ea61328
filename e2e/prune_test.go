package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// backdateState moves the timestamps in the state directory back by days, which also makes pruning due.
func (fx *fixture) backdateState(days int) {
	age := time.Duration(days) * 24 * time.Hour
	fx.executeStoreSQL(`UPDATE jobs SET updated = updated - ?1; UPDATE calls SET started = started - ?1, ended = ended - ?1;
		UPDATE events SET at = at - ?1; UPDATE base_checks SET at = at - ?1`, age.Milliseconds())
	backdate := func(path string) {
		if info, err := os.Lstat(path); err == nil {
			_ = os.Chtimes(path, time.Time{}, info.ModTime().Add(-age)) // a running drover may just have removed it
		}
	}
	stamp := fx.repoStatePath("pruned")
	defer backdate(stamp)
	fx.requireNoError(filepath.WalkDir(fx.stateDir, func(path string, _ fs.DirEntry, _ error) error {
		if path != stamp && !strings.HasSuffix(path, ".lock") {
			backdate(path)
		}
		return nil
	}))
}

func (fx *fixture) assertStatePathsExist(expected bool, paths ...string) {
	fx.t.Helper()
	for _, path := range paths {
		if found, _ := filepath.Glob(fx.repoStatePath(path)); len(found) > 0 != expected {
			fx.t.Errorf("%s: got %q, expected a match: %t", path, found, expected)
		}
	}
}

func (fx *fixture) runMirrorGit(args ...string) string {
	return fx.RunGit(append([]string{"--git-dir", fx.repoStatePath("mirror.git")}, args...)...)
}

func TestPrune_RemovesOldStateAndKeepsOpenJobs(t *testing.T) {
	fx := newLocalFixture(t)
	fx.configureMergeWithoutCI("touch $XDG_CACHE_HOME")
	failed, open := fx.addReadyIssue("Failed long ago", ""), fx.addReadyIssue("Open", "")
	fx.setAgentScriptForIssue("implementer", failed, failWithoutChangesScript)
	// The job's changes exist only in the mirror: first as the tree of a paused call, then as a commit that a guard
	// withholds.
	fx.setAgentScriptForIssue("implementer", open, `echo edit >edit-$N.txt; mkdir -p .github/workflows; echo "on: push" >.github/workflows/ci.yml
case $N in
1) result '{"status": "blocked", "cost_usd": 1, "outage": {"kind": "usage_limit", "retry_after_s": 7200}}' ;;
2) reach working; await pruned ;;
esac`)
	fx.runDrover(1, "pickup")
	fx.RemoveLabel(failed, readyLabel)
	writeFile(t, fx.repoStatePath("processes", "DEAD"), "")
	pruneAfter := func(days int) {
		fx.backdateState(days)
		assertNotContains(t, "the output of the cycle", fx.runDrover(0, "pickup").stderr(), "could not be removed")
	}

	pruneAfter(13)
	fx.assertStatePathsExist(false, "processes/*")
	fx.assertStatePathsExist(true, "work/edit/0/tree", "work/layers/cache.json", "logs/1/*.brief.md", "../../spend/*")

	pruneAfter(2)
	fx.assertStatePathsExist(false, "work/*/*/tree", "work/layers/*", "work/trash")
	fx.assertStatePathsExist(true, "logs/1/*.log")
	fx.assertState(failed, "failed")

	run := fx.startDrover("run", open)
	fx.waitForCheckpoint("working")
	pruneAfter(40)
	fx.assertStatePathsExist(false, "logs/1", "logs/0", "../../spend/*")
	fx.signalCheckpoint("pruned")
	run.assertExitCode(3)

	pruneAfter(40)
	fx.runDrover(0, "answer", open, "approve")
	fx.runDrover(0, "run", open)
	fx.assertReadyPullRequest(open, "main", ".github/workflows/ci.yml", "edit-1.txt", "edit-2.txt")
	fx.assertCalledFor("implementer", failed, open, open)
	assertContains(t, "the logs", fx.runDrover(0, "logs", open).stdout(), "== researcher")
}
