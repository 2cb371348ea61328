package e2e

import (
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/drover/drover/internal/fleet/fleettest"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/issue"
)

func TestFleet_OpensPullRequestWithoutForgeTokenOnWorker(t *testing.T) {
	temporal := startTemporal(t)
	if temporal == nil {
		return
	}
	const apiKey = "made-up-key-of-the-tests-own-temporal"
	fx := newFleetFixture(t, temporal, githubtest.NewServer(t))
	fx.useAuthProxy(apiKey)
	fx.setSpecialistsEnabled(true)
	fx.commitFiles(".gitignore", ".env\n")
	fx.RunGit("tag", "--annotate", "--message=First", "v1.0.0")
	fx.RunGit("push", "--quiet", "--tags")
	writeFile(t, filepath.Join(fx.CheckoutDir(), ".env"), "COLOR=blue\n")
	fx.setConfig("workspace.copy", `[".env"]`)
	fx.setConfig("services.marker", `{ command = "touch $TMPDIR/$MARKER", ready_command = "test -e $TMPDIR/up", env = { MARKER = "up" } }`)
	fx.setConfig("workspace.checks", `['test -e "$TMPDIR/$MARKER" && git describe && grep blue .env']`)
	fx.setConfig("pickup.poll", `"1s"`)
	key := fx.addReadyIssue("Greet the zebra", "Say hello.")
	m := fx.newMachine()
	staleRepoDir, staleTime := filepath.Join(m.stateDir, "worker", "repos", "unused"), time.Now().AddDate(0, 0, -8)
	writeFile(t, filepath.Join(staleRepoDir, "mirror.git", "HEAD"), "")
	if err := os.Chtimes(staleRepoDir, staleTime, staleTime); err != nil {
		t.Fatal(err)
	}

	fx.runDrover(1, "pickup", "--auto").assertOutput("no worker listens", "`drover worker`")
	assertContains(t, "doctor's output", fx.runDrover(1, "doctor").stdout(), "no worker listens")
	watch := fx.startDrover("watch")
	waitUntil(t, "watch has found no worker", func() bool { return strings.Contains(watch.stderr(), "no worker listens") })
	fx.assertLabels(key, readyLabel)
	worker := fx.startWorkerOn(m, "TEMPORAL_API_KEY="+apiKey)
	waitUntil(t, "watch has printed the pull request", func() bool { return watch.stdout() != "" })

	pr := fx.requireSinglePullRequest()
	if fx.assertChangedFiles(pr.Head, "issue-1.txt"); pr.Draft {
		t.Errorf("got the draft %+v, expected a ready pull request", pr)
	}
	fx.assertCallCount("researcher", 1)
	fx.assertCallCount("reviewer", 1)
	assertContains(t, "doctor's output", fx.runDrover(0, "doctor").stdout(), "1 worker on the task queue", "one has reached this machine")
	history := fmt.Sprint(fx.listHistories())
	assertContains(t, "Temporal's history", history, "drover.run.v1")
	assertNotContains(t, "Temporal's history", history, fleetSecret, apiKey, githubtest.Token, "zebra")
	worker.sendSignal(syscall.SIGTERM)
	worker.assertExitCode(0)
	for _, path := range []string{staleRepoDir, filepath.Join(m.stateDir, "worker", "checkouts")} {
		if _, err := os.Stat(path); err == nil {
			t.Errorf("the worker did not remove %s", path)
		}
	}
	m.assertNotInStateDir(fleetSecret, githubtest.Token)
}

