package runner

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/job"
)

func TestRemoteRunner_CachesResponseBeforeAcknowledgment(t *testing.T) {
	runWithLayers(t, func(t *testing.T, f *layersFixture) {
		var sentIDs []string
		remote := New(RemoteRunner{Send: func(_ context.Context, id string, _ Request, callbacks Callbacks) (Response, error) {
			sentIDs = append(sentIDs, id)
			return Response{}, errors.Join(callbacks.StoreResponse(Response{Outcome: doneOutcome}), ErrNoRunner)
		}}, f.options)
		if _, err := remote.RunAgent(t.Context(), newImplementerSpec("step"), Progress{}); !errors.Is(err, ErrNoRunner) {
			t.Fatalf("got the error %v, expected %v", err, ErrNoRunner)
		}

		outcome, err := remote.RunAgent(t.Context(), newImplementerSpec("step"), Progress{})

		assertNoDiff(t, "the error", err, nil)
		assertNoDiff(t, "the outcome", outcome, doneOutcome)
		assertNoDiff(t, "the sent requests", sentIDs, []string{"step"})
	})
}

func TestRemoteRunner_KeepsDraftAndCostAfterCancellation(t *testing.T) {
	runWithLayers(t, func(t *testing.T, f *layersFixture) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		remote := New(RemoteRunner{Send: func(ctx context.Context, _ string, _ Request, callbacks Callbacks) (Response, error) {
			callbacks.OnUsage(job.Usage{USD: 2})
			cancel()
			return Response{}, ctx.Err()
		}}, f.options)
		spec := newImplementerSpec("step")
		spec.Draft = draftChangeset

		outcome, err := remote.RunAgent(ctx, spec, Progress{})

		assertNoDiff(t, "the error", err, nil)
		assertNoDiff(t, "the outcome", outcome, Outcome{Changeset: draftChangeset, Usage: job.Usage{USD: 2}, Interrupted: true})
	})
}

// A worker and an engine may be of different releases.
func TestRequest_KeepsItsJSONFields(t *testing.T) {
	for expected, value := range map[string]any{
		"Call Checks": Request{},
		"Base BudgetUSD Brief Commit Draft DraftIsMerge ID Issue Job MendsBase Refs Role":   Spec{},
		"Base Commands Commit FreshSetup IgnoresSetupFailure Job Name Refs WithoutServices": CheckSpec{},
		"Failed Outcome RefusedHosts ServiceFailure ServiceLog":                             Response{},
		"Failure Interrupted Omitted Outage RefusedHosts Result Spend Work":                 Outcome{},
	} {
		var fields map[string]json.RawMessage
		data, err := json.Marshal(value)
		if err = errors.Join(err, json.Unmarshal(data, &fields)); err != nil {
			t.Fatal(err)
		}
		assertNoDiff(t, "the fields", slices.Sorted(maps.Keys(fields)), slices.Sorted(slices.Values(strings.Fields(expected))))
	}
}
