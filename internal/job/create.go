package job

import (
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/issue"
)

// CreateParams holds the parameters of New.
type CreateParams struct {
	Title                 string
	ClaimedIssues         []ClaimedIssue // the job's primary issue first
	Tasks                 []Task
	Epic                  *Epic
	Plan                  *Plan
	PartOf                issue.Key
	Parent                *Parent
	IsBaseFix             bool
	CompetingPullRequests []int // open pull requests that already close one of the issues
	Base                  string
	BaseCommit            string

	BaseIsExplicit bool
}

// New creates a record. previous holds the records of ended jobs on the same issues, whose AttemptStats are carried
// over. The caller sets Branch, which depends on the attempt number.
func New(o CreateParams, previous []*Record, now time.Time) *Record {
	r := &Record{
		Version:       Version,
		Issue:         o.ClaimedIssues[0].Issue,
		Title:         o.Title,
		StartedAt:     now.UTC(),
		ClaimedIssues: slices.Clone(o.ClaimedIssues),
		Tasks:         slices.Clone(o.Tasks),
		Epic:          o.Epic,
		Plan:          o.Plan, PartOf: o.PartOf, Parent: o.Parent,
		LabelsApplied: o.Plan != nil, // a plan needs no status label
		IsBaseFix:     o.IsBaseFix,
		Collisions:    Collisions{CompetingPullRequests: o.CompetingPullRequests},
		Base:          o.Base,
		Commits:       Commits{BaseCommit: o.BaseCommit, Head: o.BaseCommit},
	}
	r.BaseIsExplicit = o.BaseIsExplicit
	if o.Plan != nil {
		r.Kind = PlanJob
	}
	for i := range r.ClaimedIssues {
		r.ClaimedIssues[i].AppliedLabels = LabelSet{Status: r.ClaimedIssues[i].PreviousStatus}
	}
	for _, e := range previous {
		if e.Issue == r.Issue {
			r.AttemptStats, r.Epoch = e.AttemptStats, e.Epoch
			if m := e.ClaimedIssues[0]; r.Kind != PlanJob || m.AppliedLabels.BlockingLabel != ReadyForHuman { // only a user removes ready-for-human from a plan
				r.ClaimedIssues[0].AppliedLabels.BlockingLabel, r.ClaimedIssues[0].BlockedByUser = m.AppliedLabels.BlockingLabel, m.BlockedByUser
			}
		}
	}
	r.Attempt++
	r.skipDependentTasks()
	if open := len(r.TasksInState(TaskPending)); r.IsEpic() && open > largeEpicTaskCount && r.PartOf == "" {
		r.Partition = &Partition{Reason: fmt.Sprintf("The epic has %d open sub-issues.", open)}
	}
	r.incrementRevision(now)
	return r
}
