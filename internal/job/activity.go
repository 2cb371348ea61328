package job

import (
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/comment"
	"github.com/drover/drover/internal/issue"
)

// Activity is the user activity on a job's open issues and pull request.
type Activity struct {
	Issues      map[issue.Key]IssueActivity
	PullRequest *PullRequestActivity // nil unless the job has an open pull request
	// Messages lists the unhandled comments by writers, oldest first.
	Messages []Message
	// Keys holds the keys of all the comments that exist, pending or not. It is nil if they were not read.
	Keys map[string]bool
}

// IssueActivity is the current state of one issue.
type IssueActivity struct {
	Digest string // hash of the issue's title and body
	// UntrustedEditor is set if Digest has changed, and someone without write access has edited the issue.
	UntrustedEditor string
	HoldLabels      []string
}

// Message is a classified comment by a writer.
type Message struct {
	Feedback
	CreatedAt    time.Time
	Command      comment.Command
	ForbidsMerge bool
	IsFeedback   bool // the text is input for the fixer
	// IsContext is set if its text asks nothing of the fixer, and may still be a reason not to merge.
	IsContext bool
	IsAnswer  bool // the text has the syntax of an answer to a question
}

// commandKey and vetoKey track the command and the veto separately from the text, so that editing a comment does not
// repeat its command.
func (m Message) commandKey() string { return m.ID + "!" + string(m.Command) }
func (m Message) vetoKey() string    { return m.ID + "!veto" }

// ListKeys returns the message's entries for Activity.Keys.
func (m Message) ListKeys() []string { return []string{m.Key(), m.commandKey()} }

// IsPending reports whether the command, the veto or the feedback of m is unhandled.
func (r *Record) IsPending(m Message) bool {
	return m.Command != "" && !r.isHandled(m.ID, m.commandKey()) || m.ForbidsMerge && !r.isHandled(m.vetoKey(), m.vetoKey()) ||
		(m.IsFeedback || m.IsContext) && !r.isHandled(m.ID, m.Key())
}

// isHandled reports whether HandledKeys contains key or the bare id, which covers the command and every version of the
// text of a comment. An answer is handled by its bare id, which must not cover a veto in it.
func (r *Record) isHandled(id, key string) bool {
	return slices.Contains(r.Feedback.HandledKeys, id) || slices.Contains(r.Feedback.HandledKeys, key)
}

// markHandled adds key to HandledKeys and reports whether key was new.
func (r *Record) markHandled(id, key string) bool {
	if r.isHandled(id, key) {
		return false
	}
	r.Feedback.HandledKeys = append(r.Feedback.HandledKeys, key)
	return true
}

// IssueTracking stores the last known text digests of the job's issues, and whether the issues must be read again.
type IssueTracking struct {
	// HasBaseline is set once the comments that predate the job have been marked as handled.
	HasBaseline bool `json:"has_baseline,omitempty"`
	// Digests maps each issue to the hash of the title and body last passed to the agents.
	Digests map[issue.Key]string `json:"digests,omitempty"`
	// UntrustedEdit describes an edit by an untrusted user that no writer has approved.
	UntrustedEdit string `json:"untrusted_edit,omitempty"`

	// The following fields are not persisted: a resumed job reads its issues again.
	ReviewKey string `json:"-"` // identifies the review before which the issues were last read
	Requested bool   `json:"-"`
}

// TracksActivity reports whether the job rereads its issues while running. Plan jobs and partition-only jobs do not.
func (r *Record) TracksActivity() bool {
	return r.Outcome == nil && r.Kind == ChangeJob
}

// RequestObservation makes a running job read its issues and its pull request again.
func (r *Record) RequestObservation() { r.IssueTracking.Requested = true }

// IsObserving reports whether an Observe step is running.
func (r *Record) IsObserving() bool { return r.isRunning(Observe) }

func formatReviewKey(s Step) string { return fmt.Sprint(s.Commit, " ", s.Attempt) }

// prependObserveStep removes from steps the agent calls that must wait for an observation, and prepends an Observe
// step if one is required or requested.
func (r *Record) prependObserveStep(steps []Step, policy Policy) []Step {
	if !r.TracksActivity() {
		return steps
	}
	o, required := r.IssueTracking, false
	steps = slices.DeleteFunc(steps, func(s Step) bool {
		outdated := s.IsCall() && !o.HasBaseline || s.Kind == Review && o.ReviewKey != formatReviewKey(s)
		required = required || outdated
		return outdated
	})
	if !required && !o.Requested {
		return steps
	}
	observe := func(*Record, Policy) []Step {
		return []Step{{Kind: Observe, Attempt: r.Review.Attempts, Optional: !required}}
	}
	return append(r.collectSteps([]phase{observe}, policy), steps...)
}

