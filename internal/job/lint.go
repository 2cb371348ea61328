package job

import (
	"fmt"

	"github.com/drover/drover/internal/textutil"
)

// LintState is the last result of the project's linter.
type LintState struct {
	Commit string `json:"commit,omitempty"`
	Failed bool   `json:"failed,omitempty"`
	Log    string `json:"log,omitempty"`
	// Environmental is set if the linter failed after the sandbox refused a host, which a fixer cannot repair.
	Environmental bool `json:"environmental,omitempty"`
	// PassesOnBase is set if the linter failed on Commit and passed on its base. Only such a failure blocks the job.
	PassesOnBase bool `json:"passes_on_base,omitempty"`
	// RepairCount is the number of repairs since the linter last passed.
	RepairCount int `json:"repair_count,omitempty"`
}

func (r *Record) isLinted(policy Policy) bool { return policy.Lint == "" || r.Lint.Commit == r.Head }

// listLintSteps returns a RunLint step once the checks have passed. The step runs concurrently with the review.
func listLintSteps(r *Record, policy Policy) []Step {
	configuredAfterApproval := r.State() == InReview && r.Lint == LintState{}
	if !r.isHeadStable() || !r.hasPassedChecks(policy) && !r.isReviewed() || r.isLinted(policy) || configuredAfterApproval {
		return nil
	}
	return []Step{{Kind: RunLint}}
}

// LintResult is the result of RunLint.
type LintResult struct {
	CheckResult
	PassesOnBase bool
}

func (l LintResult) apply(r *Record, s Step, policy Policy) {
	l.applyEnvironmentStatus(r, policy)
	repairCount := r.Lint.RepairCount
	r.Lint = LintState{Commit: s.Commit, Failed: l.FailedCommand != "", Log: l.Log, Environmental: len(l.NeededHosts) > 0, PassesOnBase: l.PassesOnBase}
	if r.Lint.Failed {
		r.Lint.RepairCount = repairCount
	}
}

// dispatchLintFailure sends a failure that the change has caused to the fixer, once the lint-fixer has had its turn.
func (r *Record) dispatchLintFailure(policy Policy) {
	lint := &r.Lint
	if policy.Lint == "" || !lint.PassesOnBase || lint.Commit != r.Head || !r.Specialists.Finished || !r.isHeadStable() || r.isRunning(Review, Check, MergeBase, Restack, TriageCI) {
		return
	}
	r.Repair = &Repair{Cause: FailedChecks, Detail: fmt.Sprintf("$ %s\n%s", policy.Lint, lint.Log)}
	lint.Commit, lint.RepairCount = "", lint.RepairCount+1 // the linter runs again, even if the repair changes nothing
	if lint.RepairCount > maxCheckRepairs {
		lint.RepairCount, r.Repair.Environmental = 0, true
		r.Repair.BlockedReason = fmt.Sprintf("%s passes on the base, and still fails on the change after %d fixes.", textutil.FormatCodeSpan(policy.Lint), maxCheckRepairs)
	}
}
