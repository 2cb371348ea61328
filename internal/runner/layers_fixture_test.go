package runner

import (
	"context"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/store"
)

var (
	primaryBinding  = AgentBinding{Program: "claude", Model: "large"}
	fallbackBinding = AgentBinding{Program: "codex", Model: "small"}
	draftChangeset  = job.Changeset{Tree: "draft", ParentCommit: "head"}
	doneOutcome     = Outcome{Result: prompt.Result{Status: job.Done}, Changeset: job.Changeset{Tree: "tree", ParentCommit: "head"}}
)

// layersFixture holds the Options of New, and is the executor and the ObjectStore beneath its layers.
type layersFixture struct {
	t       *testing.T
	options Options
	// execute is the agent. By default it returns doneOutcome.
	execute        func(ctx context.Context, spec Spec, progress Progress) (Outcome, error)
	executedSpecs  []Spec
	missingObjects []string
	events         []event.Event
}

// runWithLayers runs test at noon on a virtual clock, with a daily budget of $10.
func runWithLayers(t *testing.T, test func(t *testing.T, f *layersFixture)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2030, time.January, 15, 12, 0, 0, 0, time.Local)))
		directory := t.TempDir()
		db, err := store.Open(t.Context(), directory)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		f := &layersFixture{t: t, execute: func(context.Context, Spec, Progress) (Outcome, error) { return doneOutcome, nil }}
		f.options = Options{
			Store: db, Objects: f, CircuitBreaker: &CircuitBreaker{}, Events: func(e event.Event) { f.events = append(f.events, e) },
			Agents:  Agents{Roles: map[job.Role]AgentBinding{job.Implementer: primaryBinding, job.Reviewer: primaryBinding}},
			Limiter: &budget.Limiter{SpendLog: &budget.SpendLog{Dir: filepath.Join(directory, "spend")}, PerDayUSD: 10},
		}
		test(t, f)
	})
}

func (f *layersFixture) RunAgent(ctx context.Context, spec Spec, progress Progress) (Outcome, error) {
	f.executedSpecs = append(f.executedSpecs, spec)
	outcome, err := f.execute(ctx, spec, progress)
	if err == nil {
		err = progress.saveResult(outcome, true)
	}
	return outcome, err
}

func (f *layersFixture) RunChecks(_ context.Context, spec CheckSpec, progress Progress) (CheckResult, error) {
	_, err := progress.Output.Write([]byte("1 test failed\n"))
	return CheckResult{CommandError: &CommandError{Command: spec.Commands[0]}}, err
}

func (f *layersFixture) ListMissingObjects(_ context.Context, objects []string) ([]string, error) {
	return slices.DeleteFunc(objects, func(id string) bool { return !slices.Contains(f.missingObjects, id) }), nil
}

func newImplementerSpec(id string) Spec {
	return Spec{ID: id, Job: "1", Issue: "2", Attempt: 3, Role: job.Implementer, Prompt: "Add tax.", Commit: "head", BudgetUSD: 100}
}

func (f *layersFixture) runCall(spec Spec) Outcome {
	f.t.Helper()
	outcome, err := New(f, f.options).RunAgent(f.t.Context(), spec, Progress{})
	if err != nil {
		f.t.Fatal(err)
	}
	return outcome
}

func (f *layersFixture) listRecords() []store.Call {
	f.t.Helper()
	calls, err := f.options.Store.ListCalls("1")
	if err != nil {
		f.t.Fatal(err)
	}
	return calls
}

func assertNoDiff[T any](t *testing.T, description string, actual, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("%s (-expected +got):\n%s", description, diff)
	}
}
