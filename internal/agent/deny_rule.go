package agent

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/syntax"

	"github.com/drover/drover/internal/lazyregexp"
)

// DenyRule forbids the use of a tool. It has the syntax and the tool names of Claude Code's permissions.deny.
type DenyRule struct {
	Tool    string
	Pattern string // empty for every use of Tool
}

// The tools whose rules also apply to agents other than Claude Code.
const (
	ToolBash = "Bash"
	ToolRead = "Read"
	ToolEdit = "Edit"
)

var denyRulePattern = lazyregexp.Regexp(`^([A-Za-z][\w*.-]*)(?:\((.*)\))?$`)

// ParseDenyRule parses text of the form Tool or Tool(pattern).
func ParseDenyRule(text string) (_ DenyRule, ok bool) {
	match := denyRulePattern().FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return DenyRule{}, false
	}
	return DenyRule{Tool: match[1], Pattern: match[2]}, true
}

func (r DenyRule) String() string {
	if r.Pattern == "" {
		return r.Tool
	}
	return r.Tool + "(" + r.Pattern + ")"
}

// ResolveFileTool returns ToolRead or ToolEdit if the rule's pattern is a path, and otherwise "".
func (r DenyRule) ResolveFileTool() string {
	switch r.Tool {
	case ToolRead, "Grep", "Glob":
		return ToolRead
	case ToolEdit, "Write", "MultiEdit", "NotebookEdit":
		return ToolEdit
	}
	return ""
}

// GetCommandPattern returns the pattern of a ToolBash rule, in which * matches any text and a final " *" is optional.
func (r DenyRule) GetCommandPattern() string {
	if prefix, isPrefix := strings.CutSuffix(r.Pattern, ":*"); isPrefix {
		return prefix + " *"
	} else if r.Pattern == "" {
		return "*"
	}
	return r.Pattern
}

// MatchesCommand reports whether the rule denies one of the commands in the shell script.
func (r DenyRule) MatchesCommand(script string) bool {
	if r.Tool != ToolBash {
		return false
	}
	prefix, hasOptionalSuffix := strings.CutSuffix(r.GetCommandPattern(), " *")
	expression := strings.ReplaceAll(regexp.QuoteMeta(prefix), `\*`, ".*")
	if hasOptionalSuffix {
		expression += "( .*)?"
	}
	pattern, err := regexp.Compile("(?s)^" + expression + "$")
	return err == nil && slices.ContainsFunc(listCommands(script), pattern.MatchString)
}

// listCommands returns script and each of its simple commands, without variable assignments and redirections.
func listCommands(script string) []string {
	commands := []string{strings.TrimSpace(script)}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return commands
	}
	for node := range syntax.Preorder(file) {
		if call, isCall := node.(*syntax.CallExpr); isCall && len(call.Args) > 0 {
			commands = append(commands, script[call.Args[0].Pos().Offset():call.Args[len(call.Args)-1].End().Offset()])
		}
	}
	return commands
}

// ResolveGlob returns the pattern of a file rule as an absolute glob. workingDir and home are absolute.
func (r DenyRule) ResolveGlob(workingDir, home string) string {
	switch pattern := r.Pattern; {
	case pattern == "":
		return "/**"
	case strings.HasPrefix(pattern, "//"):
		return path.Clean(pattern)
	case strings.HasPrefix(pattern, "~/"):
		return path.Join(EscapeGlob(home), pattern[2:])
	case !strings.Contains(strings.TrimSuffix(pattern, "/"), "/"): // as in .gitignore
		return path.Join(EscapeGlob(workingDir), "**", pattern)
	}
	return path.Join(EscapeGlob(workingDir), r.Pattern)
}

// MatchesFile reports whether the rule denies tool, which is ToolRead or ToolEdit, the use of file. A rule against
// reading also denies editing.
func (r DenyRule) MatchesFile(tool, file, workingDir, home string) bool {
	if ruleTool := r.ResolveFileTool(); ruleTool != tool && ruleTool != ToolRead {
		return false
	}
	if !path.IsAbs(file) {
		file = path.Join(workingDir, file)
	}
	return doublestar.MatchUnvalidated(path.Join(r.ResolveGlob(workingDir, home), "**"), path.Clean(file))
}

var globMetacharacterPattern = lazyregexp.Regexp(`[\\*?\[\]{}]`)

// EscapeGlob returns a glob that matches only file.
func EscapeGlob(file string) string { return globMetacharacterPattern().ReplaceAllString(file, `\$0`) }
