// Package guard detects changes in a job's diff that require a maintainer's approval. It does no I/O.
package guard

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/drover/drover/internal/textutil"
)

// Kind names a guard.
type Kind string

// The guards.
const (
	Deletion          Kind = "deletion"
	Migration         Kind = "migration"
	SecurityRules     Kind = "security-rules"
	BreakingChange    Kind = "breaking-change"
	TestsRemoved      Kind = "tests-removed"
	TestsSkipped      Kind = "tests-skipped"
	CI                Kind = "ci"
	CheckScript       Kind = "check-script"
	DroverConfig      Kind = "drover-config"
	AgentInstructions Kind = "agent-instructions"
	Secret            Kind = "secret"

	GitFilter       Kind = "git-filter"
	LargeFile       Kind = "large-file"
	EmptiedFile     Kind = "emptied-file"
	ExternalSymlink Kind = "symlink"
	CaseConflict    Kind = "case-conflict"
)

var kindDescriptions = map[Kind]string{
	Deletion:          "a deleted file",
	Migration:         "a database migration",
	SecurityRules:     "security rules",
	BreakingChange:    "a breaking change",
	TestsRemoved:      "tests removed",
	TestsSkipped:      "tests newly skipped",
	CI:                "a CI definition",
	CheckScript:       "a check script",
	DroverConfig:      "drover's own files",
	AgentInstructions: "agent instructions",
	Secret:            "what looks like a secret",

	GitFilter:       "a path under a git filter that drover does not run",
	LargeFile:       "a large file",
	EmptiedFile:     "an emptied file",
	ExternalSymlink: "a symlink that leaves the repository",
	CaseConflict:    "a name that differs from another only in case",
}

// Violation is one finding of a guard. It is published in the job's claim, so it describes the offending content and
// never includes it.
type Violation struct {
	Kind   Kind   `json:"kind"`
	Path   string `json:"path"`
	Line   int    `json:"line,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Content identifies what an approval would cover.
	Content string `json:"content"`
	// HistoryOnly is set if the content exists only in earlier commits.
	HistoryOnly bool `json:"history_only,omitempty"`
}

// BlocksPush reports whether the push itself would cause harm: it would leak a secret or the plain text of a filtered
// file, or run a CI definition.
func (v Violation) BlocksPush() bool { return v.Kind == Secret || v.Kind == CI || v.Kind == GitFilter }

// IsEquivalent reports whether one approval covers both v and o.
func (v Violation) IsEquivalent(o Violation) bool {
	return v.Kind == o.Kind && v.Path == o.Path && v.Content == o.Content
}

const maxDetailLength = 300

func (v Violation) String() string {
	text := kindDescriptions[v.Kind]
	if v.Line > 0 {
		text = textutil.FormatCodeSpan(fmt.Sprintf("%s:%d", v.Path, v.Line)) + ": " + text
	} else if v.Path != "" {
		text = textutil.FormatCodeSpan(v.Path) + ": " + text
	}
	if v.Kind == GitFilter {
		text += " (" + textutil.FormatCodeSpan("filter="+v.Detail) + ")"
	} else if v.Detail != "" {
		text += " (" + textutil.EscapeMarkdown(textutil.TruncateLine(v.Detail, maxDetailLength)) + ")"
	}
	return text
}

// Fingerprint returns the Violation.Content for a secret. salt must not be on the remote, so that the fingerprint
// cannot be used to confirm a guess of a weak password.
func Fingerprint(salt, content string) string {
	sum := sha256.Sum256([]byte(salt + "\x00" + content))
	return fmt.Sprintf("%x", sum[:12])
}

// FilterUnapproved returns violations without duplicates, without those in approved, and without those whose path
// matches a glob in allow. Globs never apply to a Secret, since allowing deletions in a directory does not imply
// allowing secrets. A GitFilter violation cannot be approved.
func FilterUnapproved(violations, approved []Violation, allow []string) []Violation {
	type key struct {
		kind          Kind
		path, content string
	}
	seen := map[key]bool{}
	for _, v := range approved {
		seen[key{v.Kind, v.Path, v.Content}] = v.Kind != GitFilter
	}
	return slices.DeleteFunc(slices.Clone(violations), func(v Violation) bool {
		k := key{v.Kind, v.Path, v.Content}
		isDuplicate := seen[k]
		seen[k] = true
		return isDuplicate || v.Path != "" && v.Kind != Secret && v.Kind != GitFilter &&
			slices.ContainsFunc(allow, func(glob string) bool { return doublestar.MatchUnvalidated(glob, v.Path) })
	})
}
