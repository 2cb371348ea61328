package job

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/partition"
)

// largeEpicTaskCount is the number of tasks above which the planner evaluates partitioning an epic.
const largeEpicTaskCount = 15

// Partition is the state of the partition question: whether the work should be merged in parts or, for a plan, whether
// the existing partition is still valid. A partition is applied only after a user approves it.
type Partition struct {
	Reason string `json:"reason"` // why the question was raised
	PRD    string `json:"prd,omitempty"`
	// Blockers lists the issue's blockers, which the other parts inherit.
	Blockers []string `json:"blockers,omitempty"`
	// PlanDigest is the digest of the plan being checked.
	PlanDigest string `json:"plan_digest,omitempty"`

	Stage              PartitionStage   `json:"stage,omitempty"`
	Parts              []partition.Part `json:"parts,omitempty"`
	Summary            string           `json:"summary,omitempty"`
	Amendments         []string         `json:"amendments,omitempty"`
	Attempts           int              `json:"attempts,omitempty"`
	InvalidResultCount int              `json:"invalid_result_count,omitempty"`
	// LastError describes why the planner's last proposal was invalid.
	LastError string `json:"last_error,omitempty"`
	// Outcome describes how the question was resolved.
	Outcome string `json:"outcome,omitempty"`
}

// PartitionStage is the progress of the partition question.
type PartitionStage string

// PartitionStage values.
const (
	PartitionPending      PartitionStage = ""
	PartitionProposed     PartitionStage = "proposed"
	PartitionApproved     PartitionStage = "agreed"
	PartitionExtraChanges PartitionStage = "leftovers" // applied; existing changes for later parts await a decision
	PartitionResolved     PartitionStage = "settled"
)

func (r *Record) isPartitioning() bool {
	return r.Partition != nil && r.Partition.Stage != PartitionResolved
}

// SplitsIntoIssues reports whether a partition creates independent issues instead of a plan, which is the case for a
// bug.
func (r *Record) SplitsIntoIssues() bool {
	return r.Task(r.Issue) != nil && r.Task(r.Issue).Type == Bug
}

// handleOversize starts the partition question, at most once, if c.Oversize applies to the entire job.
func (r *Record) handleOversize(s Step, c AgentResult) {
	isSingleUnit := len(r.Tasks) == 1 && !r.IsEpic() || r.IsEpic() && s.TaskKey == r.Issue && !r.hasChanges()
	if c.Oversize && r.Partition == nil && r.PartOf == "" && isSingleUnit {
		r.Partition = (&Partition{Reason: c.BlockingQuestion})
		if r.Parent != nil {
			r.Partition.Blockers = []string{fmt.Sprint("#", r.Parent.Issue)}
		}
	}
}

func listPartitionSteps(r *Record, _ Policy) []Step {
	switch {
	case !r.isPartitioning():
	case r.Partition.Stage == PartitionPending:
		return []Step{{Kind: ProposePartition, Attempt: r.Partition.Attempts + r.planAttempts()}}
	case r.Partition.Stage == PartitionApproved && !r.isRunning(SyncPlan):
		return []Step{{Kind: ApplyPartition}}
	}
	return nil
}

func (r *Record) applyProposalResult(_ Step, c AgentResult) {
	state := r.Partition
	state.Attempts++
	if c.isAborted() {
		return
	}
	state.LastError = cmp.Or(c.Failure, c.blockingReason())
	err := partition.Validate(c.Parts)
	if err == nil && r.Epic != nil {
		err = partition.ValidateIssueAssignment(c.Parts, r.Epic.SubIssues)
	}
	if state.LastError == "" && len(c.Parts) > 1 && err != nil {
		state.LastError = err.Error()
	}
	switch {
	case state.LastError != "":
		r.recordInvalidResult(&state.InvalidResultCount, "the planner gave no usable answer: "+state.LastError)
	case len(c.Parts) <= 1:
		r.skipPartition(strings.TrimSpace("The planner would keep it whole. " + c.Summary))
	default:
		state.Stage, state.Parts, state.Summary, state.InvalidResultCount = PartitionProposed, c.Parts, c.Summary, 0
	}
}

func (r *Record) skipPartition(reason string) {
	r.Partition.Stage, r.Partition.Outcome = PartitionResolved, reason
	r.unblockWithAnswer(reason + " Do all of it as one change.")
}

