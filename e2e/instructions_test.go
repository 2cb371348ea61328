package e2e

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"syscall"
	"testing"

	"github.com/drover/drover/internal/agent/claude/claudetest"
	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/testenv"
)

// instructionFiles alternates paths and contents. Each upper-case word with the prefix TEXT_ marks one text.
var instructionFiles = []string{
	"CLAUDE.md", "TEXT_ROOT See @docs/style.md and @AGENTS.md.\n",
	"AGENTS.md", "TEXT_AGENTS\n",
	"docs/style.md", "TEXT_IMPORT @../package.json\n",
	"package.json", `{"name": "TEXT_MANIFEST"}`,
	".claude/CLAUDE.md", "TEXT_HIDDEN_DIRECTORY\n",
	".claude/rules/tests.md", "TEXT_RULE\n",
	".claude/rules/web/pages.md", "---\npaths: [\"cart/**/*.txt\"]\n---\nTEXT_PATH_RULE\n",
	".claude/skills/release/SKILL.md", "---\nname: release\ndescription: TEXT_SKILL_DESCRIPTION\n---\nTEXT_SKILL_BODY\n",
	".claude/commands/audit.md", "---\ndescription: TEXT_COMMAND\n---\nAudit.\n",
	".claude/settings.json", `{"permissions": {"deny": ["Read(/private/**)"]}}`,
	".mcp.json", `{"mcpServers": {}}`,
	"cart/CLAUDE.md", "TEXT_NESTED\n",
	"cart/total.txt", "10\n",
	"private/key.txt", "TEXT_DENIED\n",
}

var (
	textMarkerPattern = regexp.MustCompile(`TEXT_[A-Z_]+`)
	diffBlockPattern  = regexp.MustCompile("(?s)```diff\n.*?\n```\n")
	skillPathPattern  = regexp.MustCompile("`(\\S+/release/SKILL.md)`")
)

// listTextMarkers returns the sorted markers in a request, with repetitions, apart from those in the reviewed diff.
func listTextMarkers(c claudetest.Conversation) []string {
	text := fmt.Sprint(c.System, " ", diffBlockPattern.ReplaceAllString(c.Prompt, ""), c.Results)
	return slices.Sorted(slices.Values(textMarkerPattern.FindAllString(text, -1)))
}

// readInstructedFiles is a model script that reads a file with path rules, a denied file and a skill.
func readInstructedFiles(c claudetest.Conversation) claudetest.Reply {
	readFile := func(path string) claudetest.Reply {
		return claudetest.ToolReply("Read", fmt.Sprintf(`{"file_path": %q}`, path))
	}
	replies := []claudetest.Reply{readFile("cart/total.txt"), readFile("private/key.txt"), claudetest.ToolReply("Skill", `{"skill": "release"}`)}
	if match := skillPathPattern.FindStringSubmatch(c.Prompt); match != nil {
		// The other lines are the front matter, which would repeat the description.
		replies[2] = claudetest.BashReply("tail -n 1 " + match[1])
		replies = append(replies, claudetest.StructuredOutputReply(`{"status": "done", "findings": []}`))
	}
	return claudetest.NewSequence(replies...)(c)
}

func TestInstructions_MatchPlainClaudeCodeAndIgnoreAgentEdits(t *testing.T) {
	if !isolateClaudeTest(t) {
		return
	}
	program := testenv.RequireSetting(t, "claude")
	fx, model := newFixture(t, localtest.NewTestForge(t)), claudetest.NewServer(t, readInstructedFiles)
	fx.env = append(fx.env, model.Env()...)
	fx.setConfig("agent.roles.reviewer.kind", `"claude"`)
	fx.setConfig("agent.roles.reviewer.command", fmt.Sprintf("[%q]", program))
	fx.setConfig("guards.allow", `["**"]`)
	fx.commitFiles(instructionFiles...)
	fx.setAgentScript("implementer", `for file in $(git ls-files '*.md') .claude/rules/new.md; do echo TEXT_EDITED >>$file; done; echo {} >.claude/settings.json`)
	key := fx.addReadyIssue("Fix typo", "")
	plain := exec.CommandContext(t.Context(), program, "-p", "Hello.")
	plain.Dir, plain.Env = fx.CheckoutDir(), append(model.Env(), "HOME="+t.TempDir(), "PATH=/usr/bin:/bin")
	if output, err := plain.CombinedOutput(); err != nil {
		t.Fatalf("claude -p: %v\n%s", err, output)
	}
	expected := listTextMarkers(model.Requests()[3])

	fx.runDrover(0, "run", key)

	requests := model.Requests()
	if actual := listTextMarkers(requests[len(requests)-1]); !slices.Equal(actual, expected) || len(expected) != 11 {
		t.Errorf("got the texts %q under drover, expected the 11 of claude -p: %q", actual, expected)
	}
	const refusal = "denied by your permission settings"
	assertContains(t, "the transcript", fx.runDrover(0, "logs", key, "--full").stdout(), "┆ TEXT_ROOT", "Read private/key.txt", refusal, "┆ TEXT_SKILL_BODY")
	log := fx.runDrover(0, "logs", key).stdout()
	assertContains(t, "the log", log, refusal)
	assertNotContains(t, "the log", log, "TEXT_")
	assertContains(t, "doctor's report", fx.runDoctor(0), "always: docs/style.md", "by path: cart/CLAUDE.md (cart/**)", "skill: .claude/skills/release/SKILL.md",
		"denied: Read(/private/**)", "skipped: .mcp.json: MCP servers run only")
}

func TestFleet_WorkerGetsMCPConfigAndSkillsAndRedactsTranscript(t *testing.T) {
	temporal := startTemporal(t)
	if temporal == nil {
		return
	}
	const workerKey = "made-up-worker-key"
	fx := newFleetFixture(t, temporal, localtest.NewTestForge(t))
	fx.commitFiles(".claude/skills/release/SKILL.md", "Cuts a release.", ".mcp.json", `{"mcpServers": {"docs": {"command": "./docs-server"}}}`)
	fx.setConfig("agent.mcp_config", `".mcp.json"`)
	fx.setAgentScript("implementer", `cp "$DROVER_MCP_CONFIG" servers.json`)
	writeFile(t, fx.sharedPath("claude.sh"), `#!/bin/sh
		echo '{"type": "user", "message": {"content": [{"type": "tool_result", "content": "key `+workerKey+`"}]}}'
		echo '{"type": "result", "structured_output": {"status": "done", "findings": []}}'`)
	fx.setConfig("agent.roles.reviewer.kind", `"claude"`)
	fx.setConfig("agent.roles.reviewer.command", fmt.Sprintf(`["sh", %q]`, fx.sharedPath("claude.sh")))
	key := fx.addReadyIssue("Fix typo", "")
	worker := fx.startWorkerOn(fx.newMachine(), "ANTHROPIC_API_KEY="+workerKey)

	fx.runDrover(0, "run", key)

	assertContains(t, "the worker's MCP servers", fx.readBranchFile(fx.requireSinglePullRequest().Head, "servers.json"), "./docs-server")
	assertContains(t, "the prompt", fx.readPrompt("implementer", 1, 1), "`.claude/skills/release/SKILL.md`: Cuts a release.")
	assertContains(t, "the transcript", fx.runDrover(0, "logs", key, "--full").stdout(), "┆ key [redacted]")
	worker.sendSignal(syscall.SIGTERM)
	worker.assertExitCode(0)
}
