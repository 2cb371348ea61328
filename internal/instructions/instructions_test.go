package instructions

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/git"
)

// memoryTree is a git.TreeReader of paths and contents. A content that starts with "-> " is a symbolic link.
type memoryTree map[string]string

func (m memoryTree) ListFiles(context.Context, string, ...string) (entries []git.Entry, _ error) {
	for file, content := range m {
		entry := git.Entry{Mode: "100644", ID: file, Path: file}
		if strings.HasPrefix(content, "-> ") {
			entry.Mode = symlinkMode
		} else if strings.HasPrefix(content, "#!") {
			entry.Mode = "100755"
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func (m memoryTree) ReadBlobs(_ context.Context, ids []string, read func(int, io.Reader) error) error {
	for i, id := range ids {
		if err := read(i, strings.NewReader(strings.TrimPrefix(m[id], "-> "))); err != nil {
			return err
		}
	}
	return nil
}

func loadSet(t *testing.T, files memoryTree) Set {
	t.Helper()
	set, err := Load(t.Context(), files, "commit")
	if err != nil {
		t.Fatal(err)
	}
	return set
}

// describeSet returns one line for each document, deny rule, skipped file and warning.
func describeSet(s Set) (lines []string) {
	for _, d := range s.Documents {
		line := []string{"always", "oversized", "path", "demand", "skill"}[d.Mode] + " " + d.Path + " " + d.Description
		if d.Mode == ByPath {
			line += strings.Join(d.Globs, " ")
		}
		lines = append(lines, strings.TrimSpace(line))
	}
	for _, rule := range s.DenyRules {
		lines = append(lines, "deny "+rule.String())
	}
	for _, note := range s.Skipped {
		lines = append(lines, "skip "+note.Path+": "+note.Reason)
	}
	for _, warning := range s.Warnings {
		file, _, _ := strings.Cut(warning, " ")
		lines = append(lines, "warn "+file)
	}
	return lines
}

func TestLoad_SelectsFiles(t *testing.T) {
	for name, c := range map[string]struct {
		files    memoryTree
		expected []string
	}{
		"no instructions": {memoryTree{"README.md": "a", "docs/agents.md": "b"}, nil},
		"guides": {
			memoryTree{"AGENTS.md": "a", "CLAUDE.md": "b", ".claude/CLAUDE.md": "c", "app/[id]/AGENTS.md": "d", "web/.claude/CLAUDE.md": "e", ".cursorrules": "f"},
			[]string{"always AGENTS.md", "always CLAUDE.md", "always .claude/CLAUDE.md", `path app/[id]/AGENTS.md app/\[id\]/**`, "path web/.claude/CLAUDE.md web/**", "skip .cursorrules: AGENTS.md is used instead"},
		},
		"fallback guide": {memoryTree{".github/copilot-instructions.md": "a", "web/AGENTS.md": "b"}, []string{"always .github/copilot-instructions.md", "path web/AGENTS.md web/**"}},
		"imports": {
			memoryTree{
				"CLAUDE.md": "See @docs/a.md#top, `@docs/code.md`, @alice, @~/mine.md, @../outside.md and @logo.png.\n\n```\n@docs/code.md\n```\n\n<!-- @docs/code.md -->\n",
				"docs/a.md": "Read **@b\\ c.json** and @../CLAUDE.md", "docs/b c.json": "{}", "docs/code.md": "code", "logo.png": "\x00", "outside.md": "outside",
				"web/CLAUDE.md": "@style.md", "web/style.md": "style",
			},
			[]string{
				"always CLAUDE.md", "always docs/a.md", "always docs/b c.json", "path web/style.md web/**",
				"skip CLAUDE.md: the import @~/mine.md is not a file in the repository", "skip CLAUDE.md: the import @../outside.md is not a file in the repository",
				"skip logo.png: the imported file is not text",
			},
		},
		"symbolic links": {
			memoryTree{
				"AGENTS.md": "a", "CLAUDE.md": "-> AGENTS.md", "GEMINI.md": "-> /etc/passwd", "CLAUDE.local.md": "-> CLAUDE.local.md", ".claude/loop": "-> .",
				".claude/skills": "-> ../.agents/skills", ".agents/skills/a": "-> ../../tools/a", "tools/a/SKILL.md": "# Release",
			},
			[]string{
				"always AGENTS.md", "skill tools/a/SKILL.md Release",
				"skip CLAUDE.local.md: the symbolic link does not resolve to a file in the repository", "skip GEMINI.md: the symbolic link does not resolve to a file in the repository",
			},
		},
		"duplicates": {
			memoryTree{
				"AGENTS.md": "one\ntwo", "CLAUDE.md": "one\r\n\r\ntwo\r\nthree", "a/AGENTS.md": "same", "b/AGENTS.md": "same",
				".claude/rules/a.md": "---\npaths: a/*.go\n---\nrule", ".cursor/rules/a.mdc": "---\nalwaysApply: true\n---\n<!-- generated -->\nrule", ".cursor/rules/b.mdc": "tw",
			},
			[]string{
				"always CLAUDE.md", "always .claude/rules/a.md", "always .cursor/rules/b.mdc", "path a/AGENTS.md a/** b/**",
				"skip .cursor/rules/a.mdc: duplicates .claude/rules/a.md", "skip b/AGENTS.md: duplicates a/AGENTS.md", "skip AGENTS.md: the text is part of CLAUDE.md",
			},
		},
		"rules": {
			memoryTree{
				".agents/rules/README.md": "a", ".cursor/rules/broken.mdc": "---\nalwaysApply: [\n---\nb", ".cursor/rules/demand.mdc": "---\ndescription: Money: rounding\nalwaysApply: false\n---\nc",
				".cursor/rules/manual.mdc": "---\nalwaysApply: false\n---\nd", ".hatch3r/overrides/rules/a.md": "---\nscope: always\n---\ne", ".windsurf/rules/empty.md": "<!-- f -->",
				"web/.cursor/rules/a.mdc": "---\nglobs: *.ts, /src/**, !a\n---\ng",
			},
			[]string{
				"always .cursor/rules/broken.mdc", "demand .cursor/rules/demand.mdc Money: rounding", "always .hatch3r/overrides/rules/a.md", "path web/.cursor/rules/a.mdc web/**/*.ts web/src/**",
				"skip .cursor/rules/manual.mdc: the rule is manual: set alwaysApply, globs or a description", "skip .windsurf/rules/empty.md: the file has no visible text", "warn .cursor/rules/broken.mdc:",
			},
		},
		"skills": {
			memoryTree{
				".claude/skills/a/SKILL.md": "---\ndescription: >\n  Cuts a release\nwhen_to_use: on Fridays\n---\na", ".claude/skills/b/SKILL.md": "---\ndisable-model-invocation: true\n---\nb",
				".claude/commands/c.md": "Reviews", ".claude/agents/d.md": "d", "web/.claude/skills/e/SKILL.md": "Builds",
			},
			[]string{
				"skill .claude/skills/a/SKILL.md Cuts a release - on Fridays", "skill .claude/commands/c.md Reviews", "skill web/.claude/skills/e/SKILL.md Builds (for files in web/)",
				"skip .claude/agents/d.md: calls have no subagents or workflows", "skip .claude/skills/b/SKILL.md: disable-model-invocation is set",
			},
		},
		"settings": {
			memoryTree{
				".claude/settings.json":       "\ufeff" + `{"hooks": {}, "permissions": {"allow": ["Bash"], "deny": ["Read(./.env)", "Bash(", "WebFetch",]}}`,
				".claude/settings.local.json": `{"permissions": {"deny": "Bash"}}`, ".mcp.json": "{}",
			},
			[]string{
				"deny Read(./.env)", "deny WebFetch", "skip .mcp.json: " + reasonMCP, `skip .claude/settings.json: the deny rule "Bash(" does not have the form Tool or Tool(pattern)`,
				"skip .claude/settings.json: only permissions.deny applies, and not hooks, permissions.allow", "warn .claude/settings.local.json",
			},
		},
		"size limits": {
			memoryTree{"AGENTS.md": strings.Repeat("a", maxQuotedBytes-1), "CLAUDE.md": strings.Repeat("b", maxQuotedBytes+1), ".claude/rules/a.md": "cc", ".claude/rules/b.md": "d"},
			[]string{"always AGENTS.md", "oversized CLAUDE.md", "oversized .claude/rules/a.md", "always .claude/rules/b.md"},
		},
	} {
		if diff := cmp.Diff(c.expected, describeSet(loadSet(t, c.files))); diff != "" {
			t.Errorf("%s (-expected +got):\n%s", name, diff)
		}
	}
}

func TestPrepareCall_GivesEachTrustedTextOnce(t *testing.T) {
	files := memoryTree{
		"AGENTS.md": "ROOT\n\n<!-- COMMENT -->\n", "api/AGENTS.md": "API", "web/AGENTS.md": "WEB", "cli/AGENTS.md": "CLI", ".claude/settings.json": `{"permissions": {"deny": ["Bash(curl:*)"]}}`,
		".claude/skills/intact/SKILL.md": "INTACT", ".claude/skills/edited/SKILL.md": "EDITED", ".claude/skills/edited/run.sh": "#!trusted",
	}
	set, c := loadSet(t, files), CallDirs{Workspace: t.TempDir(), Home: t.TempDir()}
	workspace := fstest.MapFS{}
	for file, content := range files {
		workspace[file] = &fstest.MapFile{Data: []byte(strings.Replace(content, "trusted", "changed", 1))}
	}
	delete(workspace, "cli/AGENTS.md")
	if err := os.CopyFS(c.Workspace, workspace); err != nil {
		t.Fatal(err)
	}
	call := agent.Call{ChangedFiles: []string{"api/a.go", "web/a.ts"}, Prompt: set.BuildUnconditionalSection().Text + set.BuildMatchingSection([]string{"api"}).Text}

	if err := set.PrepareCall(t.Context(), files, c, &call); err != nil {
		t.Fatal(err)
	}

	copies := filepath.Join(c.Home, copyDir)
	for text, expected := range map[string]int{
		"ROOT": 1, "API": 1, "WEB": 1, "CLI": 0, "COMMENT": 0, "Bash(curl:*)": 1,
		"- `" + copies + "/cli/AGENTS.md`: `cli/**`": 1, "- `.claude/skills/intact/SKILL.md`: INTACT": 1, "- `" + copies + "/.claude/skills/edited/SKILL.md`: EDITED": 1,
	} {
		if count := strings.Count(strings.ReplaceAll(call.Prompt, "CLAUDE", ""), text); count != expected {
			t.Errorf("got %q %d times, expected %d times in:\n%s", text, count, expected, call.Prompt)
		}
	}
	if len(call.PathRules) != 1 || !strings.Contains(call.PathRules[0].Text, "CLI") || len(call.DenyRules) != 1 {
		t.Errorf("got the rules %+v and %+v, expected cli/AGENTS.md and one deny rule", call.PathRules, call.DenyRules)
	}
	script := filepath.Join(copies, ".claude/skills/edited/run.sh")
	content, _ := os.ReadFile(script)
	if info, err := os.Stat(script); err != nil || info.Mode()&0o100 == 0 || string(content) != "#!trusted" {
		t.Errorf("got the script %q and the error %v, expected an executable copy of the trusted script", content, err)
	}
}
