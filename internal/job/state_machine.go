package job

import (
	"slices"
	"time"
)

// phase returns the steps needed to bring one aspect of the job to its desired state.
type phase func(r *Record, policy Policy) []Step

var (
	// persistPhases integrate, scan and push finished changes, even during a question or a halt.
	persistPhases = []phase{listIntegrateSteps, listGuardSteps, listPushSteps, listSyncPlanSteps}
	// researchPhases and workPhases cost time and money, and are suspended during a question or a halt.
	researchPhases = []phase{listResearchSteps}
	workPhases     = []phase{listSpecSteps, listTaskSteps, listRepairSteps, listCheckSteps, listReviewSteps, listLintSteps, listOverlapSteps, listSpecialistSteps, listBaseMergeSteps, listCISteps, listCreatePartSteps}
	// publishPhases write the job's state to the forge.
	publishPhases = []phase{listDequeueSteps, listCreateIssueSteps, listPullRequestSteps, listReplySteps, listDependencyLineSteps, listFinalizeSteps, listLabelSteps, listCommentSteps}
)

// Next returns the steps that can start now, highest priority first. Call Next again after each Begin, because
// starting one step can exclude another.
func (r *Record) Next(policy Policy) []Step {
	if steps := slices.DeleteFunc(append(r.listWorkSteps(policy), r.collectSteps(publishPhases, policy)...), r.racesWithObserve); len(steps) > 0 {
		return steps
	}
	return r.collectSteps([]phase{listMergeSteps}, policy)
}

func (r *Record) listWorkSteps(policy Policy) []Step {
	if r.Outcome != nil || r.Takeover.Active {
		return nil
	}
	steps := r.collectSteps(persistPhases, policy)
	if r.LabelsApplied && r.Question == nil && r.Halt == nil && !r.Guards.blocksPush() {
		overBudget := r.IsOverBudget(policy)
		allowed := slices.DeleteFunc(r.listCandidateSteps(policy), func(s Step) bool { return overBudget && s.IsCall() || r.isBlockedByHoldLabel(s) })
		steps = append(steps, r.prependObserveStep(allowed, policy)...)
	}
	return steps
}

// listCandidateSteps returns the research and work steps that could start, ignoring the budget.
func (r *Record) listCandidateSteps(policy Policy) []Step {
	switch {
	case r.HasCollision() || len(r.listBlockedIssues()) > 0 || r.hasParentProblem() && !r.IsPublished():
		return nil
	case r.isPartitioning() && r.Kind != PartitionJob && r.Partition.Stage == PartitionPending && !r.isEpicBlocked():
		return r.sortByPriority(r.collectSteps(append([]phase{listPartitionSteps}, researchPhases...), policy))
	case r.isPartitioning() || r.Kind == PartitionJob:
		return r.collectSteps([]phase{listPartitionSteps}, policy)
	case r.isEpicBlocked():
		return nil
	case len(listStackSteps(r, policy)) > 0 && !policy.PrepareOnly:
		return r.collectSteps([]phase{listStackSteps}, policy)
	case r.Parent != nil && r.Parent.Decision == Rework && r.isHeadStable(): // the fixer adapts the change once the restack is pushed
		return nil
	case policy.PrepareOnly:
		return r.collectSteps(researchPhases, policy)
	}
	return r.sortByPriority(r.collectSteps(slices.Concat(researchPhases, workPhases), policy))
}

func (r *Record) collectSteps(phases []phase, policy Policy) []Step {
	var steps []Step
	for _, p := range phases {
		for _, s := range p(r, policy) {
			if !slices.ContainsFunc(r.Running, s.hasSameKey) && !slices.Contains(r.FailedStepKinds, s.Kind) {
				s.Commit = r.Head
				steps = append(steps, s)
			}
		}
	}
	return steps
}

// isIdle reports whether no work step is running or ready, so that the job's state can be published.
func (r *Record) isIdle(policy Policy) bool {
	busy := slices.ContainsFunc(r.Running, func(s Step) bool { return !s.IsPublishing() })
	return !busy && len(r.listWorkSteps(policy)) == 0
}

// Begin records the intent to run s, a step returned by Next.
func (r *Record) Begin(s Step, now time.Time) {
	r.incrementRevision(now)
	r.Running = append(r.Running, s)
	switch s.Kind {
	case Label:
		r.invalidateLabels()
	case Observe:
		r.IssueTracking.Requested = false
	case WritePullRequest:
		if r.PullRequest != nil {
			r.PullRequest.UnconfirmedWrites++
		}
	case Push:
		r.UnconfirmedPushes = append(slices.DeleteFunc(r.UnconfirmedPushes, func(o Step) bool { return o.Commit == s.Commit }), s)
	}
}

// Finish removes s from the running steps and applies result to the record.
func (r *Record) Finish(s Step, result Result, policy Policy, now time.Time) {
	r.incrementRevision(now)
	i := slices.IndexFunc(r.Running, s.hasSameKey)
	r.Usage = r.Usage.Add(r.Running[i].Usage)
	r.Running = slices.Delete(r.Running, i, i+1)
	if s.Kind.has(requiredForMerge) {
		r.MergeGate.updateErrorCount(result)
	}
	result.apply(r, s, policy)
	r.advanceState(policy)
}

// stopConditions lists, in priority order, the reasons for which a job can be idle. Each function reports whether its
// reason applies and, if so, raises the question or halt.
var stopConditions = []func(*Record, Policy) bool{
	stopForCollision, stopForBlockedPush, stopForHoldLabel, deferIfBlocked, stopForBudget, stopForPartition, stopPlanJob, stopForParent, stopForBlockedEpic, stopForClarification, stopAfterPrepare, stopForSpecConfirmation, stopForPlanConfirmation,
	stopForTasks, stopForRepair, stopForReview, stopForGuards, stopForPullRequestConfirmation, stopForFeedback, stopForCI,
}

// advanceState performs the transitions that need no step. If the job is then idle and unfinished, advanceState
// applies the first matching stop condition.
func (r *Record) advanceState(policy Policy) {
	if r.Outcome != nil || r.Question != nil {
		return
	}
	r.discardStaleRepair()
	r.applyDefaultAnswers(policy)
	r.acceptSpecs(!policy.Interactive)
	r.advanceStack()
	r.advancePlan(policy)
	r.transferApproval(policy)
	r.dispatchFeedback()
	r.advanceSpecialists(policy)
	r.dispatchLintFailure(policy)
	r.reopenSecurityAudit(policy)
	if !r.isIdle(policy) {
		return
	}
	if r.Halt == nil && r.LabelsApplied {
		for _, stop := range stopConditions {
			if stop(r, policy) {
				break
			}
		}
	}
	r.endIfFailedWithoutChanges(policy)
}
