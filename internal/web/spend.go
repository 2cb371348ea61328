package web

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/drover/drover/internal/budget"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/report"
)

// maxChartDays is the maximum number of chart columns. Earlier days of a longer period count only in the totals.
const maxChartDays = 366

type spendData struct {
	Period        report.Period
	Periods       []filterOption
	DayCount      int // the number of days in the chart
	Today, Budget float64
	AverageJobUSD float64

	Days      []dayColumn
	Gridlines []axisTick
	// MaxRoleUSD and MaxJobUSD are the costs that correspond to a full-width bar.
	MaxRoleUSD, MaxJobUSD float64
	Paging                paging
}

// dayColumn is a column of the chart.
type dayColumn struct {
	Date             time.Time
	USD              float64
	X, Width, Middle string
	Labelled         bool
	Segments         []barSegment
	usdByRoleGroup   map[string]float64
}

type barSegment struct{ RoleGroup, Y, Height string }

func buildSpendPage(v *view) (_ any, err error) {
	const defaultSince = "30d"
	midnight := budget.StartOfToday()
	d := spendData{Budget: v.Budget.PerDayUSD, Periods: v.listPeriodOptions(defaultSince, periodChoice{"today", midnight.Format(time.DateOnly)},
		periodChoice{"24 hours", "24h"}, periodChoice{"7 days", "7d"}, periodChoice{"30 days", "30d"}, periodChoice{"90 days", "90d"})}
	if d.Period, err = v.computePeriod(defaultSince); err != nil {
		return nil, err
	}
	for date := midnight; len(d.Days) < maxChartDays; date = date.AddDate(0, 0, -1) {
		if d.Days = append(d.Days, dayColumn{Date: date, usdByRoleGroup: map[string]float64{}}); !date.After(d.Period.Since) {
			break
		}
	}
	slices.Reverse(d.Days)
	d.DayCount = len(d.Days)
	for _, c := range v.calls {
		at := c.LastActiveAt()
		if index := sort.Search(d.DayCount, func(n int) bool { return d.Days[n].Date.After(at) }) - 1; index >= 0 && !at.Before(d.Period.Since) {
			d.Days[index].USD += c.Usage.USD
			d.Days[index].usdByRoleGroup[classifyRole(c.Role)] += c.Usage.USD
		}
	}
	d.Period.Jobs = slices.DeleteFunc(d.Period.Jobs, func(j report.JobSummary) bool { return j.Totals.CallCount == 0 })
	slices.SortFunc(d.Period.Jobs, func(a, b report.JobSummary) int {
		return cmp.Or(cmp.Compare(b.Totals.Usage.USD, a.Totals.Usage.USD), issue.Compare(a.Record.Issue, b.Record.Issue))
	})
	if len(d.Period.Jobs) > 0 {
		d.MaxJobUSD, d.AverageJobUSD = d.Period.Jobs[0].Totals.Usage.USD, d.Period.Total.Usage.USD/float64(len(d.Period.Jobs))
	}
	if len(d.Period.Roles) > 0 {
		d.MaxRoleUSD = d.Period.Roles[0].Usage.USD
	}
	d.Period.Jobs, d.Paging = paginate(v, d.Period.Jobs, 25)
	d.computeLayout()
	d.Today, err = v.Budget.SpendLog.ReadTodayTotal()
	return d, err
}

func (d *spendData) computeLayout() {
	maxUSD := max(slices.MaxFunc(d.Days, func(a, b dayColumn) int { return cmp.Compare(a.USD, b.USD) }).USD, 0.04)
	power := math.Pow(10, math.Floor(math.Log10(maxUSD/4)))
	step := 10 * power
	for _, multiplier := range []float64{5, 2, 1} {
		if 4*multiplier*power >= maxUSD {
			step = multiplier * power
		}
	}
	levels := math.Ceil(maxUSD / step)
	top, columns := levels*step, float64(d.DayCount)
	for i := range int(levels) + 1 {
		d.Gridlines = append(d.Gridlines, axisTick{formatPercent(top-float64(i)*step, top), formatUSD(float64(i) * step)})
	}
	for i := range d.Days {
		day := &d.Days[i]
		day.X, day.Width, day.Middle = formatPercent(float64(i)+0.15, columns), formatPercent(0.7, columns), formatPercent(float64(i)+0.5, columns)
		day.Labelled = (d.DayCount-1-i)%((d.DayCount+4)/5) == 0
		var cumulativeUSD float64
		for _, name := range listRoleGroups() {
			if dollars := day.usdByRoleGroup[name]; dollars > 0 {
				cumulativeUSD += dollars
				day.Segments = append(day.Segments, barSegment{name, formatPercent(top-cumulativeUSD, top), formatPercent(dollars, top)})
			}
		}
	}
}
