package gitlabtest

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// issuable is an issue or a merge request.
type issuable struct {
	id                  int64
	number              int
	author, title, body string
	state               string // opened, closed or merged
	created, updated    time.Time
	labels              []*label
	notes               []*note

	canceled, duplicate bool
	confidential        bool
	assignees           []string
	parent              *issuable
	children            []*issuable
	links               []link

	*mergeRequestData // nil for an issue
}

// link is a link to another issue. other is nil if drover's login may not see that issue.
type link struct {
	kind  string
	other *issuable
}

// mergeRequestData holds the fields that only a merge request has.
type mergeRequestData struct {
	head, base, commit string
	baseCommit         string
	mergeCommit        string
	closes             []*issuable
	verdicts           map[string]bool // reviewer → true for an approval, false for requested changes
	reviewers          []string
	squash             bool
	isBypassed         bool          // requests for changes do not block the merge
	readsUntilChecked  int           // reads until the merge status is known
	mergeability       *mergeability // computed lazily
}

type label struct {
	id   int64
	name string
}

type note struct {
	id                  int64
	author, body        string
	action              string // set for system notes only
	createdAt, editedAt time.Time
	thread              string
	path                string
	line                int
	internal, resolved  bool
}

func (it *issuable) reference() string {
	if it.mergeRequestData != nil {
		return fmt.Sprint("!", it.number)
	}
	return fmt.Sprint("#", it.number)
}

func findByNumber(items []*issuable, number int) *issuable {
	if number < 1 || number > len(items) {
		return nil
	}
	return items[number-1]
}

func (s *Server) newItem(collection *[]*issuable, by, title string) *issuable {
	it := &issuable{id: s.newID(), number: len(*collection) + 1, author: by, title: strings.TrimSpace(title), state: "opened", created: time.Now(), updated: time.Now()}
	*collection = append(*collection, it)
	return it
}

// addNote stores n. Like GitLab, it advances the item's update time at most once a minute.
func (s *Server) addNote(it *issuable, n note) *note {
	n.id, n.createdAt = s.newID(), time.Now()
	it.notes = append(it.notes, &n)
	if n.createdAt.Sub(it.updated) > time.Minute {
		it.updated = n.createdAt
	}
	return &n
}

func (s *Server) addSystemNote(it *issuable, by, action, body string) {
	s.addNote(it, note{author: by, action: action, body: body})
}

func (it *issuable) setState(state string) {
	if it.state != state && it.state != "merged" {
		it.state, it.updated, it.canceled, it.duplicate = state, time.Now(), false, false
	}
}

func (s *Server) setTitle(it *issuable, by, title string) {
	if title = strings.TrimSpace(title); title != it.title {
		if isDraft := draftPrefixPattern.MatchString(title); it.mergeRequestData != nil && isDraft != draftPrefixPattern.MatchString(it.title) {
			s.addSystemNote(it, by, "title", "marked this merge request as "+map[bool]string{true: "**draft**", false: "**ready**"}[isDraft])
		}
		s.addSystemNote(it, by, "title", "changed title from "+it.title+" to "+title)
		it.title, it.updated = title, time.Now()
	}
}

// setDescription sets the description of a new item, and runs its quick actions.
func (s *Server) setDescription(it *issuable, by, body string) {
	var commands []string
	it.body, commands = extractQuickActions(body)
	s.addCrossReferences(it, by)
	s.runQuickActions(it, by, commands)
}

func (s *Server) setBody(it *issuable, by, body string) {
	before := it.body
	if s.setDescription(it, by, body); it.body == before {
		return
	}
	it.updated = time.Now()
	if strings.Count(before, "- [x]") != strings.Count(it.body, "- [x]") {
		s.addSystemNote(it, by, "task", "marked the checklist item as completed")
	} else {
		s.addSystemNote(it, by, "description", "changed the description")
	}
}

// addUserNote runs the quick actions in n and stores the remaining text. It returns nil if n contains only quick
// actions.
func (s *Server) addUserNote(it *issuable, n note) (stored *note) {
	var commands []string
	if n.body, commands = extractQuickActions(n.body); n.body != "" {
		stored = s.addNote(it, n)
	}
	s.runQuickActions(it, n.author, commands)
	return stored
}

func (s *Server) findLabel(name string) *label {
	if i := slices.IndexFunc(s.labels, func(l *label) bool { return l.name == name }); i >= 0 {
		return s.labels[i]
	}
	return nil
}

func (s *Server) ensureLabel(name string) *label {
	if s.findLabel(name) == nil {
		s.labels = append(s.labels, &label{s.newID(), name})
	}
	return s.findLabel(name)
}

func (it *issuable) labelNames() []string {
	return slices.Sorted(slices.Values(mapSlice(it.labels, func(l *label) string { return l.name })))
}

func getLabelScope(name string) string { return name[:max(strings.LastIndex(name, "::"), 0)] }

// updateLabels applies add and remove as one change with one system note. Names are case-sensitive, and unknown labels
// are created.
func (s *Server) updateLabels(it *issuable, by string, add, remove []string) {
	before := slices.Clone(it.labels)
	for _, name := range add {
		it.labels = filter(it.labels, func(l *label) bool {
			return l.name != name && (s.tier == Free || getLabelScope(name) == "" || getLabelScope(l.name) != getLabelScope(name))
		})
		it.labels = append(it.labels, s.ensureLabel(name))
	}
	it.labels = filter(it.labels, func(l *label) bool { return !slices.Contains(remove, l.name) })
	var parts []string
	describeChange := func(verb string, included, excluded []*label) {
		changed := filter(included, func(l *label) bool { return !slices.Contains(excluded, l) })
		if len(changed) > 0 {
			parts = append(parts, verb+" "+strings.Join(mapSlice(changed, func(l *label) string { return fmt.Sprint("~", l.id) }), " ")+" labels")
		}
	}
	describeChange("added", it.labels, before)
	describeChange("removed", before, it.labels)
	if len(parts) > 0 {
		s.addSystemNote(it, by, "label", strings.Join(parts, " and "))
	}
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
}

func mapSlice[T, U any](all []T, convert func(T) U) []U {
	converted := make([]U, len(all))
	for i, v := range all {
		converted[i] = convert(v)
	}
	return converted
}
