package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/textutil"
)

// jobRow is a job's row in a list.
type jobRow struct {
	Job   report.Job
	State job.State
	Time  time.Duration
	// Why is what the job is waiting for, or the reason why it stopped.
	Why    string
	Stages []stage
}

func (v *view) buildJobRow(s report.Status) jobRow {
	record := s.Record
	allCalls := v.listJobCalls(record.Issue)
	calls := slices.DeleteFunc(slices.Clone(allCalls), func(c store.Call) bool { return c.EndedAt.IsZero() && !v.runningCalls[c.ID] })
	row := jobRow{Job: report.NewJob(record, calls), State: s.State(), Why: record.Cause(), Stages: computeStages(record, allCalls, v.hasChecks(calls))}
	// The cost includes calls that were interrupted when drover was killed.
	row.Job.Title, row.Job.CostUSD = cmp.Or(row.Job.Title, v.findTitle(record.Issue)), store.ComputeJobCost(record, allCalls)
	switch {
	case v.hasExhaustedRetries(s):
		row.Why = fmt.Sprintf("drover gave up after %s, and `drover release %s` returns it to the board. %s",
			textutil.FormatCount(record.Failures, "failed attempt"), record.Issue, capitalizeSentence(record.Cause()))
	case s.Idle:
		row.Job.Phase, row.Job.Ended, row.Why = string(job.Paused), record.UpdatedAt, "No process is running it. It resumes with the next pass or run."
	case record.Question != nil:
		row.Why = record.Question.Text
	case row.State == job.InReview:
		if blocker := record.FindMergeBlocker(v.Policy); blocker != nil {
			row.Why = blocker.Text
		}
	}
	row.Time = row.Job.Elapsed(v.now)
	return row
}

// hasExhaustedRetries reports whether the job failed too often to be retried, and no user has closed or relabeled its
// issue since.
func (v *view) hasExhaustedRetries(s report.Status) bool {
	record := s.Record
	if record.Outcome == nil || record.Outcome.State != job.Failed || len(record.ClaimedIssues) == 0 || record.ClaimedIssues[0].AppliedLabels.BlockingLabel != job.NeedsHuman {
		return false
	}
	if !v.snapshot.ObservedAt.After(record.UpdatedAt) {
		return true
	}
	entry := v.entries[record.Issue]
	return entry != nil && entry.HasLabel(v.snapshot.Labels.NeedsHuman)
}

// callRow is a call's row in a list.
type callRow struct {
	Call    store.Call
	Title   string // the title of the call's issue
	Running bool
	Time    time.Duration
	// Verdict is the short form of the call's outcome.
	Verdict string
}

func (v *view) buildCallRow(c store.Call) callRow {
	row := callRow{Call: c, Running: v.runningCalls[c.ID], Time: c.EndedAt.Sub(c.StartedAt), Verdict: extractVerdict(c.Outcome)}
	switch {
	case row.Running:
		row.Time, row.Verdict = v.now.Sub(c.StartedAt), string(job.Running)
	case c.EndedAt.IsZero():
		row.Time, row.Verdict = 0, "interrupted"
	}
	return row
}

// extractVerdict returns the short form of outcome, without the details after the colon, which may quote the agent.
func extractVerdict(outcome string) string {
	if strings.HasPrefix(outcome, "`") { // outcome starts with the command of the failed check
		return string(job.Failed)
	}
	verdict, _, _ := strings.Cut(outcome, ":")
	return verdict
}
