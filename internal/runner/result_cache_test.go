package runner

import (
	"context"
	"errors"
	"testing"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
)

func TestResultCache_AnswersRepeatedCallWithoutCost(t *testing.T) {
	runWithLayers(t, func(t *testing.T, f *layersFixture) {
		f.execute = func(_ context.Context, _ Spec, progress Progress) (Outcome, error) {
			progress.OnUsage(job.Usage{USD: 10}) // the entire daily budget
			return doneOutcome, nil
		}
		f.runCall(newImplementerSpec("step"))

		assertNoDiff(t, "the repeated call", f.runCall(newImplementerSpec("step")), doneOutcome)
		assertNoDiff(t, "the number of records", len(f.listRecords()), 1)
	})
}

func TestResultCache_RepeatsCallWhoseResultIsUnusable(t *testing.T) {
	for name, test := range map[string]struct {
		role    job.Role
		outcome Outcome
		change  func(f *layersFixture, spec *Spec)
		runs    int
	}{
		"changeset on a new head": {job.Implementer, doneOutcome, func(_ *layersFixture, spec *Spec) { spec.Commit = "new" }, 1},
		"review of a new head":    {job.Reviewer, doneOutcome, func(_ *layersFixture, spec *Spec) { spec.Commit = "new" }, 2},
		"missing tree":            {job.Implementer, doneOutcome, func(f *layersFixture, _ *Spec) { f.missingObjects = []string{"tree"} }, 2},
		"failure":                 {job.Implementer, Outcome{Result: doneOutcome.Result, Failure: "submodule"}, func(*layersFixture, *Spec) {}, 2},
		"interruption":            {job.Implementer, Outcome{Interrupted: true}, func(*layersFixture, *Spec) {}, 2},
		"deleted result": {job.Implementer, doneOutcome, func(f *layersFixture, spec *Spec) {
			assertNoDiff(f.t, "the error", DeleteCachedResult(f.options.Store, *spec), nil)
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			runWithLayers(t, func(t *testing.T, f *layersFixture) {
				f.execute = func(context.Context, Spec, Progress) (Outcome, error) { return test.outcome, nil }
				spec := newImplementerSpec("step")
				spec.Role = test.role
				f.runCall(spec)

				test.change(f, &spec)
				f.runCall(spec)

				assertNoDiff(t, "the number of runs", len(f.executedSpecs), test.runs)
			})
		})
	}
}

func TestResultCache_PassesIncompleteResultToExecutor(t *testing.T) {
	runWithLayers(t, func(t *testing.T, f *layersFixture) {
		errCrash := errors.New("crash before the files are stored")
		f.execute = func(_ context.Context, _ Spec, progress Progress) (Outcome, error) {
			return Outcome{}, errors.Join(errCrash, progress.saveResult(doneOutcome, false))
		}
		for range 2 {
			if _, err := New(f, f.options).RunAgent(t.Context(), newImplementerSpec("step"), Progress{}); !errors.Is(err, errCrash) {
				t.Fatalf("got the error %v, expected %v", err, errCrash)
			}
		}

		assertNoDiff(t, "the recovered result", f.executedSpecs[1].recoveredResult, &doneOutcome.Result)
	})
}

func TestResultCache_ReadsStoredFormat(t *testing.T) {
	runWithLayers(t, func(t *testing.T, f *layersFixture) {
		const stored = `{"Result":{"status":"done","summary":"Added."},"Whole":true,"Work":{},"RefusedHosts":["example.com:443"]}`
		if err := f.options.Store.SaveResult("step", "1", []byte(stored)); err != nil {
			t.Fatal(err)
		}

		expected := Outcome{Result: prompt.Result{Status: job.Done, Summary: "Added."}, RefusedHosts: []string{"example.com:443"}}
		assertNoDiff(t, "the outcome", f.runCall(newImplementerSpec("step")), expected)
	})
}
