package job

import (
	"fmt"
	"strings"
)

// DryRun simulates the job on a copy of r, assuming that every step succeeds. It returns one line per agent call or
// check run.
func (r *Record) DryRun(policy Policy) []string {
	r, policy.Interactive = r.Clone(), false
	var lines []string
	partNumber := 0
	for n := 1; ; n++ {
		next := r.listWorkSteps(policy)
		if !r.LabelsApplied && r.Outcome == nil {
			r.LabelsApplied = true
			r.advanceState(policy)
			continue
		}
		if len(next) == 0 && partNumber != 0 {
			return append(lines, fmt.Sprintf("then: part %d is opened, and gets a job of its own", partNumber))
		} else if len(next) == 0 {
			return append(lines, "then: "+r.describeExpectedOutcome(policy))
		}
		s := next[0]
		if s.NeedsSlot() {
			lines = append(lines, r.describeStep(s, policy))
		} else if s.Kind == CreatePart {
			partNumber = s.TaskKey.Number()
		}
		r.Begin(s, r.UpdatedAt)
		r.Finish(s, simulateSuccess(s, fmt.Sprint(n)), policy, r.UpdatedAt)
	}
}

func simulateSuccess(s Step, id string) Result {
	switch s.Kind {
	case Integrate:
		return IntegrateResult{Head: id}
	case MergeRemote:
		return MergeRemoteResult{Head: id}
	case Scan:
		return ScanResult{ChangesCode: true}
	case RewriteHistory:
		return RewriteHistoryResult{Head: id}
	case Push:
		return PushResult{}
	case Check:
		return CheckResult{}
	case RunLint:
		return LintResult{}
	case Observe:
		return ObserveResult{}
	case DetectOverlap:
		return OverlapResult{}
	case TriageCI:
		return CILogResult{}
	case CheckParent:
		return CheckParentResult{Parent: &ParentObservation{}}
	case ApplyPartition:
		return ApplyPartitionResult{}
	case SyncPlan:
		return SyncPlanResult{}
	case CreatePart:
		return CreatePartResult{}
	case MergeBase, Restack:
		return MergeBaseResult{Head: id, BaseCommit: s.SourceCommit}
	case WriteLearnings:
		return WriteLearningsResult{}
	case ProposePartition, Research, WriteSpec, Review, RunSpecialist:
		return AgentResult{Status: Done}
	}
	return AgentResult{Status: Done, Changeset: Changeset{Tree: id, ParentCommit: s.Commit}}
}

func (r *Record) describeStep(s Step, policy Policy) string {
	switch {
	case s.Kind == Check:
		return "checks: " + strings.Join(policy.Checks, "; ")
	case s.Kind == RunLint:
		return "lint: " + policy.Lint
	case s.Kind == Research:
		return fmt.Sprintf("%s for #%s: %s", s.Role(), s.TaskKey, strings.ReplaceAll(formatList(r.ResearchModes(s.TaskKey))[2:], "\n- ", ", "))
	case s.TaskKey != "":
		return fmt.Sprintf("%s for #%s", s.Role(), s.TaskKey)
	}
	return string(s.Role())
}

func (r *Record) describeExpectedOutcome(policy Policy) string {
	switch state := r.State(); {
	case state != Running && state != InReview:
		return string(state)
	case r.MergeMode(policy) != NoMerge:
		return "a pull request, merged once the gate is open"
	}
	return "a pull request"
}
