// Package forge defines the interface to the service that hosts the code and the pull requests, and the errors that all
// adapters share.
//
// An adapter only translates between drover's types and the service's API: it contains no policy and never retries a
// write. A read returns either the complete result or an error, never a partial result. All methods are safe for
// concurrent use.
package forge

import (
	"context"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/board/linkparser"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/tracker"
)

// Forge is a service that is both the code host and the tracker of a repository.
type Forge interface {
	CodeHost
	tracker.Tracker
}

// CodeHost is the service that hosts a repository's branches, pull requests and CI.
type CodeHost interface {
	// Info returns static repository metadata without sending a request.
	Info() Info
	tracker.AccessChecker
	PullRequestClient
	PullRequestLifecycle
	ParticipantClient
	// ListOpenPullRequests returns all open pull requests, including pull requests from forks.
	ListOpenPullRequests(ctx context.Context) ([]PullRequestSummary, error)
}

// Info describes a repository.
type Info struct {
	Repo string // "acme/shop"; empty for the local board
	URL  string // the web URL, without a trailing slash; empty for the local board
	// GitUser and GitPassword are git's HTTP credentials for the repository.
	GitUser, GitPassword string
	// TemplatePaths are the case-insensitive paths at which the forge looks for a pull request template, in priority
	// order.
	TemplatePaths []string
	// CodeOwnersFiles are the locations of the code owners, in priority order. It is empty if the forge requests their
	// reviews for every location.
	CodeOwnersFiles []CodeOwnersFile
	// PullRequestPrefix precedes a pull request's number in text, and is empty if the prefix is "#". A forge that sets
	// PullRequestPrefix numbers issues and pull requests separately.
	PullRequestPrefix board.PullRequestPrefix
	// MaxPullRequestBodyLength is the limit on a pull request body in UTF-16 code units. It is set only if sanitized text
	// can exceed the limit.
	MaxPullRequestBodyLength int
	// NewPullRequestURL is the URL of the web form that creates a pull request, with {head} and {base} placeholders.
	NewPullRequestURL string
	// ScopedLabels is true if the forge separates a label's scope with two colons.
	ScopedLabels bool
	// BranchRefsOnly is true if a non-admin login can force-push and delete only its own branches, and no other refs.
	BranchRefsOnly bool
}

// PullRequestClient reads and changes pull requests.
type PullRequestClient interface {
	// FindPullRequest returns the open pull request from the branch head of this repository, or the newest pull request
	// from head if none is open. It returns ErrNotFound if head has no pull request.
	FindPullRequest(ctx context.Context, head string) (PullRequest, error)
	// GetPullRequest reads one pull request.
	GetPullRequest(ctx context.Context, number int) (PullRequest, error)
	// CreatePullRequest returns the pull request as the forge stored it.
	CreatePullRequest(ctx context.Context, head, base string, content PullRequestContent) (PullRequest, error)
	// EditPullRequest returns the pull request as the forge stored it.
	EditPullRequest(ctx context.Context, number int, content PullRequestContent) (PullRequest, error)
	// RetargetPullRequest changes the base branch of an open pull request. It is a no-op if the base is already base.
	RetargetPullRequest(ctx context.Context, number int, base string) error
	// UpdatePullRequestLabels is Relabel for a pull request.
	UpdatePullRequestLabels(ctx context.Context, number int, add, remove []string) error
	// ClosePullRequest closes a pull request without merging. It is a no-op if the pull request is already closed.
	ClosePullRequest(ctx context.Context, number int) error
}

// PullRequest is a pull request.
type PullRequest struct {
	Number int
	URL    string
	Title  string // without any prefix by which the forge marks drafts
	Body   string
	Head   string
	Base   string
	Draft  bool
	State  board.PullRequestState
	Labels []string
}

// PullRequestContent holds the pull request fields that drover writes.
type PullRequestContent struct {
	Title sanitize.Text
	Body  sanitize.Text
	Draft bool
}

// SetupChecker is an optional interface for forge-specific diagnostics in the doctor command.
type SetupChecker interface {
	// CheckSetup returns a warning about degraded functionality, including the fix, or "" if there is none. It returns an
	// error if a feature does not work at all.
	CheckSetup(ctx context.Context) (string, error)
}

// ToContext returns the name and URL by which issue text refers to the repository.
func (i Info) ToContext() linkparser.RepositoryContext {
	return linkparser.RepositoryContext{Repo: i.Repo, URL: i.URL}
}
