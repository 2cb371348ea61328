package cli_test

import (
	"context"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/creack/pty"
)

// A program can only block on a terminal's reply after it has sent a query, and every query starts with an escape.
func TestHelp_SendsNoTerminalQueries(t *testing.T) {
	for _, args := range [][]string{{"--help"}, {"run", "--help"}, {}} {
		ctx, cancel := context.WithTimeout(t.Context(), waitTimeout)
		t.Cleanup(cancel)
		cmd := exec.CommandContext(ctx, "drover", args...) // TestMain puts the test binary first on PATH under this name
		cmd.Dir, cmd.Env = t.TempDir(), []string{"HOME=" + t.TempDir(), "TERM=xterm-256color"}
		terminal, err := pty.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		screen, _ := io.ReadAll(terminal) // Linux ends a terminal's output with an error
		terminal.Close()
		if err := cmd.Wait(); err != nil || !strings.Contains(string(screen), "Usage:") || strings.Contains(string(screen), "\x1b") {
			t.Errorf("%q: got %q and %v, expected help without escape sequences", args, screen, err)
		}
	}
}
