package metrics_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/metrics"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/store"
)

func newSources(t *testing.T) metrics.Sources {
	db, err := store.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return metrics.Sources{Store: db, Budget: &budget.Limiter{SpendLog: &budget.SpendLog{Dir: t.TempDir()}, PerDayUSD: 20}, Heartbeat: &snapshot.Heartbeat{}}
}

// assertResponse asserts the status of path, that its body contains each of substrings, and that the body leaks no text.
func assertResponse(t *testing.T, handler http.Handler, path string, status int, substrings ...string) {
	t.Helper()
	response := httptest.NewRecorder()
	handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	body := response.Body.String()
	if response.Code != status || strings.Contains(body, "private") {
		t.Errorf("%s: got %d %q, expected %d and no private text", path, response.Code, body, status)
	}
	for _, substring := range substrings {
		if !strings.Contains(body, substring) {
			t.Errorf("%s: expected %q, got:\n%s", path, substring, body)
		}
	}
}

func TestMetrics_CountJobsAndOnlyFinishedCalls(t *testing.T) {
	sources, now := newSources(t), time.Now()
	r := job.New(job.CreateParams{Title: "A private title", ClaimedIssues: []job.ClaimedIssue{{Issue: "1"}}, Tasks: []job.Task{{Issue: "1"}}, Base: "main"}, nil, now)
	r.Branch, r.Question = "drover/1", &job.Question{Kind: job.AskBlocked, Text: "A private question"}
	err := sources.Store.SaveJob(r)
	for _, endedAt := range []time.Time{now, now, {}} {
		c := store.Call{Job: "1", Issue: "1", Role: "implementer", StartedAt: now.Add(-time.Minute), EndedAt: endedAt, Usage: job.Usage{USD: 0.25, InputTokens: 100, OutputTokens: 10}}
		err = errors.Join(err, sources.Store.BeginCall(&c))
		err = errors.Join(err, sources.Store.UpdateCall(c))
	}
	if err != nil {
		t.Fatal(err)
	}

	assertResponse(t, metrics.NewHandler(sources, metrics.Health{StartedAt: now}), "/metrics", http.StatusOK,
		`drover_jobs{state="waiting"} 1`+"\n", `drover_jobs{state="merged"} 0`+"\n", "drover_budget_per_day_usd 20\n",
		`drover_calls_total{role="implementer"} 2`+"\n", `drover_call_seconds_total{role="implementer"} 120`+"\n", `drover_cost_usd_total{role="implementer"} 0.5`+"\n",
		`drover_input_tokens_total{role="implementer"} 200`+"\n", `drover_output_tokens_total{role="implementer"} 20`+"\n")
}

func TestHealth_FollowsLastObservation(t *testing.T) {
	sources := newSources(t)
	handler := metrics.NewHandler(sources, metrics.Health{StartedAt: time.Now()})

	sources.Heartbeat.RecordObservation(errors.New("a private error"), "")
	assertResponse(t, handler, "/healthz", http.StatusServiceUnavailable, "failed")
	assertResponse(t, handler, "/metrics", http.StatusOK, "drover_healthy 0\n", "drover_failed_looks_total 1\n")

	sources.Heartbeat.RecordObservation(nil, "")
	assertResponse(t, handler, "/healthz", http.StatusOK, "ok\n")
	assertResponse(t, handler, "/metrics", http.StatusOK, "drover_healthy 1\n", "drover_looks_total 2\n")
}
