package web

import (
	"slices"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/partition"
	"github.com/drover/drover/internal/report"
)

type stacksData struct {
	Stacks       []stackView
	Plans        []planView
	Read, Failed bool
	Paging       paging
}

// stackView is a set of jobs with stacked branches, in merge order.
type stackView struct {
	Base   string
	Layers []jobRow
}

type planView struct {
	Plan  report.Plan
	Parts []partRow
	Done  int
}

type partRow struct {
	Row         partition.Row
	StatusLabel string
	HasJob      bool
}

func buildStacksPage(v *view) (any, error) {
	d := stacksData{Read: !v.snapshot.ObservedAt.IsZero(), Failed: v.snapshot.Err != nil}
	open := sortByIssue(slices.DeleteFunc(slices.Clone(v.jobs), func(j report.Status) bool { return j.Record.Outcome != nil }))
	childrenByIssue, isOpen := map[issue.Key][]report.Status{}, map[issue.Key]bool{}
	for _, j := range open {
		isOpen[j.Record.Issue] = true
		if j.Record.Parent != nil {
			childrenByIssue[j.Record.Parent.Issue] = append(childrenByIssue[j.Record.Parent.Issue], j)
		}
	}
	for _, j := range open {
		if isRoot := j.Record.Parent == nil && len(childrenByIssue[j.Record.Issue]) > 0 || j.Record.Parent != nil && !isOpen[j.Record.Parent.Issue]; !isRoot {
			continue
		}
		s := stackView{Base: j.Record.Base}
		for layers := []report.Status{j}; len(layers) > 0; {
			s.Layers = append(s.Layers, v.buildJobRow(layers[0]))
			layers = slices.Concat(childrenByIssue[layers[0].Record.Issue], layers[1:])
		}
		d.Stacks = append(d.Stacks, s)
	}
	plans, paging := paginate(v, v.snapshot.Plans, 20)
	for _, p := range plans {
		d.Plans = append(d.Plans, v.buildPlan(p))
	}
	d.Paging = paging
	return d, nil
}

func (v *view) buildPlan(open report.Plan) planView {
	p := planView{Plan: open}
	for _, row := range open.Rows {
		_, hasJob := v.jobsByIssue[row.Issue]
		part := partRow{row, "not started", hasJob}
		switch e := v.entries[row.Issue]; {
		case row.Dropped:
			part.StatusLabel = "dropped"
		case row.Checked:
			part.StatusLabel = "merged"
		case e != nil:
			part.StatusLabel = v.buildIssueRow(e).StatusLabel
		case row.Issue != "":
			part.StatusLabel = "unreadable"
		}
		p.Parts = append(p.Parts, part)
		if row.Checked {
			p.Done++
		}
	}
	return p
}
