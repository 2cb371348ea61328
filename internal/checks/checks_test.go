package checks_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/drover/drover/internal/checks"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/slot"
	"github.com/drover/drover/internal/store"
)

const knownSecret = "correct-horse-battery-staple"

// scriptedExecutor returns results in order and repeats the last one.
type scriptedExecutor struct {
	results []runner.CheckResult
	err     error
	specs   []runner.CheckSpec
}

func (e *scriptedExecutor) RunChecks(_ context.Context, spec runner.CheckSpec, _ runner.Progress) (runner.CheckResult, error) {
	e.specs = append(e.specs, spec)
	return e.results[min(len(e.specs), len(e.results))-1], e.err
}

func newFailure(command, log string, refusedHosts ...string) runner.CheckResult {
	return runner.CheckResult{CommandError: &runner.CommandError{Command: command, Log: log}, RefusedHosts: refusedHosts}
}

func newRunner(w *coretest.Fixture, results ...runner.CheckResult) (*checks.Runner, *scriptedExecutor) {
	executor := &scriptedExecutor{results: results}
	return &checks.Runner{
		Executor: executor, Git: w.Mirror.NewClient(nil), Store: w.Store, Slots: slot.NewPool(1, 1), Events: func(event.Event) {},
		Redactor: sanitize.Redactor{Secrets: secret.NewFinder(knownSecret)},
		Setup:    "install", Commands: []string{"test"}, FailureTTL: time.Hour, StartedAt: time.Now(),
	}, executor
}

func fetchTip(w *coretest.Fixture) string { return w.Mirror.AddObject(w.ResolveBranch("main")) }

func checkBase(t *testing.T, w *coretest.Fixture, c *checks.Runner, description string, expectsRun bool) store.BaseCheck {
	t.Helper()
	result, ran, err := c.CheckBase(t.Context(), "main", fetchTip(w))
	if err != nil || ran != expectsRun {
		t.Fatalf("%s: got ran = %t and the error %v, expected ran = %t", description, ran, err, expectsRun)
	}
	return result
}

func TestRun_RerunsFailureOnceAndReportsFlakyCommand(t *testing.T) {
	passed, failed := runner.CheckResult{}, newFailure("test", "")
	timedOut := runner.CheckResult{CommandError: &runner.CommandError{Command: "test", TimedOut: true}}
	type outcome struct {
		runCount, timeoutCount int
		hasPassed              bool
		flakyCommand           string
	}
	for name, test := range map[string]struct {
		results          []runner.CheckResult
		previousTimeouts int
		expected         outcome
	}{
		"pass":                 {[]runner.CheckResult{passed}, 0, outcome{runCount: 1, hasPassed: true}},
		"two failures":         {[]runner.CheckResult{failed, failed, passed}, 0, outcome{runCount: 2}},
		"flaky command":        {[]runner.CheckResult{failed, passed}, 0, outcome{runCount: 2, hasPassed: true, flakyCommand: "test"}},
		"flaky service":        {[]runner.CheckResult{{ServiceFailure: "db exited"}, passed}, 0, outcome{runCount: 2, hasPassed: true}},
		"two timeouts":         {[]runner.CheckResult{timedOut}, 0, outcome{runCount: 2, timeoutCount: 2}},
		"timeout at the limit": {[]runner.CheckResult{timedOut, passed}, 1, outcome{runCount: 1, timeoutCount: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			executor, isFlakyReported := &scriptedExecutor{results: test.results}, false
			c := &checks.Runner{Executor: executor, Events: func(e event.Event) { isFlakyReported = isFlakyReported || e.Kind == event.ChecksFlaky }}

			run, err := c.Run(t.Context(), runner.CheckSpec{}, test.previousTimeouts)

			if actual := (outcome{len(executor.specs), run.Timeouts, run.HasPassed(), run.FlakyCommand}); err != nil || actual != test.expected {
				t.Errorf("got %+v and the error %v, expected %+v", actual, err, test.expected)
			}
			if isFlakyReported != (test.expected.flakyCommand != "") {
				t.Errorf("got a ChecksFlaky event = %t, expected one only for a flaky command", isFlakyReported)
			}
			for i, spec := range executor.specs {
				if spec.FreshSetup != (i > 0) {
					t.Errorf("run %d: got FreshSetup = %t, expected it only for the rerun", i, spec.FreshSetup)
				}
			}
		})
	}
}

func TestRun_IgnoresHostsRefusedInPassingRun(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		c, _ := newRunner(w, runner.CheckResult{RefusedHosts: []string{"telemetry.example"}}, newFailure("test", "", "telemetry.example", "registry.example"))
		for i, expected := range [][]string{nil, {"registry.example"}, {"registry.example"}} {
			if run, err := c.Run(t.Context(), runner.CheckSpec{}, 0); err != nil || !slices.Equal(run.NeededHosts, expected) {
				t.Errorf("run %d: got %v and the error %v, expected %v", i, run.NeededHosts, err, expected)
			}
		}
	})
}

