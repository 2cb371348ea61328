package web

import (
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

const (
	// maxBars is the maximum number of calls on a timeline. With more, each bar would be narrower than a pixel.
	maxBars = 800
	// maxIdleGap is the idle time that separates one period of activity from the previous period.
	maxIdleGap = 30 * time.Minute
)

type timelineData struct {
	Windows         []filterOption
	From, To        time.Time
	Total           int
	DrawnCount      int
	MeanConcurrency string
	Ticks           []axisTick
	Slots           [][]timelineBar
	Calls           []callRow
	Paging          paging
	HasAnyCalls     bool
}

// axisTick is a labeled position on an axis.
type axisTick struct{ At, Label string }

type timelineBar struct {
	ID                int64
	Job               issue.Key
	X, Width          string
	Class, Label, Tip string
}

func buildTimelinePage(v *view) (any, error) {
	d := timelineData{HasAnyCalls: len(v.calls) > 0}
	hours := min(v.parseIntParam("hours"), 24*366)
	window := time.Duration(hours) * time.Hour
	for _, w := range []struct {
		label string
		hours int
	}{{"latest work", 0}, {"1 hour", 1}, {"12 hours", 12}, {"24 hours", 24}, {"7 days", 168}} {
		d.Windows = append(d.Windows, filterOption{Label: w.label, Link: fmt.Sprint("?hours=", w.hours), Selected: w.hours == hours})
	}
	calls := v.listCallsInWindow(window)
	if d.Total = len(calls); d.Total == 0 {
		return d, nil
	}
	d.Calls, d.Paging = paginate(v, calls, 25)
	for i := range d.Calls {
		d.Calls[i].Title = v.findTitle(d.Calls[i].Call.Issue)
	}
	calls = slices.Clone(takeFirst(calls, maxBars))
	slices.Reverse(calls)
	d.DrawnCount, d.From, d.To = len(calls), calls[0].Call.StartedAt, calls[0].Call.StartedAt.Add(time.Second)
	for _, c := range calls {
		if end := c.Call.StartedAt.Add(c.Time); end.After(d.To) {
			d.To = end
		}
	}
	if hours > 0 {
		d.To = v.now
		if d.DrawnCount == d.Total {
			d.From = v.now.Add(-window)
		}
	}
	d.computeLayout(calls, v.Slots)
	return d, nil
}

// listCallsInWindow returns the calls that ran within window before now, newest first. If window is 0, it returns the
// calls since the last gap longer than maxIdleGap.
func (v *view) listCallsInWindow(window time.Duration) (calls []callRow) {
	since := v.now.Add(-window)
	for _, c := range slices.Backward(v.calls) {
		row := v.buildCallRow(c)
		if window > 0 || len(calls) > 0 {
			if c.StartedAt.Add(row.Time).Before(since) {
				continue
			}
		}
		calls = append(calls, row)
		if window <= 0 {
			since = c.StartedAt.Add(-maxIdleGap)
		}
	}
	return calls
}

// computeLayout assigns each call to the first free slot. The store does not record a call's slot, and slots are
// interchangeable.
func (d *timelineData) computeLayout(calls []callRow, slots int) {
	total := d.To.Sub(d.From).Seconds()
	freeAt := make([]time.Time, min(slots, 16))
	d.Slots = make([][]timelineBar, len(freeAt))
	var busySeconds float64
	for _, c := range calls {
		slot := slices.IndexFunc(freeAt, func(t time.Time) bool { return !t.After(c.Call.StartedAt) })
		if slot < 0 {
			slot, freeAt, d.Slots = len(freeAt), append(freeAt, time.Time{}), append(d.Slots, nil)
		}
		freeAt[slot] = c.Call.StartedAt.Add(c.Time)
		start, end := max(c.Call.StartedAt.Sub(d.From).Seconds(), 0), freeAt[slot].Sub(d.From).Seconds()
		busySeconds += end - start
		b := timelineBar{
			ID: c.Call.ID, Job: c.Call.Job, X: formatPercent(start, total), Width: formatPercent(max(end-start, total/800), total), Class: classifyRole(c.Call.Role),
			Tip: fmt.Sprintf("#%s %s: %s, %s, %s", c.Call.Issue, c.Call.Role, formatLabel(c.Verdict), formatDuration(c.Time), formatUSD(c.Call.Usage.USD)),
		}
		if c.Verdict == string(job.Failed) {
			b.Class = "failure"
		}
		if end-start > total/25 && c.Call.Issue != "" {
			b.Label = fmt.Sprint("#", c.Call.Issue)
		}
		d.Slots[slot] = append(d.Slots[slot], b)
	}
	d.MeanConcurrency = fmt.Sprintf("%.1f", busySeconds/total)
	d.Ticks = computeTicks(d.From, d.To)
}

// computeTicks returns up to eight ticks at round times between from and to.
func computeTicks(from, to time.Time) (axisTicks []axisTick) {
	const second, minute, hour = time.Second, time.Minute, time.Hour
	total := to.Sub(from)
	step, layout := (total/8).Truncate(24*hour)+24*hour, "Jan 2"
	for _, candidate := range []time.Duration{12 * hour, 6 * hour, 3 * hour, hour, 30 * minute, 10 * minute, 5 * minute, minute, 30 * second, 10 * second, 5 * second, second} {
		if total/candidate < 8 {
			step, layout = candidate, "15:04"
		}
	}
	if step < minute {
		layout = time.TimeOnly
	} else if step < 24*hour && total > 24*hour {
		layout = "Mon 15:04"
	}
	_, offset := from.Zone()
	zone := time.Duration(offset) * second
	for at := from.Add(zone).Truncate(step).Add(step - zone); at.Before(to.Add(-total / 14)); at = at.Add(step) {
		axisTicks = append(axisTicks, axisTick{formatPercent(at.Sub(from).Seconds(), total.Seconds()), at.Format(layout)})
	}
	return axisTicks
}
