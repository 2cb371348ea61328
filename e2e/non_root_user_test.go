package e2e

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/drover/drover/internal/testenv"
)

// runAsNonRootUser returns true if the process is not root's. Otherwise it reruns the test as uid 65534 with the additional
// environment variables env, reports the result and returns false.
func runAsNonRootUser(t *testing.T, env ...string) bool {
	const nobody = 65534
	if os.Geteuid() != 0 {
		return true
	}
	// The directories that `go test` creates are not accessible to other users.
	dir, err := os.MkdirTemp("", "drover-nobody-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	program, err := os.ReadFile(self)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(testenv.WriteExecutable(filepath.Join(dir, "e2e.test"), program), os.Chmod(dir, 0o755)); err != nil {
		t.Fatal(err)
	}

	cmd := exec.Command(filepath.Join(dir, "e2e.test"), "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Dir = dir
	cmd.Env = append([]string{"PATH=" + buildSystemPath(t), binaryEnvVar + "=" + binaryPath}, env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := cmd.CombinedOutput()
	switch {
	case err == nil && strings.Contains(string(out), "--- SKIP"):
		testenv.SkipMissing(t, "what uid %d needs:\n%s", nobody, out)
	case err != nil || !strings.Contains(string(out), "--- PASS: "+t.Name()):
		t.Errorf("as uid %d: %v\n%s", nobody, err, out)
	}
	return false
}