func TestCheckBase_CachesSuccessByTreeAndCommands(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		c, _ := newRunner(w, runner.CheckResult{})
		checkBase(t, w, c, "the first call", true)
		time.Sleep(2 * c.FailureTTL)
		c.StartedAt = time.Now()
		checkBase(t, w, c, "a later process", false)
		w.CommitFiles("README.md", "changed\n")
		checkBase(t, w, c, "a new tree", true)
		w.CommitFiles("README.md", "# shop\n")
		checkBase(t, w, c, "a new commit with the first tree", false)
		c.Commands = []string{"test", "vet"}
		checkBase(t, w, c, "new commands", true)
		c.Setup = "install --all"
		checkBase(t, w, c, "a new setup", true)
		c.Setup, c.Commands = "", nil
		checkBase(t, w, c, "no commands", false)
	})
}

func TestCheckBase_CachesFailureForTTLInOneProcess(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		c, _ := newRunner(w, newFailure("test", "login failed with "+knownSecret))
		checkBase(t, w, c, "the first call", true)
		time.Sleep(c.FailureTTL - time.Second)
		stored := checkBase(t, w, c, "before FailureTTL", false)
		coretest.AssertContains(t, "the stored log", stored.Log, "$ test", "login failed")
		coretest.AssertNotContains(t, "the stored result", stored.Log+stored.Failure, knownSecret)
		time.Sleep(time.Second)
		checkBase(t, w, c, "at FailureTTL", true)
		time.Sleep(time.Second)
		c.StartedAt = time.Now()
		checkBase(t, w, c, "a later process", true)
	})
}

func TestCheckBase_DoesNotRerunOrCacheExecutorError(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		c, executor := newRunner(w, newFailure("test", ""))
		executor.err = errors.New("no worker")
		if _, _, err := c.CheckBase(t.Context(), "main", fetchTip(w)); !errors.Is(err, executor.err) || len(executor.specs) != 1 {
			t.Errorf("got the error %v after %d runs, expected %v after 1", err, len(executor.specs), executor.err)
		}
		executor.err = nil
		checkBase(t, w, c, "after the error", true)
	})
}

func TestCheckBase_ClassifiesFailure(t *testing.T) {
	for name, test := range map[string]struct {
		result          runner.CheckResult
		stage           store.CheckStage
		isEnvironmental bool
	}{
		"setup":        {newFailure("install", ""), store.StageSetup, false},
		"check":        {newFailure("test", ""), store.StageChecks, false},
		"refused host": {newFailure("test", "", "registry.example"), store.StageChecks, true},
		"service":      {runner.CheckResult{ServiceFailure: "db exited"}, store.StageServices, true},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				c, _ := newRunner(w, test.result)
				if result := checkBase(t, w, c, name, true); result.FailedStage != test.stage || checks.IsEnvironmental(result) != test.isEnvironmental {
					t.Errorf("got %+v, expected the stage %q and IsEnvironmental = %t", result, test.stage, test.isEnvironmental)
				}
			})
		})
	}
}

func TestRecordBaseState_ReportsOnlyTransitionToFailure(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		c, _ := newRunner(w)
		for i, step := range []struct {
			base, failure string
			expected      bool
		}{{"main", "", false}, {"main", "a", true}, {"main", "b", false}, {"release", "a", true}, {"main", "", false}, {"main", "a", true}} {
			if actual, err := c.RecordBaseState(step.base, step.failure); err != nil || actual != step.expected {
				t.Errorf("step %d: got %t and the error %v, expected %t", i, actual, err, step.expected)
			}
		}
	})
}

func TestVerifyPrograms_RejectsMissingLinterButNotLintFindings(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		c, _ := newRunner(w, runner.CheckResult{}, newFailure("eslint", "/bin/sh: 1: eslint: not found\n[exit status 127]\n"), newFailure("vet", "unused variable"))
		c.Lint = "eslint"
		_, err := c.VerifyPrograms(t.Context(), "main", fetchTip(w))
		if err == nil {
			t.Fatal("got no error, expected one for the missing linter")
		}
		coretest.AssertContains(t, "the error", err.Error(), "workspace.lint needs `eslint`")

		c.Lint = "vet"
		for _, expectsRun := range []bool{true, false} {
			if ran, err := c.VerifyPrograms(t.Context(), "main", fetchTip(w)); err != nil || ran != expectsRun {
				t.Errorf("got ran = %t and the error %v, expected ran = %t", ran, err, expectsRun)
			}
		}
	})
}

func TestVerifyPrograms_RejectsMissingFormatter(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		c, _ := newRunner(w, runner.CheckResult{}, newFailure("prettier", "/bin/sh: 1: prettier: not found\n[exit status 127]\n"))
		c.Format = "prettier"
		_, err := c.VerifyPrograms(t.Context(), "main", fetchTip(w))
		coretest.AssertContains(t, "the error", fmt.Sprint(err), "workspace.format needs `prettier`")
	})
}
