package board

import (
	"slices"
	"time"
)

// listUserLabelEvents returns the label events of i that drover did not cause. drover's login has write access, but
// its labels approve no text. A ready label counts as drover's if its actor added the in-progress label earlier,
// because drover restores the ready label when a job ends.
func (l Labels) listUserLabelEvents(i Issue) (events []IssueEvent) {
	isOwnLabel := matchLabels(l.InProgress, l.InReview, l.NeedsHuman)
	for index, event := range i.History {
		startIndex := slices.IndexFunc(i.History, func(e IssueEvent) bool { return matchLabels(l.InProgress)(e) && e.Actor == event.Actor })
		isRestored := matchLabels(l.Ready)(event) && startIndex >= 0 && i.isEventLater(index, startIndex)
		if event.Kind == EventLabeled && !isOwnLabel(event) && !isRestored {
			events = append(events, event)
		}
	}
	return events
}

// FindReadyApproval returns when a writer last added the ready label to i, or the zero time.
func (l Labels) FindReadyApproval(i Issue, w Writers) time.Time {
	event, _ := Issue{History: l.listUserLabelEvents(i)}.findLatestEvent(func(e IssueEvent) bool { return matchLabels(l.Ready)(e) && w[e.Actor] })
	return event.CreatedAt
}

// IsTextTrusted applies the Ready rule's trust conditions to any issue: a writer wrote or labeled i, and no other user
// has edited i since. labeledAt is the time of the last label by a writer, or the zero time.
func (l Labels) IsTextTrusted(i Issue, w Writers) (labeledAt time.Time, isTrusted bool) {
	labeledAt, isLabeled := w.findWriterLabelTime(Issue{History: l.listUserLabelEvents(i)})
	_, isEdited := w.FindUntrustedEdit(i, labeledAt)
	return labeledAt, (w[i.Author] || isLabeled) && !isEdited
}

// IsUnchangedSince reports whether c and its attachments had their current content before moment. Most forges store
// whole seconds, so an equal time counts as later.
func (c Comment) IsUnchangedSince(moment time.Time) bool {
	return c.CreatedAt.Before(moment) && c.EditedAt.Before(moment) &&
		!slices.ContainsFunc(c.Attachments, func(a Attachment) bool { return !a.CreatedAt.Before(moment) })
}
