package forgetest

import (
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
)

// PullRequestCommenter simulates user comments on the pull requests of a TestForge.
type PullRequestCommenter interface {
	// CommentOnPullRequest adds a comment to the pull request's conversation.
	CommentOnPullRequest(actor User, number int, body string)
}

// HostedForge is a TestForge with a server, which provides CI, reviews and branch protection.
type HostedForge interface {
	PullRequestCommenter
	// CommentOnLine submits a review that holds one comment on a line of the new version of a file.
	CommentOnLine(actor User, number int, path string, line int, body string)
	ApprovePullRequest(actor User, number int, body string)
	RequestChanges(actor User, number int, body string)
	// ListReviewers returns the logins whose review is currently requested.
	ListReviewers(number int) []string
	RemoveReviewer(number int, reviewer User)
	// EditLastComment replaces the newest comment on an issue, as that comment's author.
	EditLastComment(key issue.Key, body string)
	// SetCheck reports a check's state on commit. WriteCheckLog returns as much of log as the forge stores, and at least
	// the first line.
	SetCheck(commit, name string, state forge.CheckState, log string)
	// ProtectBranch sets the rules for merging into main. Writers can still push to main.
	ProtectBranch(BranchProtection)
}

// BranchProtection holds the merge rules of a branch.
type BranchProtection struct {
	RequiredApprovals int
	RequiredChecks    []string // names of the checks that must pass
	RequireUpToDate   bool     // the head branch must contain the base's tip
}
