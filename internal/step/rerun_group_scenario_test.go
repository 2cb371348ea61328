package step_test

import (
	"testing"

	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/job"
)

func TestRerunGroup_IsRerunWithOneRequest(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.ConfigureForge(func(options *fake.ForgeOptions) { options.RerunGroup = "workflow" })
		w.Config.Merge.CIGrace.Duration = 0
		pr := w.RunUntilPullRequest()
		matrix := []string{"test (0)", "test (1)", "test (2)"}
		reportMatrix := func(state forge.CheckState) {
			for _, name := range matrix {
				w.SetCheck(pr.Head, name, state, "")
			}
		}

		reportMatrix(forge.CheckFailure)
		w.Pickup().AssertExitCode(coretest.ExitSuccess).AssertOutput(matrix...)
		reportMatrix(forge.CheckSuccess)
		w.Pickup(coretest.WithMerge).AssertExitCode(coretest.ExitSuccess)

		if requests := w.ListRequests("RerunCheck"); len(requests) != 1 {
			t.Errorf("got %d rerun requests, expected 1", len(requests))
		}
		w.AssertFinalized("1")
		w.AssertCallCount(job.Fixer, 0)
	})
}
