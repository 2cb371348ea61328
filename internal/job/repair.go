package job

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/convention"
)

// RepairCause is the reason for a Repair.
type RepairCause string

// The causes of a repair.
const (
	FailedChecks   RepairCause = "checks"
	ReviewFindings RepairCause = "review"
	Rejection      RepairCause = "guard"     // a user rejected a guard violation
	Amendment      RepairCause = "amendment" // a user requested a change
	FailedCI       RepairCause = "ci"
	Comments       RepairCause = "comments" // on the pull request or an issue
	PushConflict   RepairCause = "push"     // with commits that someone else pushed
	BaseConflict   RepairCause = "base"
	Conflict       RepairCause = "conflict"
)

// Repair is a problem on the branch that the fixer must fix.
type Repair struct {
	Cause          RepairCause `json:"cause"`
	Detail         string      `json:"detail"`                   // a log, or a list of findings
	Conflicts      []string    `json:"conflicts,omitempty"`      // files in Changeset that contain conflict markers
	MergeChangeset Changeset   `json:"merge_changeset,omitzero"` // the changeset with the markers, saved when a call replaces Changeset
	// MergeParent is the second parent of the repair's merge commit, and BaseCommit is the branch's base commit after the
	// merge.
	MergeParent string `json:"merge_parent,omitempty"`
	BaseCommit  string `json:"base_commit,omitempty"`
	// Stale is set if the repair must be recreated, for example because its log or files exist only on another machine.
	Stale   bool     `json:"stale,omitempty"`
	Answers []string `json:"answers,omitempty"`

	Changeset     Changeset `json:"changeset,omitzero"`
	Implemented   bool      `json:"implemented,omitempty"` // Changeset is complete and awaits integration
	Subject       string    `json:"subject,omitempty"`
	Summary       string    `json:"summary,omitempty"`
	BlockedReason string    `json:"blocked_reason,omitempty"` // why the fixer needs user input
	// Environmental is set if BlockedReason concerns check timeouts or refused hosts, and the fixer has not been called.
	Environmental bool `json:"environmental,omitempty"`
}

// ConflictedChangeset returns git's merge result with conflict markers, or the zero value if there are no conflicts.
func (p *Repair) ConflictedChangeset() Changeset {
	return selectMergeChangeset(p.Conflicts, p.MergeChangeset, p.Changeset)
}

func selectMergeChangeset(conflicts []string, merged, current Changeset) Changeset {
	if len(conflicts) == 0 {
		return Changeset{}
	}
	return cmp.Or(merged, current)
}

// discardStaleRepair removes a stale repair, so that the originating step recreates the repair from local data.
func (r *Record) discardStaleRepair() {
	if p := r.Repair; p != nil && p.Stale && !p.Implemented && p.BlockedReason == "" {
		r.Amendments = append(r.Amendments, p.Answers...)
		r.Repair = nil
	}
}

func listRepairSteps(r *Record, _ Policy) []Step {
	if r.Repair == nil || r.Repair.Implemented || r.Repair.BlockedReason != "" || r.isRunning(Integrate, MergeRemote) {
		return nil
	}
	return []Step{{Kind: Fix, Attempt: r.Review.FixCount}}
}

func (r *Record) applyFixResult(_ Step, c AgentResult) {
	r.Review.FixCount++
	repair := r.Repair
	repair.MergeChangeset, repair.Changeset, repair.Subject, repair.Summary = repair.ConflictedChangeset(), c.Changeset, c.Subject, c.Summary
	if repair.Cause == Comments {
		r.recordReplies(c)
	}
	switch {
	case c.isAborted():
	case c.Failure != "":
		r.markFailed("the fixer failed: " + c.Failure)
	case c.blockingReason() != "":
		repair.BlockedReason = c.blockingReason()
	case c.Changeset != Changeset{}:
		repair.Implemented = true
	case repair.Cause == FailedChecks: // the checks would fail again on the same commit
		repair.BlockedReason = "the checks fail, and it " + c.describeNoChange()
	case repair.Cause == FailedCI && r.PullRequestText.CustomTitle == "" && c.Title != "" && r.ProposedTitle() != r.PullRequest.Title:
		r.applyTitleRepair()
	case repair.Cause == FailedCI:
		r.CI.BlockedReason = "the fixer " + c.describeNoChange()
		if slices.ContainsFunc(r.PullRequestSnapshot.OwnFailures, convention.IsMessageCheck) {
			r.CI.BlockedReason += fmt.Sprintf("\nTo correct commit messages, run `drover checkout %s`, reword the commits and force-push them.", r.Issue)
		}
		r.closeRepair()
	default: // the originating step runs again, and its round count continues
		r.closeRepair()
	}
}

func (r *Record) closeRepair() {
	switch r.Repair.Cause {
	case ReviewFindings:
		r.Review.Reply = r.Repair.Summary
	case FailedCI:
		r.CI.RepairCount++
	case Rejection:
		r.Guards.ScannedCommit = ""
	}
	if len(r.Repair.Answers) > 0 && r.Repair.Cause != Rejection { // the answers to a Rejection are already in r.Amendments
		r.Amendments = append(r.Amendments, r.Repair.Answers...)
		r.invalidateReview()
	}
	r.Repair = nil
}

func stopForRepair(r *Record, _ Policy) bool {
	if r.Repair == nil {
		return false
	}
	if r.Repair.Environmental {
		r.raiseQuestion(AskBlocked, r.Repair.BlockedReason)
	} else {
		r.raiseQuestion(AskBlocked, "the fixer cannot continue: "+r.Repair.BlockedReason)
	}
	return true
}

func (r *Record) applyRepairAnswer(a Answer) {
	r.Repair.BlockedReason, r.Repair.Environmental = "", false
	r.Repair.recordAnswer(a)
	if r.Repair.Cause == FailedChecks {
		r.Checks.RetriedCommit = r.Head
	}
	switch a.Choice {
	case Skip: // skipping a fix is not an approval: the check, review or guard runs again
		r.closeRepair()
	case Manual:
		r.setHalt(Halt{State: Stopped, Cause: "a user is fixing the branch manually"})
		r.closeRepair()
	}
}

func (p *Repair) recordAnswer(a Answer) {
	if a.Text != "" {
		p.Answers = append(p.Answers, a.Text)
	}
}
