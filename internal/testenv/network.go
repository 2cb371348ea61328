package testenv

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
)

// loopbackTestEnvVar is the environment variable that holds the name of the test that the child process runs.
const loopbackTestEnvVar = "DROVER_LOOPBACK_TEST"

// RunInLoopbackNamespace reruns the current top-level test in a child process with a loopback-only network namespace, a
// new HOME, and no other variables than PATH and DROVER_TEST_*. It returns true in the child. In the parent it reports
// the child's output and result and returns false, so a test starts with:
//
//	if !testenv.RunInLoopbackNamespace(t) {
//		return
//	}
func RunInLoopbackNamespace(t *testing.T) bool {
	t.Helper()
	name, _, isSubtest := strings.Cut(t.Name(), "/")
	if os.Getenv(loopbackTestEnvVar) == name {
		if err := enableLoopback(); err != nil {
			SkipMissing(t, "loopback in a new network namespace: %v", err)
		}
		return true
	}
	if isSubtest {
		t.Fatal("RunInLoopbackNamespace must be called by a top-level test")
	}

	cmd := buildRerunCommand(t)
	if err := isolateNetwork(cmd); err != nil {
		SkipMissing(t, "network namespaces: %v", err)
	}
	out, err := cmd.CombinedOutput()
	hasResult := func(result string) bool { return strings.Contains(string(out), "--- "+result+": "+name+" (") }
	_, isExitError := errors.AsType[*exec.ExitError](err)
	switch {
	case isExitError:
		t.Errorf("in the network namespace: %v\n%s", err, out)
	case err != nil:
		SkipMissing(t, "network namespaces: %v", err)
	case hasResult("SKIP"):
		t.Skipf("in the network namespace:\n%s", out)
	case hasResult("PASS"):
		t.Logf("in the network namespace:\n%s", out)
	default:
		t.Errorf("the test did not run in the network namespace:\n%s", out)
	}
	return false
}

// buildRerunCommand returns a command that runs only t, with the subtests that -run selects.
func buildRerunCommand(t *testing.T) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	pattern := "^" + regexp.QuoteMeta(t.Name()) + "$"
	if _, subtests, ok := strings.Cut(flag.Lookup("test.run").Value.String(), "/"); ok {
		pattern += "/" + subtests
	}
	cmd := exec.Command(self, "-test.v", "-test.run="+pattern)
	if deadline, ok := t.Deadline(); ok {
		// The child times out before the parent, so that the output shows the child's stack traces.
		cmd.Args = append(cmd.Args, "-test.timeout="+(time.Until(deadline)*9/10).String())
	}
	cmd.Env = []string{loopbackTestEnvVar + "=" + t.Name(), "HOME=" + t.TempDir()}
	for _, entry := range os.Environ() {
		if strings.HasPrefix(entry, "PATH=") || strings.HasPrefix(entry, "DROVER_TEST_") {
			cmd.Env = append(cmd.Env, entry)
		}
	}
	return cmd
}
