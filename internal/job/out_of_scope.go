package job

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
)

// maxNotes limits the length of Record.OutOfScopeFindings and of Record.Learnings.
const maxNotes = 20

// Note is an out-of-scope finding or a learning that an agent reports with its result.
type Note struct {
	Title  string `json:"title" jsonschema:"one line"`
	Detail string `json:"detail,omitempty" jsonschema:"enough for someone who has not seen this work, with the paths concerned"`
}

// OutOfScopeFinding is a problem that an agent reported outside the job's scope.
type OutOfScopeFinding struct {
	Note
	State FindingState `json:"state,omitempty"`
	Issue issue.Key    `json:"issue,omitempty"` // set in state FindingFiled
}

// FindingState is the processing state of an OutOfScopeFinding.
type FindingState string

// FindingState values. The pull request lists findings in every state.
const (
	FindingRecorded FindingState = ""
	FindingToFile   FindingState = "to-file"
	FindingFiled    FindingState = "filed"
	FindingDeclined FindingState = "declined"
)

func (a OutOfScopeFinding) String() string {
	text := a.Title
	if a.Detail != "" {
		text += ": " + a.Detail
	}
	if a.State == FindingFiled {
		text += fmt.Sprintf(" (now #%s)", a.Issue)
	}
	return text
}

// FindingsInState returns the out-of-scope findings whose State equals state.
func (r *Record) FindingsInState(state FindingState) []OutOfScopeFinding {
	return slices.DeleteFunc(slices.Clone(r.OutOfScopeFindings), func(a OutOfScopeFinding) bool { return a.State != state })
}

// recordNotes stores the out-of-scope findings and learnings of c, deduplicated by title.
func (r *Record) recordNotes(c AgentResult) {
	for _, n := range c.OutOfScopeFindings {
		if len(r.OutOfScopeFindings) < maxNotes && !slices.ContainsFunc(r.OutOfScopeFindings, func(a OutOfScopeFinding) bool { return strings.EqualFold(a.Title, n.Title) }) {
			r.OutOfScopeFindings = append(r.OutOfScopeFindings, OutOfScopeFinding{Note: n})
		}
	}
	for _, n := range c.Learnings {
		if len(r.Learnings) < maxNotes && !slices.ContainsFunc(r.Learnings, func(l Note) bool { return strings.EqualFold(l.Title, n.Title) }) {
			r.Learnings = append(r.Learnings, n)
		}
	}
}

func (r *Record) resolveOutOfScopeFindings(createIssues bool) {
	for i := range r.OutOfScopeFindings {
		if a := &r.OutOfScopeFindings[i]; a.State == FindingRecorded && createIssues {
			a.State = FindingToFile
		} else if a.State == FindingRecorded {
			a.State = FindingDeclined
		}
	}
}

func listCreateIssueSteps(r *Record, _ Policy) []Step {
	if r.Outcome != nil || len(r.FindingsInState(FindingToFile)) == 0 {
		return nil
	}
	return []Step{{Kind: CreateIssue}}
}

// CreateIssueResult is the result of CreateIssue, which processes the first finding in state FindingToFile.
type CreateIssueResult struct{ Issue issue.Key }

func (f CreateIssueResult) apply(r *Record, _ Step, _ Policy) {
	a := &r.OutOfScopeFindings[slices.IndexFunc(r.OutOfScopeFindings, func(a OutOfScopeFinding) bool { return a.State == FindingToFile })]
	a.State, a.Issue = FindingFiled, f.Issue
}
