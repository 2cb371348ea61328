package e2e

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
)

const blockOnFirstCallScript = `if [ $N = 1 ]; then result '{"status": "blocked", "summary": "Which currency?"}'; else work; fi`

// createBlockedJob runs a new issue until its implementer raises a question about the currency, and returns the issue.
func (fx *fixture) createBlockedJob() issue.Key {
	fx.t.Helper()
	n := fx.addReadyIssue("Show prices", "")
	fx.setAgentScript("implementer", blockOnFirstCallScript)
	fx.runDrover(3, "run", n).assertOutput("Which currency?", fmt.Sprintf("drover answer %s", n))
	return n
}

// runInteractive runs the issue on a pseudo-terminal created by script(1). It answers yes to every confirmation,
// answers the other prompts with replies in order, and returns the terminal output.
func (fx *fixture) runInteractive(status int, key issue.Key, replies ...string) string {
	fx.t.Helper()
	script := testenv.RequireProgram(fx.t, "script")
	if version, _ := exec.Command(script, "--version").Output(); !strings.Contains(string(version), "util-linux") {
		testenv.SkipMissing(fx.t, "util-linux's script")
	}
	screen, err := os.Create(filepath.Join(fx.t.TempDir(), "screen"))
	if err != nil {
		fx.t.Fatal(err)
	}
	defer screen.Close()
	cmd := exec.CommandContext(fx.t.Context(), script, "--quiet", "--return", "--command", fmt.Sprintf(`"$DROVER" run %s`, key), os.DevNull)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = fx.workDir, append(slices.Clone(fx.env), "DROVER="+binaryPath), screen, screen
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		fx.t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	var text []byte
	answered := 0
	waitUntil(fx.t, "drover ended", func() bool {
		exited := len(ended) > 0
		text, _ = os.ReadFile(screen.Name())
		if asked := strings.Split(string(text), "Your answer"); len(asked)-1 > answered {
			reply := "yes"
			if !strings.Contains(asked[answered], "(confirm)") && len(replies) > 0 {
				reply, replies = replies[0], replies[1:]
			}
			_, _ = io.WriteString(stdin, reply+"\n")
			answered++
		}
		return exited
	})
	if actual := cmd.ProcessState.ExitCode(); actual != status {
		fx.t.Fatalf("exited with %d, want %d:\n%s", actual, status, text)
	}
	return string(text)
}

func TestInteractive_AsksQuestionInTerminal(t *testing.T) {
	fx := newLocalFixture(t)
	n := fx.addReadyIssue("Show prices", "")
	fx.setAgentScript("implementer", blockOnFirstCallScript)

	screen := fx.runInteractive(0, n, "perhaps", "retry Use euros.")

	assertContains(t, "the screen", screen, "Which currency?", `"perhaps" does not answer`, fx.requireSinglePullRequest().URL)
	assertContains(t, "the second brief", fx.readPrompt("implementer", n.Number(), 2), "Use euros.")
	assertNotContains(t, "the comments", fx.readComments(n), "Which currency?")
}
