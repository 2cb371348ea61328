package githubtest

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// item is an issue or a pull request. Both share one number sequence.
type item struct {
	id, repo             string
	number               int
	title, body, author  string
	state, reason        string // GraphQL enum values; reason applies only to issues
	createdAt, updatedAt time.Time
	labels               []*label
	assignees            []string
	parent               *item
	children, blockers   []*item
	timeline             []*event
	edits                []*event // newest first
	comments             []*event
	isSAMLProtected      bool // in an organization for which the token has no SAML authorization
	onProject            bool
	column               string

	pullRequest *pullRequestData // nil for an issue
}

type pullRequestData struct {
	head, base, commit string
	mergeCommit        string
	testedBase         string // the tip of the base for which mergeability was last computed
	draft, fork        bool
	reviewers          []string
	stacked            bool // in a native GitHub stack
	reviews            []*event
	threads            []*thread
}

type label struct{ id, name, color, description string }

// event is a user action on an item.
type event struct {
	id          string
	kind, actor string // kind is the GraphQL type
	createdAt   time.Time
	editedAt    time.Time // of a comment
	label       *label
	source      *item
	assignee    string // or the requested reviewer
	diffHunk    string // of a comment on a line
	body        string
	state       string // of a review or of a comment in one
}

func (s *Server) newID(prefix string) string {
	s.lastID++
	return fmt.Sprintf("%s_%d", prefix, s.lastID)
}

func (s *Server) findItem(number int) *item {
	if number < 1 || number > len(s.items) {
		return nil
	}
	return s.items[number-1]
}

func (s *Server) newItem(author, title, body string, pr *pullRequestData) *item {
	now := time.Now()
	it := &item{
		id: s.newID("I"), repo: Repo, number: len(s.items) + 1, title: title, body: body, author: author,
		state: "OPEN", createdAt: now, updatedAt: now, pullRequest: pr,
	}
	s.items = append(s.items, it)
	s.recordMentions(it, author)
	return it
}

func (it *item) recordEvent(e event) *event {
	e.id, e.createdAt = fmt.Sprintf("E_%d_%d", it.number, len(it.timeline)), time.Now()
	it.timeline, it.updatedAt = append(it.timeline, &e), e.createdAt
	return &e
}

func (it *item) setState(actor, state, reason string) {
	it.state, it.reason = state, reason
	if state == "OPEN" {
		it.recordEvent(event{kind: "ReopenedEvent", actor: actor})
	} else {
		it.recordEvent(event{kind: "ClosedEvent", actor: actor})
	}
}

func (s *Server) setBody(it *item, actor, body string) {
	if it.edits == nil {
		// From the first edit on, GitHub lists the original among the edits.
		it.edits = []*event{{actor: it.author, createdAt: it.createdAt}}
	}
	it.body, it.updatedAt = body, time.Now()
	it.edits = slices.Insert(it.edits, 0, &event{actor: actor, createdAt: it.updatedAt})
	s.recordMentions(it, actor)
}

func (it *item) setTitle(actor, title string) {
	if title != it.title {
		it.title = title
		it.recordEvent(event{kind: "RenamedTitleEvent", actor: actor})
	}
}

func (it *item) addComment(actor, body string) {
	it.comments = append(it.comments, it.recordEvent(event{kind: "IssueComment", actor: actor, body: body}))
}

func (s *Server) findLabel(name string) *label {
	return findFirst(s.labels, func(l *label) bool { return strings.EqualFold(l.name, name) })
}

func (s *Server) ensureLabel(name string) *label {
	l := s.findLabel(name)
	if l == nil {
		l = &label{id: s.newID("LA"), name: name, color: "ededed"}
		s.labels = append(s.labels, l)
	}
	return l
}

func (it *item) addLabel(actor string, l *label) {
	if !slices.Contains(it.labels, l) {
		it.labels = append(it.labels, l)
		it.recordEvent(event{kind: "LabeledEvent", actor: actor, label: l})
	}
}

func (it *item) removeLabel(actor string, l *label) {
	if i := slices.Index(it.labels, l); i >= 0 {
		it.labels = slices.Delete(it.labels, i, i+1)
		it.recordEvent(event{kind: "UnlabeledEvent", actor: actor, label: l})
	}
}

var mentionPattern = regexp.MustCompile(`(?i)(\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +)?\B#(\d+)\b`)

// recordMentions adds a cross-reference event to each item that source.body mentions. The event remains if the mention
// is later removed.
func (s *Server) recordMentions(source *item, actor string) {
	for _, m := range mentionPattern.FindAllStringSubmatch(source.body, -1) {
		number, _ := strconv.Atoi(m[2])
		target := s.findItem(number)
		if target != nil && target != source && !slices.ContainsFunc(target.timeline, func(e *event) bool { return e.source == source }) {
			target.recordEvent(event{kind: "CrossReferencedEvent", actor: actor, source: source})
		}
	}
}

// closes reports whether the item is a pull request into the default branch whose body closes issue.
func (it *item) closes(issue *item) bool {
	return it.pullRequest != nil && it.pullRequest.base == defaultBranch && hasClosingReference(it.body, issue)
}

func hasClosingReference(text string, issue *item) bool {
	return slices.ContainsFunc(mentionPattern.FindAllStringSubmatch(text, -1), func(m []string) bool {
		return m[1] != "" && m[2] == strconv.Itoa(issue.number)
	})
}

func findFirst[T any](all []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(all, matches); i >= 0 {
		return all[i]
	}
	return nil
}
