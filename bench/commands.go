package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge/forgetest"
)

const (
	// repetitionCount is the number of runs of a short command. The median is reported.
	repetitionCount = 3
	forgeDelay      = 100 * time.Millisecond
)

// commandTimings holds each command's run times for one repository state.
type commandTimings struct {
	*fixture
	title         string
	proxy         *proxiedGitHub // nil on the local board
	commandNames  []string
	times         map[string][]time.Duration
	requestCounts map[string]int64
}

func benchCommands(b *bench) {
	var columns []*commandTimings
	for _, state := range []struct {
		title        string
		hosted       bool
		issues, jobs int
		delay        time.Duration
	}{
		{"local, small", false, 20, 1, 0},
		{"local, large", false, b.scaleSize(10_000), b.scaleSize(200), 0},
		{"GitHub, small", true, 20, 1, 0},
		{"small, +100 ms", true, 20, 1, forgeDelay},
		{"large, +100 ms", true, b.scaleSize(1000), b.scaleSize(50), forgeDelay},
	} {
		c := &commandTimings{title: state.title, times: map[string][]time.Duration{}, requestCounts: map[string]int64{}}
		switch {
		case !state.hosted:
			c.fixture = b.newLocalFixture()
		case hasFakeGitHub():
			c.fixture, c.proxy = b.newGitHubFixture()
		default:
			printMetric(state.title, noGitHubMessage)
			continue
		}
		printMetric(state.title, "%d open issues, %d of them in review", state.issues, state.jobs)
		c.setConfig("merge.ci_grace", `"0s"`) // otherwise merge would wait for CI to start
		c.runPickup(state.jobs)
		c.addBacklog(state.issues - state.jobs)
		if state.hosted {
			c.proxy.delay.Store(int64(state.delay))
		}
		for range b.scaleSize(repetitionCount) {
			c.timeReadOnlyCommands()
			c.timeJobCommands()
			c.timePlanningCommands()
		}
		columns = append(columns, c)
	}
	printTimings(columns)
}

// timeCommand runs drover with args, and records the wall time under name.
func (c *commandTimings) timeCommand(name string, args ...any) {
	if c.proxy != nil {
		c.proxy.requestCount.Store(0)
	}
	wall := c.startDrover(args...).assertExitCode(0).wallTime
	if !slices.Contains(c.commandNames, name) {
		c.commandNames = append(c.commandNames, name)
	}
	if c.times[name] = append(c.times[name], wall); c.proxy != nil {
		c.requestCounts[name] = c.proxy.requestCount.Load()
	}
}

func (c *commandTimings) timeReadOnlyCommands() {
	for _, line := range []string{"--help", "init", "doctor", "schedule", "board", "board --json", "board --mermaid", "status", "report", "logs 1"} {
		var args []any
		for arg := range strings.FieldsSeq(line) {
			args = append(args, arg)
		}
		c.timeCommand(line, args...)
	}
	c.timeCommand("demo", "demo", "--dir", filepath.Join(c.TempDir(), "demo"))
	c.startDrover("pickup").assertExitCode(0) // processes the issues created by the previous repetition's planning commands
	c.timeCommand("pickup, nothing to take", "pickup")
}

func (c *commandTimings) timeJobCommands() {
	key := c.addSimpleIssue()
	c.timeCommand("pickup --dry-run", "pickup", "--dry-run")
	c.timeCommand("pickup, one issue", "pickup")
	c.timeCommand("stop", "stop", key)
	c.timeCommand("release", "release", key)
	c.timeCommand("run", "run", key)
	c.timeCommand("merge", "merge", key)

	key = c.addSimpleIssue()
	c.agent.setIssueScript("implementer", key, `result='{"status": "blocked", "summary": "Which name?"}'`)
	c.startDrover("run", key).assertExitCode(3)
	c.timeCommand("answer", "answer", key, "abandon")
	c.runUntilPullRequests(0, "pickup")
}

func (c *commandTimings) timePlanningCommands() {
	c.agent.setScript("any", `result='{"status": "done", "findings": [], "title": "Cart", "summary": "Keep a cart."}'`)
	c.timeCommand("define", "define", "--auto", "cart")
	c.timeCommand("architect", "architect")
	open, err := c.testForge.NewClient().ListOpenIssues(c.ctx)
	c.requireNoError(err)
	for _, issue := range open {
		if issue.HasLabel("architect") { // otherwise architect would skip its run in the next repetition
			c.testForge.SetIssueState(issue.Key, board.Closed)
		}
	}
	c.timeCommand("partition", "partition", c.testForge.AddIssue(forgetest.Writer, "Cart", "Keep a cart."))
	c.timeCommand("drop", "drop", c.testForge.AddIssue(forgetest.Writer, "Partition plan — Cart", onePartPlan, "partition-plan"), 1, "Not needed")
}

const onePartPlan = `## Plan (approved 2027-01-02)

| Part | Slice | Merges independently of | Depends on | What the cut buys |
| --- | --- | --- | --- | --- |
| 1 | cart | — | — | ships alone |

## Status

- [ ] Part 1 — cart (not started)
`

func printTimings(columns []*commandTimings) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', tabwriter.AlignRight)
	fmt.Fprint(table, "\nms (requests, git's too)\t")
	for _, c := range columns {
		fmt.Fprint(table, c.title, "\t")
	}
	for _, name := range columns[0].commandNames {
		fmt.Fprint(table, "\n", name, "\t")
		for _, c := range columns {
			if fmt.Fprintf(table, "%.0f", toMilliseconds(computeMedian(c.times[name]))); c.proxy != nil {
				fmt.Fprintf(table, " (%d)", c.requestCounts[name])
			}
			fmt.Fprint(table, "\t")
		}
	}
	fmt.Fprintln(table)
	columns[0].requireNoError(table.Flush())
}
