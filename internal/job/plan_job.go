package job

import (
	"fmt"
	"strings"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/partition"
)

// Plan is the state of a job whose issue is a partition plan. Such a job has no tasks and no branch. The job exists
// while drover edits the plan's body, checks the partition or creates a part, so that the plan has a claim and can
// raise questions.
type Plan struct {
	// NeedsSync is set while the plan's rows need updating.
	NeedsSync bool `json:"needs_sync,omitempty"`
	// CanCreateParts is set if part issues may be created. StackDecision is the user's answer on stacking the next part.
	CanCreateParts bool   `json:"can_create_parts,omitempty"`
	StackDecision  Choice `json:"stack_decision,omitempty"`
	// StatusLabel is the label that the plan keeps during the job: StatusReady for another tool's plan with the ready
	// label.
	StatusLabel StatusLabel            `json:"status_label,omitempty"`
	DroppedPart *partition.DroppedPart `json:"dropped_part,omitempty"`
	// SubIssues lists the sub-issues of a plan converted from an epic. Each is assigned to the part that references it.
	SubIssues []issue.Key `json:"sub_issues,omitempty"`

	SyncStatus    partition.PlanStatus `json:"sync_status,omitzero"`
	CreatedIssues []issue.Key          `json:"created_issues,omitempty"` // the issues that this job has created
	Attempts      int                  `json:"attempts,omitempty"`       // planner calls for previous parts
}

func (r *Record) planAttempts() int {
	if r.Kind != PlanJob {
		return 0
	}
	return r.Plan.Attempts
}

// listSyncPlanSteps returns a SyncPlan step even during a question or a halt, so that completed rows are checked off
// without delay.
func listSyncPlanSteps(r *Record, _ Policy) []Step {
	if r.Kind != PlanJob || !r.Plan.NeedsSync || r.isRunning(ApplyPartition, CreatePart) {
		return nil
	}
	// An approved amendment rewrites the same text and is based on the current version, so it is applied first.
	if r.isPartitioning() && r.Partition.Stage == PartitionApproved && r.Question == nil && r.Halt == nil {
		return nil
	}
	return []Step{{Kind: SyncPlan}}
}

// SyncPlanResult is the result of SyncPlan.
type SyncPlanResult struct{ Status partition.PlanStatus }

func (k SyncPlanResult) apply(r *Record, _ Step, _ Policy) {
	p := r.Plan
	p.NeedsSync, p.SyncStatus = false, k.Status
	if k.Status.Problem != "" {
		return
	}
	if r.Question != nil && (r.Question.Subject == SubjectPlanText || r.Question.Kind == AskStack && !k.Status.RequiresStacking) { // the cause of the question is resolved
		r.clearQuestion()
	}
	if p.DroppedPart != nil && k.Status.HasOrphanedParts && !r.isPartitioning() {
		r.requestPartitionCheck(fmt.Sprintf("Part %d has been dropped (%s), and other parts depend on it.", p.DroppedPart.Part, p.DroppedPart.Reason))
	}
	p.DroppedPart = nil
}

func (r *Record) requestPartitionCheck(reason string) {
	r.resetPartition()
	r.Partition = &Partition{Reason: reason, PlanDigest: r.Plan.SyncStatus.Digest}
}

func (r *Record) resetPartition() {
	if r.Partition != nil {
		r.Plan.Attempts += r.Partition.Attempts
	}
	r.Partition = nil
}

// isNextPartReady reports whether the issue for the next part should be created.
func (p *Plan) isNextPartReady(policy Policy) bool {
	s := p.SyncStatus
	return p.CanCreateParts && !p.NeedsSync && s.Problem == "" && s.NextPart != 0 && (!s.RequiresStacking || policy.Stack || p.StackDecision == Stack)
}

// advancePlan requests a check of the partition against the current base before each part is created.
func (r *Record) advancePlan(policy Policy) {
	if p := r.Plan; p != nil && p.isNextPartReady(policy) && r.Partition == nil && !p.SyncStatus.RecentlyApproved && !r.isRunning(CreatePart) {
		r.requestPartitionCheck(fmt.Sprintf("Part %d is about to be opened.", p.SyncStatus.NextPart))
	}
}

func listCreatePartSteps(r *Record, policy Policy) []Step {
	if r.Kind != PlanJob || !r.Plan.isNextPartReady(policy) || r.isRunning(SyncPlan) {
		return nil
	}
	return []Step{{Kind: CreatePart, TaskKey: issue.FromNumber(r.Plan.SyncStatus.NextPart)}}
}

// CreatePartResult is the result of CreatePart. Issue is 0 if the part was no longer ready.
type CreatePartResult struct {
	Issue   issue.Key
	Problem string
}

func (o CreatePartResult) apply(r *Record, _ Step, _ Policy) {
	p := r.Plan
	p.SyncStatus.Problem, p.NeedsSync = o.Problem, o.Problem == ""
	if o.Issue != "" {
		p.CreatedIssues, p.StackDecision = append(p.CreatedIssues, o.Issue), ""
		r.resetPartition()
	}
}

// stopPlanJob raises a question if a plan job needs user input, and otherwise ends the job.
func stopPlanJob(r *Record, policy Policy) bool {
	p := r.Plan
	switch {
	case p == nil:
		return false
	case p.SyncStatus.Problem != "":
		r.raiseQuestion(AskManual, p.SyncStatus.Problem)
		r.Question.Subject = SubjectPlanText
	case p.CanCreateParts && p.SyncStatus.RequiresStacking && p.StackDecision == "" && policy.Interactive:
		r.raiseQuestion(AskStack, fmt.Sprintf("part %d depends on work that is still in review. It can start now, stacked on that, or wait until that is merged", p.SyncStatus.NextPart))
	default:
		var messages []string
		for _, key := range p.CreatedIssues {
			messages = append(messages, fmt.Sprintf("opened #%s", key))
		}
		r.setOutcome(Outcome{State: Completed, Cause: strings.Join(append(messages, p.SyncStatus.Description), "; "), IssuesClosed: true})
	}
	return true
}

func applyStackAnswer(r *Record, a Answer, _ Policy) {
	r.Plan.StackDecision, r.Plan.NeedsSync = a.Choice, true
}
