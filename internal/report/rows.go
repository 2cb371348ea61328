package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/store"
)

// Row is a job or a task. Its strings come from issues and agents, and are not sanitized.
type Row struct {
	Issue issue.Key
	Title string
	Phase string
	// Active is set while one of its calls or checks runs.
	Active bool
	// Started is zero until work begins. Ended is zero while work is in progress.
	Started, Ended time.Time
	CostUSD        float64
	// Detail is the agent's latest action, or else the reason for waiting, or the pull request URL.
	Detail string
}

// Elapsed returns the time from Started until Ended, or until now if Ended is zero.
func (r Row) Elapsed(now time.Time) time.Duration {
	if r.Started.IsZero() {
		return 0
	}
	return max(cmp.Or(r.Ended, now).Sub(r.Started), 0)
}

// Job is a job's row, with one for each task if it has several.
type Job struct {
	Row
	Record *job.Record
	Tasks  []Row
}

// Progress returns the number of the job's tasks that need no more work, and the total number of tasks.
func (j Job) Progress() (done, total int) {
	total = len(j.Record.Tasks)
	if j.Record.Outcome != nil || j.Record.State() == job.InReview {
		return total, total
	}
	// The last task counts as done only after the entire job has been checked and reviewed.
	return min(total-len(j.Record.TasksInState(job.TaskPending, job.TaskImplemented)), max(total-1, 0)), total
}

// NewJob builds the rows for the record r. calls holds the job's calls on this machine, oldest first.
func NewJob(r *job.Record, calls []store.Call) Job {
	j := Job{Record: r, Row: Row{Issue: r.Issue, Title: r.Title, Phase: r.Phase(), Started: r.StartedAt, CostUSD: store.ComputeJobCost(r, calls), Detail: FormatDetail(r)}}
	if r.State() != job.Running && len(r.Running) == 0 {
		j.Ended = r.UpdatedAt
	}
	if len(r.Tasks) > 1 || r.IsEpic() {
		for i, t := range r.Tasks {
			j.Tasks = append(j.Tasks, Row{Issue: t.Issue, Title: t.Title, Phase: r.TaskPhase(&r.Tasks[i]), Detail: t.Reason})
		}
	}
	tasks := map[issue.Key]*Row{}
	for i := range j.Tasks {
		tasks[j.Tasks[i].Issue] = &j.Tasks[i]
	}
	for _, c := range calls {
		step, running := findRunningStep(r, c)
		row := &j.Row
		// In a batch the job's primary issue is also a task, and job-level calls have the same issue number.
		if task := tasks[c.Issue]; task != nil && (c.Issue != r.Issue || step.TaskKey != "" || c.Role == string(job.Implementer)) {
			row = task
			row.CostUSD += c.Usage.USD
			row.Started = cmp.Or(row.Started, c.StartedAt)
			if !row.Active {
				row.Ended = cmp.Or(c.EndedAt, c.StartedAt)
			}
		}
		if running {
			row.Active, row.Ended, row.Detail, j.Active = true, time.Time{}, c.Action, true
		}
	}
	return j
}

// findRunningStep returns the running step of r that the call c belongs to. A call during which drover was killed
// has no end time and no running step.
func findRunningStep(r *job.Record, c store.Call) (job.Step, bool) {
	i := slices.IndexFunc(r.Running, func(s job.Step) bool {
		return c.EndedAt.IsZero() && s.NeedsSlot() && cmp.Or(s.TaskKey, r.Issue) == c.Issue && (!s.IsCall() || string(s.Role()) == c.Role)
	})
	if i < 0 {
		return job.Step{}, false
	}
	return r.Running[i], true
}

// FormatDetail returns the job's open question, its halt or end cause, or its pull request URL.
func FormatDetail(r *job.Record) string {
	switch {
	case r.Question != nil:
		return strings.TrimSpace(r.DescribeHalt() + " " + r.Question.Text)
	case r.Cause() != "":
		return r.Cause()
	case r.PullRequest == nil || r.State() == job.Running:
		return ""
	case r.Parent != nil:
		return fmt.Sprintf("%s, stacked on #%s", r.PullRequest.URL, r.Parent.Issue)
	}
	return r.PullRequest.URL
}
