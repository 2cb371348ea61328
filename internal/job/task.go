package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/textutil"
)

// Task is one issue inside a job.
type Task struct {
	Issue     issue.Key   `json:"issue"`
	Title     string      `json:"title"`
	DependsOn []issue.Key `json:"depends_on,omitempty"` // tasks that must be on the branch first
	// EpicIssue is the task's epic, if the job has claimed that epic.
	EpicIssue issue.Key `json:"epic_issue,omitempty"`
	State     TaskState `json:"state,omitempty"`
	Analysis

	// Changeset holds changes that are not on the branch yet. The task's next agent call starts from these changes.
	Changeset      Changeset `json:"changeset,omitzero"`
	Conflicts      []string  `json:"conflicts,omitempty"`      // files in Changeset that contain conflict markers
	MergeChangeset Changeset `json:"merge_changeset,omitzero"` // the changeset with the markers, saved when a call replaces Changeset
	HasCommits     bool      `json:"has_commits,omitempty"`    // some of the task's changes are on the branch
	Pushed         bool      `json:"pushed,omitempty"`         // the task is finished and on the remote

	Subject string `json:"subject,omitempty"` // the commit subject that the implementer proposes
	Summary string `json:"summary,omitempty"`
	Reason  string `json:"reason,omitempty"` // why the task is blocked, failed or excluded

	// Closed is the issue's state if the issue was closed during the job.
	Closed board.State `json:"closed,omitempty"`
	// OverriddenLabel is a hold label that the issue had when a user requested the issue explicitly.
	OverriddenLabel string `json:"overridden_label,omitempty"`
	// Suspended is set if the task is skipped only while an issue is closed or has a hold label.
	Suspended bool `json:"suspended,omitempty"`
	// AddedAfterStart is set for a sub-issue that was added to the epic after the job began.
	AddedAfterStart bool `json:"added_after_start,omitempty"`
}

// TaskState is the state of a Task.
type TaskState string

// The states of a task.
const (
	TaskPending     TaskState = ""
	TaskImplemented TaskState = "built" // the task's Changeset awaits integration
	TaskFinished    TaskState = "finished"
	TaskBlocked     TaskState = "stuck"  // the agent needs user input
	TaskFailed      TaskState = "failed" // the agent call failed
	TaskSkipped     TaskState = "skipped"
	TaskManual      TaskState = "manual" // a user has taken over the task
)

// Task returns the task for an issue, or nil.
func (r *Record) Task(key issue.Key) *Task {
	for i := range r.Tasks {
		if r.Tasks[i].Issue == key {
			return &r.Tasks[i]
		}
	}
	return nil
}

// TasksInState returns the tasks whose State is one of states.
func (r *Record) TasksInState(states ...TaskState) []*Task {
	var tasks []*Task
	for i := range r.Tasks {
		if slices.Contains(states, r.Tasks[i].State) {
			tasks = append(tasks, &r.Tasks[i])
		}
	}
	return tasks
}

// IsComplete reports whether every task is finished or was closed by a user.
func (r *Record) IsComplete() bool { return len(r.listIncompleteTasks()) == 0 }

// isImplemented reports whether at least one task is finished and all other tasks are finished or excluded.
func (r *Record) isImplemented() bool {
	return len(r.TasksInState(TaskPending, TaskImplemented, TaskBlocked, TaskFailed)) == 0 && len(r.TasksInState(TaskFinished)) > 0
}

// ConflictedChangeset returns git's merge result with conflict markers, or the zero value if there are no conflicts.
func (t *Task) ConflictedChangeset() Changeset {
	return selectMergeChangeset(t.Conflicts, t.MergeChangeset, t.Changeset)
}

func (t *Task) isExcluded() bool { return t.State == TaskSkipped || t.State == TaskManual }

// isStarted reports whether the task has progressed beyond analysis.
func (t *Task) isStarted() bool {
	return t.State != TaskPending || t.HasCommits || t.Changeset != Changeset{}
}

// listTaskSteps returns a step for each pending task whose dependencies are on the branch. A task whose expected files
// overlap with those of an active task waits until the active task is integrated.
func listTaskSteps(r *Record, policy Policy) []Step {
	if !r.isPlanConfirmed(policy) || r.isResearchPending() || r.needsExpectedOverlapCheck() {
		return nil
	}
	var lockedFiles []string
	for _, t := range r.Tasks {
		if t.State == TaskImplemented || len(t.Conflicts) > 0 && t.State == TaskPending || slices.ContainsFunc(r.Running, Step{Kind: Implement, TaskKey: t.Issue}.hasSameKey) {
			lockedFiles = append(lockedFiles, t.Files...)
		}
	}
	finished := map[issue.Key]bool{}
	for _, t := range r.TasksInState(TaskFinished) {
		finished[t.Issue] = true
	}
	var steps []Step
	for _, t := range r.TasksInState(TaskPending) {
		if slices.ContainsFunc(t.DependsOn, func(n issue.Key) bool { return !finished[n] }) || !r.isReadyToImplement(t.Issue) {
			continue
		}
		s := Step{Kind: Implement, TaskKey: t.Issue, Attempt: t.Attempts}
		if len(t.Conflicts) > 0 {
			s.Kind = ResolveConflict
		} else if len(FindOverlap(t.Files, lockedFiles)) > 0 {
			continue
		}
		steps = append(steps, s)
	}
	return steps
}

