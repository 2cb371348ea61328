package forge

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	"github.com/drover/drover/internal/sanitize"
)

// PullRequestSummary is an entry in the list of open pull requests.
type PullRequestSummary struct {
	Number int
	Head   string // the head branch; empty if the branch is in a fork
	Base   string
	// Files lists the changed paths, if the forge returns them without extra requests. The list may be truncated.
	Files []string
}

// PullRequestLifecycle reads the status and checks of pull requests, replies to comments, and merges.
type PullRequestLifecycle interface {
	// GetPullRequestStatuses reads pull requests in any state, in as few requests as the forge allows. Nonexistent numbers
	// are omitted.
	GetPullRequestStatuses(ctx context.Context, numbers []int) (map[int]PullRequestStatus, error)
	// ListChecks returns the latest run of each CI check on commit.
	ListChecks(ctx context.Context, commit string) ([]Check, error)
	// WriteCheckLog writes the available output of a finished check to w. The output may be only check.Description.
	WriteCheckLog(ctx context.Context, check Check, w io.Writer) error
	// ReplyToComment posts body in the thread of comment if there is one and the forge supports threads, and otherwise in
	// the conversation. In both cases the reply then appears in PullRequestStatus.ReviewComments.
	ReplyToComment(ctx context.Context, number int, comment ReviewComment, body sanitize.Text) error
	// MergePullRequest merges a pull request if its head is still options.HeadCommit. It never bypasses the forge's rules
	// and never deletes the branch. queued is true if the pull request was added to a merge queue instead. In addition to
	// the common errors, it returns ErrHeadMoved, ErrBehind or a *MergeBlockedError.
	MergePullRequest(ctx context.Context, number int, options MergeOptions) (queued bool, err error)
}

// PullRequestStatus is a pull request with its head commit, checks and comments.
type PullRequestStatus struct {
	PullRequest
	// HeadCommit is the head known to the forge, which can lag behind a push. After a merge it is the merged head.
	HeadCommit string
	Checks     []Check // the checks of HeadCommit
	// Queued is true while the pull request is in a merge queue.
	Queued bool
	// ReviewComments holds the comments of all authors, oldest first. Draft reviews and empty comments are omitted.
	ReviewComments []ReviewComment
}

// CheckState is the state of a check. Skipped and neutral checks map to CheckSuccess; canceled and timed-out checks
// map to CheckFailure.
type CheckState string

// The states of a check.
const (
	CheckPending CheckState = "pending"
	CheckSuccess CheckState = "green"
	CheckFailure CheckState = "red"
)

// Check is the result of one CI check on a commit.
type Check struct {
	Name  string // stable across commits
	State CheckState
	// RunID is the forge's opaque identifier of this run of the check. It changes after a re-run.
	RunID string
	// RerunGroup, if not empty, is shared by the failing checks that one RerunCheck call restarts together.
	RerunGroup  string
	URL         string
	Description string
}

// ReviewComment is a comment on a pull request: in the conversation, in a review, or on a line.
type ReviewComment struct {
	ID        string // stable, and unique within the pull request
	Author    string
	Body      string
	CreatedAt time.Time
	// ThreadID is the forge's identifier of the comment's thread, or empty.
	ThreadID string
	Resolved bool // the thread is marked as resolved, or the review is dismissed
	Path     string
	Line     int
	// DiffHunk is the diff context of a line comment, if the forge stores it.
	DiffHunk string
	// Approves is true for an approving review, and RequestsChanges for a review that requests changes. Both kinds are
	// listed even if Body is empty.
	Approves, RequestsChanges bool
}

// MergeOptions are the parameters of MergePullRequest.
type MergeOptions struct {
	HeadCommit string // the head that was checked
	// BaseCommit is the base branch tip that HeadCommit was checked against. Forges that support it require a match.
	BaseCommit string
	Method     MergeMethod
	// Title and Message form the message of the squash or merge commit. MethodRebase ignores both.
	Title   sanitize.Text
	Message sanitize.Text
}

// MergeMethod is a value of merge.method.
type MergeMethod string

// The merge methods.
const (
	MethodSquash MergeMethod = "squash"
	MethodMerge  MergeMethod = "merge"  // a merge commit
	MethodRebase MergeMethod = "rebase" // the branch's commits, replayed on the base with no merge commit
)

var (
	// ErrHeadMoved indicates that the merge was rejected because the head differs from MergeOptions.HeadCommit.
	ErrHeadMoved = errors.New("the pull request's head has moved")
	// ErrBehind indicates that the base must be merged into the branch before the pull request can be merged.
	ErrBehind = errors.New("the branch must be brought up to date with its base")
)

// MergeBlockedError indicates that the forge's rules do not allow the merge yet.
type MergeBlockedError struct {
	// Code identifies the unmet requirement: a fixed word, followed by any parameters from the forge. A job comments once
	// for each code, so a code must not change when Reason is reworded. It is not needed if Manual is set.
	Code string
	// Reason is a human-readable description of the unmet requirement.
	Reason string
	// Manual is true if the cause is not a branch rule but a problem that a maintainer must fix.
	Manual bool
}

func (r *MergeBlockedError) Error() string { return "the forge refuses the merge: " + r.Reason }

// Rerunner is an optional interface for re-running a failing check.
type Rerunner interface {
	// RerunCheck restarts check. It returns false and has no effect if the forge cannot re-run check.
	RerunCheck(ctx context.Context, check Check) (bool, error)
}

// MergeQueue is implemented by every forge whose MergePullRequest can return queued.
type MergeQueue interface {
	// DequeuePullRequest removes a pull request from the merge queue. It is a no-op if the pull request is not queued.
	DequeuePullRequest(ctx context.Context, number int) error
}

// Requirements lists the unmet rules for a merge.
type Requirements []struct{ code, text string }

// Add appends a rule. code is as in MergeBlockedError.Code.
func (r *Requirements) Add(code, text string) {
	*r = append(*r, struct{ code, text string }{code, text})
}

// FormatCode returns the MergeBlockedError.Code for all the rules.
func (r Requirements) FormatCode() string {
	codes := make([]string, len(r))
	for i, rule := range r {
		codes[i] = rule.code
	}
	return strings.Join(codes, ", ")
}

// JoinTexts joins the descriptions of the rules with separator.
func (r Requirements) JoinTexts(separator string) string {
	texts := make([]string, len(r))
	for i, rule := range r {
		texts[i] = rule.text
	}
	return strings.Join(texts, separator)
}
