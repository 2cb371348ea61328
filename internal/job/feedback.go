package job

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/issue"
)

const (
	// maxFeedbackRounds is the number of feedback rounds after which the job raises a question. The limit prevents an
	// infinite loop with a bot that answers every reply.
	maxFeedbackRounds = 5
	// MaxFeedbackPerRound is the maximum number of comments sent to the fixer in one round.
	MaxFeedbackPerRound = 40
)

// Feedback is a writer's comment on the pull request or on an issue, or a writer's edit of an issue.
type Feedback struct {
	ID     string    `json:"id"`
	Digest string    `json:"digest,omitempty"` // hash of the text, so that an edited comment is new feedback
	Issue  issue.Key `json:"issue,omitempty"`  // 0 for the pull request
	IsEdit bool      `json:"is_edit,omitempty"`
	Thread string    `json:"thread,omitempty"`
	Author string    `json:"author"`
	Path   string    `json:"path,omitempty"`
	Line   int       `json:"line,omitempty"`
	Body   string    `json:"body"`
	// Context holds the earlier comments of the thread, and Hunk the diff hunk that the comment refers to.
	Context string `json:"context,omitempty"`
	Hunk    string `json:"hunk,omitempty"`
	// Reply is the fixer's response.
	Reply string `json:"reply,omitempty"`
}

// Key identifies this version of the feedback.
func (m Feedback) Key() string { return strings.TrimSpace(m.ID + " " + m.Digest) }

func (m Feedback) String() string {
	switch {
	case m.IsEdit:
		return fmt.Sprintf("a maintainer: I have edited #%s since the work began. The change must meet the issue as it now reads.", m.Issue)
	case m.Issue != "":
		return fmt.Sprintf("%s, on #%s: %s", m.Author, m.Issue, m.Body)
	case m.Path != "":
		return fmt.Sprintf("%s, on %s:%d: %s", m.Author, m.Path, m.Line, m.Body)
	}
	return fmt.Sprintf("%s: %s", m.Author, m.Body)
}

// formatWithContext returns m.String() followed by m.Context and m.Hunk.
func (m Feedback) formatWithContext() string {
	text := m.String()
	if m.Context != "" {
		text += "\n\nEarlier in its thread, oldest first:\n" + m.Context
	}
	if m.Hunk != "" {
		text += "\n\nThe diff hunk that it is on:\n" + m.Hunk
	}
	return text
}

// FeedbackReply is the fixer's answer to one comment.
type FeedbackReply struct {
	Comment int    `json:"comment" jsonschema:"the comment's number in the brief"`
	Text    string `json:"text" jsonschema:"to its author: what you changed, or your answer, or why you changed nothing"`
}

// FeedbackState tracks the processing of feedback on the pull request and the issues.
type FeedbackState struct {
	// Open lists the feedback of the current round that has no posted reply yet.
	Open []Feedback `json:"open,omitempty"`
	// Sent is set once Open has been sent to the fixer, and StartCommit is the head at that time.
	Sent        bool   `json:"sent,omitempty"`
	StartCommit string `json:"start_commit,omitempty"`
	// HandledKeys lists the keys of all handled comments and commands.
	HandledKeys []string `json:"handled_keys,omitempty"`
	// StartedAt is part of the reply markers in a stored round whose feedback has no Digest.
	StartedAt time.Time `json:"started_at,omitzero"`
	Rounds    int       `json:"rounds,omitempty"`
}

// enqueueFeedback adds to the next round. While the fixer or its work is under way, later comments wait.
func (r *Record) enqueueFeedback(items []Feedback) {
	if len(items) == 0 || r.Halt != nil || r.Question != nil && r.Question.Kind != AskCI {
		return
	}
	if r.Repair != nil && r.Repair.Changeset == (Changeset{}) { // otherwise the fixer's partial changes would be lost
		r.reopenRound()
	}
	if len(r.Feedback.Open) > 0 && r.Feedback.Sent {
		return
	}
	r.clearQuestion() // the comment may describe the fix for the CI failure
	r.Feedback.Sent = false
	for _, m := range items[:min(len(items), MaxFeedbackPerRound-len(r.Feedback.Open))] {
		r.markHandled(m.ID, m.Key())
		if r.Feedback.Open = append(r.Feedback.Open, m); m.IsEdit {
			r.setDigest(m.Issue, m.Digest)
			r.Consent.OverridesFeedback = false
		}
	}
}

