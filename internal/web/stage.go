package web

import (
	"slices"
	"time"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/store"
)

// stage is one step in a job's progress indicator, from research to merge.
type stage struct {
	Name          string
	Done, Current bool
}

// computeStages returns the progress of r. It returns nil for a plan job, and for an ended job that is known only from
// its claim.
func computeStages(r *job.Record, calls []store.Call, hasChecks bool) []stage {
	if len(r.Tasks) == 0 {
		return nil
	}
	names := []string{"Research", "Implement", "Checks", "Review", "Pull request", "Merge"}
	implemented := len(r.TasksInState(job.TaskPending, job.TaskImplemented, job.TaskBlocked, job.TaskFailed)) == 0
	reached := 0
	for i, passed := range []bool{
		hasReachedImplementation(r, calls),
		implemented,
		implemented && (!hasChecks || r.Checks.PassedCommit == r.Head || r.Review.Rounds > 0),
		r.IsApproved(),
		isStepRunning(r, job.Merge) || r.MergeGate.Queued,
		r.State() == job.Merged,
	} {
		if passed {
			reached = i + 1
		}
	}
	stages := make([]stage, len(names))
	for i, name := range names {
		stages[i] = stage{name, i < reached, i == reached}
	}
	return stages
}

// hasReachedImplementation reports whether an implementer has been started in the job's current attempt.
// An interrupted call that changed no file leaves no trace in r, only in calls.
func hasReachedImplementation(r *job.Record, calls []store.Call) bool {
	return isStepRunning(r, job.Implement) || slices.ContainsFunc(r.Tasks, func(t job.Task) bool {
		return t.State != job.TaskPending && t.State != job.TaskSkipped || t.HasCommits || t.Changeset != job.Changeset{}
	}) || slices.ContainsFunc(calls, func(c store.Call) bool {
		return c.Role == string(job.Implementer) && !c.StartedAt.Before(r.StartedAt.Truncate(time.Millisecond))
	})
}
