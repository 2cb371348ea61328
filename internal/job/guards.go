package job

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/guard"
)

// GuardState holds the guards' results for the branch.
type GuardState struct {
	ScannedCommit string            `json:"scanned_commit,omitempty"` // the head that was last scanned
	Violations    []guard.Violation `json:"violations,omitempty"`
	// ChangesCode is set if the branch changes files other than documentation.
	ChangesCode bool `json:"changes_code,omitempty"`
	// CodeDigest identifies the changed files that are neither documentation nor tests. It is empty if there are none.
	CodeDigest string `json:"code_digest,omitempty"`
	// Empty is set if the branch has no net diff.
	Empty bool `json:"empty,omitempty"`

	Approved []guard.Violation `json:"approved,omitempty"` // approved by a user
	// Rejected lists the violations that a reviewer flagged and a user rejected. Each is reported again while the file is
	// unchanged.
	Rejected     []guard.Violation `json:"rejected,omitempty"`
	SelfAuthored []guard.Violation `json:"self_authored,omitempty"` // caused by files that drover wrote
}

// blocksPush reports whether a violation forbids pushing the branch. Such a violation stops work immediately; other
// violations are raised when the work is finished.
func (g GuardState) blocksPush() bool {
	return slices.ContainsFunc(g.Violations, guard.Violation.BlocksPush)
}

func (g GuardState) listHeadViolations() []guard.Violation {
	return slices.DeleteFunc(slices.Clone(g.Violations), func(h guard.Violation) bool { return h.HistoryOnly })
}

// SubjectFilteredPaths is the subject of a guard question about paths under a git filter. Such paths cannot be
// approved.
const SubjectFilteredPaths Subject = "git-filter"

// selectQuestionViolations returns the violations for the next guard question. Paths under a git filter get a separate
// question.
func (g GuardState) selectQuestionViolations() []guard.Violation {
	if filtered := slices.DeleteFunc(g.listHeadViolations(), func(h guard.Violation) bool { return h.Kind != guard.GitFilter }); len(filtered) > 0 {
		return filtered
	}
	return g.listHeadViolations()
}

// canPushHead reports whether the head has been scanned and may be pushed.
func (r *Record) canPushHead() bool {
	rejected := r.Repair != nil && r.Repair.Cause == Rejection
	return r.Guards.ScannedCommit == r.Head && !r.Guards.blocksPush() && !rejected && r.UnmergedRemoteHead == "" && r.RebaseOnto == ""
}

// needsHistoryRewrite reports whether only the history has content that must not be pushed: push-blocking violations
// that are absent from the head's tree, or commits that were removed from the base.
func (r *Record) needsHistoryRewrite() bool {
	g := r.Guards
	return r.RebaseOnto != "" || g.ScannedCommit == r.Head && g.blocksPush() && !slices.ContainsFunc(g.listHeadViolations(), guard.Violation.BlocksPush)
}

func listGuardSteps(r *Record, _ Policy) []Step {
	switch {
	case r.Head == r.BaseCommit:
		return nil
	case r.Guards.ScannedCommit != r.Head:
		return []Step{{Kind: Scan}}
	case r.needsHistoryRewrite() && !r.isRunning(Integrate, MergeRemote):
		return []Step{{Kind: RewriteHistory}}
	}
	return nil
}

// ScanResult is the result of Scan.
type ScanResult struct {
	Violations         []guard.Violation // unapproved violations only
	ChangesCode, Empty bool
	CodeDigest         string
	// MatchesApproved is set if the head's diff is identical to the approved diff.
	MatchesApproved bool
}

func (sc ScanResult) apply(r *Record, s Step, _ Policy) {
	r.transferAudit(s.Commit, sc.CodeDigest, sc.MatchesApproved)
	r.Guards.CodeDigest = sc.CodeDigest
	r.Guards.ScannedCommit, r.Guards.Violations, r.Guards.ChangesCode, r.Guards.Empty = s.Commit, sc.Violations, sc.ChangesCode, sc.Empty
	if sc.MatchesApproved {
		r.Review.EquivalentCommit = s.Commit
	}
}

// RewriteHistoryResult is the result of RewriteHistory: the same change on rewritten commits.
type RewriteHistoryResult struct {
	Head       string
	BaseCommit string // empty if unchanged
}

func (sc RewriteHistoryResult) apply(r *Record, _ Step, _ Policy) {
	r.Head, r.BaseCommit, r.RebaseOnto = sc.Head, cmp.Or(sc.BaseCommit, r.BaseCommit), ""
	r.Guards.ScannedCommit, r.Guards.Violations = "", nil
}

func stopForBlockedPush(r *Record, policy Policy) bool {
	return r.Guards.blocksPush() && stopForGuards(r, policy)
}

func stopForGuards(r *Record, _ Policy) bool {
	violations := r.Guards.selectQuestionViolations()
	if len(violations) == 0 {
		return false
	}
	if violations[0].Kind == guard.GitFilter {
		r.raiseQuestion(AskGuard, "the change has not been pushed and cannot be approved, because these files would reach the remote unfiltered:\n"+formatList(violations)+
			"\n\nAnswer `reject` to have these changes undone, then commit them yourself from a clone that has the filter set up.")
		r.Question.Subject = SubjectFilteredPaths
		return true
	}
	text := "the change needs a person's approval:\n"
	if r.Guards.blocksPush() {
		text = "the change has not been pushed, and needs a person's approval first:\n"
	}
	r.raiseQuestion(AskGuard, text+formatList(violations))
	return true
}

func applyGuardAnswer(r *Record, a Answer, _ Policy) {
	violations := r.Guards.selectQuestionViolations()
	r.Guards.Violations = nil
	if a.Choice == Approve {
		r.Guards.Approved = append(r.Guards.Approved, violations...)
		r.Guards.ScannedCommit = ""
		return
	}
	// The repair blocks pushing until the fixer's changes have been scanned.
	r.Repair = &Repair{Cause: Rejection, Detail: formatList(violations)}
	r.Repair.recordAnswer(a)
	r.Guards.Rejected = append(r.Guards.Rejected, slices.DeleteFunc(slices.Clone(violations), func(h guard.Violation) bool { return !r.hasFlag(FlagKind(h.Kind)) })...)
	// Inform the reviewer, which would otherwise request the rejected change again.
	r.Amendments = append(r.Amendments, strings.TrimSpace("The maintainers refused these, whatever the issue says:\n"+formatList(violations)+"\n"+a.Text))
}

// clearGuardFlags removes the flags that trigger a guard, so that the next review reevaluates the reworked change.
func (r *Record) clearGuardFlags() {
	r.Review.Flags = slices.DeleteFunc(r.Review.Flags, Flag.triggersGuard)
}
