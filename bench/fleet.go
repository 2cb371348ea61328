package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"go.temporal.io/api/enums/v1"

	"github.com/drover/drover/internal/fleet/fleettest"
)

const fleetSecret = "DROVER_FLEET_SECRET=made-up-secret-of-the-benchmarks-fleet"

// benchFleet runs the engine, Temporal's development server and the workers on this machine.
func benchFleet(b *bench) {
	program, err := exec.LookPath(b.temporalPath)
	if err != nil {
		printMetric("the fleet", "not run: put temporal on PATH, or give it with -temporal")
		return
	}
	server, err := fleettest.StartServer(program, b.TempDir())
	b.requireNoError(err)
	running, stop := context.WithCancel(b.ctx)
	defer stop()
	b.children.Go(func() { <-running.Done(); server.Stop() })

	b.measureFleetSpeedup(server)
	b.measureFleetLatency(server)
	b.measureFleetOverhead(server)
}

// fleetFixture is a fixture whose calls are dispatched to the workers of a dedicated task queue.
type fleetFixture struct {
	*fixture
	workers   []*process
	sharedEnv []string // the environment variables that the workers share with the engine
}

func (b *bench) newFleetFixture(address, queue string, env ...string) *fleetFixture {
	w := &fleetFixture{fixture: b.newLocalFixture(), sharedEnv: append(env, fleetSecret)}
	w.setConfig("fleet.address", fmt.Sprintf("%q", address))
	w.setConfig("fleet.task_queue", fmt.Sprintf("%q", queue))
	w.env = append(w.env, w.sharedEnv...)
	return w
}

// startWorkers starts count workers, each with a separate state directory and the engine's fleet and sandbox settings.
func (w *fleetFixture) startWorkers(count, slots int) {
	var config string
	for key, value := range w.settings {
		if strings.HasPrefix(key, "fleet.") || strings.HasPrefix(key, "sandbox.") {
			config += key + " = " + value + "\n"
		}
	}
	for range count {
		cmd := exec.Command(w.droverPath, "worker", "--parallel", fmt.Sprint(slots))
		cmd.Dir = w.TempDir()
		cmd.Env = append(append(w.newMinimalEnv(), "XDG_CONFIG_HOME="+cmd.Dir, "DROVER_STATE_DIR="+w.TempDir()), w.sharedEnv...)
		w.writeFile(filepath.Join(cmd.Dir, "drover", "config.toml"), config)
		worker := w.startProcess(cmd)
		worker.waitUntil("it listened", func() bool { return strings.Contains(worker.readOutput(), "concurrent calls") })
		w.workers = append(w.workers, worker)
	}
}

func (w *fleetFixture) stopWorkers() {
	for _, worker := range w.workers {
		worker.stop()
	}
}

func (b *bench) measureFleetSpeedup(server *fleettest.Server) {
	issues := b.scaleSize(20)
	measure := func(workers int) float64 {
		w := b.newFleetFixture(server.Address, fmt.Sprint("wide-", workers))
		w.setConfig("parallel", 8) // keeps the task queue non-empty
		w.agent.setScript("any", formatSleepCommand(time.Second))
		w.startWorkers(workers, 1)
		defer w.stopWorkers()
		p, calls := w.runPickup(issues)
		printMetric(fmt.Sprintf("workers of one slot: %d", workers), "%.1f s for %d issues in %d calls of 1 s", p.wallTime.Seconds(), issues, calls)
		return p.wallTime.Seconds()
	}
	b.reportAtLeast("throughput, four workers / one", "%.2fx", measure(1)/measure(4), 3.5)
}

