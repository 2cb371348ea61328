package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/drover/drover/internal/testenv"
)

// newCleanMachine returns a machine with git and the system tools, but no repository or settings.
func newCleanMachine(t *testing.T) *machine {
	m := &machine{t: t, workDir: createTempDir(t), homeDir: createTempDir(t)}
	m.env = []string{"PATH=" + buildSystemPath(t), "HOME=" + m.homeDir, "TMPDIR=" + createTempDir(t)}
	return m
}

func buildSystemPath(t *testing.T) string {
	return filepath.Dir(testenv.RequireProgram(t, "git")) + ":/usr/bin:/bin"
}

// runShell runs commands in dir with `sh -e`, and returns the combined output.
func (m *machine) runShell(dir, commands string) string {
	m.t.Helper()
	cmd := exec.Command("sh", "-ec", commands)
	cmd.Dir, cmd.Env = dir, m.env
	out, err := cmd.CombinedOutput()
	if err != nil {
		m.t.Fatalf("%s\n%v:\n%s", commands, err, out)
	}
	return string(out)
}

// assertSampleTestsPass asserts that branch changes the sample repository's tests and that the tests pass.
func assertSampleTestsPass(m *machine, branch string) {
	m.t.Helper()
	m.runShell(m.t.TempDir(), "git clone --quiet --branch "+branch+" '"+m.workDir+"' .\n"+
		"git diff --name-only origin/main | grep ^test/\nsh run-tests.sh")
}

func TestDemo_OpensPassingPullRequestsAndPrintsWorkingCommands(t *testing.T) {
	t.Parallel()
	m := newCleanMachine(t)
	startDir, shop := m.workDir, filepath.Join(m.workDir, "my shop")

	demo := m.runDrover(0, "demo", "--dir", "my shop").assertOutput("fake agent", shop, "waiting for an answer")

	m.workDir = shop
	var status struct{ Jobs []jobStatus }
	m.runDrover(0, "status", "--json").decodeJSON(&status)
	var inReviewCount int
	for _, j := range status.Jobs {
		if j.State == "in-review" {
			inReviewCount++
			assertContains(t, "stdout", demo.stdout(), j.PR.URL+"\n")
			assertSampleTestsPass(m, j.Branch)
		}
	}
	if inReviewCount != 3 || strings.Count(demo.stdout(), "\n") != 5 {
		t.Errorf("got %d jobs in review and the output %q, expected 3, with their URLs and the 2 of the stack", inReviewCount, demo.stdout())
	}

	assertContains(t, "the plan", m.runShell(shop, "sh run-tests.sh; cat .drover/issues/8-*"), "state: closed", "[x] Part 1", "[x] Part 2")
	assertContains(t, "main", m.runShell(shop, "cat lib/receipt.sh"), "Sum")

	demo.assertOutput("A discount over 100% gives a negative price")
	fixed := m.assertState("6", "in-review")
	assertContains(t, "the pull request", m.runShell(shop, fmt.Sprintf("cat .drover/pulls/%d.md", fixed.PR.Number)), "approved in round 2")
	assertContains(t, "the fixed branch's tests", m.runShell(shop, "git show "+fixed.Branch+":test/discount.sh"), "expect 0 discount 2000 150")

	_, commands, _ := strings.Cut(demo.stderr(), "Try these commands:\n")
	m.runShell(startDir, commands)
	assertSampleTestsPass(m, m.assertState("7", "in-review").Branch)
}

func TestDemo_ServesDashboardFromTemporaryDirUntilInterrupted(t *testing.T) {
	t.Parallel()
	m := newCleanMachine(t)
	demo := m.startDrover("demo", "--web")
	waitForPageText(t, waitForDashboardURL(demo)+"board", "Percentage discounts")

	demo.sendSignal(syscall.SIGINT)

	_, commands, _ := strings.Cut(demo.assertExitCode(0).stderr(), "Try these commands:\n")
	changeDir, _, _ := strings.Cut(commands, "\n")
	m.runShell(m.workDir, changeDir+`; test -x .drover/drover; test "$(dirname "$PWD")" = "$TMPDIR"`)
}
