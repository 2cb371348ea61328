package e2e

import (
	"bytes"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sandbox"
)

func (fx *fixture) requireNoError(err error) {
	fx.t.Helper()
	if err != nil {
		fx.t.Fatal(err)
	}
}

// executeStoreSQL executes statement on the machine's SQLite store.
func (fx *fixture) executeStoreSQL(statement string, args ...any) {
	fx.t.Helper()
	db, err := sql.Open("sqlite", "file:"+fx.repoStatePath("drover.db")+"?_pragma=busy_timeout(30000)")
	fx.requireNoError(err)
	defer db.Close()
	_, err = db.Exec(statement, args...)
	fx.requireNoError(err)
}

// assertImplementedOnce asserts that the issue has a ready pull request and that the implementer was called exactly
// once.
func (fx *fixture) assertImplementedOnce(key issue.Key) {
	fx.t.Helper()
	fx.assertReadyPullRequest(key, "main", fmt.Sprintf("issue-%s.txt", key))
	fx.assertLabels(key, "in-review")
	fx.assertCallCount("implementer", 1)
}

// startPickupUntil returns a cycle that has reached checkpoint, starting from pickup. If a cycle exits earlier, its
// output must contain expectedOutput, and one more cycle is started.
func (fx *fixture) startPickupUntil(pickup *process, checkpoint string, expectedOutput ...string) *process {
	fx.t.Helper()
	waitUntil(fx.t, "the cycle exited or reached "+checkpoint, func() bool { return pickup.hasExited() || fx.isCheckpointReached(checkpoint) })
	if pickup.hasExited() {
		pickup.assertExitCode(1).assertOutput(expectedOutput...)
		pickup = fx.startDrover("pickup")
		fx.waitForCheckpoint(checkpoint)
	}
	return pickup
}

// deleteState removes a path in the repository's state directory. It retries while a git process writes there.
func (fx *fixture) deleteState(name string) {
	path := fx.repoStatePath(name)
	waitUntil(fx.t, path+" is deleted", func() bool { return sandbox.RemoveAll(path) == nil })
}

func TestCorruptOrDeletedState_LosesNoPushedWork(t *testing.T) {
	fx := newLocalFixture(t)
	fx.setConfig("pickup.poll", `"100ms"`)
	n := fx.addReadyIssue("Task", "")
	fx.setAgentScript("reviewer", `reach reviewing; await never`)
	pickup := fx.startDrover("pickup")
	fx.waitForCheckpoint("reviewing")
	waitUntil(t, "the work is pushed", func() bool { return fx.resolveBranch("drover/1-task") != "" })
	pickup.kill()
	resumeAndKill := func() *process {
		fx.clearCheckpoints("reviewing")
		// Corruption in an inner page is detected only when the page is read.
		pickup := fx.startPickupUntil(fx.startDrover("pickup"), "reviewing", "Start drover again")
		pickup.kill()
		return pickup
	}

	const pageSize = 4096
	for _, corrupt := range []func(db []byte) []byte{
		func(db []byte) []byte { return bytes.Repeat([]byte("junk"), len(db)/4) },
		func(db []byte) []byte { return db[:len(db)/2] },
		func(db []byte) []byte { return corruptPagesContaining(db, pageSize, `"lease_id"`) },
	} {
		fx.executeStoreSQL(`PRAGMA wal_checkpoint(TRUNCATE)`)
		db, err := os.ReadFile(fx.repoStatePath("drover.db"))
		fx.requireNoError(err)
		fx.requireNoError(os.WriteFile(fx.repoStatePath("drover.db"), corrupt(db), 0o600))
		resumeAndKill().assertOutput("drover.db.damaged")
	}

	// A power loss leaves the most recently written files empty.
	id := fx.resolveBranch("main")
	object := fx.repoStatePath("mirror.git", "objects", id[:2], id[2:])
	fx.requireNoError(os.Remove(object))
	writeFile(t, object, "")
	fx.runDrover(1, "pickup").assertOutput("Delete " + fx.repoStatePath("mirror.git"))
	fx.deleteState("mirror.git")
	resumeAndKill()

	fx.deleteState("")
	fx.setAgentScript("reviewer", "")
	watch := fx.startDrover("watch")
	watch.waitForOutput("1 job: 1 in review")
	fx.assertImplementedOnce(n)

	fx.requireNoError(os.Rename(fx.repoStatePath("mirror.git"), filepath.Join(t.TempDir(), "deleted")))
	second := fx.addReadyIssue("Second", "")
	watch.waitForURLs(2)
	watch.assertCleanShutdown()
	fx.assertReadyPullRequest(second, "main", "issue-3.txt")
}