// unblockWithAnswer records answer and unblocks the task, epic or repair that raised the partition question.
func (r *Record) unblockWithAnswer(answer string) {
	if r.Kind == PlanJob {
		return
	}
	analysis := r.Analysis(r.Issue)
	analysis.Answers = append(analysis.Answers, answer)
	if t := r.Task(r.Issue); t != nil && t.State == TaskBlocked {
		t.State, t.Reason = TaskPending, ""
	}
	if r.Epic != nil {
		r.Epic.BlockedReason = ""
	}
	if r.Repair != nil {
		r.Repair.BlockedReason = ""
	}
}

func stopForPartition(r *Record, _ Policy) bool {
	switch state := r.Partition; {
	case state == nil:
		return false
	case state.Stage == PartitionProposed:
		proposal := "the planner proposes to land this in parts"
		if r.Kind == PlanJob {
			proposal = "the planner proposes to change the plan. Parts that have been opened stay as they are, and others that it leaves out are dropped"
		} else if r.SplitsIntoIssues() {
			proposal = "the planner proposes to keep part 1 here, and to give the others issues of their own"
		}
		r.raiseQuestion(AskPartition, strings.TrimSpace(fmt.Sprintf("%s:\n\n%s\n\n%s", proposal, strings.TrimSpace(partition.FormatTable(state.Parts)), state.Summary)))
	case state.Stage == PartitionExtraChanges:
		r.raiseQuestion(AskPartition, "the work so far may reach into the later parts. Shall that be kept in this pull request, or reverted by new commits?")
		r.Question.Subject = SubjectExtraChanges
	case state.Stage == PartitionResolved && r.Kind == PartitionJob:
		r.setOutcome(Outcome{State: Completed, Cause: state.Outcome, IssuesClosed: true})
	default:
		return false
	}
	return true
}

func applyPartitionAnswer(r *Record, a Answer, _ Policy) {
	state := r.Partition
	switch a.Choice {
	case Approve:
		state.Stage = PartitionApproved
	case Amend:
		state.Stage, state.Amendments = PartitionPending, append(state.Amendments, a.Text)
	case Reject:
		r.skipPartition(strings.TrimSpace("The maintainers rejected the partition. " + a.Text))
	case Keep:
		r.narrowToFirstPart("Work on the later parts that is already on the branch stays there. Add no more of it.")
	default:
		r.narrowToFirstPart("Take out of the branch whatever has been done towards the later parts.")
	}
}

// ApplyPartitionResult is the result of ApplyPartition: the plan's issue, or the issues split off from a bug.
type ApplyPartitionResult struct {
	PlanIssue issue.Key
	Issues    []issue.Key
	// Stale is set if the plan was edited after the proposal, so the proposal was not applied.
	Stale bool
}

func (m ApplyPartitionResult) apply(r *Record, _ Step, _ Policy) {
	state := r.Partition
	state.Stage, state.Outcome = PartitionResolved, fmt.Sprintf("it is part 1 of the plan #%s", m.PlanIssue)
	switch {
	case r.Kind == PlanJob:
		r.Plan.NeedsSync = true
		if m.Stale {
			r.resetPartition()
		}
	case r.IsEpic(): // the epic has become the plan, and each part will be a separate epic
		r.Kind, state.Outcome = PartitionJob, fmt.Sprintf("it is now a plan: a pass, or `drover run %s`, opens its first part", r.Issue)
		r.ClaimedIssues[0].PreviousStatus = StatusNone
	default:
		delete(r.IssueTracking.Digests, r.Issue) // drover has edited the issue's text
		r.PartOf = m.PlanIssue
		if m.PlanIssue == "" {
			state.Outcome = "the rest of it is now in #" + strings.Join(strings.Fields(strings.Trim(fmt.Sprint(m.Issues), "[]")), ", #")
		}
		switch {
		case r.Kind == PartitionJob:
			r.ClaimedIssues[0].PreviousStatus = StatusReady
		case r.hasChanges():
			state.Stage = PartitionExtraChanges
		default:
			r.narrowToFirstPart("")
		}
	}
}

// narrowToFirstPart restricts the job's scope to part 1 of the partition.
func (r *Record) narrowToFirstPart(extraChangesNote string) {
	r.Partition.Stage = PartitionResolved
	scope := fmt.Sprintf("This issue has been cut into parts, and this pull request is for part 1 alone: %s. The other parts are constraints, not scope.\n\n%s\n\n%s",
		r.Partition.Parts[0].Scope, partition.FormatTable(r.Partition.Parts), extraChangesNote)
	r.unblockWithAnswer(scope)
	task := r.Task(r.Issue)
	if task.Spec.Written {
		task.Spec = Spec{Text: task.Spec.Text, Amendment: "Narrow it to part 1."}
	}
}
