package step_test

import (
	"fmt"
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/job"
)

func TestLint_BlocksOnlyIfItPassesOnTheBase(t *testing.T) {
	for name, c := range map[string]struct {
		baseText   string
		fixer      fake.AgentFunc
		fixerCalls int
		exitCode   int
	}{
		"the base fails too":        {baseText: "unformatted"},
		"the fixer repairs it":      {fixer: fake.WriteFiles("style.txt", "clean\n"), fixerCalls: 1},
		"the fixer changes nothing": {fixerCalls: 1, exitCode: coretest.ExitWaiting},
		"three fixes do not help":   {fixer: func(c *fake.Call) { c.Files["other.txt"] = fmt.Sprint(c.Attempt) }, fixerCalls: 3, exitCode: coretest.ExitWaiting},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(_ *testing.T, w *coretest.Fixture) {
				w.ConfigureMergeWithoutCI(nil)
				w.Config.Workspace.Lint = "lint"
				w.SetCommand("lint", rejectText("unformatted"))
				w.CommitFiles("old.txt", c.baseText+"\n")
				w.SetAgent(job.Implementer, fake.WriteFiles("style.txt", "unformatted\n"))
				w.SetAgent(job.Fixer, c.fixer)
				key := w.AddReadyIssue("Show prices", "")

				w.Run(key, coretest.WithMerge).AssertExitCode(c.exitCode)

				w.AssertCallCount(job.LintFixer, 1)
				w.AssertCallCount(job.Fixer, c.fixerCalls)
				if c.exitCode == 0 {
					w.AssertFinalized(key)
				} else {
					w.AssertNothingMerged()
					w.AssertDraft(key, true)
				}
			})
		})
	}
}
