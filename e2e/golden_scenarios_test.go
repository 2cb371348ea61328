package e2e

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"syscall"

	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
)

// goldenScenario is one job of a golden set: how a release brought it into a state, and how the current build must resume it.
type goldenScenario struct {
	name string
	// generate runs the release on a new ready issue, and leaves the job in state.
	generate func(fx *fixture, key issue.Key)
	// state is what `status` reports for the restored job, with the kind of its question if it has one.
	state string

	answer      []any  // the arguments of `drover answer ISSUE` before the job is resumed
	fixerScript string // the fixer's script when the job is resumed
	usesRun     bool   // a cycle would not resume the job, or the job's calls are for other issues

	// expectedRoles lists the roles that are called when the job is resumed, in alphabetical order.
	expectedRoles string
	expectedState string
	expectedFile  string // a file that the job's branch must change
}

// The roles that a job calls after its checks have passed, unless their results are already recorded.
const (
	specialistRoles = "security-auditor test-writer"
	reviewRoles     = "reviewer " + specialistRoles
)

// goldenCheck fails on a commit that contains broken.txt.
const goldenCheck = "test ! -e broken.txt"

// goldenScenarios share one repository and one state directory. Those that move the base come first.
var goldenScenarios = []goldenScenario{
	{name: "merged", state: "merged", generate: func(fx *fixture, key issue.Key) {
		fx.runDrover(0, "run", key)
		fx.runDrover(0, "merge", key)
	}},
	{
		name: "base-conflict", state: "waiting blocked",
		generate: func(fx *fixture, key issue.Key) {
			fx.commitFiles("price.txt", "5\n", "tax.txt", "old\n")
			fx.setAgentScriptForIssue("implementer", key, "echo 6 >price.txt")
			fx.runDrover(0, "run", key)
			fx.commitFiles("price.txt", "7\n", "tax.txt", "new\n")
			fx.setAgentScriptForIssue("fixer", key, `result '{"status": "blocked", "summary": "Which price?"}'`)
			fx.runDrover(3, "pickup")
		},
		answer: []any{"retry", "Make it 8."}, fixerScript: `grep -q '<<<<<<<' price.txt && echo 8 >price.txt`,
		expectedRoles: "fixer reviewer security-auditor", expectedState: "in-review", expectedFile: "price.txt",
	},
	{
		name: "stacked", state: "in-review",
		generate: func(fx *fixture, key issue.Key) {
			parent := fx.addReadyIssue("Parent", "")
			fx.EditIssue(forgetest.Writer, key, fmt.Sprint("Blocked by #", parent))
			fx.runDrover(0, "run", parent)
			fx.runDrover(0, "run", key, "--stack")
		},
		expectedState: "in-review",
	},
	{
		name: "in-review", state: "in-review", generate: func(fx *fixture, key issue.Key) { fx.runDrover(0, "run", key) },
		expectedState: "in-review",
	},
	{
		name: "blocked-question", state: "waiting blocked",
		generate: func(fx *fixture, key issue.Key) {
			fx.setAgentScriptForIssue("implementer", key, blockOnFirstCallScript)
			fx.runDrover(3, "run", key)
		},
		answer: []any{"retry", "Use euros."}, expectedRoles: "implementer " + reviewRoles, expectedState: "in-review",
	},
	{
		name: "review-question", state: "waiting review",
		generate: func(fx *fixture, key issue.Key) {
			fx.setAgentScriptForIssue("reviewer", key, `finding "Too slow."`)
			fx.setAgentScriptForIssue("fixer", key, `echo $N >fix.txt`)
			fx.runDrover(3, "run", key)
		},
		answer: []any{"accept"}, expectedRoles: specialistRoles, expectedState: "in-review",
	},
	{
		name: "guard-question", state: "waiting guard",
		generate: func(fx *fixture, key issue.Key) {
			fx.setAgentScriptForIssue("implementer", key, `rm README.md`)
			fx.runDrover(3, "run", key)
		},
		answer: []any{"approve"}, expectedState: "in-review", expectedFile: "README.md",
	},
	{
		name: "budget-question", state: "waiting budget",
		generate: func(fx *fixture, key issue.Key) {
			fx.setAgentScriptForIssue("implementer", key, `work; result '{"status": "done", "cost_usd": 1.5}'`)
			fx.runDrover(3, "run", key, "--cost-limit", 1)
		},
		answer: []any{"raise", "2"}, expectedRoles: reviewRoles, expectedState: "in-review",
	},
	{
		name: "check-repair", state: "waiting blocked",
		generate: func(fx *fixture, key issue.Key) {
			fx.setAgentScriptForIssue("implementer", key, `work; echo broken >broken.txt`)
			fx.setAgentScriptForIssue("fixer", key, `result '{"status": "blocked", "summary": "May I remove broken.txt?"}'`)
			fx.runDrover(3, "run", key)
		},
		answer: []any{"retry", "Yes."}, fixerScript: "rm broken.txt", expectedRoles: "fixer " + reviewRoles, expectedState: "in-review",
	},
	{
		name: "paused", state: "paused", usesRun: true,
		generate: func(fx *fixture, issueKey issue.Key) {
			fx.setAgentScriptForIssue("reviewer", issueKey, `result '{"status": "blocked", "outage": {"kind": "usage_limit", "retry_after_s": 7200}}'`)
			fx.startDrover("run", issueKey).wait()
		},
		expectedRoles: reviewRoles, expectedState: "in-review",
	},
	{
		name: "failed-with-work", state: "failed", usesRun: true,
		generate: func(fx *fixture, issueKey issue.Key) {
			fx.setAgentScriptForIssue("implementer", issueKey, `echo draft >draft.txt; echo "internal error" >&2; exit 1`)
			fx.runDrover(1, "run", issueKey)
		},
		expectedRoles: "implementer " + reviewRoles, expectedState: "in-review", expectedFile: "draft.txt",
	},
	{name: "failed-without-work", state: "failed", generate: func(fx *fixture, key issue.Key) {
		fx.setAgentScriptForIssue("implementer", key, failWithoutChangesScript)
		fx.runDrover(1, "run", key)
		fx.RemoveLabel(key, readyLabel) // otherwise a cycle would start the issue once its backoff has expired
	}},
	{
		name: "stopped", state: "stopped", usesRun: true,
		generate: func(fx *fixture, issueKey issue.Key) {
			fx.signalDuringCall(issueKey, "implementer", "echo draft >draft.txt", syscall.SIGINT)
		},
		expectedRoles: "implementer " + reviewRoles, expectedState: "in-review", expectedFile: "draft.txt",
	},
	{name: "abandoned", state: "abandoned", generate: func(fx *fixture, key issue.Key) {
		fx.setAgentScriptForIssue("implementer", key, blockOnFirstCallScript)
		fx.runDrover(3, "run", key)
		fx.runDrover(0, "answer", key, "abandon")
		fx.runDrover(0, "run", key)
	}},
	{name: "done", state: "done", generate: func(fx *fixture, key issue.Key) {
		fx.setAgentScriptForIssue("planner", key, threePartProposalScript)
		fx.runDrover(3, "partition", key)
		fx.runDrover(0, "answer", key, "reject")
		fx.runDrover(0, "partition", key)
		fx.RemoveLabel(key, readyLabel)
	}},
	{
		name: "epic", state: "waiting blocked", usesRun: true,
		generate: func(fx *fixture, issueKey issue.Key) {
			finished, blocked := fx.AddIssue(forgetest.Writer, "Finished task", ""), fx.AddIssue(forgetest.Writer, "Blocked task", "")
			fx.SetParent(finished, issueKey)
			fx.SetParent(blocked, issueKey)
			fx.setAgentScriptForIssue("implementer", finished, "echo finished >finished.txt")
			fx.setAgentScriptForIssue("implementer", blocked, blockOnFirstCallScript)
			fx.runDrover(3, "run", issueKey)
		},
		answer:        []any{"retry", "Use euros."},
		expectedRoles: "implementer " + reviewRoles, expectedState: "in-review", expectedFile: "finished.txt",
	},
	{
		name: "plan", state: "waiting partition", usesRun: true,
		generate: func(fx *fixture, issueKey issue.Key) {
			fx.RemoveLabel(issueKey, readyLabel)
			fx.EditIssue(forgetest.Writer, issueKey, buildPlanBody("—", "Part 1"))
			fx.AddLabel(issueKey, planLabel)
			fx.setAgentScriptForIssue("planner", issueKey, threePartProposalScript)
			fx.runDrover(3, "run", issueKey)
		},
		// The calls are those of the plan's first part.
		answer: []any{"approve"}, expectedRoles: "implementer researcher reviewer security-auditor spec-writer test-writer", expectedState: "done",
	},
	// In the remaining scenarios the process ends without releasing its claim. `status` reports a running job without a process as paused.
	{
		name: "comment-not-recorded", state: "waiting blocked",
		generate: func(fx *fixture, key issue.Key) {
			fx.setAgentScriptForIssue("implementer", key, blockOnFirstCallScript)
			fx.runUntilSaveFails(key, `OLD.record -> 'notices' IS NOT NULL AND NEW.record -> 'notices' IS NULL`)
		},
		expectedState: "waiting",
	},
	{
		name: "whole-reply", state: "paused",
		generate: func(fx *fixture, key issue.Key) {
			fx.runUntilSaveFails(key, `EXISTS (SELECT 1 FROM replies WHERE job = NEW.issue AND step LIKE '%-implement-%' AND reply ->> 'Whole')`)
		},
		expectedRoles: reviewRoles, expectedState: "in-review",
	},
	{
		name: "killed-in-review", state: "paused",
		generate: func(fx *fixture, key issue.Key) {
			fx.signalDuringCall(key, "reviewer", "", syscall.SIGKILL)
		},
		expectedRoles: reviewRoles, expectedState: "in-review",
	},
	{
		name: "unsaved-edits", state: "paused",
		generate: func(fx *fixture, key issue.Key) {
			fx.signalDuringCall(key, "implementer", "echo draft >draft.txt", syscall.SIGKILL)
		},
		expectedRoles: "implementer " + reviewRoles, expectedState: "in-review", expectedFile: "draft.txt",
	},
	{
		// The implementer's result is cached, and its files are only in its workspace.
		name: "reply-without-work", state: "paused",
		generate: func(fx *fixture, key issue.Key) {
			environment := fx.env
			fx.installBlockingGit("write-tree", 1)
			run := fx.startDrover("run", key)
			fx.waitForCheckpoint("held")
			run.sendSignal(syscall.SIGKILL)
			run.wait()
			fx.signalCheckpoint("signalled")
			fx.env = environment
		},
		expectedRoles: reviewRoles, expectedState: "in-review",
	},
}

