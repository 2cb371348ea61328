package demo_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/demo"
)

func TestCreateRepository_ConfiguresNamedAgentWithoutCopyingBinary(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	dir := filepath.Join(t.TempDir(), "shop")

	if err := demo.CreateRepository(t.Context(), dir, config.AgentCodex); err != nil {
		t.Fatal(err)
	}

	if c, err := config.Load(dir); err != nil || c.Agent.Kind != config.AgentCodex || c.Forge.Kind != config.ForgeLocal || len(c.Workspace.Checks) != 1 {
		t.Errorf("got %+v and %v, expected codex, the local board and one check", c, err)
	}
	if _, err := os.Stat(filepath.Join(dir, ".drover", "drover")); err == nil {
		t.Error("got a copy of the binary, expected none")
	}
}

func TestRunFakeAgent_SelectsReplayByIssueRoleAndPrompt(t *testing.T) {
	for name, c := range map[string]struct{ issue, role, prompt, expectedResult, expectedFile string }{
		"a first call":    {"7", "implementer", "", `"blocked"`, ""},
		"after an answer": {"7", "implementer", "\n# Answers from the maintainers\n", `"done"`, "lib/minimum.sh"},
		"a plan's part":   {"14", "implementer", "Part 2 of #8 is next", `"done"`, "lib/receipt.sh"},
		"no replay":       {"5", "reviewer", "", `"findings": []`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			resultPath := filepath.Join(t.TempDir(), "result")
			t.Chdir(t.TempDir())
			t.Setenv("DROVER_ISSUE", c.issue)
			t.Setenv("DROVER_ROLE", c.role)
			t.Setenv("DROVER_RESULT", resultPath)

			if err := demo.RunFakeAgent(strings.NewReader(c.prompt), io.Discard); err != nil {
				t.Fatal(err)
			}

			if result, err := os.ReadFile(resultPath); err != nil || !strings.Contains(string(result), c.expectedResult) {
				t.Errorf("got the result %s and %v, expected %s", result, err, c.expectedResult)
			}
			if files, _ := filepath.Glob("lib/*"); strings.Join(files, " ") != c.expectedFile {
				t.Errorf("got the files %q, expected %q", files, c.expectedFile)
			}
		})
	}
}
