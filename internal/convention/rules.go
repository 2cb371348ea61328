// Package convention detects a repository's rules for commit subjects, and makes a subject conform to them.
package convention

import (
	"fmt"
	"slices"
	"strings"
)

// Case is the letter case that a subject must have.
type Case string

// Case values.
const (
	LowerInitial Case = "" // the first letter is lower case
	UpperInitial Case = "sentence"
	AllLower     Case = "lower"
)

// Rules are the requirements of Conventional Commits in one repository. The zero value has none.
type Rules struct {
	// Source names the file or the setting from which the rules come, or is HistorySource.
	Source string   `json:"source"`
	Types  []string `json:"types"`
	// Scopes lists the allowed scopes if RestrictsScopes is set. DefaultScope is set if a scope is required.
	Scopes          []string `json:"scopes,omitempty"`
	RestrictsScopes bool     `json:"restricts_scopes,omitempty"`
	DefaultScope    string   `json:"default_scope,omitempty"`
	Case            Case     `json:"case,omitempty"`
	// ForbidsBreakingMark forbids the "!" before the colon.
	ForbidsBreakingMark bool `json:"forbids_breaking_mark,omitempty"`
	RequiresBody        bool `json:"requires_body,omitempty"`
	// The limits are in UTF-16 code units, and 0 means none.
	MaxHeaderLength   int `json:"max_header_length,omitempty"`
	MaxSubjectLength  int `json:"max_subject_length,omitempty"`
	MaxBodyLength     int `json:"max_body_length,omitempty"`
	MaxBodyLineLength int `json:"max_body_line_length,omitempty"`
}

// The types that drover gives to its own commits.
const (
	Feature  = "feat"
	Fix      = "fix"
	Refactor = "refactor"
	Test     = "test"
	Docs     = "docs"
	Style    = "style"
	Chore    = "chore"
)

var standardTypes = []string{"build", Chore, "ci", Docs, Feature, Fix, "perf", Refactor, "revert", Style, Test}

// NewDefaultRules returns the rules of @commitlint/config-conventional.
func NewDefaultRules(source string) Rules {
	return Rules{Source: source, Types: slices.Clone(standardTypes), MaxHeaderLength: 100, MaxBodyLineLength: 100}
}

// IsConventional reports whether subjects must follow Conventional Commits.
func (r Rules) IsConventional() bool { return len(r.Types) > 0 }

// Describe returns the rules as sentences for an agent or a user, or "" if there are none.
func (r Rules) Describe() string {
	if !r.IsConventional() {
		return ""
	}
	format, scopes := "`type: description` or `type(scope): description`", ""
	switch {
	case r.DefaultScope != "":
		format = "`type(scope): description`"
	case r.RestrictsScopes && len(r.Scopes) == 0:
		format = "`type: description`"
	}
	if r.RestrictsScopes && len(r.Scopes) > 0 {
		scopes = " The scopes are " + strings.Join(r.Scopes, ", ") + "."
	}
	text := fmt.Sprintf("Subjects and titles have the form %s. The types are %s.%s", format, strings.Join(r.Types, ", "), scopes)
	text += map[Case]string{
		LowerInitial: " The description starts in lower case.", UpperInitial: " The description starts with a capital.", AllLower: " The description is in lower case.",
	}[r.Case]
	if r.MaxHeaderLength > 0 {
		text += fmt.Sprintf(" The line has at most %d characters.", r.MaxHeaderLength-referenceLength)
	}
	return text
}
