package panichook_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/drover/drover/internal/panichook"
)

// modeEnvVar makes the test binary run runChildProcess instead of the tests, because a panic terminates the process.
const modeEnvVar = "DROVER_TEST_PANICHOOK_MODE"

func TestMain(m *testing.M) {
	if mode := os.Getenv(modeEnvVar); mode != "" {
		runChildProcess(mode)
	}
	m.Run()
}

func runChildProcess(mode string) {
	if mode == "hook" {
		panichook.SetHook(func() { fmt.Fprintln(os.Stderr, "hook ran") })
	}
	panichook.Go(panicInGoroutine)
	select {}
}

func panicInGoroutine() { panic("test failure") }

func TestGo_RunsHookAndThenTerminatesProcess(t *testing.T) {
	for mode, expectedPrefix := range map[string]string{"hook": "hook ran\npanic: test failure", "no hook": "panic: test failure"} {
		cmd := exec.CommandContext(t.Context(), os.Args[0])
		cmd.Env = []string{modeEnvVar + "=" + mode, "GOCOVERDIR=" + t.TempDir()}
		output, err := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != 2 {
			t.Errorf("%s: got %v, expected exit code 2", mode, err)
		}
		if actual := string(output); !strings.HasPrefix(actual, expectedPrefix) || !strings.Contains(actual, "panicInGoroutine") {
			t.Errorf("%s: got %q, expected the prefix %q and the original stack trace", mode, actual, expectedPrefix)
		}
	}
}