func (r *Record) applyTaskResult(s Step, c AgentResult) {
	t := r.Task(s.TaskKey)
	t.Attempts++
	t.MergeChangeset, t.Changeset = t.ConflictedChangeset(), c.Changeset
	if c.isAborted() {
		return
	}
	changed := c.Changeset != Changeset{}
	switch {
	case c.Failure != "":
		t.State, t.Reason = TaskFailed, c.Failure
	case c.blockingReason() != "":
		t.State, t.Reason = TaskBlocked, c.blockingReason()
	case changed:
		t.State, t.Conflicts = TaskImplemented, nil
	case t.HasCommits || s.Kind == ResolveConflict: // the branch already contains the required changes
		t.State, t.Conflicts = TaskFinished, nil
	case c.Status == NoChange:
		t.State, t.Reason = TaskBlocked, c.describeStatus()
	default:
		t.State, t.Reason = TaskFailed, AppendRefusedHosts("the agent reported that it was done, but changed nothing", c.RefusedHosts)+c.describeOmitted()
	}
	t.MergeChangeset = t.ConflictedChangeset()
	if s.Kind == Implement && t.State != TaskBlocked {
		t.Subject, t.Summary = cmp.Or(c.Subject, c.Title, t.Subject), cmp.Or(c.Summary, t.Summary)
	}
	if t.State == TaskImplemented || t.State == TaskFinished { // otherwise t.Reason contains the findings
		for _, f := range FilterBlocking(c.Findings) {
			r.recordNotes(AgentResult{OutOfScopeFindings: []Note{{Title: textutil.TruncateLine(f.String(), 150)}}})
		}
	}
}

// skipDependentTasks skips every task that transitively depends on an excluded task.
func (r *Record) skipDependentTasks() {
	for changedAny := true; changedAny; {
		changedAny = false
		for _, t := range r.TasksInState(TaskPending) {
			if i := slices.IndexFunc(t.DependsOn, func(n issue.Key) bool { return r.Task(n).isExcluded() }); i >= 0 {
				t.State, t.Reason = TaskSkipped, fmt.Sprintf("it waits for #%s", t.DependsOn[i])
				t.Suspended = r.Task(t.DependsOn[i]).Suspended
				changedAny = true
			}
		}
	}
}

// stopForTasks handles failed and blocked tasks. It runs only when no other task can make progress.
func stopForTasks(r *Record, _ Policy) bool {
	if failed := r.TasksInState(TaskFailed); len(failed) > 0 {
		cause := r.formatTaskReasons(failed)
		if len(r.Tasks) > len(failed) {
			cause += "\nTo continue without a task, close its issue or label it " + board.ReadyForHuman + "."
		}
		r.markFailed(cause)
		return true
	}
	if blocked := r.TasksInState(TaskBlocked); len(blocked) > 0 {
		r.raiseQuestion(AskBlocked, r.formatTaskReasons(blocked))
		return true
	}
	if !r.isImplemented() {
		// Keep the draft pull request for a user who has taken over a task.
		r.setOutcome(Outcome{State: Abandoned, Cause: "no task is left to do", KeepPullRequest: len(r.TasksInState(TaskManual)) > 0})
		return true
	}
	return false
}

func (r *Record) formatTaskReasons(tasks []*Task) string {
	if len(r.Tasks) == 1 {
		return tasks[0].Reason
	}
	lines := make([]string, len(tasks))
	for i, t := range tasks {
		lines[i] = fmt.Sprintf("#%s: %s", t.Issue, t.Reason)
	}
	return strings.Join(lines, "\n")
}

func applyBlockedAnswer(r *Record, a Answer, _ Policy) {
	if r.isEpicBlocked() {
		r.applyEpicAnswer(a)
		return
	}
	if r.Repair != nil && r.Repair.BlockedReason != "" && len(r.TasksInState(TaskBlocked)) == 0 {
		r.applyRepairAnswer(a)
		return
	}
	for _, t := range r.TasksInState(TaskBlocked) {
		switch a.Choice {
		case Retry:
			t.recordAnswer(t.Reason, a)
			t.State, t.Reason = TaskPending, ""
		case Skip:
			t.State, t.Reason = TaskSkipped, cmp.Or(a.Text, "a person chose to skip it")
		default:
			t.State, t.Reason = TaskManual, cmp.Or(a.Text, "a person has taken it over")
		}
	}
	r.skipDependentTasks()
}
