package gitlab

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
)

// systemNote is a note that GitLab generated for a change.
type systemNote struct {
	Body               string
	CreatedAt          time.Time
	Author             user
	SystemNoteMetadata struct{ Action string }
}

func (w *workItem) systemNotes() []systemNote {
	var all []systemNote
	for _, discussion := range w.Widgets.Discussions.Nodes {
		all = append(all, discussion.Notes.Nodes...)
	}
	return all
}

// parseAddedLabelIDs reads the IDs out of a note such as "added ~7 ~8 labels and removed ~9 label".
func (a systemNote) parseAddedLabelIDs() []int64 {
	if a.SystemNoteMetadata.Action != "label" {
		return nil
	}
	var ids []int64
	for word := range strings.FieldsSeq(a.Body) {
		if word == "removed" {
			break
		}
		_, digits, _ := strings.Cut(word, "~")
		if id, err := strconv.ParseInt(digits, 10, 64); err == nil {
			ids = append(ids, id)
		}
	}
	return ids
}

// parseAssignees returns the added logins of a note such as "assigned to @a, @b, and @c and unassigned @d".
func (a systemNote) parseAssignees() []string {
	added, _, _ := strings.Cut(a.Body, "unassigned @")
	return parseLogins(added)
}

// parseLogins returns the logins that the body of a system note mentions.
func parseLogins(body string) (logins []string) {
	for word := range strings.FieldsSeq(body) {
		if login, ok := strings.CutPrefix(word, "@"); ok {
			logins = append(logins, strings.TrimSuffix(login, ","))
		}
	}
	return logins
}

// resolveLabelNames maps the label IDs in the histories of items to names. It sends a request only if an ID is not
// among the current labels of items.
func (f *Forge) resolveLabelNames(ctx context.Context, items []workItem) (map[int64]string, error) {
	names := map[int64]string{}
	var added []int64
	for i := range items {
		for _, label := range items[i].Widgets.Labels.Nodes {
			id, _ := strconv.ParseInt(label.ID[strings.LastIndex(label.ID, "/")+1:], 10, 64)
			names[id] = label.Title
		}
		for _, a := range items[i].systemNotes() {
			added = append(added, a.parseAddedLabelIDs()...)
		}
	}
	if !slices.ContainsFunc(added, func(id int64) bool { return names[id] == "" }) {
		return names, nil
	}
	labels, err := f.readAllLabels(ctx)
	for _, label := range labels {
		names[label.ID] = label.Name
	}
	return names, err
}

func (w *workItem) buildHistory(labelNames map[int64]string) []board.IssueEvent {
	var changes []board.IssueEvent
	for _, a := range w.systemNotes() {
		record := func(kind board.EventKind, label string) {
			changes = append(changes, board.IssueEvent{Kind: kind, Label: label, Actor: a.Author.Username, CreatedAt: a.CreatedAt})
		}
		switch a.SystemNoteMetadata.Action {
		case "title", "description", "task": // an edit that also checks a checkbox is recorded only as "task"
			record(board.EventEdited, "")
		case "relate", "unrelate", "relate_to_child", "unrelate_from_child", "relate_to_parent", "unrelate_from_parent":
			record(board.EventLinked, "")
		case "opened": // creating an issue leaves no note
			record(board.EventReopened, "")
		case "assignee":
			for _, login := range a.parseAssignees() {
				changes = append(changes, board.IssueEvent{Kind: board.EventAssigned, Assignee: login, Actor: a.Author.Username, CreatedAt: a.CreatedAt})
			}
		}
		for _, id := range a.parseAddedLabelIDs() {
			if name := labelNames[id]; name != "" {
				record(board.EventLabeled, name)
			}
		}
	}
	return changes
}
