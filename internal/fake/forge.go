package fake

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

// User is the login of an account.
type User = forgetest.User

// The users of a new Forge. Writer and Drover have write access.
const (
	Writer             = forgetest.Writer
	UntrustedUser      = forgetest.UntrustedUser
	Drover        User = "drover"
)

// ForgeOptions selects the features of a Forge.
type ForgeOptions struct {
	Info forge.Info
	// MergeMethods lists the allowed merge methods. If it is empty, all are allowed.
	MergeMethods []forge.MergeMethod
	// HasMergeQueue makes drover's merges into the default branch wait for Forge.DrainQueue.
	HasMergeQueue bool
	// HasProject enables the columns of a project board.
	HasProject bool
	// KeepsIssuesOpen stops a merge into the default branch from closing the issues that the pull request closes.
	KeepsIssuesOpen bool
	// KeepsPullRequestsOpen stops a push from closing a pull request or marking it as merged, as on the local board.
	KeepsPullRequestsOpen bool
	// CannotRerun makes RerunCheck return false.
	CannotRerun bool
	// RerunGroup, if set, is the rerun group of every check, so that RerunCheck reruns all failed checks of the commit.
	RerunGroup string
	// HasNoRevision makes every poll report a change.
	HasNoRevision bool
}

// Forge is a repository on a forge that behaves like GitHub: issues and pull requests share one sequence of numbers.
// Its exported methods are the actions of users, and fail the test on error. One without an actor acts as Writer.
type Forge struct {
	t      testing.TB
	remote *Remote

	mu            sync.Mutex
	options       ForgeOptions
	items         []*item // the item with number n has the index n-1
	foreignStates map[board.Ref]board.State
	labels        []string
	uploads       map[string]string // the content by URL
	writers       map[User]bool
	protection    BranchProtection
	queue         []*item
	ci            ciState
	changeCount   int
}

// item is an issue or a pull request.
type item struct {
	issue       board.Issue
	comments    []board.Comment
	column      tracker.Column
	changeCount int
	pullRequest *pullRequest // nil for an issue
}

// NewForge returns a forge without issues that hosts remote.
func NewForge(t testing.TB, remote *Remote) *Forge {
	return &Forge{
		t: t, remote: remote, uploads: map[string]string{}, foreignStates: map[board.Ref]board.State{}, writers: map[User]bool{Writer: true, Drover: true},
		options: ForgeOptions{Info: forge.Info{
			Repo: "acme/shop", URL: "https://forge.example/acme/shop", TemplatePaths: []string{".github/pull_request_template.md"},
			CodeOwnersFiles: []forge.CodeOwnersFile{{Path: ".forge/CODEOWNERS", IsNative: true}, {Path: "CODEOWNERS"}},
		}},
	}
}

// lock locks f, applies the pushes since the previous call to the pull requests, and returns the unlock function.
func (f *Forge) lock() (unlock func()) {
	f.mu.Lock()
	f.syncPullRequests()
	return f.mu.Unlock
}

// ConfigureForge lets edit change the options.
func (f *Forge) ConfigureForge(edit func(*ForgeOptions)) {
	defer f.lock()()
	edit(&f.options)
}

// SetWriteAccess grants or revokes write access.
func (f *Forge) SetWriteAccess(user User, hasAccess bool) {
	defer f.lock()()
	f.writers[user] = hasAccess
}

func (f *Forge) findItem(key issue.Key) *item {
	if key.Number() < 1 || key.Number() > len(f.items) {
		return nil
	}
	return f.items[key.Number()-1]
}

// editItem applies a user's edit to the item number.
func (f *Forge) editItem(key issue.Key, edit func(*item)) {
	f.t.Helper()
	defer f.lock()()
	it := f.requireItem(key)
	edit(it)
	f.markChanged(it)
}

func (f *Forge) requireItem(key issue.Key) *item {
	f.t.Helper()
	it := f.findItem(key)
	if it == nil {
		f.t.Fatalf("the forge has no issue or pull request #%s", key)
	}
	return it
}

func (f *Forge) markChanged(it *item) {
	f.changeCount++
	it.changeCount++
}

