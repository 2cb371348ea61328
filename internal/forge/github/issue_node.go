package github

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// actor is an account. It is the zero value if the account has been deleted.
type actor struct {
	Type  string `json:"__typename"`
	Login string
}

const botSuffix = "[bot]"

// name returns the login, with a suffix for an app or a mannequin (the placeholder for an imported author), so that
// neither is mistaken for a user with the same login.
func (a actor) name() string {
	switch a.Type {
	case "Bot":
		return a.Login + botSuffix
	case "Mannequin":
		return a.Login + "[mannequin]"
	}
	return a.Login
}

// itemRef references an issue or a pull request. Repositories are compared by ID, which is stable across renames.
type itemRef struct {
	Number     int
	Repository struct{ ID, NameWithOwner string }
}

type linkedPullRequest struct {
	itemRef
	State             string
	HeadRefName       string
	IsCrossRepository bool
}

type timelineEvent struct {
	Type            string `json:"__typename"`
	CreatedAt       time.Time
	Actor           actor
	Label           label
	Assignee        actor // empty unless it is a user
	WillCloseTarget bool
	Source          linkedPullRequest
}

type contentEdit struct {
	EditedAt time.Time
	Editor   actor
}

// stateNode holds the state fields of an issue or a pull request.
type stateNode struct{ State, StateReason string }

func (s stateNode) issueState() board.State {
	switch {
	case s.State == "OPEN":
		return board.Open
	case s.State != "CLOSED":
		return ""
	case s.StateReason == "NOT_PLANNED" || s.StateReason == "DUPLICATE":
		// A duplicate is tracked in another issue, so it does not count as completed.
		return board.NotPlanned
	}
	return board.Closed
}

type issueNode struct {
	itemRef
	stateNode
	ID, Title, Body, URL string
	CreatedAt, UpdatedAt time.Time
	Author               actor
	Parent               itemRef
	Comments             *page[commentNode]
	Assignees            page[actor]
	Labels               page[label]
	SubIssues            page[itemRef]
	BlockedBy            page[itemRef]
	TimelineItems        page[timelineEvent]
	UserContentEdits     page[contentEdit]
	Closers              page[linkedPullRequest] `json:"closedByPullRequestsReferences"`
}

// isComplete reports whether n has all the fields that the Ready rule must not default to empty.
func (n *issueNode) isComplete() bool {
	return n.issueState() != "" && n.Comments != nil && n.Assignees.PageInfo != nil && n.Labels.PageInfo != nil && n.TimelineItems.PageInfo != nil
}

func (n *issueNode) isSameRepository(l itemRef) bool { return l.Repository.ID == n.Repository.ID }

func (n *issueNode) toIssue() board.Issue {
	item := board.Issue{
		Key: issue.FromNumber(n.Number), Title: n.Title, Body: n.Body, URL: n.URL, State: n.issueState(),
		Labels: labelNames(n.Labels.Nodes), Author: n.Author.name(), HasNoComments: n.Comments.TotalCount == 0, Revision: n.computeRevision(),
		Shallow: n.SubIssues.hasMore() || n.BlockedBy.hasMore() || n.TimelineItems.hasMore() ||
			n.UserContentEdits.hasMore() || n.Closers.hasMore(),
		BlockedBy: n.collectBlockers(), History: n.buildHistory(), PullRequests: n.collectPullRequests(),
	}
	for _, assignee := range n.Assignees.Nodes {
		item.Assignees = append(item.Assignees, assignee.Login)
	}
	if n.isSameRepository(n.Parent) {
		item.Parent = issue.FromNumber(n.Parent.Number)
	}
	for _, child := range n.SubIssues.Nodes {
		if n.isSameRepository(child) {
			item.Children = append(item.Children, issue.FromNumber(child.Number))
		}
	}
	return item
}

// computeRevision includes the comment count and the text, since updatedAt has a resolution of one second.
func (n *issueNode) computeRevision() string {
	return fmt.Sprintf("%d-%d-%.8x", n.UpdatedAt.Unix(), n.Comments.TotalCount, sha256.Sum256([]byte(n.Title+"\n"+n.Body)))
}

func (n *issueNode) collectBlockers() []board.Ref {
	var refs []board.Ref
	for _, b := range n.BlockedBy.Nodes {
		if n.isSameRepository(b) {
			refs = append(refs, board.Ref{Key: issue.FromNumber(b.Number)})
		} else if b.Number != 0 {
			refs = append(refs, board.Ref{Repo: b.Repository.NameWithOwner, Key: issue.FromNumber(b.Number)})
		}
	}
	if len(refs) < n.BlockedBy.TotalCount && !n.BlockedBy.hasMore() {
		// TotalCount includes a blocker that the token cannot read. This placeholder never resolves, so it blocks.
		refs = append(refs, board.Ref{Repo: "hidden"})
	}
	return refs
}

func (n *issueNode) buildHistory() []board.IssueEvent {
	var changes []board.IssueEvent
	for _, e := range n.TimelineItems.Nodes {
		change := board.IssueEvent{Kind: board.EventLinked, Actor: e.Actor.name(), CreatedAt: e.CreatedAt}
		switch e.Type {
		case "CrossReferencedEvent", "":
			continue
		case "LabeledEvent":
			change.Kind, change.Label = board.EventLabeled, e.Label.Name
		case "RenamedTitleEvent":
			change.Kind = board.EventEdited
		case "ReopenedEvent":
			change.Kind = board.EventReopened
		case "AssignedEvent":
			if e.Assignee.Login == "" {
				continue
			}
			change.Kind, change.Assignee = board.EventAssigned, e.Assignee.Login
		}
		changes = append(changes, change)
	}
	// Once a body has been edited, its first version is listed as an edit too.
	original := slices.IndexFunc(n.UserContentEdits.Nodes, func(e contentEdit) bool {
		return len(n.UserContentEdits.Nodes) > 1 && e.EditedAt.Equal(n.CreatedAt) && e.Editor == n.Author
	})
	for i, e := range slices.Backward(n.UserContentEdits.Nodes) {
		if i != original {
			changes = append(changes, board.IssueEvent{Kind: board.EventEdited, Actor: e.Editor.name(), CreatedAt: e.EditedAt})
		}
	}
	slices.SortStableFunc(changes, func(a, b board.IssueEvent) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return changes
}

// collectPullRequests returns the pull requests that mention the issue or that a user linked to the issue.
func (n *issueNode) collectPullRequests() []board.LinkedPullRequest {
	found := map[int]board.LinkedPullRequest{}
	addLink := func(p linkedPullRequest, closes bool) {
		if n.isSameRepository(p.itemRef) {
			found[p.Number] = board.LinkedPullRequest{
				Number: p.Number, State: parsePullRequestState(p.State), Head: p.head(), Closes: closes || found[p.Number].Closes,
			}
		}
	}
	for _, e := range n.TimelineItems.Nodes {
		addLink(e.Source, e.WillCloseTarget)
	}
	for _, p := range n.Closers.Nodes {
		addLink(p, true)
	}
	return slices.SortedFunc(maps.Values(found), func(a, b board.LinkedPullRequest) int { return cmp.Compare(a.Number, b.Number) })
}

// head returns the head branch, or "" for a fork, whose branch may have the same name as a branch of this repository.
func (p linkedPullRequest) head() string {
	if p.IsCrossRepository {
		return ""
	}
	return p.HeadRefName
}
