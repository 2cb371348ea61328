package board

import (
	"slices"
	"strings"
	"time"
)

// Writers is the set of logins with write access to the repository.
type Writers map[string]bool

// ListContributors lists the author and every user who edited or labeled the issue.
func (i Issue) ListContributors() []string {
	logins := []string{i.Author}
	for _, c := range i.History {
		if (c.Kind == EventLabeled || c.Kind == EventEdited) && !slices.Contains(logins, c.Actor) {
			logins = append(logins, c.Actor)
		}
	}
	return logins
}

// findLatestEvent returns the newest event that satisfies match.
func (i Issue) findLatestEvent(match func(IssueEvent) bool) (found IssueEvent, ok bool) {
	if index := i.findLatestIndex(match); index >= 0 {
		return i.History[index], true
	}
	return IssueEvent{}, false
}

func (i Issue) findLabelEvent(label string) (IssueEvent, bool) {
	return i.findLatestEvent(matchLabels(label))
}

// isReadyByWriter reports whether a writer added the ready label to n. On a forge without history, any ready label
// counts.
func (b *Board) isReadyByWriter(n *node) bool {
	labelEvent, _ := n.findLabelEvent(b.labels.Ready)
	return n.HasLabel(b.labels.Ready) && (len(n.History) == 0 || b.Writers[labelEvent.Actor])
}

// findWriterLabelTime returns when a writer last added a label to the issue, which implies approval of its text.
func (w Writers) findWriterLabelTime(i Issue) (time.Time, bool) {
	c, ok := i.findLatestEvent(func(c IssueEvent) bool { return c.Kind == EventLabeled && w[c.Actor] })
	return c.CreatedAt, ok
}

// isTrusted reports whether a writer authored or labeled the issue.
func (w Writers) isTrusted(i Issue) bool {
	_, labeled := w.findWriterLabelTime(i)
	return w[i.Author] || labeled
}

// FindUntrustedEdit returns the last user without write access who edited the issue's text at or after since. Forges
// store whole seconds, so an edit in the same second counts.
func (w Writers) FindUntrustedEdit(i Issue, since time.Time) (editor string, found bool) {
	c, found := i.findLatestEvent(func(c IssueEvent) bool {
		return c.Kind == EventEdited && !w[c.Actor] && !c.CreatedAt.Before(since.Truncate(time.Second))
	})
	if c.Actor == "" {
		return "someone", found
	}
	return c.Actor, found
}

// ReadyLabelTime returns when the ready label was last added to the issue, or the zero time.
func (l Labels) ReadyLabelTime(i Issue) time.Time {
	c, _ := i.findLabelEvent(l.Ready)
	return c.CreatedAt
}

// FindUntrustedEditDuringJob returns the user without write access who edited the issue's text after started, unless a
// writer has since added the ready label again.
func (l Labels) FindUntrustedEditDuringJob(i Issue, w Writers, started time.Time) (editor string, found bool) {
	// drover itself restores the ready label only when a job ends.
	if c, ok := i.findLabelEvent(l.Ready); ok && w[c.Actor] && c.CreatedAt.After(started) {
		started = c.CreatedAt
	}
	return w.FindUntrustedEdit(i, started)
}

// removeOwnLabelEvents removes drover's label events from each history. drover's login has write access, but its labels
// do not mean that a writer has read and approved the text.
func (b *Board) removeOwnLabelEvents() {
	for _, n := range b.nodes {
		job := b.JobStatuses[n.Key]
		n.History = slices.DeleteFunc(n.History, func(c IssueEvent) bool {
			addsLabel := func(label string) bool { return c.Kind == EventLabeled && strings.EqualFold(c.Label, label) }
			return addsLabel(b.labels.InProgress) || addsLabel(b.labels.InReview) || addsLabel(b.labels.NeedsHuman) ||
				addsLabel(b.labels.Ready) && c.CreatedAt.After(job.LabeledAt) && !c.CreatedAt.After(job.LabelRestoredAt)
		})
	}
}

// CheckPlanTrust returns the reason why the text of plan is untrusted, or "". Parts are created with the ready label,
// so a writer must have authored or labeled the current text.
func (w Writers) CheckPlanTrust(plan Issue) string {
	// Only plan labels count: drover adds some other labels automatically.
	labelEvent, labeled := plan.findLatestEvent(func(c IssueEvent) bool {
		return c.Kind == EventLabeled && w[c.Actor] && Issue{Labels: []string{c.Label}}.IsPlan()
	})
	if editor, edited := w.FindUntrustedEdit(plan, labelEvent.CreatedAt); edited {
		return editor + ", who has no write access, has edited it: a writer must put its label on again"
	}
	return formatIf(!w[plan.Author] && !labeled, "no writer wrote or labelled it")
}