func (f *Forge) addItem(author User, kind, title, body string) *item {
	number := len(f.items) + 1
	it := &item{issue: board.Issue{Key: issue.FromNumber(number), Title: title, Body: body, State: board.Open, Author: string(author), URL: fmt.Sprintf("%s/%s/%d", f.options.Info.URL, kind, number)}}
	f.items = append(f.items, it)
	f.markChanged(it)
	return it
}

func (it *item) recordEvent(actor User, e board.IssueEvent) {
	e.Actor, e.CreatedAt = string(actor), time.Now()
	it.issue.History = append(it.issue.History, e)
}

func (f *Forge) updateLabels(actor User, it *item, add, remove []string) {
	add, remove = tracker.DiffLabels(it.issue.Labels, add, remove)
	it.issue.Labels = slices.DeleteFunc(slices.Concat(it.issue.Labels, add), func(label string) bool { return slices.Contains(remove, label) })
	for _, label := range add {
		if it.recordEvent(actor, board.IssueEvent{Kind: board.EventLabeled, Label: label}); !tracker.ContainsLabel(f.labels, label) {
			f.labels = append(f.labels, label)
		}
	}
}

func (it *item) setBody(actor User, body string) {
	it.issue.Body = body
	it.recordEvent(actor, board.IssueEvent{Kind: board.EventEdited})
}

func (it *item) addComment(author User, body string) {
	if it.pullRequest != nil {
		it.addReviewComment(author, forge.ReviewComment{Body: body})
		return
	}
	it.comments = append(it.comments, board.Comment{ID: fmt.Sprintf("%s.%d", it.issue.Key, len(it.comments)), Author: string(author), Body: body, CreatedAt: time.Now()})
}

// buildIssue returns a copy of the issue, with its sub-issues and the pull requests that mention it.
func (f *Forge) buildIssue(it *item) board.Issue {
	issue := it.issue
	issue.Labels, issue.Assignees, issue.BlockedBy, issue.History = slices.Clone(issue.Labels), slices.Clone(issue.Assignees), slices.Clone(issue.BlockedBy), slices.Clone(issue.History)
	issue.Revision, issue.HasNoComments = fmt.Sprint(it.changeCount), len(it.comments) == 0
	for _, other := range f.items {
		if other.issue.Parent == issue.Key {
			issue.Children = append(issue.Children, other.issue.Key)
		}
		if pr := other.pullRequest; pr != nil {
			if closes, isMentioned := pr.mentions[issue.Key]; isMentioned {
				issue.PullRequests = append(issue.PullRequests, board.LinkedPullRequest{Number: other.issue.Key.Number(), State: pr.state, Head: pr.head, Closes: closes})
			}
		}
	}
	return issue
}

func (f *Forge) listIssues(matches func(board.Issue) bool) (issues []board.Issue) {
	for _, it := range f.items {
		if it.pullRequest == nil && matches(it.issue) {
			issues = append(issues, f.buildIssue(it))
		}
	}
	return issues
}

// AddIssue opens an issue, to which Writer adds labels, and returns its number.
func (f *Forge) AddIssue(author User, title, body string, labels ...string) issue.Key {
	defer f.lock()()
	it := f.addItem(author, "issues", title, body)
	f.updateLabels(Writer, it, labels, nil)
	return it.issue.Key
}

// EditIssue replaces the body of an issue.
func (f *Forge) EditIssue(actor User, key issue.Key, body string) {
	f.editItem(key, func(it *item) { it.setBody(actor, body) })
}

// RenameIssue replaces the title of an issue.
func (f *Forge) RenameIssue(actor User, key issue.Key, title string) {
	f.editItem(key, func(it *item) {
		it.issue.Title = title
		it.recordEvent(actor, board.IssueEvent{Kind: board.EventEdited})
	})
}

// AddLabel adds a label to an issue or a pull request.
func (f *Forge) AddLabel(number int, label string) { f.AddLabelAs(Writer, number, label) }

// AddLabelAs is AddLabel by actor.
func (f *Forge) AddLabelAs(actor User, number int, label string) {
	f.editItem(issue.FromNumber(number), func(it *item) { f.updateLabels(actor, it, []string{label}, nil) })
}

// RemoveLabel removes a label from an issue or a pull request.
func (f *Forge) RemoveLabel(number int, label string) {
	f.editItem(issue.FromNumber(number), func(it *item) { f.updateLabels(Writer, it, nil, []string{label}) })
}

