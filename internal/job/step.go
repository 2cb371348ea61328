package job

import (
	"fmt"

	"github.com/drover/drover/internal/issue"
)

// StepKind identifies the operation of a Step.
type StepKind string

// StepKind values.
const (
	Research             StepKind = "research"      // run the researcher on a task or the epic
	WriteSpec            StepKind = "specify"       // run the spec writer on a task or the epic
	Implement            StepKind = "implement"     // run the implementer on a task
	ResolveConflict      StepKind = "resolve"       // run the fixer on a task's conflict with the branch
	Integrate            StepKind = "land"          // commit a finished changeset to the branch
	MergeRemote          StepKind = "absorb"        // merge someone else's commits into the branch
	Scan                 StepKind = "scan"          // run the guards on the unpushed commits
	RewriteHistory       StepKind = "scrub"         // remove deleted secrets, or commits dropped from the base, from the unpushed history
	Push                 StepKind = "push"          // push the branch and the claim together
	Observe              StepKind = "observe"       // reread the issues and the pull request
	Check                StepKind = "check"         // run the project's checks on the head
	RunLint              StepKind = "lint"          // run the project's linter on the head
	DetectOverlap        StepKind = "compare"       // compare the changed files with other jobs and pull requests
	Review               StepKind = "review"        // run the reviewer on the head
	RunSpecialist        StepKind = "consult"       // run a specialist on the change
	WriteLearnings       StepKind = "learn"         // write the job's learnings to a file
	Fix                  StepKind = "fix"           // run the fixer on a Repair
	WritePullRequest     StepKind = "write-pull"    // create or update the pull request
	TriageCI             StepKind = "triage"        // rerun failed CI checks, or fetch their logs
	PostReply            StepKind = "respond"       // reply to one feedback comment
	MergeBase            StepKind = "merge-base"    // merge the base into the branch
	Merge                StepKind = "merge"         // evaluate the merge gate and merge the pull request
	Dequeue              StepKind = "dequeue"       // remove the pull request from the forge's merge queue
	CheckParent          StepKind = "follow"        // observe a stacked job's parent
	Restack              StepKind = "restack"       // move a stacked job onto the parent's new tip, or onto the base
	UpdateDependencyLine StepKind = "trace"         // record in a part's issue that the parent was merged or dropped
	ProposePartition     StepKind = "propose"       // run the planner to propose or check a partition
	ApplyPartition       StepKind = "make-cut"      // turn an approved partition into a plan, an amendment or separate issues
	SyncPlan             StepKind = "keep-plan"     // update a plan's rows
	CreatePart           StepKind = "open-part"     // create the issue for the next part
	DeleteBranch         StepKind = "delete-branch" // delete the branch of an ended job
	ClosePullRequest     StepKind = "close-pull"    // close the pull request of an abandoned job
	CloseIssues          StepKind = "close-issues"  // close the issues of a merged job
	Label                StepKind = "label"         // update the labels to match the job's state
	CreateIssue          StepKind = "file-issue"    // create an issue for an out-of-scope finding
	Comment              StepKind = "comment"       // post the first PendingComment
)

// Step is one side-effecting operation. Every step is safe to repeat after a crash.
type Step struct {
	Kind    StepKind  `json:"kind"`
	TaskKey issue.Key `json:"task_key,omitempty"`
	// Specialist is the specialist's role, for RunSpecialist and Integrate.
	Specialist   Role        `json:"specialist,omitempty"`
	Commit       string      `json:"commit,omitempty"`        // the head when the step began
	Attempt      int         `json:"attempt,omitempty"`       // the number of finished steps of the same kind and task
	SourceCommit string      `json:"source_commit,omitempty"` // for Push, the base commit of Commit; for MergeBase, MergeRemote and Restack, the tip to merge
	Tasks        []issue.Key `json:"tasks,omitempty"`         // for Push, the tasks that Commit contains; for Label, the issues that get a new hold label
	Optional     bool        `json:"optional,omitempty"`      // for Observe, set if no agent call depends on the step
	Usage        Usage       `json:"usage,omitzero"`          // cumulative usage while the step runs
}

// StepID returns an identifier for s that is stable when s is repeated after a crash.
func (r *Record) StepID(s Step) string {
	return fmt.Sprintf("%s.%d.%d-%s%s-%s.%d", r.Issue, r.Attempt, r.StartedAt.UnixMilli(), s.Kind, s.Specialist, s.TaskKey, s.Attempt)
}

func (s Step) hasSameKey(o Step) bool {
	return s.Kind == o.Kind && s.TaskKey == o.TaskKey && s.Specialist == o.Specialist
}

// Result is the result of a step. Each phase defines its own result types.
type Result interface {
	apply(r *Record, s Step, policy Policy)
}

// StepError is the result of a step that returned an error.
type StepError struct {
	Cause string
	// Transient is set if the error is temporary and not caused by the job, such as an unreachable forge or remote.
	Transient bool
}

func (b StepError) apply(r *Record, s Step, _ Policy) {
	r.FailedStepKinds = append(r.FailedStepKinds, s.Kind)
	switch {
	case r.Outcome != nil:
	case r.LabelsApplied && (s.Kind.has(auxiliary) || s.Kind == PostReply): // no halt: the next cycle retries the step
	case b.Transient && r.IsPublished() && s.Kind.has(requiredForMerge): // the job remains in review
	case b.Transient:
		r.setHalt(Halt{State: Paused, Cause: b.Cause})
	default:
		r.markFailed(b.Cause)
	}
}

// InterruptedResult is the result of a step that was canceled before it had any effect.
type InterruptedResult struct{}

func (InterruptedResult) apply(*Record, Step, Policy) {}
