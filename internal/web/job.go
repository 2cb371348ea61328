package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/store"
)

// maxListLength is the maximum number of calls, events and findings that a job page lists.
const maxListLength = 100

type jobData struct {
	// Row is nil on the page for the base branch checks.
	Row      *jobRow
	Issue    issue.Key
	IssueURL string
	Budget   float64
	Question *questionView
	Notes    []string
	Findings []findingRow
	Checks   []checkRow
	Diff     diff

	Calls  []callRow
	Paging paging
	Log    *callLog
	Events []event.Event
}

type findingRow struct {
	Finding job.Finding
	By      job.Role
}

func buildJobPage(v *view) (_ any, err error) {
	var d jobData
	var diff *diffTask
	if v.query.Get("issue") != "0" {
		j, err := v.findJob()
		if err != nil {
			return nil, err
		}
		d = jobData{
			Row: new(v.buildJobRow(j)), Issue: j.Record.Issue, Budget: j.Record.RemainingUSD(v.Policy) + j.Record.TotalUsage().USD, Question: v.buildQuestion(j), Notes: listNotes(j.Record),
			Findings: takeFirst(listFindings(j.Record), maxListLength), Checks: buildCheckRows(j.Record, v.Policy, v.hasChecks(v.listJobCalls(j.Record.Issue))),
		}
		if e := v.entries[j.Record.Issue]; e != nil {
			d.IssueURL = e.URL
		}
		diff = v.startJobDiff(j.Record)
		if d.Events, err = v.Store.ListLatestEvents(j.Record.Issue, maxListLength); err != nil {
			return nil, err
		}
	}
	calls := v.listJobCalls(d.Issue)
	slices.Reverse(calls)
	listed, paging := paginate(v, calls, maxListLength)
	for _, c := range listed {
		d.Calls = append(d.Calls, v.buildCallRow(c))
	}
	d.Paging = paging
	if len(calls) > 0 {
		// Show the call selected by the call parameter; by default the latest running call, or else the latest call.
		selectedIndex := slices.IndexFunc(calls, func(c store.Call) bool { return c.ID == int64(v.parseIntParam("call")) })
		if selectedIndex < 0 {
			selectedIndex = max(slices.IndexFunc(calls, func(c store.Call) bool { return v.runningCalls[c.ID] }), 0)
		}
		d.Log, err = v.readLog(v.buildCallRow(calls[selectedIndex]))
	}
	if d.Row != nil {
		d.Diff = v.waitForDiff(diff)
	}
	if d.Question != nil {
		d.Question.Diff = d.Diff
	}
	return d, err
}

// findJob returns the job of the issue parameter.
func (v *view) findJob() (report.Status, error) {
	j, found := v.jobsByIssue[v.parseKeyParam("issue")]
	if !found {
		return j, notFoundError(fmt.Sprintf("There is no job for #%.20s.", v.query.Get("issue")))
	}
	return j, nil
}

// listNotes returns the answers' texts that r holds for its agents, whether they came from the dashboard, a terminal or a comment.
func listNotes(r *job.Record) (notes []string) {
	var candidates []string
	if r.Epic != nil {
		candidates = append(candidates, r.Epic.Answers...)
	}
	for _, task := range r.Tasks {
		candidates = append(candidates, task.Answers...)
	}
	if r.Partition != nil {
		candidates = append(candidates, r.Partition.Amendments...)
	}
	candidates = append(candidates, r.Amendments...)
	if r.Repair != nil {
		candidates = append(candidates, r.Repair.Answers...)
	}
	for _, candidate := range candidates {
		if !slices.ContainsFunc(notes, func(note string) bool { return strings.HasSuffix(note, candidate) }) {
			notes = append(notes, candidate)
		}
	}
	return takeFirst(notes, maxListLength)
}

func listFindings(r *job.Record) (findings []findingRow) {
	for _, f := range r.Review.Findings {
		findings = append(findings, findingRow{f, job.Reviewer})
	}
	for _, s := range r.Specialists.List {
		for _, f := range s.Findings {
			findings = append(findings, findingRow{f, s.Role})
		}
	}
	return findings
}
