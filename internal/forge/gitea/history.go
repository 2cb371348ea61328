package gitea

import (
	"context"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/board"
)

// timelineEvent is an entry in an issue's timeline. The SDK's type for it cannot decode
// a label and lacks the references.
type timelineEvent struct {
	ID        int64      `json:"id"`
	Type      string     `json:"type"`
	User      *sdk.User  `json:"user"`
	Body      string     `json:"body"`
	CreatedAt time.Time  `json:"created_at"`
	Label     *sdk.Label `json:"label"`
	RefIssue  *sdk.Issue `json:"ref_issue"`
	RefAction string     `json:"ref_action"`
	// Assignee was unassigned if RemovedAssignee is set.
	Assignee        *sdk.User `json:"assignee"`
	AssigneeTeam    *sdk.Team `json:"assignee_team"`
	RemovedAssignee bool      `json:"removed_assignee"`
}

// addsLabel is false for the removal of a label, whose Body is empty.
func (e timelineEvent) addsLabel() bool { return e.Type == "label" && e.Body == "1" && e.Label != nil }

func (f *Forge) issuePath(number int) string {
	return fmt.Sprintf("%s/issues/%d", f.webPath(), number)
}

func (f *Forge) readTimeline(ctx context.Context, number int) ([]timelineEvent, error) {
	events, resp, err := readAllPages(func(e timelineEvent) int64 { return e.ID }, func(page sdk.ListOptions) (events []timelineEvent, resp *sdk.Response, err error) {
		// Gitea drops hidden events after pagination, so an intermediate page can be empty. Page 0 returns the entire timeline
		// if the server allows that, and otherwise the first page.
		if page.Page == 1 {
			page.Page = 0
		}
		resp, err = f.getJSON(ctx, f.apiPath("/issues/%d/timeline?page=%d&limit=%d", number, page.Page, page.PageSize), &events)
		if err == nil {
			resp.Header = nil // X-Total-Count covers only this page
		}
		return events, resp, err
	})
	return events, f.wrapRepositoryError(ctx, fmt.Sprintf("reading the timeline of #%d", number), resp, err)
}

func buildHistory(events []timelineEvent, edits []board.IssueEvent) []board.IssueEvent {
	var changes []board.IssueEvent
	for _, e := range events {
		change := board.IssueEvent{Actor: getAuthorLogin(e.User, ""), CreatedAt: e.CreatedAt}
		switch {
		case e.addsLabel():
			change.Kind, change.Label = board.EventLabeled, e.Label.Name
		case e.Type == "change_title":
			change.Kind = board.EventEdited
		case e.Type == "add_dependency" || e.Type == "remove_dependency":
			change.Kind = board.EventLinked
		case e.Type == "assignees" && !e.RemovedAssignee && e.Assignee != nil:
			change.Kind, change.Assignee = board.EventAssigned, e.Assignee.UserName
		case e.Type == "reopen":
			change.Kind = board.EventReopened
		default:
			continue
		}
		changes = append(changes, change)
	}
	changes = append(changes, edits...)
	slices.SortStableFunc(changes, compareByTime)
	return changes
}

// maxBodyRevisions is the number of body revisions that Gitea stores. Above that, it drops intermediate revisions.
const maxBodyRevisions = 20

// listBodyEdits returns the edits of the body, which the API does not report. If the web page's edit history is
// hidden, as in a private repository, it returns an estimate. The estimate is attributed to the author, because other
// users need a permission to edit. isDefinitive is false if a retry might return more information.
func (f *Forge) listBodyEdits(ctx context.Context, issue versionedIssue, events []timelineEvent) (edits []board.IssueEvent, isDefinitive bool) {
	if issue.ContentVersion != nil && *issue.ContentVersion == 0 {
		return nil, true
	}
	isDefinitive = true
	if issue.Updated.After(issue.Created) {
		var isListed bool
		if edits, isListed, isDefinitive = f.readEditMenu(ctx, &issue.Issue); isListed {
			return edits, true
		}
	}
	if at, isPossible := f.estimateLastEdit(&issue.Issue, events); isPossible {
		edits = []board.IssueEvent{newAuthorEdit(&issue.Issue, at)}
	}
	return edits, isDefinitive
}

func newAuthorEdit(issue *sdk.Issue, at time.Time) board.IssueEvent {
	return board.IssueEvent{Kind: board.EventEdited, Actor: getAuthorLogin(issue.Poster, issue.OriginalAuthor), CreatedAt: at}
}

// readEditMenu parses the revision list of the web page's "edited" menu. isListed is false if the list is unreadable.
func (f *Forge) readEditMenu(ctx context.Context, issue *sdk.Issue) (edits []board.IssueEvent, isListed, isDefinitive bool) {
	var menu struct {
		Results json.RawMessage `json:"results"` // null with no edits, and absent from any other reply
	}
	var revisions []struct {
		HTML string `json:"name"`
	}
	if resp, err := f.getJSON(ctx, f.issuePath(int(issue.Index))+"/content-history/list", &menu); err != nil || json.Unmarshal(menu.Results, &revisions) != nil {
		return nil, false, isInaccessible(resp) || statusCode(resp) == http.StatusOK // a 200 here is the sign-in page
	}
	for _, revision := range revisions {
		at, err := time.Parse(time.RFC3339, extractAttribute(revision.HTML, "datetime"))
		if err != nil {
			return nil, false, true
		}
		edit := newAuthorEdit(issue, at)
		// The displayed name may be a full name, which any user can choose. The avatar URL contains the login.
		if _, avatar, ok := strings.Cut(extractAttribute(revision.HTML, "src"), "/user/avatar/"); ok {
			edit.Actor, _, _ = strings.Cut(avatar, "/")
		}
		if at.After(issue.Created) {
			edits = append(edits, edit)
		}
	}
	if len(revisions) >= maxBodyRevisions && len(edits) > 0 {
		edits = append(edits, newAuthorEdit(issue, slices.MaxFunc(edits, compareByTime).CreatedAt))
	}
	return edits, true, true
}

// extractAttribute returns the first value of the attribute name in markup, which Gitea generated.
func extractAttribute(markup, name string) string {
	_, rest, _ := strings.Cut(markup, " "+name+`="`)
	value, _, _ := strings.Cut(rest, `"`)
	return html.UnescapeString(value)
}

func compareByTime(a, b board.IssueEvent) int { return a.CreatedAt.Compare(b.CreatedAt) }

// findMentioningPullRequests maps the number of each pull request that mentions issue in events to whether it closes
// issue.
func findMentioningPullRequests(issue *sdk.Issue, events []timelineEvent) map[int]bool {
	closes := map[int]bool{}
	for _, e := range events {
		// A mention that an edit removed stays in the timeline with the action "neutered".
		if from := e.RefIssue; from != nil && from.PullRequest != nil && isSameRepository(issue, from) && e.RefAction != "neutered" {
			closes[int(from.Index)] = closes[int(from.Index)] || e.RefAction == "closes"
		}
	}
	return closes
}

// readLinkedPullRequests reads the pull requests that mention the issue.
func (f *Forge) readLinkedPullRequests(ctx context.Context, issue *sdk.Issue, events []timelineEvent) ([]board.LinkedPullRequest, error) {
	closes := findMentioningPullRequests(issue, events)
	var linked []board.LinkedPullRequest
	for _, number := range slices.Sorted(maps.Keys(closes)) {
		pr, err := f.GetPullRequest(ctx, number)
		if err != nil {
			return nil, err
		}
		linked = append(linked, board.LinkedPullRequest{Number: number, State: pr.State, Head: pr.Head, Closes: closes[number]})
	}
	return linked, nil
}
