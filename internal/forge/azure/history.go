package azure

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/tracker"
)

// workItemUpdate is one entry in a work item's history.
type workItemUpdate struct {
	Rev       int                                 `json:"rev"`
	RevisedBy identity                            `json:"revisedBy"`
	Revised   time.Time                           `json:"revisedDate"`
	Fields    fieldDeltas                         `json:"fields"`
	Relations struct{ Added, Removed []relation } `json:"relations"`
}

// fieldDeltas holds one revision's changes to the fields that the Ready rule uses.
type fieldDeltas struct {
	Changed     delta[time.Time] `json:"System.ChangedDate"`
	Tags        delta[string]    `json:"System.Tags"`
	State       delta[string]    `json:"System.State"`
	AssignedTo  delta[identity]  `json:"System.AssignedTo"`
	Title       delta[string]    `json:"System.Title"`
	Description delta[string]    `json:"System.Description"`
	ReproSteps  delta[string]    `json:"Microsoft.VSTS.TCM.ReproSteps"`
	Criteria    delta[string]    `json:"Microsoft.VSTS.Common.AcceptanceCriteria"`
}

// buildUpdate returns the update that leads from one revision to the next.
func buildUpdate(previous, next workItem) workItemUpdate {
	before, after := previous.Fields, next.Fields
	return workItemUpdate{Rev: next.Rev, RevisedBy: after.ChangedBy, Revised: after.Changed, Fields: fieldDeltas{
		Tags: delta[string]{before.Tags, after.Tags}, State: delta[string]{before.State, after.State},
		AssignedTo: delta[identity]{before.AssignedTo, after.AssignedTo},
		Title:      delta[string]{before.Title, after.Title}, Description: delta[string]{before.Description, after.Description},
		ReproSteps: delta[string]{before.ReproSteps, after.ReproSteps}, Criteria: delta[string]{before.Criteria, after.Criteria},
	}}
}

type delta[T comparable] struct {
	Old T `json:"oldValue"`
	New T `json:"newValue"`
}

func (d delta[T]) hasChanged() bool { return d.Old != d.New }

// readHistory reads the events of item that the Ready rule needs.
func (f *Forge) readHistory(ctx context.Context, item workItem, p process) ([]board.IssueEvent, error) {
	updates, err := readAllPages[workItemUpdate](ctx, f, request{operation: fmt.Sprint("reading the history of #", item.ID), path: f.itemPath(item.ID) + "/updates"}, defaultPaging)
	var all []board.IssueEvent
	for _, u := range updates {
		all = append(all, f.convertUpdate(item, u, p)...)
	}
	return sortEvents(all), err
}

// convertUpdate returns the events that the update u represents for item.
func (f *Forge) convertUpdate(item workItem, u workItemUpdate, p process) (changes []board.IssueEvent) {
	// If fields changed, revisedDate is the time of the next revision, or the year 9999 for the latest revision.
	deltas, at := u.Fields, cmp.Or(u.Fields.Changed.New, u.Revised)
	if at.Year() == 9999 {
		at = item.Fields.Changed
	}
	addChange := func(change board.IssueEvent) {
		change.Actor, change.CreatedAt = f.resolveLogin(u.RevisedBy), at
		changes = append(changes, change)
	}
	isOpen := func(name string) bool {
		state, _ := p.lookupState(workItemFields{Type: item.Fields.Type, State: name})
		return state == board.Open
	}
	if u.Rev > 1 && slices.ContainsFunc([]delta[string]{deltas.Title, deltas.Description, deltas.ReproSteps, deltas.Criteria}, delta[string].hasChanged) {
		addChange(board.IssueEvent{Kind: board.EventEdited})
	}
	addedTags, _ := tracker.DiffLabels(splitTags(deltas.Tags.Old), splitTags(deltas.Tags.New), nil)
	for _, tag := range addedTags {
		addChange(board.IssueEvent{Kind: board.EventLabeled, Label: tag})
	}
	if assignee := f.resolveLogin(deltas.AssignedTo.New); assignee != "" && assignee != f.resolveLogin(deltas.AssignedTo.Old) {
		addChange(board.IssueEvent{Kind: board.EventAssigned, Assignee: assignee})
	}
	if !isOpen(deltas.State.Old) && isOpen(deltas.State.New) {
		addChange(board.IssueEvent{Kind: board.EventReopened})
	}
	for _, r := range slices.Concat(u.Relations.Added, u.Relations.Removed) {
		if r.Rel == relChild || r.Rel == relParent || r.Rel == relPredecessor {
			addChange(board.IssueEvent{Kind: board.EventLinked})
		}
	}
	return changes
}

func sortEvents(all []board.IssueEvent) []board.IssueEvent {
	slices.SortStableFunc(all, func(a, b board.IssueEvent) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.Kind, b.Kind))
	})
	return all
}
