// Package instructions reads what a commit of the repository tells coding agents: AGENTS.md and CLAUDE.md with their
// imports, rules, skills and deny rules.
//
// The agents' own programs would read these files from the workspace, where an earlier call may have edited them. The
// adapters disable that, and every agent gets the trusted commit's files from this package.
package instructions

import (
	"slices"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/knowledge"
)

// maxQuotedBytes limits the total size of the Always documents, and the size of any other quoted document.
const maxQuotedBytes = 256 << 10

// Mode says when an agent gets a document.
type Mode int

// The modes.
const (
	Always    Mode = iota // quoted in every prompt
	Oversized             // always applies, but is only listed
	ByPath                // quoted if the call's files match Globs, and otherwise listed
	OnDemand              // a rule that is listed with its description
	Skill                 // listed with its description
)

// Document is one file of instructions.
type Document struct {
	Path        string // has no symbolic links
	Mode        Mode
	Body        string   // empty if the file is too large to quote
	Globs       []string // for ByPath; relative to the repository root
	Description string   // for OnDemand and Skill
	// files holds the document's own file and, for a skill, the other files of its directory.
	files []git.Entry
}

// Note says why a file, or a part of a file, is not used as written.
type Note struct{ Path, Reason string }

// Set is the instructions in one commit.
type Set struct {
	Documents []Document
	DenyRules []agent.DenyRule
	Skipped   []Note
	// Warnings describe invalid files.
	Warnings []string
}

// Filter returns the documents that have mode.
func (s Set) Filter(mode Mode) []Document {
	return slices.DeleteFunc(slices.Clone(s.Documents), func(d Document) bool { return d.Mode != mode })
}

// FindMatching returns the ByPath documents that apply to one of files, each of which may be a directory.
func (s Set) FindMatching(files []string) []Document {
	return slices.DeleteFunc(s.Filter(ByPath), func(d Document) bool {
		return d.Body == "" || !slices.ContainsFunc(d.Globs, func(glob string) bool { return knowledge.MatchesAny(glob, files) })
	})
}
