package job

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/issue"
)

// CommentKind is the type of a PendingComment.
type CommentKind string

// CommentKind values.
const (
	CommentQuestion        CommentKind = "question"
	CommentFailure         CommentKind = "failure"
	CommentSpec            CommentKind = "spec"
	CommentMergeBlocked    CommentKind = "refusal" // the forge's reason for rejecting the merge
	CommentDeferred        CommentKind = "put-back"
	CommentPullRequestLink CommentKind = "pull" // an epic's link to its pull request

	// The following kinds acknowledge a user action.
	CommentStopped        CommentKind = "stopped"
	CommentResumed        CommentKind = "resumed"
	CommentMergeRequested CommentKind = "go-ahead"
	CommentVeto           CommentKind = "veto"
	CommentTakeover       CommentKind = "takeover"
	CommentUntrustedEdit  CommentKind = "untrusted-edit"
)

// isImmediate reports whether comments of kind k are posted without waiting for the job to become idle.
func (k CommentKind) isImmediate() bool {
	return slices.Contains([]CommentKind{CommentSpec, CommentStopped, CommentResumed, CommentMergeRequested, CommentVeto, CommentTakeover, CommentUntrustedEdit}, k)
}

// PendingComment is a comment that is queued for posting.
type PendingComment struct {
	Kind  CommentKind `json:"kind"`
	Issue issue.Key   `json:"issue"` // 0 for the pull request
	// ID is embedded in the comment as a marker, to prevent duplicates. The ID is unpredictable, so the marker cannot be
	// forged in advance.
	ID string `json:"id"`
}

func (r *Record) enqueueComment(n PendingComment) (id string) {
	n.Issue = cmp.Or(n.Issue, r.Issue)
	n.ID = fmt.Sprintf("%s.%d-%s", n.Issue, r.UpdatedAt.UnixNano()+int64(r.Revision), n.Kind)
	r.PendingComments = append(r.PendingComments, n)
	return n.ID
}

// enqueueAcknowledgement inserts a comment before the first non-immediate comment. The ID is key, so that another
// machine that handles the same user comment posts no duplicate.
func (r *Record) enqueueAcknowledgement(kind CommentKind, key string, issueKey issue.Key) {
	index := slices.IndexFunc(r.PendingComments, func(n PendingComment) bool { return !n.Kind.isImmediate() })
	if index < 0 {
		index = len(r.PendingComments)
	}
	r.PendingComments = slices.Insert(r.PendingComments, index, PendingComment{Kind: kind, Issue: issueKey, ID: key})
}

// cancelComments removes the pending comments of the given kind.
func (r *Record) cancelComments(kind CommentKind) {
	r.PendingComments = slices.DeleteFunc(r.PendingComments, func(n PendingComment) bool { return n.Kind == kind })
}

// listCommentSteps returns a Comment step immediately for specs and acknowledgements. Other comments wait for the pull
// request, so that they can link to it.
func listCommentSteps(r *Record, policy Policy) []Step {
	pending := len(listPullRequestSteps(r, policy)) > 0 && !slices.Contains(r.FailedStepKinds, WritePullRequest)
	if len(r.PendingComments) == 0 || !r.PendingComments[0].Kind.isImmediate() && (pending || !r.isIdle(policy)) {
		return nil
	}
	return []Step{{Kind: Comment}}
}

// CommentResult is the result of Comment.
type CommentResult struct{ Comment PendingComment }

func (c CommentResult) apply(r *Record, _ Step, _ Policy) {
	r.PendingComments = slices.DeleteFunc(r.PendingComments, func(n PendingComment) bool { return n == c.Comment })
}
