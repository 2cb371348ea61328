// Package metrics serves Prometheus metrics and a health check for `drover watch`. It exposes only numbers and fixed
// strings, never text from an issue, an agent or an error, so it needs no authentication.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/store"
)

// Sources holds the state that the metrics are read from.
type Sources struct {
	Store        *store.Store
	Budget       *budget.Limiter
	Heartbeat    *snapshot.Heartbeat
	PollInterval time.Duration
}

// NewHandler returns a handler that serves /metrics and /healthz.
func NewHandler(sources Sources, health Health) http.Handler {
	registry := prometheus.NewRegistry()
	follower := &store.SnapshotCache{Store: sources.Store}
	registry.MustRegister(collectorFunc(func(out sampleChannel) {
		if err := collectMetrics(out, sources, follower, health); err != nil {
			out <- prometheus.NewInvalidMetric(prometheus.NewDesc("drover_state", "", nil, nil), errStateUnreadable)
		}
	}))
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { health.serveHealth(w, sources) })
	return mux
}

// collectorFunc is an unchecked collector: Describe sends nothing, so the registry accepts any metric.
type collectorFunc func(sampleChannel)

func (collectorFunc) Describe(chan<- *prometheus.Desc)       {}
func (c collectorFunc) Collect(out chan<- prometheus.Metric) { c(out) }

type sampleChannel chan<- prometheus.Metric

func (s sampleChannel) add(kind prometheus.ValueType, name, help string, value float64, labels prometheus.Labels) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc("drover_"+name, help, nil, labels), kind, value)
}

func collectMetrics(out sampleChannel, sources Sources, follower *store.SnapshotCache, health Health) error {
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	snapshot, err := follower.Read()
	if err != nil {
		return err
	}
	todayUSD, err := sources.Budget.SpendLog.ReadTodayTotal()
	if err != nil {
		return err
	}
	status, healthy, observedAt := sources.Heartbeat.Status(), 0.0, 0.0
	if health.check(sources) == nil {
		healthy = 1
	}
	if !status.UpdatedAt.IsZero() {
		observedAt = float64(status.UpdatedAt.UnixMilli()) / 1000
	}
	out.add(gauge, "healthy", "1 if /healthz returns 200, otherwise 0.", healthy, nil)
	out.add(gauge, "last_look_timestamp_seconds", "Time at which a pass last read the board or found it unchanged.", observedAt, nil)
	out.add(counter, "looks_total", "Board reads by this process.", float64(status.ObservationCount), nil)
	out.add(counter, "failed_looks_total", "Board reads that failed.", float64(status.FailureCount), nil)
	out.add(gauge, "spend_today_usd", "Spend since midnight, for all repositories of the state directory.", todayUSD, nil)
	out.add(gauge, "budget_per_day_usd", "The setting budget.per_day.", sources.Budget.PerDayUSD, nil)

	jobs := map[job.State]int{job.Running: 0, job.Waiting: 0, job.Paused: 0, job.InReview: 0, job.Merged: 0, job.Failed: 0, job.Stopped: 0, job.Abandoned: 0, job.Deferred: 0, job.Completed: 0}
	for _, record := range snapshot.Jobs {
		jobs[record.State()]++
	}
	for state, n := range jobs {
		out.add(gauge, "jobs", "Jobs that this machine has worked on, by state.", float64(n), prometheus.Labels{"state": string(state)})
	}

	roles := map[string]store.CallTotals{}
	for _, c := range snapshot.Calls {
		if t := roles[c.Role]; !c.EndedAt.IsZero() { // a running call's estimate may decrease, and a counter must not
			t.Add(c)
			roles[c.Role] = t
		}
	}
	for name, t := range roles {
		role := prometheus.Labels{"role": name}
		out.add(counter, "calls_total", "Finished calls and check runs.", float64(t.CallCount), role)
		out.add(counter, "call_seconds_total", "Duration of finished calls and check runs.", t.Duration.Seconds(), role)
		out.add(counter, "cost_usd_total", "Cost of finished calls.", t.Usage.USD, role)
		out.add(counter, "input_tokens_total", "Input tokens of finished calls.", float64(t.Usage.InputTokens), role)
		out.add(counter, "output_tokens_total", "Output tokens of finished calls.", float64(t.Usage.OutputTokens), role)
	}
	return nil
}
