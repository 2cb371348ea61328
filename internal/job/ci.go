package job

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/convention"
)

// maxCIRepairs is the maximum number of repairs of failing CI per job.
const maxCIRepairs = 5

// CIStatus is the CI result of one check, or the aggregate result of a commit.
type CIStatus string

// CIStatus values.
const (
	CIAbsent  CIStatus = "absent"
	CIPending CIStatus = "pending"
	CISuccess CIStatus = "green"
	CIFailure CIStatus = "red"
)

// CICheck is one check's latest run on a commit.
type CICheck struct {
	Name   string
	RunID  string
	Status CIStatus
}

// CIState tracks the job's handling of the forge's CI checks.
type CIState struct {
	// Commit is the head to which the next seven fields refer, and Since is the start of the wait for its CI.
	Commit string    `json:"commit,omitempty"`
	Since  time.Time `json:"since,omitzero"`
	// PushedAsDraft is set if Commit was pushed to a draft pull request, for which CI may have skipped checks.
	PushedAsDraft bool `json:"pushed_as_draft,omitempty"`
	// Reruns maps each check that has used its single rerun to the ID of the failed run.
	Reruns map[string]string `json:"reruns,omitempty"`
	// InheritedFailures lists the checks that also failed on the base.
	InheritedFailures []string `json:"inherited_failures,omitempty"`
	// BlockedReason says why no repair can make CI pass, as after a repair that changed nothing.
	BlockedReason string `json:"empty_repair_report,omitempty"`
	// FailedRuns maps each check that was sent to the fixer to the ID of its failed run.
	FailedRuns map[string]string `json:"failed_runs,omitempty"`
	// Retitled is set if the fixer has answered FailedRuns with a new title, which may start those checks again.
	Retitled bool `json:"retitled,omitempty"`

	SeenChecks  []string `json:"seen_checks,omitempty"` // names of the checks seen on any head of this job
	RepairCount int      `json:"repair_count,omitempty"`
}

// startCITimer resets the per-commit CI state if r.RemoteHead has changed.
func (r *Record) startCITimer() {
	if r.CI.Commit != r.RemoteHead {
		r.CI.Commit, r.CI.Since, r.CI.Reruns, r.CI.InheritedFailures = r.RemoteHead, r.UpdatedAt, nil, nil
		r.CI.PushedAsDraft, r.CI.BlockedReason, r.CI.FailedRuns, r.CI.Retitled = false, "", nil, false
	}
}

// LocalChecksName represents drover's local checks in a list of CI check names.
const LocalChecksName = "workspace.checks"

func listCheckNames(checks []CICheck) []string {
	checkNames := make([]string, len(checks))
	for i, c := range checks {
		checkNames[i] = c.Name
	}
	return checkNames
}

func findCheckStatus(checks []CICheck, name string) CIStatus {
	// Several runs can share a name, such as a push run and a pull request run. The worst status is returned.
	for _, status := range []CIStatus{CIFailure, CIPending, CISuccess} {
		if slices.ContainsFunc(checks, func(c CICheck) bool { return c.Name == name && c.Status == status }) {
			return status
		}
	}
	return CIAbsent
}

// evaluateCI computes the CI status of the pushed head in o, and attributes each failure to the job or the base.
func (r *Record) evaluateCI(p *PullRequestObservation, o *PullRequestSnapshot, policy Policy) {
	r.startCITimer()
	expected := slices.Concat(r.CI.SeenChecks, listCheckNames(p.BaseChecks))
	o.NoBaseChecks = len(p.BaseChecks) == 0
	o.HasMissingChecks = slices.ContainsFunc(expected, func(name string) bool { return findCheckStatus(p.Checks, name) == CIAbsent })
	r.CI.SeenChecks = slices.Compact(slices.Sorted(slices.Values(append(listCheckNames(p.Checks), r.CI.SeenChecks...))))
	if r.MergeGate.FailingBase == p.BaseTip {
		o.InheritedFailures = []string{LocalChecksName}
	}
	o.CI = CISuccess
	if len(p.Checks) == 0 {
		o.CI = CIAbsent
	}
	for _, check := range p.Checks {
		if check.Status == CIPending || check.Status == CIFailure && r.isAwaitingNewRun(check, policy) {
			o.CI = CIPending
		} else if check.Status == CIFailure {
			r.attributeCheckFailure(check.Name, p, o)
		}
	}
	if o.CI != CIPending && (len(o.OwnFailures) > 0 || len(o.InheritedFailures) > 0 || o.BaseRecovered) {
		o.CI = CIFailure
	}
}

