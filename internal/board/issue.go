// Package board models issues and decides which are ready to be worked on, and in what order. It does no I/O.
package board

import (
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/board/linkparser"
	"github.com/drover/drover/internal/issue"
)

// State is the state of an issue on its forge.
type State string

// The states of an issue. The zero State means that it could not be read.
const (
	Open       State = "open"
	Closed     State = "closed"
	NotPlanned State = "not-planned"
)

// Ref names an issue or a pull request. Repo is empty for the board's own repository.
type Ref = linkparser.Ref

// Issue is one issue as its forge reports it. No field is parsed from the body.
type Issue struct {
	Key    issue.Key
	Title  string
	Body   string
	URL    string
	State  State
	Labels []string
	Author string
	// Assignees lists the logins of the assigned users.
	Assignees []string
	// Attachments lists the files that the forge shows with the issue, whether or not Body links to them.
	Attachments []Attachment
	// Revision changes after any new comment or edit. It is empty if the forge cannot provide it without an extra
	// request.
	Revision string
	// HasNoComments is set if the forge reported, without an extra request, that the issue has no comments.
	HasNoComments bool

	// BlockedReason is a forge-specific reason why no job may be created for the issue, or "".
	BlockedReason string

	// Shallow is set if a listing omitted or truncated the fields below. Fetching the single issue returns them in
	// full.
	Shallow bool

	Parent       issue.Key   // the native parent in this repository, or 0
	Children     []issue.Key // native sub-issues in this repository, closed ones included
	BlockedBy    []Ref       // native blocker links, closed ones included
	History      []IssueEvent
	PullRequests []LinkedPullRequest
}

// HasLabel reports whether the issue carries the label, in any letter case.
func (i Issue) HasLabel(name string) bool {
	return slices.ContainsFunc(i.Labels, func(l string) bool { return strings.EqualFold(l, name) })
}

// ListClosingPullRequests lists the open pull requests that close the issue.
func (i Issue) ListClosingPullRequests() []LinkedPullRequest {
	return slices.DeleteFunc(slices.Clone(i.PullRequests), func(p LinkedPullRequest) bool { return !p.Closes || p.State != PullRequestOpen })
}

// IsClosedWithoutMerge reports whether the issue was closed as completed and has closing pull requests, none of which
// was merged.
func (i Issue) IsClosedWithoutMerge() bool {
	pullRequests := slices.DeleteFunc(slices.Clone(i.PullRequests), func(p LinkedPullRequest) bool { return !p.Closes })
	return i.State == Closed && len(pullRequests) > 0 && !slices.ContainsFunc(pullRequests, func(p LinkedPullRequest) bool { return p.State == PullRequestMerged })
}

// EventKind is the type of an IssueEvent.
type EventKind string

// The event kinds that the Ready rule uses.
const (
	EventLabeled  EventKind = "labelled" // a label was added
	EventEdited   EventKind = "edited"   // the title or the body changed
	EventLinked   EventKind = "linked"   // a sub-issue, parent or blocker link was added or removed
	EventAssigned EventKind = "assigned" // someone was assigned
	EventReopened EventKind = "reopened"
)

// IssueEvent is one entry in an issue's history. A forge without history reports no events.
type IssueEvent struct {
	Kind      EventKind
	Label     string    // for EventLabeled
	Assignee  string    // for EventAssigned
	Actor     string    // empty if the forge does not report it, which counts as an untrusted user
	CreatedAt time.Time `json:"At"`
}

// PullRequestState is the state of a pull request.
type PullRequestState string

// The states of a pull request.
const (
	PullRequestOpen   PullRequestState = "open"
	PullRequestMerged PullRequestState = "merged"
	PullRequestClosed PullRequestState = "closed"
)

// LinkedPullRequest is a pull request into this repository that mentions an issue.
type LinkedPullRequest struct {
	Number int
	State  PullRequestState
	Head   string // source branch; empty if the branch is in a fork
	Closes bool   // merging it would close the issue
}

// Comment is one comment on an issue.
type Comment struct {
	// ID is set by a forge on which Author and CreatedAt do not permanently identify a comment.
	ID        string
	Author    string
	Body      string
	CreatedAt time.Time
	// EditedAt is the latest time at which the comment can have changed. It is not after CreatedAt for an unedited comment.
	EditedAt    time.Time
	Attachments []Attachment
}

// Attachment is a file that is attached to an issue or a comment.
type Attachment struct {
	Name string
	URL  string
	// Uploader is the least privileged login that can have attached the file, or "" if that is unknown.
	Uploader  string
	CreatedAt time.Time
}