// Each role's call meets another failure.
func TestFleet_LosesNoWorkWhenWorkersAndEnginesAreKilled(t *testing.T) {
	temporal := startTemporal(t)
	if temporal == nil {
		return
	}
	fx := newFleetFixture(t, temporal, localtest.NewTestForge(t))
	fx.setConfig("fleet.heartbeat", `"5s"`)
	fx.workerSlots = 1
	key := fx.addReadyIssue("Greet the customer", "")
	fx.setAgentScriptForIssue("researcher", key, `[ $N != 1 ] || { reach researching; await never; }`)
	fx.setStreamingImplementer(`spend 1; await counted; spend 0; await killed; spend 2; await resumed; echo work >work.txt; finish 3.5`)
	fx.setAgentScriptForIssue("reviewer", key, `[ $N = 1 ] || exit 0
		reach reviewing; await killed-again
		result '{"status": "done", "cost_usd": 1.5, "findings": [{"severity": "warning", "file": "work.txt", "line": 1, "message": "Fix it."}]}'`)
	fx.setAgentScriptForIssue("fixer", key, `echo "part $N" >>parts.txt; [ $N = 3 ] || { reach "fixing-$N"; await never; }`)
	other := newFleetFixture(t, temporal, localtest.NewTestForge(t))
	other.commitFiles("OTHER.md", "# another shop\n")
	other.setConfig("agent.command", fx.settings["agent.command"])
	other.AddIssue(forgetest.Writer, "Make the issue numbers differ", "")
	otherIssue := other.addReadyIssue("Greet another customer", "")

	// The researcher's worker is killed, and another worker repeats the call.
	first := fx.startWorker()
	run := fx.startDrover("run", key)
	fx.waitForCheckpoint("researching")
	second := fx.startWorker()
	first.sendSignal(syscall.SIGKILL)

	// The engine is killed during the implementer's call, and its successor counts the remaining cost.
	waitUntil(t, "the implementer is called", func() bool { return len(fx.listCalls("implementer")) > 0 })
	fx.waitForCost(key, 1)
	fx.signalCheckpoint("counted")
	waitUntil(t, "the worker has received the acknowledgment", func() bool { return strings.Contains(fx.runDrover(0, "logs", key).stdout(), "message 2") })
	run.sendSignal(syscall.SIGKILL)
	run.wait()
	fx.signalCheckpoint("killed")
	run = fx.startDrover("run", key)
	fx.waitForCost(key, 3)
	fx.signalCheckpoint("resumed")

	// The reviewer finishes without an engine, and frees the only slot for another repository.
	fx.waitForCheckpoint("reviewing")
	run.sendSignal(syscall.SIGKILL)
	run.wait()
	fx.signalCheckpoint("killed-again")
	waitUntil(t, "the review has finished", func() bool { return strings.Contains(second.stderr(), "reviewer done") })
	other.runDrover(0, "run", otherIssue)
	run = fx.startDrover("run", key)

	// The fixer's workflow is canceled, and then its worker is stopped.
	fx.waitForCheckpoint("fixing-1")
	if err := temporal.CancelWorkflow(t.Context(), fx.waitForWorkflow("fix")); err != nil {
		t.Fatal(err)
	}
	fx.waitForCheckpoint("fixing-2")
	fx.startWorker()
	second.sendSignal(syscall.SIGTERM)
	second.assertExitCode(0)

	run.assertExitCode(0)
	head := fx.requireSinglePullRequest().Head
	fx.assertChangedFiles(head, "parts.txt", "work.txt")
	other.assertChangedFiles(other.requireSinglePullRequest().Head, "issue-2.txt")
	assertContains(t, "the fixer's file", fx.readBranchFile(head, "parts.txt"), "part 1\npart 2\npart 3")
	for role, expected := range map[string][]issue.Key{"researcher": {key, key, otherIssue}, "implementer": {key, otherIssue}, "reviewer": {key, otherIssue, key}} {
		if actual := fx.listCalls(role); !slices.Equal(actual, expected) {
			t.Errorf("got calls of the %s for %v, expected %v", role, actual, expected)
		}
	}
	if cost := fx.assertState(key, "in-review").CostUSD; cost != 5 {
		t.Errorf("got the cost $%v, expected $5", cost)
	}
}

func TestFleet_DoesNotRepeatCallsAfterTemporalRestart(t *testing.T) {
	temporal := startTemporal(t)
	if temporal == nil {
		return
	}
	fx := newFleetFixture(t, temporal, localtest.NewTestForge(t))
	fx.setConfig("fleet.heartbeat", `"4s"`)
	epic := fx.addReadyIssue("Build the shop", "")
	for range 2 {
		fx.SetParent(fx.AddIssue(forgetest.Writer, "Task", ""), epic)
	}
	fx.setAgentScript("implementer", `reach "working-$DROVER_ISSUE"; await "go-on-$DROVER_ISSUE"; work`)
	fx.workerSlots = 1 // each task needs its own worker
	workers := map[*process]net.Listener{}
	for range 2 {
		forwarder := startTCPForwarder(t, temporal.Address)
		fx.workerAddress = forwarder.Addr().String()
		workers[fx.startWorker()] = forwarder
	}
	run := fx.startDrover("run", epic)
	fx.waitForCheckpoint("working-2")
	fx.waitForCheckpoint("working-3")

	// One call finishes during the outage. The worker of the other call cannot reconnect, so Temporal always retries that call.
	fx.temporal.Stop()
	fx.signalCheckpoint("go-on-2")
	hasFinished := func(worker *process) bool { return strings.Contains(worker.stderr(), "implementer done") }
	waitUntil(t, "a call has finished", func() bool { return slices.ContainsFunc(slices.Collect(maps.Keys(workers)), hasFinished) })
	for worker, forwarder := range workers {
		if !hasFinished(worker) {
			forwarder.Close()
			defer worker.kill() // a graceful shutdown would wait for Temporal
		}
	}
	fx.requireNoError(fx.temporal.Restart())
	waitUntil(t, "Temporal's retry has ended", func() bool {
		time.Sleep(500 * time.Millisecond) // listing histories is expensive for the server
		return slices.ContainsFunc(fx.listHistories(), func(h fleettest.History) bool { return h.Ended && strings.Contains(h.ID, "implement-3") })
	})
	fx.signalCheckpoint("go-on-3")

	run.assertExitCode(0)
	if pr := fx.requireSinglePullRequest(); pr.Draft || len(fx.listChangedFiles(pr.Head)) != 2 {
		t.Errorf("got %+v", pr)
	}
	fx.assertCallCount("implementer", 2)
}