// configureGolden applies the settings under which golden sets are both generated and resumed.
func (fx *fixture) configureGolden() {
	fx.raisePickupLimits()
	fx.setSpecialistsEnabled(true)
	fx.configureMergeWithoutCI(goldenCheck)
}

// signalDuringCall runs the issue, and signals drover after the role's agent has run script.
func (fx *fixture) signalDuringCall(key issue.Key, role, script string, signal syscall.Signal) {
	started := fmt.Sprint("started-", key)
	fx.setAgentScriptForIssue(role, key, fmt.Sprintf("%s\nreach %s; await never", script, started))
	run := fx.startDrover("run", key)
	fx.waitForCheckpoint(started)
	run.sendSignal(signal)
	run.wait()
}

// runUntilSaveFails runs the issue while the store rejects each update of a record for which the
// SQL condition holds. That leaves the state of a crash just before the first such update.
func (fx *fixture) runUntilSaveFails(key issue.Key, condition string) {
	db := fx.openDatabase()
	fx.executeSQL(db, `CREATE TRIGGER injected_failure BEFORE UPDATE ON jobs WHEN `+condition+` BEGIN SELECT RAISE(ABORT, 'injected failure'); END`)
	fx.runDrover(1, "run", key).assertOutput("injected failure")
	fx.executeSQL(db, `DROP TRIGGER injected_failure`)
}

func (fx *fixture) openDatabase() *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(fx.getRepositoryStateDirectory(), "drover.db"))
	failOnError(fx.t, err)
	fx.t.Cleanup(func() { db.Close() })
	return db
}

func (fx *fixture) executeSQL(db *sql.DB, statements string) {
	fx.t.Helper()
	_, err := db.Exec(statements)
	failOnError(fx.t, err)
}
