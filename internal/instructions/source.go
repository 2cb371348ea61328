package instructions

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/drover/drover/internal/git"
)

// format is the way in which a file is interpreted.
type format int

const (
	formatGuide         format = iota // AGENTS.md and similar files
	formatFallbackGuide               // used only if the root has no formatGuide
	formatClaudeRule
	formatRule
	formatSkill
	formatCommand
	formatSettings
	formatUnused
)

// location is a path at which a tool looks for instructions.
type location struct {
	glob       string // lower-case, relative to the directory to which the file applies
	format     format
	isRootOnly bool
	reason     string // for formatUnused
}

const (
	reasonMCP      = "MCP servers run only from the file that agent.mcp_config names"
	reasonSettings = "the repository's hooks and agent settings do not apply"
)

// locations is in the order of the prompt. Of two files with the same text, the earlier file is used.
var locations = []location{
	{glob: "{agents,agents.override,claude,claude.local,gemini}.md"},
	{glob: ".claude/{agents,claude}.md"},
	{glob: "{.cursorrules,.windsurfrules,.github/copilot-instructions.md}", format: formatFallbackGuide, isRootOnly: true},
	{glob: ".claude/rules/**/*.md", format: formatClaudeRule},
	{glob: "{.agents,.agent,.cursor,.windsurf,.hatch3r,.hatch3r/overrides}/rules/**/*.{md,mdc}", format: formatRule},
	{glob: ".github/instructions/**/*.instructions.md", format: formatRule, isRootOnly: true},
	{glob: ".claude/skills/*/skill.md", format: formatSkill},
	{glob: "{.agents,.agent,.codex,.cursor,.gemini,.github,.opencode,.windsurf,.hatch3r/overrides}/skills/**/skill.md", format: formatSkill},
	{glob: ".claude/commands/**/*.md", format: formatCommand, isRootOnly: true},
	{glob: ".claude/{settings,settings.local}.json", format: formatSettings, isRootOnly: true},
	{glob: ".claude/{agents/**/*.md,workflows/*}", format: formatUnused, isRootOnly: true, reason: "calls have no subagents or workflows"},
	{glob: "{.mcp.json,.cursor/mcp.json,.hatch3r/mcp/mcp.json}", format: formatUnused, isRootOnly: true, reason: reasonMCP},
	{glob: "{.codex/config.toml,.codex/hooks.json,.cursor/hooks.json,.gemini/settings.json,opencode.json,opencode.jsonc}", format: formatUnused, isRootOnly: true, reason: reasonSettings},
}

// toolDirs are the directories in which the globs of locations start.
var toolDirs = []string{".agent", ".agents", ".claude", ".codex", ".cursor", ".gemini", ".github", ".hatch3r", ".opencode", ".windsurf"}

// source is a file at one of locations.
type source struct {
	path          string // may contain symbolic links
	scope         string // the directory to which the file applies; "" for the root
	locationIndex int
}

// splitScope splits file before its first tool directory, or else before its base name.
func splitScope(file string) (scope, rest string) {
	offset := 0
	for part := range strings.SplitSeq(file, "/") {
		if offset+len(part) == len(file) || slices.Contains(toolDirs, part) {
			break
		}
		offset += len(part) + 1
	}
	return strings.TrimSuffix(file[:offset], "/"), file[offset:]
}

func classifyPath(file string) (_ source, ok bool) {
	scope, rest := splitScope(file)
	rest = strings.ToLower(rest)
	if scope != "" && !strings.Contains(rest, "/") && !strings.HasSuffix(rest, ".md") { // most files; avoids the globs
		return source{}, false
	}
	index := slices.IndexFunc(locations, func(l location) bool {
		return (scope == "" || !l.isRootOnly) && doublestar.MatchUnvalidated(l.glob, rest)
	})
	// A page such as docs/agents.md is documentation: the tools require the upper-case name.
	if stem, _, _ := strings.Cut(path.Base(file), "."); index == 0 && scope != "" && stem != strings.ToUpper(stem) {
		return source{}, false
	}
	return source{path: file, scope: scope, locationIndex: index}, index >= 0
}

// isInToolDir reports whether file is one of toolDirs, or is below such a directory.
func isInToolDir(file string) bool {
	_, rest := splitScope(file)
	first, _, _ := strings.Cut(rest, "/")
	return slices.Contains(toolDirs, first)
}

// maxLinkedFiles limits the files that are visited through symbolic links to directories, which can form cycles.
const maxLinkedFiles = 100_000

// listSources returns the sources, those of the root first. The tree's symbolic links must be loaded.
func (t *tree) listSources() (sources []source) {
	linkedFileCount := 0
	var visit func(file string, entry git.Entry, depth int)
	visit = func(file string, entry git.Entry, depth int) {
		if s, ok := classifyPath(file); ok {
			sources = append(sources, s)
		} else if entry.Mode == symlinkMode && depth < 3 && isInToolDir(file) {
			directory := t.resolvePath(entry.Path)
			for _, child := range t.listDirectory(directory) {
				if linkedFileCount++; linkedFileCount > maxLinkedFiles {
					return
				}
				visit(file+strings.TrimPrefix(child.Path, directory), child, depth+1)
			}
		}
	}
	for _, entry := range t.entries {
		visit(entry.Path, entry, 0)
	}
	slices.SortStableFunc(sources, func(a, b source) int { return cmp.Or(cmp.Compare(a.scope, b.scope), a.locationIndex-b.locationIndex) })
	return sources
}
