package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
)

// tmuxPane is a shell in a dedicated tmux server, started in the fixture's checkout.
type tmuxPane struct {
	t      *testing.T
	socket string
	env    []string
}

func (fx *fixture) newPane(width, height int, env ...string) *tmuxPane {
	p := &tmuxPane{fx.t, filepath.Join(fx.t.TempDir(), "s"), append(append([]string{"DROVER=" + binaryPath, "LANG=C.UTF-8"}, fx.env...), env...)}
	p.runTmux("-u", "new-session", "-d", "-x", fmt.Sprint(width), "-y", fmt.Sprint(height), "-c", fx.CheckoutDir(), "env", "PS1=ready> ", "sh", "-i")
	fx.t.Cleanup(func() { _ = exec.Command("tmux", "-S", p.socket, "kill-server").Run() })
	p.waitForScreen("ready>")
	p.sendKeys(`before=$(stty -g)`, "Enter")
	return p
}

func (p *tmuxPane) runTmux(args ...string) string {
	p.t.Helper()
	cmd := exec.Command(testenv.RequireProgram(p.t, "tmux"), append([]string{"-f", "/dev/null", "-S", p.socket}, args...)...)
	cmd.Env = p.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("tmux %q: %v\n%s", args, err, out)
	}
	return string(out)
}

func (p *tmuxPane) sendKeys(keys ...string) { p.runTmux(append([]string{"send-keys"}, keys...)...) }

// waitForScreen waits until the screen matches a pattern, and returns the screen.
func (p *tmuxPane) waitForScreen(pattern string) (screen string) {
	p.t.Helper()
	for deadline := time.Now().Add(waitTimeout); !regexp.MustCompile(pattern).MatchString(screen); time.Sleep(50 * time.Millisecond) {
		if screen = p.runTmux("capture-pane", "-p"); time.Now().After(deadline) {
			p.t.Fatalf("timed out waiting for %s on the screen:\n%s", pattern, screen)
		}
	}
	return screen
}

// typeAnswer types keys at a question prompt. Input that arrives immediately after the prompt is discarded, so
// typeAnswer retries until the screen shows echo.
func (p *tmuxPane) typeAnswer(keys string, echo string) {
	p.t.Helper()
	waitUntil(p.t, "the prompt accepts input", func() bool {
		p.sendKeys("C-u", keys)
		time.Sleep(150 * time.Millisecond)
		return strings.Contains(p.runTmux("capture-pane", "-p"), "> "+echo)
	})
}

// assertTerminalRestored asserts that the shell prompt is back, and that the terminal modes and cursor are restored.
func (p *tmuxPane) assertTerminalRestored() {
	p.t.Helper()
	p.waitForScreen(`ready>\s*$`)
	p.sendKeys(`test "$(stty -g)" = "$before"; echo "modes differ: $?"`, "Enter")
	p.waitForScreen(`modes differ: 0`)
	if actual := strings.TrimSpace(p.runTmux("display-message", "-p", "#{cursor_flag} #{alternate_on}")); actual != "1 0" {
		p.t.Errorf("got the cursor and alternate screen flags %q, expected \"1 0\"", actual)
	}
}

func TestLiveView_AcceptsAnswersAndSupportsJobControl(t *testing.T) {
	fx := newLocalFixture(t)
	assertLiveViewShowsProgressAndAcceptsAnswer(fx)

	key := fx.addReadyIssue("価格を表示する", "")
	assertPromptSurvivesSuspension(fx, key)
	fx.runDrover(0, "answer", key, "yes")
	assertSignalsRestoreTerminal(fx, key)
	assertJobContinuesInBackground(fx, key)
}

func assertLiveViewShowsProgressAndAcceptsAnswer(fx *fixture) {
	fx.addReadyIssue("Show prices", "")
	fx.addReadyIssue("Add a cart", "")
	fx.setAgentScriptForIssue("implementer", "1", `await confirmed; [ $N = 1 ] || { reach retried; await never; }
		result '{"status": "blocked", "summary": "Which currency?"}'`)
	fx.setAgentScriptForIssue("implementer", "2", `printf 'Editing \033]0;owned\007\033[2Jcart.go\n'; await never`)
	p := fx.newPane(110, 40)
	p.sendKeys(`$DROVER pickup; echo "status $?"`, "Enter")
	p.waitForScreen(`\? \[y/N\]`)
	p.typeAnswer("y", "y")
	p.sendKeys("Enter")

	for confirmed := range 2 {
		p.waitForScreen(`(?s)(question \(confirm\).*){` + fmt.Sprint(confirmed+1) + `}Your answer[^\n]*\n> *\n`)
		p.typeAnswer("yes", "yes")
		p.sendKeys("Enter")
	}
	fx.signalCheckpoint("confirmed") // otherwise the first job's next question could precede the second job's first question
	p.waitForScreen(`Which currency\?`)
	p.waitForScreen(`#2 Add a cart +implementing +\d:\d\d +\$0\.00 +Editing cart\.go\n`)
	p.waitForScreen(`#1 Show prices +waiting`)
	p.typeAnswer("nonsense", "nonsense")
	p.sendKeys("Enter")
	p.waitForScreen(`"nonsense" `)
	p.sendKeys("C-u", "re", "Tab", " Euros", "Enter")

	fx.waitForCheckpoint("retried")
	assertContains(fx.t, "the second prompt", fx.readPrompt("implementer", 1, 2), "Euros")
	assertNotContains(fx.t, "the window title", p.runTmux("display-message", "-p", "#{pane_title}"), "owned")

	p.sendKeys("C-c")
	p.waitForScreen(`status \d`)
	p.assertTerminalRestored()
	fx.assertState("2", "paused")
}

