package e2e

import (
	"path/filepath"
	"strings"
	"testing"
)

// assertSkipped asserts that the cycle was skipped in a cron-safe way: exit code 0, empty stdout, and cause in the last
// line of stderr.
func (p *process) assertSkipped(cause string) {
	p.t.Helper()
	lines := strings.Split(strings.TrimSpace(p.assertExitCode(0).stderr()), "\n")
	assertContains(p.t, "the last line", lines[len(lines)-1], "Skipped", cause)
	if p.stdout() != "" {
		p.t.Errorf("stdout of a skipped cycle: got %q, expected nothing", p.stdout())
	}
}

func (fx *fixture) assertPullRequestCount(count int) {
	fx.t.Helper()
	if prs := fx.ListPullRequests(); len(prs) != count {
		fx.t.Fatalf("got %d pull requests, expected %d: %+v", len(prs), count, prs)
	}
}

// waitForGoCheckpointScript is an implementer script that signals the checkpoint "started-ISSUE" and blocks until the
// checkpoint "go".
const waitForGoCheckpointScript = `reach started-$DROVER_ISSUE; await go; work`

func TestPickup_RunsOneCyclePerMachineAndMergesOnlyToFetchedRemote(t *testing.T) {
	fx := newLocalFixture(t)
	fx.configureMergeWithoutCI("true")
	backup := filepath.Join(t.TempDir(), "backup.git")
	fx.RunGit("clone", "--quiet", "--bare", fx.getOriginDirectory(), backup)
	expectedBackupRefs := fx.RunGit("ls-remote", backup)
	fx.RunGit("remote", "set-url", "--add", "origin", backup)
	fx.RunGit("remote", "set-url", "--add", "--push", "origin", backup)
	first, second := fx.addReadyIssue("First", ""), fx.addReadyIssue("Second", "Blocked by #1")
	const skipReason = "its blocker #1 is open"
	fx.setAgentScript("implementer", waitForGoCheckpointScript+`; result '{"status": "done", "cost_usd": 0.5}'`)

	pickup := fx.startDrover("pickup")
	fx.waitForCheckpoint("started-1")
	fx.startDrover("pickup").assertSkipped("lock")
	fx.startDrover("watch").assertSkipped("lock")
	fx.assertLabels(first, "in-progress")
	fx.signalCheckpoint("go")

	pickup.assertExitCode(0).assertOutput("1 job: 1 in review", "Cost: $0.50")
	if pr := fx.requireSinglePullRequest(); pickup.stdout() != pr.URL+"\n" || strings.Count(pickup.stderr(), skipReason) != 1 {
		t.Errorf("got the stdout %q and the stderr %q, expected only %s, and %q once", pickup.stdout(), pickup.stderr(), pr.URL, skipReason)
	}
	fx.startDrover("pickup").assertSkipped("no issue is Ready")

	fx.RemoveLabel(second, readyLabel)
	fx.runDrover(0, "pickup", "--merge").assertOutput("1 merged")

	fx.assertFinalized(first)
	fx.assertCallCount("implementer", 1)
	assertContains(t, "main", fx.listMainFiles(), "issue-1.txt")
	if actual := fx.RunGit("ls-remote", backup); actual != expectedBackupRefs {
		t.Errorf("refs of the backup: got %q, expected %q", actual, expectedBackupRefs)
	}
}

func TestDoctor_ReportsBranchThatConflictsWithJobBranches(t *testing.T) {
	fx := newLocalFixture(t)
	fx.RunGit("push", "--quiet", "origin", "main:refs/heads/drover")

	doctor := fx.runDrover(1, "doctor")

	assertContains(t, "the output of doctor", doctor.stdout()+doctor.stderr(), "git push origin --delete drover")
}
