package web

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
)

// The maximum number of jobs in a collapsed list. Questions and failures use longListLength.
const shortListLength, longListLength = 8, 100

type nowData struct {
	Period    report.Period
	Periods   []filterOption
	States    []filterOption
	SpendLink string

	Calls, Slots            int
	Questions, HaltedCount  int
	Stop                    string // the reason why the last cycle started no more jobs
	Today, Budget           float64
	Base                    []callRow
	Running, NeedsAttention jobList
	Paused, InReview        jobList
	Failed, Ended           jobList
	Empty                   bool

	BoardRead  bool
	Ready      []*board.Entry
	ReadyCount int
	Events     []event.Event
}

// jobList is the displayed part of a list of jobs.
type jobList struct {
	ID, Title string
	Rows      []jobRow
	Total     int
	MoreLink  string // the link to the full list
	Paging    paging
}

func (v *view) buildJobList(id, title string, jobs []report.Status, maxRowCount int) jobList {
	l := jobList{ID: id, Title: title, Total: len(jobs)}
	if v.query.Get("all") == id {
		jobs, l.Paging = paginate(v, jobs, longListLength)
	} else if len(jobs) > maxRowCount {
		jobs, l.MoreLink = jobs[:maxRowCount], v.buildLinkWithParam("all", id)
	}
	for _, j := range jobs {
		l.Rows = append(l.Rows, v.buildJobRow(j))
	}
	return l
}

func sortByIssue(jobs []report.Status) []report.Status {
	slices.SortFunc(jobs, func(a, b report.Status) int { return issue.Compare(a.Record.Issue, b.Record.Issue) })
	return jobs
}

func buildNowPage(v *view) (any, error) {
	period, err := v.computePeriod(report.DefaultSince)
	if err != nil {
		return nil, err
	}
	var halted, failed, ended []report.Status
	for _, j := range v.jobs {
		switch {
		case j.Record.Outcome == nil && (j.State() == job.Failed || j.State() == job.Stopped), v.hasExhaustedRetries(j):
			halted = append(halted, j)
		case j.Record.Outcome == nil:
		case j.State() == job.Failed && !j.Record.UpdatedAt.Before(period.Since):
			failed = append(failed, j)
		default:
			ended = append(ended, j)
		}
	}
	waiting := sortByIssue(v.listJobsInState(job.Waiting))
	d := nowData{
		Period: period, States: countStates(period.Jobs), SpendLink: "spend?since=" + url.QueryEscape(cmp.Or(v.query.Get("since"), report.DefaultSince)),
		Periods: v.listPeriodOptions(report.DefaultSince, periodChoice{"12 hours", "12h"}, periodChoice{"24 hours", "24h"}, periodChoice{"3 days", "3d"}, periodChoice{"7 days", "7d"}),
		Calls:   len(v.runningCalls), Slots: v.Slots, Questions: len(waiting), HaltedCount: len(halted), Stop: v.findStopReason(), Budget: v.Budget.PerDayUSD,
		Running:        v.buildJobList("running", "Running", sortByIssue(v.listJobsInState(job.Running)), shortListLength),
		NeedsAttention: v.buildJobList("needing", "Needs you", append(waiting, sortByIssue(halted)...), longListLength),
		Failed:         v.buildJobList("failed", "Failed", failed, longListLength),
		Paused:         v.buildJobList("paused", "Paused", sortByIssue(v.listJobsInState(job.Paused)), shortListLength),
		InReview:       v.buildJobList("review", "In review", sortByIssue(v.listJobsInState(job.InReview)), shortListLength),
		Ended:          v.buildJobList("ended", "Ended", ended, shortListLength),
		Empty:          len(v.jobs) == 0, BoardRead: !v.snapshot.ObservedAt.IsZero(),
	}
	for _, c := range v.listJobCalls("") {
		if v.runningCalls[c.ID] {
			d.Base = append(d.Base, v.buildCallRow(c))
		}
	}
	d.Ready, d.ReadyCount = takeFirst(v.readyQueue, 5), len(v.readyQueue)
	if d.Today, err = v.Budget.SpendLog.ReadTodayTotal(); err != nil {
		return nil, err
	}
	d.Events, err = v.Store.ListLatestEvents("", 10)
	return d, err
}
