package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
)

// hangSeconds exceeds waitTimeout, so that a process cannot satisfy assertNoOrphanProcesses by reaching its end.
const hangSeconds = int(3 * waitTimeout / time.Second)

// buildHangOnceScript returns a script that, on its first run, starts a detached grandchild which ignores SIGHUP,
// SIGINT and SIGTERM, signals the checkpoint "lingering" and hangs. All its processes share one file lock, which the
// kernel releases when the last process exits.
func (fx *fixture) buildHangOnceScript() string {
	testenv.RequireProgram(fx.t, "setsid")
	testenv.RequireProgram(fx.t, "flock")
	return fmt.Sprintf(`if [ ! -e %[1]s ]; then
	exec 9>%[2]s && flock 9
	(setsid sh -c 'trap "" HUP INT TERM; : >%[1]s; exec sleep %[3]d' >/dev/null 2>&1 </dev/null &)
	sleep %[3]d
fi
`, fx.sharedPath("lingering"), fx.sharedPath("lifeline"), hangSeconds)
}

func (fx *fixture) assertNoOrphanProcesses() {
	fx.t.Helper()
	processLock := flock.New(fx.sharedPath("lifeline"))
	defer processLock.Close()
	waitUntil(fx.t, "every process of the call is gone", func() bool {
		acquired, _ := processLock.TryLock()
		return acquired
	})
}

// killDuringHang runs the issue, and kills only the drover process once the script from buildHangOnceScript hangs.
func (fx *fixture) killDuringHang(key issue.Key) {
	fx.t.Helper()
	run := fx.startDrover("run", key)
	fx.waitForCheckpoint("lingering")
	fx.requireNoError(run.cmd.Process.Kill())
	run.assertExitCode(-1)
	fx.assertNoOrphanProcesses()
}

// buildHangPoint returns a script that hangs once after enableHangPoint(name).
func (fx *fixture) buildHangPoint(name string) string {
	return fmt.Sprintf("read -r point <%s\nif [ \"$point\" = %s ]; then\n%sfi\n", fx.sharedPath("hang-point"), name, fx.buildHangOnceScript())
}

func (fx *fixture) enableHangPoint(name string) {
	writeFile(fx.t, fx.sharedPath("hang-point"), name+"\n")
	fx.clearCheckpoints("lingering")
}

// createStaleLocks creates the lock files that killed git processes leave, and moves main so that a fetch needs them.
func (fx *fixture) createStaleLocks() {
	for lock, age := range map[string]time.Duration{
		"work/edit/0/index.lock":                   time.Hour,
		"mirror.git/refs/drover/claims/1.lock":     -time.Hour,       // simulates a clock that was set back after the lock was created
		"mirror.git/refs/remotes/origin/main.lock": 28 * time.Second, // not yet considered stale
	} {
		writeFile(fx.t, fx.repoStatePath(lock), "")
		fx.requireNoError(os.Chtimes(fx.repoStatePath(lock), time.Time{}, time.Now().Add(-age)))
	}
	fx.commitFiles("moved.txt", "moved\n")
}

func TestKill_NextRunKeepsEditsAndRepeatsOnlyInterruptedStep(t *testing.T) {
	fx := newLocalFixture(t)
	n := fx.addReadyIssue("Greet the customer", "Say hello.")
	fx.setConfig("workspace.checks", fmt.Sprintf("[%q]", "test -e greeting.txt || exit 0\n"+fx.buildHangPoint("check")))
	fx.setAgentScript("implementer", "echo edit >implementer-$N.txt\n"+fx.buildHangPoint("implementer")+"echo helo >greeting.txt")
	fx.setAgentScript("reviewer", fx.buildHangPoint("first-review")+"grep -q hello greeting.txt || { finding Misspelled.; exit; }\n"+fx.buildHangPoint("second-review"))
	fx.setAgentScript("fixer", "echo edit >fixer-$N.txt\n"+fx.buildHangPoint("fixer")+"echo hello >greeting.txt")
	killAt := func(points ...string) {
		for _, point := range points {
			fx.enableHangPoint(point)
			fx.killDuringHang(n)
		}
	}

	fx.setConfig("sandbox.mode", `"off"`)
	killAt("implementer")
	fx.assertState(n, "paused")
	fx.createStaleLocks()
	fx.setConfig("sandbox.mode", `"on"`)
	killAt("implementer", "check", "first-review", "fixer", "second-review")
	fx.runDrover(0, "run", n)

	pr := fx.assertReadyPullRequest(n, "main", "fixer-1.txt", "fixer-2.txt", "greeting.txt", "implementer-1.txt", "implementer-2.txt", "implementer-3.txt")
	if actual := fx.readBranchFile(pr.Head, "greeting.txt"); actual != "hello" {
		t.Errorf("greeting.txt: got %q, expected hello", actual)
	}
	if actual, expected := fx.runMirrorGit("rev-parse", "refs/remotes/origin/main"), fx.resolveBranch("main"); actual != expected {
		t.Errorf("main in the mirror: got %s, expected %s", actual, expected)
	}
	fx.assertCallCount("implementer", 3)
	fx.assertCallCount("reviewer", 4)
	fx.assertCallCount("fixer", 2)
	fx.assertLabels(n, "in-review")
}

