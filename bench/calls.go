package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/drover/drover/internal/forge/local/localtest"
)

func benchIndependentIssues(b *bench) {
	const slots = 4
	issues := b.scaleSize(20)
	w := b.newLocalFixture()
	w.agent.setScript("any", formatSleepCommand(time.Second))
	p, calls := w.runPickup(issues)
	wall := p.wallTime.Seconds()
	printMetric("drover", "%.1f s for %d issues in %d calls, %.1f s of CPU", wall, issues, calls, p.cpuTime.Seconds())
	b.reportAtMost("drover / (call time / slots)", "%.2fx", wall/(float64(calls)/slots), 1.15)
	if b.peerPath == "" {
		printMetric("Sortie", noPeerMessage)
		return
	}
	slow := w.runPeer(issues, slots, 30*time.Second).Seconds()
	printMetric("Sortie at its default poll of 30 s", "%.1f s in %d calls", slow, issues)
	b.reportAtLeast("  / drover", "%.2fx", slow/wall, 3)
	fast := w.runPeer(issues, slots, time.Second).Seconds()
	printMetric("Sortie at a poll of 1 s", "%.1f s in %d calls", fast, issues)
	printMetric("  / drover", "%.2fx", fast/wall)
}

// fastPollInterval is the peer's poll interval in scenarios that measure its processing overhead.
const fastPollInterval = 50 * time.Millisecond

// benchCallOverhead divides the total time of a cycle, including claims, checks, pushes and pull requests, by the number
// of calls.
func benchCallOverhead(b *bench) {
	issues := b.scaleSize(100)
	w := b.newLocalFixture()
	p, calls := w.runPickup(issues)
	droverMillis := toMilliseconds(p.wallTime) / float64(calls)
	printMetric("drover, 4 slots", "%.1f ms a call, %.1f ms of CPU (%d issues, %d calls)", droverMillis, toMilliseconds(p.cpuTime)/float64(calls), issues, calls)
	if b.peerPath == "" {
		printMetric("Sortie", noPeerMessage)
		return
	}
	peerMillis := toMilliseconds(w.runPeer(issues, 4, fastPollInterval)) / float64(issues)
	printMetric("Sortie, 4 slots, at a poll of 50 ms", "%.1f ms an issue, which is one call", peerMillis)
	b.reportAtMost("drover / Sortie", "%.2fx", droverMillis/peerMillis, 1)
}

// benchLargeRepository uses one slot, so that the wall time divided by the call count is the latency of one call.
func benchLargeRepository(b *bench) {
	if b.repoDir == "" {
		printMetric("drover and Sortie", `not run: give a project with -repo, such as "$(go env GOROOT)"`)
		return
	}
	issues := b.scaleSize(10)
	w := b.newFixture(localtest.NewTestForge(b), b.repoDir)
	b.reportAtLeast("files in the repository", "%.0f", float64(strings.Count(w.testForge.RunGit("ls-files"), "\n")+1), 15_000)
	w.setConfig("parallel", 1)
	log := w.agent.sharedPath("setups")
	w.setConfig("workspace.setup", fmt.Sprintf(`"echo >>'%s'"`, log))
	w.setConfig("workspace.setup_inputs", `["**/go.mod"]`)

	first, _ := w.runPickup(1)
	setups := len(w.readFile(log))
	printMetric("the first issue, which makes the mirror and workspaces", "%.1f s, with %d runs of setup", first.wallTime.Seconds(), setups)
	p, calls := w.runPickup(issues)
	droverMillis := toMilliseconds(p.wallTime) / float64(calls)
	printMetric("drover, 1 slot, later issues", "%.0f ms a call, %.0f ms of CPU (%d issues, %d calls)", droverMillis, toMilliseconds(p.cpuTime)/float64(calls), issues, calls)
	b.reportAtMost("further runs of setup", "%.0f", float64(len(w.readFile(log))-setups), 0)
	if b.peerPath == "" {
		printMetric("Sortie", noPeerMessage)
		return
	}
	peerMillis := toMilliseconds(w.runPeer(issues, 1, fastPollInterval)) / float64(issues)
	printMetric("Sortie, 1 slot, at a poll of 50 ms", "%.0f ms an issue, which is one call", peerMillis)
	b.reportAtLeast("  / drover", "%.1fx", peerMillis/droverMillis, 8)
}
