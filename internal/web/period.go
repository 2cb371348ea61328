package web

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/drover/drover/internal/report"
)

// computePeriod returns the totals of `drover report --since`, for the since parameter or else for defaultSince.
func (v *view) computePeriod(defaultSince string) (report.Period, error) {
	since, err := report.ParseSince(cmp.Or(v.query.Get("since"), defaultSince), v.now)
	if err != nil {
		return report.Period{}, badRequestError("The parameter since is " + err.Error() + ".")
	}
	return report.NewPeriod(since.Local(), v.jobs, v.calls), nil
}

// periodChoice is a value of the since parameter, and its label.
type periodChoice struct{ label, since string }

func (v *view) listPeriodOptions(defaultSince string, choices ...periodChoice) (options []filterOption) {
	for _, c := range choices {
		options = append(options, filterOption{Label: c.label, Link: "?since=" + url.QueryEscape(c.since), Selected: c.since == cmp.Or(v.query.Get("since"), defaultSince)})
	}
	return options
}

// countStates returns an option for each state that any of jobs is in, the most frequent first.
func countStates(jobs []report.JobSummary) (counts []filterOption) {
	for _, j := range jobs {
		index := slices.IndexFunc(counts, func(o filterOption) bool { return o.Label == string(j.State()) })
		if index < 0 {
			index, counts = len(counts), append(counts, filterOption{Label: string(j.State())})
		}
		counts[index].Count++
	}
	slices.SortFunc(counts, func(a, b filterOption) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Label, b.Label)) })
	return counts
}
