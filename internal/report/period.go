package report

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/store"
)

// DefaultSince is the period of `drover report` and of the dashboard's first page.
const DefaultSince = "24h"

// ParseSince returns the start of a period that is given as a duration before now, or as a date.
func ParseSince(text string, now time.Time) (time.Time, error) {
	if days, err := strconv.Atoi(strings.TrimSuffix(text, "d")); err == nil && days >= 0 && strings.HasSuffix(text, "d") {
		return now.AddDate(0, 0, -days), nil
	}
	if d, err := time.ParseDuration(text); err == nil && d >= 0 {
		return now.Add(-d), nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02 15:04", time.RFC3339} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	return now, fmt.Errorf("%.40q: expected a duration such as 12h or 7d, or a date such as 2027-01-31", text)
}

// Period summarizes the jobs since a point in time, and their cost on this machine.
type Period struct {
	Since time.Time
	Jobs  []JobSummary
	Roles []store.CallTotals // sorted by descending cost
	Total store.CallTotals
}

// JobSummary is a job that was updated or had calls in a Period.
type JobSummary struct {
	Status
	// Totals sums the job's calls in the period. TotalUSD is the result of store.ComputeJobCost.
	Totals   store.CallTotals
	TotalUSD float64
}

// HasOtherCost reports whether the job cost at least a cent before the period or on another machine.
func (w JobSummary) HasOtherCost() bool { return w.TotalUSD-w.Totals.Usage.USD >= 0.005 }

// LoadPeriod summarizes the jobs that changed at or after since.
func (r *Reader) LoadPeriod(ctx context.Context, since time.Time) (Period, error) {
	statuses, err := r.ListStatuses(ctx)
	if err != nil {
		return Period{}, err
	}
	calls, err := r.Store.ListCallsSince(time.Time{})
	return NewPeriod(since, statuses, calls), err
}

// NewPeriod computes the data of `drover report` and of the dashboard from all stored jobs and calls.
func NewPeriod(since time.Time, statuses []Status, calls []store.Call) Period {
	p := Period{Since: since}
	callsByJob, byJob, byRole := map[issue.Key][]store.Call{}, map[issue.Key]store.CallTotals{}, map[string]store.CallTotals{}
	for _, c := range calls {
		callsByJob[c.Job] = append(callsByJob[c.Job], c)
		if c.LastActiveAt().Before(since) {
			continue
		}
		jobTotals, roleTotals := byJob[c.Job], byRole[c.Role]
		jobTotals.Add(c)
		roleTotals.Add(c)
		p.Total.Add(c)
		roleTotals.Role = c.Role
		byJob[c.Job], byRole[c.Role] = jobTotals, roleTotals
	}
	for _, s := range statuses {
		if totals := byJob[s.Record.Issue]; totals.CallCount > 0 || !s.Record.UpdatedAt.Before(since) {
			p.Jobs = append(p.Jobs, JobSummary{s, totals, store.ComputeJobCost(s.Record, callsByJob[s.Record.Issue])})
		}
	}
	p.Roles = slices.SortedFunc(maps.Values(byRole), func(a, b store.CallTotals) int {
		return cmp.Or(cmp.Compare(b.Usage.USD, a.Usage.USD), cmp.Compare(a.Role, b.Role))
	})
	return p
}