func corruptPagesContaining(db []byte, size int, text string) []byte {
	for at := bytes.Index(db, []byte(text)); at >= 0; at = bytes.Index(db, []byte(text)) {
		copy(db[at/size*size:], bytes.Repeat([]byte{0xff}, size))
	}
	return db
}

// buildBlockOnceScript returns a script that, until the checkpoint NAME-resumed, signals the checkpoint name and blocks.
// It then exits with exitCode. Unlike `reach` and `await`, it also works in a check.
func (fx *fixture) buildBlockOnceScript(name string, exitCode int) string {
	return fmt.Sprintf(`[ -e %[1]s-resumed ] || { : >%[1]s; until [ -e %[1]s-resumed ]; do sleep 0.1; done; exit %[2]d; }; `, fx.sharedPath(name), exitCode)
}

func TestStateDeletedDuringCall_DoesNotFailIssue(t *testing.T) {
	fx := newLocalFixture(t)
	n := fx.addReadyIssue("Task", "")
	fx.setAgentScript("implementer", "work; "+fx.buildBlockOnceScript("first-call", 0)+fx.buildBlockOnceScript("second-call", 0))
	fx.setConfig("workspace.checks", fmt.Sprintf("[%q]", "test -e issue-1.txt || exit 0; "+fx.buildBlockOnceScript("check", 1)))
	const expectedOutput = "deleted"

	pickup := fx.startDrover("pickup")
	for _, deletion := range []struct{ checkpoint, path string }{{"first-call", "work"}, {"second-call", "mirror.git"}, {"check", "work"}} {
		pickup = fx.startPickupUntil(pickup, deletion.checkpoint, expectedOutput)
		fx.deleteState(deletion.path)
		fx.signalCheckpoint(deletion.checkpoint + "-resumed")
	}
	if pickup.wait() != 0 {
		pickup.assertOutput(expectedOutput)
		fx.runDrover(0, "pickup")
	}

	if j := fx.assertState(n, "in-review"); j.Branch != "drover/1-task" {
		t.Errorf("got the branch %s, expected the branch of the first attempt", j.Branch)
	}
	fx.assertReadyPullRequest(n, "main", "issue-1.txt")
	fx.assertCallCount("fixer", 0)
}

func TestBaseForcePush_RunningJobDoesNotPushRemovedCommits(t *testing.T) {
	fx := newLocalFixture(t)
	fx.commitFiles("mistake.txt", "not for the public\n")
	independent, dependent := fx.addReadyIssue("Work", ""), fx.addReadyIssue("Extend the removed file", "")
	fx.setAgentScriptForIssue("implementer", independent, "reach independent; await forced; echo work >work.txt")
	fx.setAgentScriptForIssue("implementer", dependent, "reach dependent; await forced; echo more >>mistake.txt")
	pickup := fx.startDrover("pickup")
	fx.waitForCheckpoint("independent")
	fx.waitForCheckpoint("dependent")

	fx.RunGit("reset", "--quiet", "--hard", "HEAD~")
	fx.RunGit("push", "--quiet", "--force", "origin", "main")
	fx.signalCheckpoint("forced")

	pickup.assertExitCode(1).assertOutput("main has been force-pushed", "mistake.txt", "drover release 2")
	branch := fx.requireSinglePullRequest().Head
	fx.fetchOrigin()
	if actual, expected := fx.RunGit("log", "--format=%s", "--name-only", "origin/main..origin/"+branch), "Work (#1)\n\nwork.txt"; actual != expected {
		t.Errorf("commits of %s: got %q, expected %q", branch, actual, expected)
	}
	if branches := fx.listRefs("refs/heads/drover/*"); len(branches) != 1 {
		t.Errorf("got the branches %q, expected only %s", branches, branch)
	}
	fx.assertCallCount("implementer", 2)
}
