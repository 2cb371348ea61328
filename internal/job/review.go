package job

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/textutil"
)

const (
	// maxConsecutiveRejections is the number of consecutive reviews with blocking findings at which the job raises a
	// question.
	maxConsecutiveRejections = 3
)

// Severity is the importance of a Finding.
type Severity string

// Critical and warning findings go to the fixer. Suggestions are listed in the pull request.
const (
	Critical   Severity = "critical"
	Warning    Severity = "warning"
	Suggestion Severity = "suggestion"
)

// Finding is a problem that a reviewer reports.
type Finding struct {
	Severity Severity `json:"severity"`
	File     string   `json:"file,omitempty" jsonschema:"path from the root of the repository"`
	Line     int      `json:"line,omitempty"`
	Message  string   `json:"message" jsonschema:"what is wrong, when it shows, and what would fix it"`
}

func (f Finding) String() string {
	switch {
	case f.File == "":
		return fmt.Sprintf("%s: %s", f.Severity, f.Message)
	case f.Line <= 0:
		return fmt.Sprintf("%s, %s: %s", f.Severity, textutil.FormatCodeSpan(f.File), f.Message)
	}
	return fmt.Sprintf("%s, %s: %s", f.Severity, textutil.FormatCodeSpan(fmt.Sprintf("%s:%d", f.File, f.Line)), f.Message)
}

// FormatFindings formats findings as a Markdown list.
func FormatFindings(findings []Finding) string { return formatList(findings) }

// FilterBlocking returns the findings that prevent approval: all except suggestions.
func FilterBlocking(findings []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Severity == Suggestion })
}

// ReviewState is the state of the review and fix loop.
type ReviewState struct {
	ApprovedCommit string `json:"approved_commit,omitempty"` // the head that passed review
	// BaseCommit is the base commit of ApprovedCommit. EquivalentCommit is a later head with an identical diff.
	BaseCommit       string `json:"base_commit,omitempty"`
	EquivalentCommit string `json:"equivalent_commit,omitempty"`
	Accepted         bool   `json:"accepted,omitempty"` // a user approved the head despite the reviewer's findings
	// Outdated is set while there is text from a maintainer that no review has seen.
	Outdated bool `json:"outdated,omitempty"`

	Findings []Finding `json:"findings,omitempty"` // of the latest review
	Flags    []Flag    `json:"flags,omitempty"`    // of all reviews
	Summary  string    `json:"summary,omitempty"`
	Reply    string    `json:"reply,omitempty"` // the fixer's response to Findings

	Attempts              int `json:"attempts,omitempty"`
	Rounds                int `json:"rounds,omitempty"`
	BlockingFindingCount  int `json:"blocking_finding_count,omitempty"` // blocking findings, over all rounds
	FixCount              int `json:"fix_count,omitempty"`              // calls of the fixer, for any cause
	ConsecutiveRejections int `json:"consecutive_rejections,omitempty"` // reviews with blocking findings since the last approval or answer
	InvalidResultCount    int `json:"invalid_result_count,omitempty"`   // consecutive calls without a usable result
}

// isReviewed reports whether the current head is stable and has passed the checks and a review.
func (r *Record) isReviewed() bool { return r.Review.ApprovedCommit == r.Head && r.isHeadStable() }

// IsApproved reports whether the head is reviewed, the specialists have finished and no guard violation remains.
func (r *Record) IsApproved() bool {
	return r.isReviewed() && r.Specialists.Finished && len(r.Guards.Violations) == 0
}

// invalidateReview marks the review as outdated and changes the next review's step ID, so that no cached result is
// reused.
func (r *Record) invalidateReview() {
	r.Review.Outdated = true
	r.Review.Attempts++
}

// needsAnotherReview reports whether an approved head must be reviewed again, which is required only if drover will
// merge the head.
func (r *Record) needsAnotherReview(policy Policy) bool {
	return r.Review.Outdated && r.MergeMode(policy) != NoMerge
}

func listReviewSteps(r *Record, policy Policy) []Step {
	approved := (r.isReviewed() || r.Review.EquivalentCommit == r.Head) && !r.needsAnotherReview(policy)
	if !r.isHeadStable() || !r.hasPassedChecks(policy) || approved || r.isRunning(MergeBase, Restack, TriageCI) || r.Review.ConsecutiveRejections >= maxConsecutiveRejections {
		return nil
	}
	return []Step{{Kind: Review, Attempt: r.Review.Attempts}}
}

func (r *Record) applyReviewResult(s Step, c AgentResult) {
	review := &r.Review
	missedText := s.Attempt != review.Attempts // invalidateReview was called while it ran
	review.Attempts++
	if c.isAborted() {
		return
	}
	blocking := FilterBlocking(c.Findings)
	// An incomplete review without blocking findings is not an approval.
	if failure := cmp.Or(c.Failure, c.blockingReason()); failure != "" && len(blocking) == 0 {
		r.recordInvalidResult(&review.InvalidResultCount, "the reviewer gave no verdict: "+failure)
		return
	}
	review.Rounds++
	r.addFlags(c.Flags)
	review.Findings, review.Summary, review.Reply = c.Findings, c.Summary, ""
	review.InvalidResultCount, review.Accepted, review.Outdated = 0, false, missedText
	r.applyReviewerVeto(c.Veto)
	if len(blocking) == 0 {
		r.approveCommit(s.Commit)
		review.ConsecutiveRejections = 0
		return
	}
	if review.ApprovedCommit == s.Commit {
		review.ApprovedCommit, review.EquivalentCommit = "", ""
	}
	review.BlockingFindingCount += len(blocking)
	if review.ConsecutiveRejections++; review.ConsecutiveRejections < maxConsecutiveRejections {
		r.Repair = review.newRepair()
	}
}

func (v *ReviewState) newRepair() *Repair {
	return &Repair{Cause: ReviewFindings, Detail: FormatFindings(FilterBlocking(v.Findings))}
}

func stopForReview(r *Record, _ Policy) bool {
	if r.Review.ConsecutiveRejections < maxConsecutiveRejections {
		return false
	}
	r.raiseQuestion(AskReview, fmt.Sprintf("%d consecutive reviews had blocking findings. The last one says:\n%s", maxConsecutiveRejections, FormatFindings(FilterBlocking(r.Review.Findings))))
	return true
}

func applyReviewAnswer(r *Record, a Answer, _ Policy) {
	if r.Question.Subject == SubjectFeedback {
		r.applyFeedbackAnswer(a)
		return
	}
	r.Review.ConsecutiveRejections = 0
	if a.Choice == Accept {
		r.approveCommit(r.Question.Commit)
		r.Review.Accepted = true
		return
	}
	r.Repair = r.Review.newRepair()
	r.Repair.recordAnswer(a)
}
