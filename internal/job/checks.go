package job

import (
	"fmt"
	"slices"

	"github.com/drover/drover/internal/textutil"
)

const (
	// maxCheckRepairs is the maximum number of consecutive fixer calls for failing checks.
	maxCheckRepairs = 3
	// MaxCheckTimeouts is the number of timeouts since the last passing run at which the job raises a question.
	MaxCheckTimeouts = 2
)

// CheckState holds the results of drover's local runs of the project's checks.
type CheckState struct {
	PassedCommit string   `json:"passed_commit,omitempty"` // the head on which Commands passed
	Commands     []string `json:"commands,omitempty"`
	// Isolated is set if the checks passed in a clean workspace. A stored result without Isolated does not permit a merge.
	Isolated bool `json:"isolated,omitempty"`
	// Flaky lists the commands that failed and then passed on the same commit.
	Flaky []string `json:"flaky,omitempty"`

	Failures int `json:"failures,omitempty"` // consecutive failures
	Timeouts int `json:"timeouts,omitempty"` // timeouts since the last passing run
	// RetriedCommit is the head for which a user has answered a question about failing checks.
	RetriedCommit string `json:"retried_commit,omitempty"`
}

func (c *CheckState) addFlaky(command string) {
	if command != "" && !slices.Contains(c.Flaky, command) {
		c.Flaky = append(c.Flaky, command)
	}
}

// isHeadStable reports whether the head contains all of the job's changes and no further change is pending.
func (r *Record) isHeadStable() bool {
	return r.isImplemented() && r.Repair == nil && r.canPushHead() && !r.hasActiveSpecialists() && r.PendingBaseMerge == ""
}

func (r *Record) hasPassedChecks(policy Policy) bool {
	return len(policy.Checks) == 0 || r.Checks.PassedCommit == r.Head && r.Checks.Isolated && slices.Equal(r.Checks.Commands, policy.Checks)
}

func listCheckSteps(r *Record, policy Policy) []Step {
	// A change to policy.Checks after the approval requires a rerun only if the job is to be merged.
	if !r.isHeadStable() || r.hasPassedChecks(policy) || r.isReviewed() && r.MergeMode(policy) == NoMerge {
		return nil
	}
	return []Step{{Kind: Check}}
}

// CheckResult is the result of Check, which includes one rerun after a failure.
type CheckResult struct {
	FailedCommand string // the command that failed, or ""
	Log           string // the relevant excerpt of the command's output
	// FlakyCommand is the command that failed in the first run, if the rerun passed.
	FlakyCommand string
	Timeouts     int // how many of the runs timed out
	// RefusedHosts lists the destinations that the sandbox refused in the last run. NeededHosts is the subset that was
	// never refused in a passing run, and so may have caused the failure.
	RefusedHosts, NeededHosts []string
	// ServiceFailure names the service that crashed or did not become ready. If set, the run is inconclusive.
	ServiceFailure string
}

// applyEnvironmentStatus records refused hosts, pauses the job on a service failure, and reports whether the run is
// conclusive.
func (c CheckResult) applyEnvironmentStatus(r *Record, policy Policy) bool {
	r.RefusedHosts = MergeHosts(r.RefusedHosts, c.RefusedHosts)
	if c.ServiceFailure != "" {
		r.setHalt(Halt{State: Paused, Cause: AppendRefusedHosts(c.ServiceFailure, c.RefusedHosts), Until: r.UpdatedAt.Add(policy.Backoff)})
	}
	return c.ServiceFailure == ""
}

func (c CheckResult) apply(r *Record, s Step, policy Policy) {
	if !c.applyEnvironmentStatus(r, policy) {
		return
	}
	before := r.Checks
	if c.FailedCommand == "" {
		r.Checks = CheckState{PassedCommit: s.Commit, Commands: policy.Checks, Isolated: true, Flaky: before.Flaky}
		r.Checks.addFlaky(c.FlakyCommand)
		return
	}
	r.Checks = CheckState{Flaky: before.Flaky, Failures: before.Failures + 1, Timeouts: before.Timeouts + c.Timeouts}
	repair := &Repair{Cause: FailedChecks, Detail: fmt.Sprintf("$ %s\n%s", c.FailedCommand, c.Log)}
	switch {
	case len(c.NeededHosts) > 0:
		r.Checks.Failures, repair.Environmental = 0, true
		repair.BlockedReason = fmt.Sprintf("%s failed, and %s. Once the host is allowed, `skip` runs the checks again. If the change should not need it, `retry` calls the fixer.",
			textutil.FormatCodeSpan(c.FailedCommand), DescribeRefusedHosts(c.NeededHosts))
		repair.Detail += "\n[" + DescribeRefusedHosts(c.NeededHosts) + "]"
	case r.Checks.Timeouts >= MaxCheckTimeouts:
		r.Checks.Timeouts, r.Checks.Failures = MaxCheckTimeouts-1, 0 // after an answer, the next timeout raises the question again
		repair.Environmental = true
		repair.BlockedReason = fmt.Sprintf("%s has timed out repeatedly (workspace.check_timeout), and `drover logs %s` has its output. "+
			"If it hangs, `retry` sends it to the fixer. If it is only slow, raise the timeout, and `skip` runs it again.", textutil.FormatCodeSpan(c.FailedCommand), r.Issue)
	case r.Checks.Failures > maxCheckRepairs:
		r.Checks.Failures = 0
		r.markFailed(fmt.Sprintf("%s still fails after %d fixes", textutil.FormatCodeSpan(c.FailedCommand), maxCheckRepairs))
		return
	}
	r.Repair = repair
}

// retryChecksOnNewBase schedules a merge of a changed base before a user's retry invokes the fixer, since the base may
// have caused the failure.
func (r *Record) retryChecksOnNewBase(baseTip string) {
	retried := r.Checks.RetriedCommit == r.Head && r.Question == nil && (r.Repair == nil || r.Repair.Cause == FailedChecks && r.Repair.Changeset == Changeset{})
	r.Checks.RetriedCommit = ""
	if !retried || baseTip == "" || baseTip == r.BaseCommit || r.Parent != nil {
		return
	}
	r.PendingBaseMerge = baseTip
	if r.Repair != nil {
		r.Repair.Stale = true
	}
}