// SetIssueState closes or reopens an issue.
func (f *Forge) SetIssueState(key issue.Key, state board.State) {
	f.editItem(key, func(it *item) {
		if state == board.Open && it.issue.State != board.Open {
			it.recordEvent(Writer, board.IssueEvent{Kind: board.EventReopened})
		}
		it.issue.State = state
	})
}

// AssignIssue adds an assignee.
func (f *Forge) AssignIssue(actor User, key issue.Key, assignee User) {
	f.editItem(key, func(it *item) {
		it.issue.Assignees = append(it.issue.Assignees, string(assignee))
		it.recordEvent(actor, board.IssueEvent{Kind: board.EventAssigned, Assignee: string(assignee)})
	})
}

// UnassignIssue removes all assignees.
func (f *Forge) UnassignIssue(key issue.Key) {
	f.editItem(key, func(it *item) { it.issue.Assignees = nil })
}

func (f *Forge) recordLink(keys ...issue.Key) {
	for _, key := range keys {
		if it := f.findItem(key); it != nil {
			it.recordEvent(Writer, board.IssueEvent{Kind: board.EventLinked})
			f.markChanged(it)
		}
	}
}

// SetParent makes an issue a native sub-issue of parent, or of no issue if parent is 0.
func (f *Forge) SetParent(key, parent issue.Key) {
	f.editItem(key, func(it *item) {
		f.recordLink(key, it.issue.Parent, parent)
		it.issue.Parent = parent
	})
}

// AddBlocker adds a native blocker link.
func (f *Forge) AddBlocker(key, blocker issue.Key) {
	f.editItem(key, func(it *item) {
		f.recordLink(key, blocker)
		it.issue.BlockedBy = append(it.issue.BlockedBy, board.Ref{Key: blocker})
	})
}

// RemoveBlocker removes a native blocker link.
func (f *Forge) RemoveBlocker(key, blocker issue.Key) {
	f.editItem(key, func(it *item) {
		f.recordLink(key, blocker)
		it.issue.BlockedBy = slices.DeleteFunc(it.issue.BlockedBy, func(ref board.Ref) bool { return ref == board.Ref{Key: blocker} })
	})
}

// AddForeignIssue sets the state of an issue in another repository, and links it as a blocker of the issues in blocked.
func (f *Forge) AddForeignIssue(ref board.Ref, state board.State, blocked ...issue.Key) {
	defer f.lock()()
	f.foreignStates[ref] = state
	f.recordLink(blocked...)
	for _, key := range blocked {
		it := f.requireItem(key)
		it.issue.BlockedBy = append(it.issue.BlockedBy, ref)
	}
}

// AddComment comments on an issue, or in the conversation of a pull request.
func (f *Forge) AddComment(author User, key issue.Key, body string) {
	f.editItem(key, func(it *item) { it.addComment(author, body) })
}

// GetIssue returns an issue.
func (f *Forge) GetIssue(key issue.Key) board.Issue {
	f.t.Helper()
	defer f.lock()()
	return f.buildIssue(f.requireItem(key))
}

// ListIssues lists every issue, open or not, oldest first.
func (f *Forge) ListIssues() []board.Issue {
	defer f.lock()()
	return f.listIssues(func(board.Issue) bool { return true })
}

// ListComments lists the comments of an issue, oldest first.
func (f *Forge) ListComments(number int) []board.Comment {
	f.t.Helper()
	defer f.lock()()
	return slices.Clone(f.requireItem(issue.FromNumber(number)).comments)
}

// ReadComments returns the concatenated comment bodies of an issue or a pull request.
func (f *Forge) ReadComments(key issue.Key) string {
	f.t.Helper()
	defer f.lock()()
	it := f.requireItem(key)
	var text strings.Builder
	for _, c := range it.comments {
		text.WriteString(c.Body + "\n")
	}
	for _, c := range cmp.Or(it.pullRequest, &pullRequest{}).comments {
		text.WriteString(c.Body + "\n")
	}
	return text.String()
}

// GetColumn returns the issue's column on the project board, or "".
func (f *Forge) GetColumn(key issue.Key) tracker.Column {
	f.t.Helper()
	defer f.lock()()
	return f.requireItem(key).column
}
