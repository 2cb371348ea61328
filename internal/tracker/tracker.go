// Package tracker defines the interface to the service that holds the issues. The rules for adapters in package forge
// apply to it too.
package tracker

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

// ErrNotFound indicates that an issue or a pull request does not exist.
var ErrNotFound = errors.New("not found")

// Tracker is one project's issues. Its logins are unrelated to those of the code host, unless both are one service.
type Tracker interface {
	IssueReader
	IssueWriter
	AccessChecker
	// CreateIssue returns the new issue's key. Labels that do not exist yet are created.
	CreateIssue(ctx context.Context, title, body sanitize.Text, labels []string) (issue.Key, error)
	// EnsureLabels creates the labels that do not exist, compared case-insensitively, and returns their names.
	EnsureLabels(ctx context.Context, labels []Label) (created []string, err error)
	// ListLabels lists the names of the project's labels.
	ListLabels(ctx context.Context) ([]string, error)
}

// IssueReader reads the board.
type IssueReader interface {
	AttachmentReader
	// ListOpenIssues returns all open issues, excluding pull requests. The results may be Shallow.
	ListOpenIssues(ctx context.Context) ([]board.Issue, error)
	// GetIssue returns one complete issue in any state. It returns ErrNotFound if number is a pull request.
	GetIssue(ctx context.Context, key issue.Key) (board.Issue, error)
	// ListClosedIssues returns the closed issues that have any of labels. The results may be Shallow.
	ListClosedIssues(ctx context.Context, labels []string) ([]board.Issue, error)
	// GetIssueStates returns the states of issues and pull requests, including refs to other repositories. A merged pull
	// request is Closed, and a pull request closed without merging is NotPlanned. Nonexistent and inaccessible refs are
	// omitted. If Info.PullRequestPrefix is set, every ref identifies an issue.
	GetIssueStates(ctx context.Context, refs []board.Ref) (map[board.Ref]board.State, error)
	// ReadBlockers returns the result of GetIssueStates and the merged pull requests that close the Closed refs.
	ReadBlockers(ctx context.Context, refs []board.Ref) (Blockers, error)
	// ListComments lists an issue's comments, oldest first.
	ListComments(ctx context.Context, key issue.Key) ([]board.Comment, error)
}

// IssueWriter changes issues.
type IssueWriter interface {
	// UpdateIssueLabels adds and removes labels and leaves all other labels unchanged. Names are case-insensitive, a
	// missing label is created, and removing an absent label is not an error.
	UpdateIssueLabels(ctx context.Context, key issue.Key, add, remove []string) error
	CreateComment(ctx context.Context, key issue.Key, body sanitize.Text) error
	// CloseIssue closes an issue as completed. It is a no-op if the issue is already closed.
	CloseIssue(ctx context.Context, key issue.Key) error
	// CloseIssueAsNotPlanned closes an issue as not planned, if the forge distinguishes that from completed.
	CloseIssueAsNotPlanned(ctx context.Context, key issue.Key) error
	// EditIssue replaces an issue's body.
	EditIssue(ctx context.Context, key issue.Key, body sanitize.Text) error
}

// Poller is an optional interface for low-cost change detection.
type Poller interface {
	// GetRevision returns an opaque value that changes whenever an issue or a pull request changes.
	GetRevision(ctx context.Context) (string, error)
}

// Column identifies a column of a project board.
type Column string

// The columns that drover moves issues between.
const (
	ColumnReady      Column = "ready"
	ColumnInProgress Column = "in-progress"
	ColumnInReview   Column = "in-review"
	ColumnDone       Column = "done"
)

// ProjectBoard is an optional interface for a project board whose columns are synchronized with the labels.
type ProjectBoard interface {
	// MoveIssue moves the issue to column, adding the issue to the board if necessary. It is a no-op if no project is
	// configured.
	MoveIssue(ctx context.Context, key issue.Key, column Column) error
}

// ExplainNotOpen returns the error for a command on an issue that is not on the board.
func ExplainNotOpen(ctx context.Context, t IssueReader, key issue.Key) error {
	issue, err := t.GetIssue(ctx, key)
	switch {
	case errors.Is(err, ErrNotFound):
		return fmt.Errorf("the tracker has no issue #%s: `drover board` lists the open issues", key)
	case err != nil:
		return err
	case issue.State == board.Open:
		return fmt.Errorf("#%s is not on the board: the issue is a board overview, or was created too recently to be in the forge's issue list", key)
	}
	return fmt.Errorf("#%s is closed: reopen the issue first", key)
}