// assertPromptSurvivesSuspension asserts that fg shows the prompt again, and that bg leaves the question unanswered.
func assertPromptSurvivesSuspension(fx *fixture, key issue.Key) {
	p := fx.newPane(30, 7)
	p.sendKeys(fmt.Sprint("$DROVER run ", key), "Enter", "yes", "Enter") // type-ahead input must not count as an answer
	const prompt = `#\d 価格.*\n.*0/1 tasks.*\n\nYour answer.*\n> *\n`

	p.waitForScreen(prompt)
	p.sendKeys("C-z")
	p.assertTerminalRestored()
	p.sendKeys("clear; fg", "Enter")
	p.waitForScreen(prompt)
	p.sendKeys("C-z")
	p.assertTerminalRestored()
	p.sendKeys(`bg; wait %1; echo "status $?"`, "Enter")

	p.waitForScreen(`status 3`)
	fx.assertQuestion(key, "confirm")
	if calls := fx.listCalls("implementer"); slices.Contains(calls, key) {
		fx.t.Errorf("got implementer calls for %v, expected none for #%s", calls, key)
	}
}

// assertSignalsRestoreTerminal also asserts that the view redacts secrets in the agent's output.
func assertSignalsRestoreTerminal(fx *fixture, issueKey issue.Key) {
	const key = "ghp_" + "R8f2kLq9ZxT4mWv7NbY1cHd5JsA3uGe6PoXi"
	// The second key spans the offset at which an action is truncated, and the third key is only partly written.
	fx.setAgentScriptForIssue("implementer", issueKey, `trap '' TERM INT; printf "call $N `+key+` %0150d `+key+`\n`+key[:30]+`" 0; await never`)
	p := fx.newPane(500, 20)
	for i, signal := range []string{"TERM", "HUP", "INT"} {
		p.sendKeys(fmt.Sprintf(`clear; sh -c 'echo $$ >%s; exec $DROVER run %s --auto >/dev/null'`, fx.sharedPath("pid"), issueKey), "Enter")
		screen := p.waitForScreen(fmt.Sprintf(`implementing.*call %d \[redacted\] 0+ \[redacted\]`, i+1))
		assertNotContains(fx.t, "the screen", screen, "ghp_")
		if signal == "INT" {
			p.sendKeys("C-c")
			p.waitForScreen("Ctrl-C again")
			p.sendKeys("C-c")
		} else {
			p.runTmux("run-shell", "kill -"+signal+" $(cat "+fx.sharedPath("pid")+")")
		}
		p.assertTerminalRestored()
	}
}

// assertJobContinuesInBackground also asserts that the view honors NO_COLOR.
func assertJobContinuesInBackground(fx *fixture, issueKey issue.Key) {
	fx.setAgentScriptForIssue("implementer", issueKey, `await resumed; result '{"status": "blocked", "summary": "Which currency?"}'`)
	p := fx.newPane(40, 12, "NO_COLOR=1")
	p.sendKeys(fmt.Sprintf("$DROVER run %s --auto", issueKey), "Enter")

	p.waitForScreen(`(?m)^. #\d 価格.* +implementing\n.*0/1 tasks`)
	if color := regexp.MustCompile(`\x1b\[[\d;]*[39][0-8]m`).FindString(p.runTmux("capture-pane", "-p", "-e")); color != "" {
		fx.t.Errorf("got the color sequence %q, expected none", color)
	}

	p.sendKeys("C-z")
	p.assertTerminalRestored()
	p.sendKeys(`bg; wait %1; echo "status $?"`, "Enter")
	fx.signalCheckpoint("resumed")
	p.waitForScreen(`status 3`)
	fx.assertQuestion(issueKey, "blocked")
}
