package job

import (
	"cmp"
	"fmt"

	"github.com/drover/drover/internal/comment"
	"github.com/drover/drover/internal/issue"
)

// MergeConsent holds the merge requests and vetoes that writers have made in comments.
type MergeConsent struct {
	// MergeRequested is set by the comment `drover: merge`, which is equivalent to `drover merge` for this job.
	MergeRequested bool `json:"merge_requested,omitempty"`
	// MergeCommentKey identifies that comment. Deleting it clears MergeRequested and restores OverruledVeto.
	MergeCommentKey string `json:"merge_comment_key,omitempty"`
	OverruledVeto   string `json:"overruled_veto,omitempty"`
	// Veto describes a request not to merge. Only a later merge request clears the veto.
	Veto string `json:"veto,omitempty"`
	// OverridesFeedback is set while the merge request is newer than all feedback, so that a reviewer cannot derive a veto
	// from that feedback.
	OverridesFeedback bool `json:"overrides_feedback,omitempty"`
}

// MergeMode returns ExplicitMerge if a writer has requested the merge, and otherwise policy.MergeMode.
func (r *Record) MergeMode(policy Policy) MergeMode {
	if r.Consent.MergeRequested {
		return ExplicitMerge
	}
	return policy.MergeMode
}

// applyCommandAndVeto applies the command and the veto of m, each at most once.
func (r *Record) applyCommandAndVeto(m Message, baseTip string) {
	if m.Command != "" && r.markHandled(m.ID, m.commandKey()) {
		r.enqueueAcknowledgement(r.runCommand(m, baseTip), m.commandKey(), m.Issue)
	}
	if m.ForbidsMerge && r.markHandled(m.vetoKey(), m.vetoKey()) {
		r.vetoMerge(m.Author+" has asked that it not be merged", m.vetoKey(), m.Issue)
	}
	if m.IsFeedback && !r.isHandled(m.ID, m.Key()) {
		r.Consent.OverridesFeedback = false
	}
	// Past the limit, a context comment is queued as feedback, which raises the question about further rounds.
	if m.IsContext && r.Feedback.Rounds < maxFeedbackRounds && r.markHandled(m.ID, m.Key()) {
		if !r.Review.Outdated {
			r.Feedback.Rounds++
		}
		r.Amendments = append(r.Amendments, "- Not addressed to drover, by "+m.String())
		r.Consent.OverridesFeedback = false
		r.invalidateReview()
	}
}

func (r *Record) discardDeletedMergeCommand(existing map[string]bool) {
	if key := r.Consent.MergeCommentKey; r.Consent.MergeRequested && !existing[key] {
		r.unmarkHandled(key)
		r.Consent = MergeConsent{Veto: r.Consent.OverruledVeto}
	}
}

// runCommand executes m.Command and returns the kind of comment that acknowledges the command.
func (r *Record) runCommand(m Message, baseTip string) CommentKind {
	switch m.Command {
	case comment.Stop:
		r.Consent.MergeRequested = false
		r.setHalt(Halt{State: Stopped, Cause: fmt.Sprintf("%s stopped it with the comment `drover: stop`", m.Author)})
		return CommentStopped
	case comment.Resume:
		if r.MergeGate.ConsecutiveErrors = 0; r.Halt != nil {
			r.clearHalt(baseTip)
		}
		if r.Takeover.Active {
			r.PullRequest.Reclaimed = true
		}
		return CommentResumed
	}
	r.Consent.OverruledVeto = cmp.Or(r.Consent.Veto, r.Consent.OverruledVeto)
	r.clearVeto()
	r.Consent.MergeRequested, r.Consent.MergeCommentKey, r.MergeGate.ConsecutiveErrors = true, m.commandKey(), 0
	return CommentMergeRequested
}

// vetoMerge blocks the merge and queues an acknowledgement on issue, or on the pull request if issue is 0.
func (r *Record) vetoMerge(reason, key string, issueKey issue.Key) {
	if r.Consent.Veto == "" {
		r.enqueueAcknowledgement(CommentVeto, key, issueKey)
	}
	r.Consent = MergeConsent{Veto: reason}
}

func (r *Record) clearVeto() {
	if r.Consent.Veto != "" { // the amendment prevents the reviewer from reporting the same veto again
		r.Amendments = append(r.Amendments, "A maintainer has since allowed the merge, which overrules earlier requests not to merge.")
	}
	r.cancelComments(CommentVeto)
	r.Consent.Veto, r.Consent.OverridesFeedback = "", true
}

// applyReviewerVeto applies a request not to merge that the reviewer quoted from the maintainers' text.
func (r *Record) applyReviewerVeto(quotation string) {
	if quotation != "" && r.Consent.Veto == "" && !r.Consent.OverridesFeedback {
		r.vetoMerge(fmt.Sprintf("a maintainer has asked that it not be merged (%q)", quotation), fmt.Sprint("veto ", len(r.Amendments)), r.Issue)
	}
}