// isAwaitingNewRun reports whether a new run is expected to replace the failed run of check. Not every check runs again
// after an edit of the title, so that wait ends with merge.ci_grace.
func (r *Record) isAwaitingNewRun(check CICheck, policy Policy) bool {
	isListed := func(runs map[string]string) bool {
		runID, found := runs[check.Name]
		return found && runID == check.RunID
	}
	return isListed(r.CI.Reruns) || r.CI.Retitled && isListed(r.CI.FailedRuns) && r.UpdatedAt.Sub(r.CI.Since) <= policy.CIGrace
}

// applyTitleRepair ends a repair of CI that has changed only the title. Each check may be rerun once more.
func (r *Record) applyTitleRepair() {
	r.CI.Retitled, r.CI.Since, r.CI.Reruns, r.PullRequestSnapshot = true, r.UpdatedAt, nil, PullRequestSnapshot{}
	r.closeRepair()
}

func (r *Record) attributeCheckFailure(name string, p *PullRequestObservation, o *PullRequestSnapshot) {
	baseStatus := findCheckStatus(p.BaseChecks, name)
	known := slices.Contains(r.CI.InheritedFailures, name)
	failedBefore := known || findCheckStatus(p.BaseCommitChecks, name) == CIFailure
	switch {
	case slices.Contains(o.OwnFailures, name) || slices.Contains(o.InheritedFailures, name):
	case r.IsBaseFix: // a base fix is responsible for the failures that the base also has
		o.OwnFailures = append(o.OwnFailures, name)
	case baseStatus == CIFailure:
		o.InheritedFailures = append(o.InheritedFailures, name)
		if !known {
			r.CI.InheritedFailures = append(r.CI.InheritedFailures, name)
		}
	case baseStatus == CIPending, failedBefore && baseStatus == CIAbsent && o.BaseTip != r.BaseCommit:
		o.CI = CIPending
	case failedBefore && o.BaseTip != r.BaseCommit:
		o.BaseRecovered = true
	default:
		o.OwnFailures = append(o.OwnFailures, name)
	}
}

func listCISteps(r *Record, _ Policy) []Step {
	if !r.isSnapshotCurrent() || r.PullRequestSnapshot.CI != CIFailure || len(r.PullRequestSnapshot.OwnFailures) == 0 || r.needsBaseMerge() || r.CI.RepairCount >= maxCIRepairs || r.CI.BlockedReason != "" || r.hasParentProblem() || r.isRunning(Review) {
		return nil
	}
	return []Step{{Kind: TriageCI}}
}

// CIRerunResult is the result of TriageCI if failed checks were rerun. Runs maps check names to failed run IDs.
type CIRerunResult struct{ Runs map[string]string }

func (t CIRerunResult) apply(r *Record, _ Step, _ Policy) {
	if r.CI.Reruns == nil {
		r.CI.Reruns = map[string]string{}
	}
	maps.Copy(r.CI.Reruns, t.Runs)
	r.CI.Since, r.PullRequestSnapshot = r.UpdatedAt, PullRequestSnapshot{}
}

// CILogResult is the result of TriageCI if no check was rerun. Log holds excerpts of the failed checks' logs.
type CILogResult struct {
	Log  string
	Runs map[string]string // as in CIRerunResult
	// Convention is current, so that it applies to a title that the fixer proposes.
	Convention convention.Rules
}

