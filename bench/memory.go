package main

import (
	"fmt"
	"strings"
	"time"
)

// benchMemory measures only the main process of `watch`, not the agent or git subprocesses.
func benchMemory(b *bench) {
	small := b.measureWatchMemory(b.newLocalFixture(), 20, 1)
	b.reportAtMost("private, idle after one job on a board of 20", "%.0f MB", small.private, 40)
	printMetric("  of which not backed by a file", "%.0f MB", small.anonymous)

	issues := b.scaleSize(10_000)
	measureUnderLoad := func(forge string, w *fixture) {
		usage := b.measureWatchMemory(w, issues, 16)
		b.reportAtMost(fmt.Sprintf("peak, 16 calls and %d issues on %s", issues, forge), "%.0f MB", usage.peak, 150)
		printMetric("  private, idle afterwards", "%.0f MB, of which %.0f MB not backed by a file", usage.private, usage.anonymous)
	}
	measureUnderLoad("the local board", b.newLocalFixture())
	if !hasFakeGitHub() {
		printMetric("peak on GitHub", noGitHubMessage)
		return
	}
	w, _ := b.newGitHubFixture()
	measureUnderLoad("GitHub", w)
}

type memoryUsage struct{ peak, private, anonymous float64 }

// measureWatchMemory runs `watch` until it has opened a pull request for each of jobs, with all implementers running
// concurrently. It returns the memory usage after an idle period.
func (b *bench) measureWatchMemory(w *fixture, issues, jobs int) memoryUsage {
	const idle = 10 * time.Second
	w.setConfig("parallel", jobs)
	w.addBacklog(issues - jobs)
	for range jobs {
		w.addSimpleIssue()
	}
	w.agent.setScript("implementer", fmt.Sprintf(`echo >>"$shared/arrived"; until [ "$(wc -l <"$shared/arrived")" -ge %d ]; do sleep 0.2; done`, jobs))
	p := w.startDrover("watch")
	p.waitUntil("every job was in review", func() bool { return strings.Count(p.readOutput(), " in review: ") >= jobs })
	publishedAt := time.Now()
	p.waitUntil("it was idle", func() bool { return time.Since(publishedAt) > time.Duration(b.scaleSize(int(idle))) })

	status, rollup := fmt.Sprint(p.cmd.Process.Pid, "/status"), fmt.Sprint(p.cmd.Process.Pid, "/smaps_rollup")
	usage := memoryUsage{readProcMegabytes(status, "VmHWM"), readProcMegabytes(rollup, "Private_Clean") + readProcMegabytes(rollup, "Private_Dirty"), readProcMegabytes(rollup, "Anonymous")}
	if usage.peak == 0 || usage.private == 0 {
		p.fail("shows no memory under /proc")
	}
	p.stop()
	return usage
}