// measureFleetLatency uses one slot, so that concurrency does not mask latency. The latency of the checks is attributed
// to the calls.
func (b *bench) measureFleetLatency(server *fleettest.Server) {
	measure := func(w *fixture) float64 {
		w.setConfig("parallel", 1)
		w.runPickup(1) // warm-up: creates the mirrors and workspaces
		p, calls := w.runPickup(b.scaleSize(20))
		return toMilliseconds(p.wallTime) / float64(calls)
	}
	local := measure(b.newLocalFixture())
	w := b.newFleetFixture(server.Address, "delay")
	w.startWorkers(1, 1)
	defer w.stopWorkers()
	remote := measure(w.fixture)
	printMetric("a call that answers at once", "%.0f ms here, %.0f ms on a worker", local, remote)
	b.reportAtMost("  added by the fleet", "%.0f ms", remote-local, 300)
}

// measureFleetOverhead counts requests at a proxy in front of Temporal, and at a relay in front of the engine's
// endpoint.
func (b *bench) measureFleetOverhead(server *fleettest.Server) {
	const key, queue, slots = "made-up-key", "costs", 16
	proxy, err := server.StartAuthProxy(b.TempDir(), key)
	b.requireNoError(err)
	defer proxy.Close()
	relay := b.newRelay()
	defer relay.Close()
	w := b.newFleetFixture(proxy.Address, queue, "TEMPORAL_API_KEY="+key)
	for key, value := range map[string]string{
		"ca_file": proxy.CertFile, "cert_file": proxy.CertFile, "key_file": proxy.KeyFile, "listen": relay.target, "advertise": relay.Addr().String(),
	} {
		w.setConfig("fleet."+key, fmt.Sprintf("%q", value))
	}
	w.startWorkers(1, slots)
	defer w.stopWorkers()
	worker := fmt.Sprint(w.workers[0].cmd.Process.Pid)
	idle := readProcMegabytes(worker+"/smaps_rollup", "Anonymous")

	w.runPickup(b.scaleSize(10))
	histories, err := server.ListHistories(b.ctx, queue)
	b.requireNoError(err)
	var actions, bytes, requests int
	for _, h := range histories {
		for _, e := range h.Events {
			bytes += e.Size()
			if kind := e.GetEventType(); kind == enums.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED ||
				kind == enums.EVENT_TYPE_WORKFLOW_EXECUTION_SIGNALED || kind == enums.EVENT_TYPE_ACTIVITY_TASK_STARTED {
				actions++
			}
		}
	}
	for _, n := range proxy.RequestCounts() {
		requests += n
	}
	perCall := func(n int) float64 { return float64(n) / float64(len(histories)) }
	printMetric("a short call or check, to Temporal", "%.1f actions, %.1f requests, %.0f bytes of history", perCall(actions), perCall(requests), perCall(bytes))

	// window is a multiple of the heartbeat interval.
	const window = 30 * time.Second
	w.agent.setScript("implementer", `: >"$shared/running"; until [ -e "$shared/counted" ]; do sleep 0.2; done`)
	w.writeFile(w.agent.sharedPath("running"), "not yet")
	p := w.startDrover("run", w.addSimpleIssue())
	p.waitUntil("the call ran", func() bool { return w.readFile(w.agent.sharedPath("running")) == "" })
	heartbeats, reports, startedAt := proxy.RequestCounts()["RecordActivityTaskHeartbeat"], relay.requestCount.Load(), time.Now()
	p.waitUntil("the window had passed", func() bool { return time.Since(startedAt) > window })
	printMetric("a running call", "%.1f heartbeats a minute, %.1f requests a second to the engine",
		float64(proxy.RequestCounts()["RecordActivityTaskHeartbeat"]-heartbeats)/window.Minutes(), float64(relay.requestCount.Load()-reports)/window.Seconds())
	w.writeFile(w.agent.sharedPath("counted"), "")
	p.assertExitCode(0)

	engine := b.measureWatchMemory(w.fixture, slots, slots)
	printMetric("the engine's memory, in watch", "%.0f MB at the peak with %d calls; idle, %.0f MB not backed by a file", engine.peak, slots, engine.anonymous)
	printMetric("a worker's memory, without its agents", "%.0f MB at the peak with %d calls; when new, %.0f MB not backed by a file", readProcMegabytes(worker+"/status", "VmHWM"), slots, idle)
}