// reopenRound discards the repair for the open feedback if its fixer is neither running nor finished, so that the feedback can change.
func (r *Record) reopenRound() {
	if p := r.Repair; p == nil || p.Cause != Comments || p.Implemented || p.BlockedReason != "" || len(p.Answers) > 0 || r.isRunning(Fix) {
		return
	}
	for _, m := range r.Feedback.Open {
		r.Amendments = slices.DeleteFunc(r.Amendments, func(text string) bool { return text == m.formatAmendment() })
	}
	r.Repair, r.Feedback.Sent = nil, false
	r.Feedback.Rounds--
	r.Review.FixCount++ // a cached fixer result would answer the earlier feedback
}

// discardDeletedFeedback removes the comments that were deleted, edited or resolved before the fixer acted on them.
func (r *Record) discardDeletedFeedback(existing map[string]bool) {
	isDeleted := func(m Feedback) bool { return !m.IsEdit && m.Digest != "" && !existing[m.Key()] }
	if !slices.ContainsFunc(r.Feedback.Open, isDeleted) {
		return
	}
	if r.reopenRound(); r.Feedback.Sent {
		return
	}
	r.Feedback.Open = slices.DeleteFunc(r.Feedback.Open, func(m Feedback) bool {
		if isDeleted(m) {
			r.unmarkHandled(m.Key())
		}
		return isDeleted(m)
	})
}

func (m Feedback) formatAmendment() string {
	m.Hunk = ""
	return "- " + m.formatWithContext()
}

func (r *Record) hasUnsentFeedback() bool { return len(r.Feedback.Open) > 0 && !r.Feedback.Sent }

// dispatchFeedback creates a repair for the open feedback, once the head is pushed and no running step can create
// another repair.
func (r *Record) dispatchFeedback() {
	idle := r.isHeadStable() && r.RemoteHead == r.Head && !r.isPartitioning() && !r.isRunning(Check, Review, TriageCI, MergeBase, Restack, Integrate, MergeRemote, Merge)
	if !r.hasUnsentFeedback() || r.Feedback.Rounds >= maxFeedbackRounds || r.HoldState.Label != "" || r.Takeover.Active || !idle {
		return
	}
	var text strings.Builder
	for i, m := range r.Feedback.Open {
		fmt.Fprintf(&text, "Comment %d, by %s\n\n", i+1, m.formatWithContext())
		// Inform the reviewer, which would otherwise object to the requested change.
		r.Amendments = append(r.Amendments, m.formatAmendment())
	}
	r.Feedback.Sent, r.Feedback.StartCommit = true, r.Head
	r.Feedback.Rounds++
	r.Repair = &Repair{Cause: Comments, Detail: text.String()}
	r.invalidateReview()
}

func (r *Record) recordReplies(c AgentResult) {
	for i := range r.Feedback.Open {
		r.Feedback.Open[i].Reply = c.Summary
		if j := slices.IndexFunc(c.Replies, func(reply FeedbackReply) bool { return reply.Comment == i+1 }); j >= 0 {
			r.Feedback.Open[i].Reply = c.Replies[j].Text
		}
	}
}

// listReplySteps returns a PostReply step once the resulting change is reviewed and pushed, or the pull request is
// already merged.
func listReplySteps(r *Record, policy Policy) []Step {
	alreadyMerged := r.Outcome != nil && r.Outcome.State == Merged && r.PullRequest != nil
	if len(r.Feedback.Open) == 0 || !alreadyMerged && (!r.Feedback.Sent || !r.IsPublished() || r.needsAnotherReview(policy) || r.Takeover.Active) {
		return nil
	}
	return []Step{{Kind: PostReply}}
}

// ReplyResult is the result of PostReply, which replies to the first entry of FeedbackState.Open.
type ReplyResult struct{}

func (ReplyResult) apply(r *Record, _ Step, _ Policy) { r.Feedback.Open = r.Feedback.Open[1:] }

func stopForFeedback(r *Record, _ Policy) bool {
	if !r.hasUnsentFeedback() || !r.IsPublished() || r.Feedback.Rounds < maxFeedbackRounds {
		return false
	}
	r.raiseQuestion(AskReview, fmt.Sprintf("drover has acted on %d rounds of comments, and there are more:\n%s", r.Feedback.Rounds, formatList(r.Feedback.Open)))
	r.Question.Subject = SubjectFeedback
	return true
}

func (r *Record) applyFeedbackAnswer(a Answer) {
	if a.Choice == Accept {
		r.Feedback.Open = nil
	} else {
		r.Feedback.Rounds = 0
	}
}
