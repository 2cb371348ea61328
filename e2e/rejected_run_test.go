package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
)

// repositorySnapshot is the state that a rejected command must not change.
type repositorySnapshot struct {
	Issues       []board.Issue
	Comments     []string
	Labels       []string
	PullRequests []forge.PullRequest
	Refs         string
	Checkout     map[string]string
	Calls        string
}

func (fx *fixture) captureSnapshot(issues ...issue.Key) repositorySnapshot {
	fx.t.Helper()
	labels, err := fx.NewClient().ListLabels(fx.t.Context())
	if err != nil {
		fx.t.Fatal(err)
	}
	calls, _ := os.ReadFile(fx.sharedPath("calls"))
	s := repositorySnapshot{Labels: labels, PullRequests: fx.ListPullRequests(), Refs: fx.RunGit("ls-remote", "origin"), Calls: string(calls)}
	for _, n := range issues {
		s.Issues, s.Comments = append(s.Issues, fx.getIssue(n)), append(s.Comments, fx.readComments(n))
	}
	s.Checkout = hashDir(fx.t, fx.CheckoutDir())
	return s
}

func TestRejectedRun_PrintsOneErrorAndChangesNothing(t *testing.T) {
	runOnForges(t, "github", func(t *testing.T, fx *fixture) {
		open, closed := fx.addReadyIssue("Greet the customer", "Say hello."), fx.addReadyIssue("Wave", "Not any more.")
		fx.SetIssueState(closed, board.Closed)
		assertRejected := func(description string, args []any, parts ...string) {
			t.Helper()
			before := fx.captureSnapshot(open, closed)
			run := fx.startDrover(append([]any{"run"}, args...)...)
			if status := run.wait(); status != 1 || run.stdout() != "" || strings.Count(run.stderr(), "\n") != 1 {
				t.Errorf("%s: got the status %d, expected 1 and one line on stderr\nstdout:\n%s\nstderr:\n%s", description, status, run.stdout(), run.stderr())
			}
			assertContains(t, "the message for "+description, run.stderr(), parts...)
			assertNotContains(t, "the message for "+description, run.stderr(), "made-up-wrong-token")
			if diff := cmp.Diff(before, fx.captureSnapshot(open, closed)); diff != "" {
				t.Errorf("%s changed something:\n%s", description, diff)
			}
		}

		assertRejected("a missing issue", []any{99}, "no issue #99")
		assertRejected("a closed issue", []any{closed}, fmt.Sprintf("#%s is closed", closed), "reopen")
		assertRejected("a batch with a missing issue", []any{open, 99}, "no issue #99")
		assertRejected("a missing base", []any{open, "--base", "trunk"}, "trunk")

		if home := fx.NewClient().Info().URL; home != "" {
			assertRejected("another repository", []any{fmt.Sprintf("%s-api/issues/%s", home, open)}, "another repository", "-api")

			variable, _, _ := strings.Cut(fx.Env()[0], "=")
			fx.env = append(fx.env, variable+"=made-up-wrong-token")
			assertRejected("a refused token", []any{open}, "token", variable)
			fx.env = append(fx.env, variable+"=")
			assertRejected("no token", []any{open}, variable)
			fx.env = append(fx.env, fx.Env()...)
		}
		assertRejected("a reference to another repository", []any{fmt.Sprint("other/api#", open)}, "another repository", "other/api")

		absent := filepath.Join(t.TempDir(), "absent")
		fx.setConfig("agent.command", fmt.Sprintf("[%q]", absent))
		assertRejected("a missing agent", []any{open}, absent, "agent.command")
		fx.setConfig("agent.kind", `"claude"`)
		assertRejected("a missing Claude Code", []any{open}, absent, "install")
		fx.installAgent()

		fx.setConfig("agent.timeuot", `"5m"`)
		assertRejected("a mistyped key", []any{open}, "config.toml:", "agent.timeuot", `"agent.timeout"`)
		fx.setConfig("agent.timeuot", "")

		if j := fx.getJobStatus(open); j.State != "" {
			t.Errorf("got the job %+v, expected none", j)
		}
	})
}

func TestStatus_OutsideRepositorySuggestsDemo(t *testing.T) {
	t.Parallel()
	m := newCleanMachine(t)

	m.runDrover(1, "status").assertOutput("not in a git repository", "drover demo")

	for _, dir := range []string{m.workDir, m.homeDir} {
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			t.Errorf("%s holds %v", dir, entries)
		}
	}
}
