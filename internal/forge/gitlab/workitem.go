package gitlab

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// workItem is an issue, a task or an incident.
type workItem struct {
	ID                                          string
	Number                                      int `json:"iid,string"`
	Title, Description, State, WebURL           string
	DuplicatedToWorkItemURL, MovedToWorkItemURL string
	UpdatedAt                                   string
	Confidential                                bool
	Author                                      user
	Widgets                                     widgets
	WorkItemType                                struct {
		WidgetDefinitions []struct{ AllowedStatuses []workItemStatus }
	}

	isInPrivateProject bool // the project's visibility is private
}

type user struct{ Username string }

type workItemStatus struct{ ID, Category string }

func (s workItemStatus) isCanceled() bool { return strings.EqualFold(s.Category, "canceled") }

// referenceNode holds a full reference, such as acme/shop#3 or acme/shop!4. Reference is empty if the login may not
// see the item.
type referenceNode struct{ Reference string }

// hiddenRef represents an item that the login may not read. Its state is always unknown.
var hiddenRef = board.Ref{Repo: "(hidden)"}

// toRef converts r to a board.Ref relative to the project projectPath.
func (r referenceNode) toRef(projectPath string) board.Ref {
	i := strings.LastIndexAny(r.Reference, "#!&")
	if i < 0 {
		return hiddenRef
	}
	number, _ := strconv.Atoi(r.Reference[i+1:])
	if strings.EqualFold(r.Reference[:i], projectPath) {
		return board.Ref{Key: issue.FromNumber(number)}
	}
	return board.Ref{Repo: r.Reference[:i], Key: issue.FromNumber(number)}
}

// widgets holds the fields of all of an item's widgets.
type widgets struct {
	Status      workItemStatus
	Parent      referenceNode
	Labels      connection[struct{ ID, Title string }]
	Children    connection[referenceNode]
	LinkedItems connection[struct {
		LinkType string
		WorkItem struct {
			referenceNode
			State string
		}
	}]
	// BlockedByCount counts the open blockers, including those that LinkedItems omits because the login may not read them.
	BlockedByCount int
	Assignees      connection[user]
	// Notes holds only the newest comment.
	Notes                connection[struct{ ID, UpdatedAt string }]
	Discussions          connection[struct{ Notes connection[systemNote] }]
	ClosingMergeRequests connection[struct{ MergeRequest referenceNode }]
}

// UnmarshalJSON merges GitLab's list of widgets into one value.
func (w *widgets) UnmarshalJSON(data []byte) error {
	type fields widgets
	var list []json.RawMessage
	err := json.Unmarshal(data, &list)
	for _, widget := range list {
		err = cmp.Or(err, json.Unmarshal(widget, (*fields)(w)))
	}
	return err
}

// cursors returns the next-page cursor of each incomplete list, by query variable name.
func (w *widgets) cursors() map[string]string {
	cursors := map[string]string{}
	for name, page := range map[string]sdk.PageInfo{
		"labelsAfter": w.Labels.PageInfo, "childrenAfter": w.Children.PageInfo, "linksAfter": w.LinkedItems.PageInfo,
		"activityAfter": w.Discussions.PageInfo, "closingAfter": w.ClosingMergeRequests.PageInfo,
	} {
		if page.HasNextPage {
			cursors[name] = page.EndCursor
		}
	}
	return cursors
}

func (w *widgets) appendPage(next widgets) {
	w.Labels.appendPage(next.Labels)
	w.Children.appendPage(next.Children)
	w.LinkedItems.appendPage(next.LinkedItems)
	w.Discussions.appendPage(next.Discussions)
	w.ClosingMergeRequests.appendPage(next.ClosingMergeRequests)
}

// state returns the issue state. A duplicate or moved issue is NotPlanned, because neither implies that the work is
// done.
func (w *workItem) state() board.State {
	switch {
	case w.State == "OPEN":
		return board.Open
	case w.Widgets.Status.isCanceled() || w.DuplicatedToWorkItemURL != "" || w.MovedToWorkItemURL != "":
		return board.NotPlanned
	default:
		return board.Closed
	}
}

// toIssue converts w to an issue without history and merge requests.
func (w *workItem) toIssue(projectPath string) board.Issue {
	item := board.Issue{
		Key: issue.FromNumber(w.Number), Title: w.Title, Body: w.Description, URL: w.WebURL, State: w.state(), Author: w.Author.Username,
		Shallow: len(w.Widgets.cursors()) > 0, BlockedBy: w.listBlockers(projectPath), Revision: w.computeRevision(),
	}
	for _, assignee := range w.Widgets.Assignees.Nodes {
		item.Assignees = append(item.Assignees, assignee.Username)
	}
	for _, label := range w.Widgets.Labels.Nodes {
		item.Labels = append(item.Labels, label.Title)
	}
	if parent := w.Widgets.Parent.toRef(projectPath); parent.Repo == "" {
		item.Parent = parent.Key
	}
	for _, child := range w.Widgets.Children.Nodes {
		if ref := child.toRef(projectPath); ref.Repo == "" {
			item.Children = append(item.Children, ref.Key)
		}
	}
	if w.Confidential && !w.isInPrivateProject {
		item.BlockedReason = "is confidential, and outsiders would see its branch and its merge request"
	}
	return item
}

// listBlockers returns the visible blockers, and hiddenRef if GitLab counts more open ones than those.
func (w *workItem) listBlockers(projectPath string) (blockers []board.Ref) {
	visibleOpenCount := 0
	for _, link := range w.Widgets.LinkedItems.Nodes {
		if link.LinkType == "is_blocked_by" {
			blockers = append(blockers, link.WorkItem.toRef(projectPath))
			if link.WorkItem.State != "CLOSED" {
				visibleOpenCount++
			}
		}
	}
	if w.Widgets.BlockedByCount > visibleOpenCount && !w.Widgets.LinkedItems.PageInfo.HasNextPage {
		blockers = append(blockers, hiddenRef)
	}
	return blockers
}

// computeRevision hashes more than updatedAt, which has one-second resolution and which comments advance at most once
// a minute.
func (w *workItem) computeRevision() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", w.UpdatedAt, w.Title, w.Description, w.Widgets.Notes.Nodes))
	return hex.EncodeToString(sum[:16])
}