func (d CILogResult) apply(r *Record, _ Step, _ Policy) {
	if r.CI.Retitled && maps.Equal(d.Runs, r.CI.FailedRuns) {
		r.CI.BlockedReason = "it has not run again since the title was corrected. Run it again on the forge."
		return
	}
	r.Repair, r.CI.FailedRuns, r.CI.Retitled = &Repair{Cause: FailedCI, Detail: d.Log}, d.Runs, false
	r.Convention = d.Convention
}

// RewordResult is the result of TriageCI if it has replaced the branch with commits whose messages follow Convention.
type RewordResult struct{ Convention convention.Rules }

func (w RewordResult) apply(r *Record, _ Step, _ Policy) {
	r.Convention, r.CI.Since, r.PullRequestSnapshot = w.Convention, r.UpdatedAt, PullRequestSnapshot{}
	r.CI.RepairCount++
}

// CIBlockedResult is the result of TriageCI if only a user can repair the failure.
type CIBlockedResult struct{ Reason string }

func (b CIBlockedResult) apply(r *Record, _ Step, _ Policy) { r.CI.BlockedReason = b.Reason }

// describeCIProblem describes a CI problem that requires user action, or returns "".
func (r *Record) describeCIProblem(policy Policy) string {
	o, elapsed := r.PullRequestSnapshot, r.UpdatedAt.Sub(r.CI.Since)
	switch {
	case o.RemovedFromQueue:
		return "the merge queue has dropped the pull request"
	case o.CI == CIFailure && r.needsBaseMerge():
	case o.CI == CIFailure && len(o.OwnFailures) > 0 && r.CI.BlockedReason != "":
		return fmt.Sprintf("CI fails (%s), and %s", strings.Join(o.OwnFailures, ", "), r.CI.BlockedReason)
	case o.CI == CIFailure && len(o.OwnFailures) > 0 && r.CI.RepairCount >= maxCIRepairs:
		return fmt.Sprintf("CI still fails after %d repairs: %s", maxCIRepairs, strings.Join(o.OwnFailures, ", "))
	case o.CI == CIFailure && len(o.OwnFailures) == 0 && (!policy.BaseFix || r.Parent != nil || elapsed > policy.CITimeout):
		return fmt.Sprintf("the checks fail on %s too, so this change is not the cause: %s. The job resumes automatically once they pass there", r.TargetBranch(), strings.Join(o.InheritedFailures, ", "))
	case elapsed <= policy.CITimeout:
	case o.CI == CIPending:
		return fmt.Sprintf("CI has been pending for more than %s (merge.ci_timeout)", policy.CITimeout)
	case o.CI == CIAbsent && o.BaseHasCI && r.MergeMode(policy) != NoMerge:
		return fmt.Sprintf("the base has CI, and none has run on this head in %s (merge.ci_timeout)", policy.CITimeout)
	}
	return ""
}

func stopForCI(r *Record, policy Policy) bool {
	if !r.isSnapshotCurrent() {
		return false
	}
	problem := r.describeCIProblem(policy)
	if problem != "" {
		r.raiseQuestion(AskCI, problem)
	}
	return problem != ""
}

func applyCIAnswer(r *Record, _ Answer, _ Policy) {
	// Reset the reruns, the repair count and the CI timer.
	r.CI.Since, r.CI.Reruns, r.CI.RepairCount, r.CI.BlockedReason, r.CI.Retitled = r.UpdatedAt, nil, 0, "", false
	r.PullRequestSnapshot, r.MergeGate.Queued, r.MergeGate.FailingBase = PullRequestSnapshot{}, false, ""
}

// InheritedFailures returns the checks that block the merge and also fail on the base.
func (r *Record) InheritedFailures() []string {
	if !r.isSnapshotCurrent() || r.Parent != nil {
		return nil
	}
	return r.PullRequestSnapshot.InheritedFailures
}
