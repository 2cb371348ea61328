package e2e

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// runInTerminal runs drover on a pseudo-terminal, types one line of keys at each prompt, and returns the terminal
// output.
func (m *machine) runInTerminal(keys, args string) string {
	m.t.Helper()
	cmd := exec.Command("sh", "-c", `"$0" `+args, binaryPath)
	cmd.Dir, cmd.Env = m.workDir, m.env
	terminal, err := pty.Start(cmd)
	if err != nil {
		m.t.Fatal(err)
	}
	defer terminal.Close()
	defer time.AfterFunc(waitTimeout, func() { _ = cmd.Process.Kill(); terminal.Close() }).Stop()

	var screen string
	for buffer, answered := make([]byte, 4096), 0; ; {
		n, err := terminal.Read(buffer)
		if screen += string(buffer[:n]); err != nil {
			break
		}
		for ; answered < strings.Count(screen, "[y/N] ")+strings.Count(screen, "to answer later): "); answered++ {
			var line string
			line, keys, _ = strings.Cut(keys, "\n")
			_, _ = terminal.WriteString(line + "\n")
		}
	}
	if err := cmd.Wait(); err != nil {
		m.t.Fatalf("%s: %v\n%s", args, err, screen)
	}
	return screen
}

// With TERM unset, questions are asked in line mode.
func TestInteractivePickup_ConfirmsIssuesInPlaceOfSettleDelay(t *testing.T) {
	fx, _ := newFakeGitHubFixture(t)
	fx.setConfig("pickup.settle", `"1h"`)
	fx.addReadyIssue("First", "")
	for _, flag := range []string{"--auto", "--unattended"} {
		screen := fx.runInTerminal("", "pickup "+flag)
		assertContains(t, "the screen", screen, "(unsettled)")
		assertNotContains(t, "the screen", screen, "[y/N]")
	}
	assertContains(t, "the screen", fx.runInTerminal("perhaps\nn\n", "pickup"), "#1 First", "[y/N]", "answer yes or no", "not confirmed")
	assertContains(t, "the screen", fx.runInTerminal("\n", "pickup"), "not confirmed")

	// The empty line after the selection leaves the job's first confirmation unanswered.
	fx.addReadyIssue("Second", "")
	assertContains(t, "the screen", fx.runInTerminal("amend 9\namend #2\n\n", "pickup; test $? = 3"), "#9 is not one of the proposed issues")
	fx.assertLabels("1", readyLabel)
	fx.assertQuestion("2", "confirm")
	fx.assertCallCount("implementer", 0)
}
