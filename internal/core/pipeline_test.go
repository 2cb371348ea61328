package core_test

import (
	"context"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/scheduler"
)

type rejectingConfirmer struct{}

func (rejectingConfirmer) ConfirmIssues(context.Context, []scheduler.ReadyIssue) []issue.Key {
	return nil
}

func newServices(w *coretest.Fixture) *core.Services {
	client := w.NewClient(nil)
	return core.NewServices(w.Config, core.Adapters{Tracker: client, Host: client, Git: w.Mirror.NewClient(nil), Store: w.Store})
}

func TestNewPipeline_AppliesSessionToOnePipelineOnly(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Budget.PerIssue, w.Config.Pickup.SettleDelay.Duration = 7, time.Minute
		services := newServices(w)

		attended := services.NewPipeline(board.Labels{}, core.Session{PrepareOnly: true, LimitUSD: 2, Confirmer: rejectingConfirmer{}})
		unattended := services.NewPipeline(board.Labels{}, core.Session{})

		coretest.AssertElements(t, "PrepareOnly", []bool{attended.Policy.PrepareOnly, unattended.Policy.PrepareOnly}, true, false)
		coretest.AssertElements(t, "the planner's budget", []float64{attended.Planner.BudgetUSD, unattended.Planner.BudgetUSD}, 2, 7)
		coretest.AssertElements(t, "the settle delay", []time.Duration{attended.Scheduler.Loader.SettleDelay, unattended.Scheduler.Loader.SettleDelay}, 0, time.Minute)
	})
}

func TestNewServices_MergesAutomaticallyOnlyIfConfigured(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		for _, isAutomatic := range []bool{false, true} {
			w.Config.Merge.Auto = isAutomatic
			if mode := newServices(w).Policy.MergeMode; (mode == job.AutoMerge) != isAutomatic {
				t.Errorf("merge.auto = %t: got the mode %v, expected AutoMerge only if it is set", isAutomatic, mode)
			}
		}
	})
}

func TestResolveLabels_PrefersConfiguredNameToSchemeOfForge(t *testing.T) {
	labels := core.ResolveLabels(config.Labels{Scheme: "status", Ready: "todo"}, forge.Info{ScopedLabels: true})

	coretest.AssertElements(t, "the status labels", labels.Statuses(), "todo", "status::in-progress", "status::in-review")
}
