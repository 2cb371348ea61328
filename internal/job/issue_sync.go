package job

import (
	"maps"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// IssueObservation holds the changes that users made to the issues of a batch or an epic after the job was created.
type IssueObservation struct {
	// Closed maps each closed task issue to its state. HoldLabels maps each task issue to its user-applied hold label.
	Closed     map[issue.Key]board.State
	HoldLabels map[issue.Key]string
	// SubIssues lists the epic's current open tasks. It is valid only if SubIssuesListed is set.
	SubIssues       []issue.Key
	SubIssuesListed bool
}

// applyIssueChanges suspends the tasks whose issues are closed or have a hold label, and keeps an epic open for newly
// added sub-issues.
func (r *Record) applyIssueChanges(f IssueObservation) {
	if f.SubIssuesListed {
		r.syncAddedTasks(f.SubIssues)
	}
	blocked, wasImplemented := len(r.TasksInState(TaskBlocked)) > 0, r.isImplemented()
	for i := range r.Tasks {
		t := &r.Tasks[i]
		t.Closed = f.Closed[t.Issue]
		if t.Suspended {
			t.State, t.Reason, t.Suspended = TaskPending, "", false
		}
		switch holdLabel := f.HoldLabels[t.Issue]; {
		case t.State == TaskFinished || t.isExcluded():
		case t.Closed != "":
			t.suspend("its issue was closed")
		case holdLabel != "" && holdLabel != t.OverriddenLabel && t.State != TaskImplemented:
			t.suspend("it is labelled " + holdLabel)
		}
	}
	if !r.hasChanges() { // the job starts from the current base, which contains the work of closed dependencies
		for i := range r.Tasks {
			r.Tasks[i].DependsOn = slices.DeleteFunc(r.Tasks[i].DependsOn, func(n issue.Key) bool { return r.Task(n).Closed == board.Closed })
		}
	}
	r.skipDependentTasks()
	if wasImplemented && !r.isImplemented() { // a task was reactivated, so the specialists must run again
		r.Specialists = SpecialistRound{}
	}
	if blocked && len(r.TasksInState(TaskBlocked)) == 0 && r.Question != nil && r.Question.Kind == AskBlocked {
		r.clearQuestion()
	}
}

func (t *Task) suspend(reason string) {
	t.State, t.Reason, t.Suspended = TaskSkipped, reason, true
}

func (r *Record) syncAddedTasks(subIssues []issue.Key) {
	unknown := map[issue.Key]bool{}
	for _, key := range subIssues {
		unknown[key] = true
	}
	r.Tasks = slices.DeleteFunc(r.Tasks, func(t Task) bool { return t.AddedAfterStart && !unknown[t.Issue] })
	for _, t := range r.Tasks {
		delete(unknown, t.Issue)
	}
	for _, key := range slices.SortedFunc(maps.Keys(unknown), issue.Compare) {
		r.Tasks = append(r.Tasks, Task{Issue: key, State: TaskSkipped, AddedAfterStart: true, Reason: "it was added after the job began: run it by itself, or remove it from the epic"})
	}
}

// findNotPlannedTask returns the issue of a finished task that was closed as not planned, or 0.
func (r *Record) findNotPlannedTask() issue.Key {
	for _, t := range r.TasksInState(TaskFinished) {
		if t.Closed == board.NotPlanned {
			return t.Issue
		}
	}
	return ""
}

// listIncompleteTasks returns the issues of the tasks that are neither finished nor closed.
func (r *Record) listIncompleteTasks() (issues []issue.Key) {
	for _, t := range r.Tasks {
		if t.State != TaskFinished && t.Closed == "" {
			issues = append(issues, t.Issue)
		}
	}
	return issues
}

// IsUnstarted reports whether the job has produced no code yet, in which case its eligibility conditions must be
// checked again.
func (r *Record) IsUnstarted() bool {
	return r.Outcome == nil && r.Kind == ChangeJob && r.PullRequest == nil && !r.hasChanges()
}