func TestInterrupt_PreservesEditsForAnyMachine(t *testing.T) {
	fx := newLocalFixture(t)
	n := fx.addReadyIssue("Greet the customer", "Say hello.")
	fx.setAgentScript("implementer", "echo edit >edit-$N.txt\n"+fx.buildHangPoint("implementer"))
	fx.setAgentScript("reviewer", fx.buildHangPoint("reviewer"))

	for _, interrupt := range []struct {
		signal syscall.Signal
		role   string
	}{{syscall.SIGHUP, "implementer"}, {syscall.SIGTERM, "implementer"}, {syscall.SIGINT, "reviewer"}} {
		fx.enableHangPoint(interrupt.role)
		run := fx.startDrover("run", n)
		fx.waitForCheckpoint("lingering")

		run.sendSignal(interrupt.signal)

		run.wait()
		run.assertOutput("keeping the work", fmt.Sprintf("drover run %s", n))
		fx.assertNoOrphanProcesses()
		fx.assertState(n, "stopped")
		fx.assertClaimState(n, "resting")
		fx.assertNoReadyPullRequest()
	}
	fx.newMachine().runDrover(0, "run", n)

	fx.assertReadyPullRequest(n, "main", "edit-1.txt", "edit-2.txt", "edit-3.txt")
	fx.assertCallCount("implementer", 3)
	fx.assertLabels(n, "in-review")
}

// installBlockingGit puts a git wrapper on PATH. On the nth run of subcommand, the wrapper signals the checkpoint
// "held", blocks until the checkpoint "signalled", runs git and signals the checkpoint "finished".
func (fx *fixture) installBlockingGit(subcommand string, nth int) {
	fx.clearCheckpoints("git-runs", "held", "signalled", "finished")
	bin := fx.t.TempDir()
	writeFile(fx.t, filepath.Join(bin, "git"), fmt.Sprintf(`#!/bin/sh
case " $* " in *" %[2]s "*)
	echo >>%[1]s/git-runs
	if [ "$(wc -l <%[1]s/git-runs)" -ge %[3]d ] && mkdir %[1]s/held 2>/dev/null; then
		until [ -e %[1]s/signalled ] || [ ! -d %[1]s ]; do sleep 0.05; done
		trap : PIPE
		%[4]s "$@"
		status=$?
		: >%[1]s/finished
		exit $status
	fi
esac
exec %[4]s "$@"
`, fx.agentDir, subcommand, nth, testenv.RequireProgram(fx.t, "git")))
	fx.env = append(fx.env, "PATH="+bin+":"+os.Getenv("PATH"))
}

func TestSignalBetweenCalls_LosesNoWork(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT} {
		t.Run(signal.String(), func(t *testing.T) {
			fx := newLocalFixture(t)
			n := fx.addReadyIssue("Greet the customer", "Say hello.")
			// The first push of each run acquires the claim. The second pushes the branch or, once the branch is on the
			// remote, renews the lease for the pull request.
			points := []struct {
				subcommand string
				nth        int
				// awaitedOutput ends a call that is concurrent with the command. An interrupted call is correctly repeated.
				awaitedOutput string
			}{{"init", 1, ""}, {"fetch", 1, ""}, {"push", 1, ""}, {"write-tree", 1, ""}, {"push", 2, "reviewer done"}, {"push", 2, ""}}
			if signal == syscall.SIGINT { // the run that is interrupted in write-tree still pushes the branch
				points = points[:len(points)-1]
			}
			for _, at := range points {
				fx.installBlockingGit(at.subcommand, at.nth)
				run := fx.startDrover("run", n)
				fx.waitForCheckpoint("held")
				run.waitForOutput(at.awaitedOutput)

				run.sendSignal(signal)
				if signal == syscall.SIGINT {
					run.waitForOutput("Stopping")
				}
				fx.signalCheckpoint("signalled")
				run.wait()
				if signal == syscall.SIGKILL { // git outlives drover
					fx.waitForCheckpoint("finished")
				}
				assertNotContains(t, fmt.Sprint("the output after a signal at ", at), run.stderr(), "failed", "cannot reach", "context canceled")
			}
			fx.runDrover(0, "run", n)

			fx.assertPullRequestCount(1)
			fx.assertImplementedOnce(n)
			fx.assertCallCount("reviewer", 1)
		})
	}
}
