// Package knowledge parses and formats the Markdown files in which a repository instructs agents: rules, skills and
// learnings. It does no I/O.
package knowledge

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// Directories, relative to the repository root.
const (
	RulesDir     = ".agents/rules"
	LearningsDir = ".agents/learnings"
)

// LearningDirs are the directories from which learnings are read.
var LearningDirs = []string{LearningsDir, ".hatch3r/learnings"}

// Page is a rule, a skill or a learning.
type Page struct {
	Path, Body string
	// AlwaysApply is set for a rule without a condition, and for a learning that names no subject.
	AlwaysApply bool
	// Topics and Globs select the subjects to which the page applies.
	Topics, Globs []string
	// Description lets an agent decide whether a rule or a skill is relevant.
	Description string
	// IsManual is set if only a user can invoke the rule or the skill.
	IsManual bool
}

// IsPage reports whether file is a Markdown file other than a README.
func IsPage(file string) bool {
	name := strings.ToLower(path.Base(file))
	return (path.Ext(name) == ".md" || path.Ext(name) == ".mdc") && name != "readme.md"
}

// modeKeys are the front matter keys that say when a rule applies, and globKeys those that list its files.
var (
	modeKeys = []string{"scope", "alwaysapply", "trigger", "inclusion"}
	globKeys = []string{"paths", "files", "globs", "applyto", "applies-to"}
)

// Parser parses text, whose lines end in line feeds. If the front matter is invalid, the result is an error together
// with the page that text would be without front matter.
type Parser func(file, text string) (Page, error)

// ParseLearning is the Parser for learnings.
func ParseLearning(file, text string) (Page, error) {
	fields, body, err := splitFrontMatter(file, text)
	p := Page{Path: file, Body: body, Topics: fields.listItems("area", "areas", "tags", "topic", "topics"), Globs: fields.listItems(globKeys...)}
	p.AlwaysApply = isAlwaysMode(fields) || len(p.Topics)+len(p.Globs) == 0
	return p, err
}

// ParseRule is the Parser for the rules of Cursor, Windsurf, Copilot, hatch3r and .agents/rules.
func ParseRule(file, text string) (Page, error) {
	fields, body, err := splitFrontMatter(file, text)
	p := Page{Path: file, Body: body, Globs: fields.listItems(globKeys...), Description: fields["description"].text}
	for _, scope := range fields.listItems("scope") {
		if strings.ContainsAny(scope, "*/.") { // hatch3r also accepts globs as the scope
			p.Globs = append(p.Globs, scope)
		}
	}
	hasCondition := len(p.Globs)+len(fields.listItems(modeKeys...)) > 0
	switch {
	case !hasCondition || isAlwaysMode(fields):
		p.AlwaysApply = true
	case slices.ContainsFunc(modeKeys, func(key string) bool { return fields.hasItem(key, "manual") }):
		p.IsManual = true
	default:
		p.AlwaysApply, p.IsManual = slices.ContainsFunc(p.Globs, matchesAllPaths), len(p.Globs) == 0 && p.Description == ""
	}
	return p, err
}

// ParseClaudeRule is the Parser for .claude/rules, where only the key `paths` is a condition.
func ParseClaudeRule(file, text string) (Page, error) {
	fields, body, err := splitFrontMatter(file, text)
	globs := fields.listItems("paths")
	return Page{Path: file, Body: body, Globs: globs, AlwaysApply: len(globs) == 0 || slices.ContainsFunc(globs, matchesAllPaths)}, err
}

// ParseSkill is the Parser for a SKILL.md and for a custom command. The default description is the first line.
func ParseSkill(file, text string) (Page, error) {
	fields, body, err := splitFrontMatter(file, text)
	firstLine, _, _ := strings.Cut(strings.TrimLeft(body, "#- \t\n"), "\n")
	description := cmp.Or(fields["description"].text, firstLine)
	if usage := fields["when_to_use"].text; usage != "" {
		description += " - " + usage
	}
	return Page{Path: file, Body: body, Description: description, IsManual: fields.hasItem("disable-model-invocation", "true")}, err
}

func isAlwaysMode(fields frontMatter) bool {
	return fields.hasItem("alwaysapply", "true") || slices.ContainsFunc(modeKeys, func(key string) bool { return fields.hasItem(key, "always", "always_on") })
}

func matchesAllPaths(glob string) bool { return glob == "*" || glob == "**" || glob == "**/*" }