// racesWithObserve reports whether s must wait for a running step. An observation concurrent with drover's own write
// of labels or of the draft flag could attribute that write to a user.
func (r *Record) racesWithObserve(s Step) bool {
	return s.Kind == Observe && r.isRunning(Label, WritePullRequest) || (s.Kind == Label || s.Kind == WritePullRequest) && r.isRunning(Observe)
}

// ObserveResult is the result of Observe.
type ObserveResult struct {
	Activity Activity
	// Validated is set if the issues are the versions validated at job creation, so their hold labels count as overridden.
	Validated bool
}

func (o ObserveResult) apply(r *Record, s Step, _ Policy) {
	if !s.Optional {
		r.IssueTracking.ReviewKey = formatReviewKey(s)
	}
	r.applyActivity(o.Activity, o.Validated, "")
}

// applyActivity applies the user activity a to the record. overridesHolds is set if a user requested the job
// explicitly.
func (r *Record) applyActivity(a Activity, overridesHolds bool, baseTip string) {
	if !r.TracksActivity() {
		return
	}
	if !r.IssueTracking.HasBaseline {
		r.setBaseline(a.Messages)
	}
	if a.Keys != nil {
		r.discardDeletedMergeCommand(a.Keys)
		r.discardDeletedFeedback(a.Keys)
	}
	for _, m := range a.Messages {
		r.applyCommandAndVeto(m, baseTip)
	}
	r.applyPullRequestActivity(a.PullRequest)
	r.updateHoldState(a, overridesHolds)
	items := r.listEdits(a.Issues)
	for _, m := range a.Messages {
		if (m.IsFeedback || m.IsContext) && !r.isHandled(m.ID, m.Key()) && !r.isExcluded(m.Issue) {
			items = append(items, m.Feedback)
		}
	}
	r.enqueueFeedback(items)
}

func (r *Record) isExcluded(key issue.Key) bool {
	task := r.Task(key)
	return task != nil && task.isExcluded()
}

// setBaseline marks as handled the issue comments that are already part of every agent's prompt and need no reply.
func (r *Record) setBaseline(messages []Message) {
	r.IssueTracking.HasBaseline = true
	for _, m := range messages {
		if m.Issue == "" {
			continue
		}
		predatesJob := m.CreatedAt.Before(r.StartedAt)
		if m.Command != "" && predatesJob {
			r.markHandled(m.ID, m.commandKey())
		}
		if (m.IsFeedback || m.IsContext) && (predatesJob || m.IsAnswer || !r.hasChanges()) {
			r.markHandled(m.ID, m.Key())
		}
	}
}

// listEdits returns a Feedback for each issue whose text a writer has changed.
func (r *Record) listEdits(issues map[issue.Key]IssueActivity) (edits []Feedback) {
	o := &r.IssueTracking
	o.UntrustedEdit = ""
	for _, issueKey := range r.Issues() {
		switch issue, open := issues[issueKey]; {
		case !open || issue.Digest == o.Digests[issueKey]:
		case o.Digests[issueKey] == "" && issue.UntrustedEditor == "" || r.isRewritingIssue(issueKey):
			r.setDigest(issueKey, issue.Digest)
		case r.isExcluded(issueKey):
		case issue.UntrustedEditor != "":
			o.UntrustedEdit = fmt.Sprintf("%s, who has no write access, edited #%s after the job began", issue.UntrustedEditor, issueKey)
			if key := fmt.Sprintf("#%s untrusted edit", issueKey); r.markHandled(key, key) {
				r.enqueueAcknowledgement(CommentUntrustedEdit, key, issueKey)
			}
		default:
			// The key count makes the ID unique if the issue is edited to the same text twice.
			edits = append(edits, Feedback{ID: fmt.Sprintf("#%s edit %d", issueKey, len(r.Feedback.HandledKeys)), Issue: issueKey, Digest: issue.Digest, IsEdit: true})
		}
	}
	return edits
}

// unmarkHandled removes the key of a deleted comment from HandledKeys, in case the read that missed the comment was stale.
func (r *Record) unmarkHandled(key string) {
	r.Feedback.HandledKeys = slices.DeleteFunc(r.Feedback.HandledKeys, func(taken string) bool { return taken == key })
}

// isRewritingIssue reports whether drover may be editing the issue to narrow its scope to one part.
func (r *Record) isRewritingIssue(key issue.Key) bool {
	return key == r.Issue && r.Partition != nil && r.Partition.Stage == PartitionApproved
}

func (r *Record) setDigest(key issue.Key, digest string) {
	if r.IssueTracking.Digests == nil {
		r.IssueTracking.Digests = map[issue.Key]string{}
	}
	r.IssueTracking.Digests[key] = digest
}
