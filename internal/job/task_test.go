package job

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

const specialistCalls = "test-writer security-auditor"

var (
	blockedResult = AgentResult{Status: Blocked, Summary: "Which currency?"}
	failedResult  = AgentResult{Failure: "out of ideas"}
)

// newEpicDriver returns a driver for the epic testEpicIssue, whose sub-issues are tasks.
func newEpicDriver(t *testing.T, tasks ...Task) *driver {
	params := newParams(tasks...)
	params.Title, params.Epic = "Checkout", &Epic{}
	for i := range params.Tasks {
		params.Tasks[i].EpicIssue, params.ClaimedIssues[i].PreviousStatus = issue.FromNumber(testEpicIssue), StatusNone
		params.Epic.SubIssues = append(params.Epic.SubIssues, params.Tasks[i].Issue)
	}
	params.ClaimedIssues = slices.Insert(params.ClaimedIssues, 0, ClaimedIssue{Issue: issue.FromNumber(testEpicIssue), PreviousStatus: StatusReady})
	return newDriverFor(t, params)
}

func selectImplementer(key issue.Key) Step { return Step{Kind: Implement, TaskKey: key} }

// assertImplementable compares the tasks for which Next offers an implementer, in order, with expected.
func (d *driver) assertImplementable(expected ...issue.Key) {
	d.t.Helper()
	var issues []issue.Key
	for _, s := range d.Next(d.policy) {
		if s.Kind == Implement {
			issues = append(issues, s.TaskKey)
		}
	}
	if !slices.Equal(issues, expected) {
		d.t.Errorf("got implementers for %v, expected %v", issues, expected)
	}
}

func (d *driver) assertIssuesToClose(expected ...issue.Key) {
	d.t.Helper()
	if actual := d.IssuesToClose(); !slices.Equal(actual, expected) {
		d.t.Errorf("got the issues to close %v, expected %v", actual, expected)
	}
}

func (d *driver) assertDraft(expected bool) {
	d.t.Helper()
	if d.PullRequest == nil || d.PullRequest.Draft != expected {
		d.t.Errorf("got the pull request %+v, expected one with Draft = %t", d.PullRequest, expected)
	}
}

func assertTextContains(t *testing.T, actual any, expected ...string) {
	t.Helper()
	for _, part := range expected {
		if text := fmt.Sprint(actual); !strings.Contains(text, part) {
			t.Errorf("got %q, expected it to contain %q", text, part)
		}
	}
}

func TestImplement_ResultDeterminesState(t *testing.T) {
	changeset := Changeset{Tree: "7e", ParentCommit: firstBaseTip}
	for name, c := range map[string]struct {
		result      AgentResult
		state       State
		text        string
		hasDraft    bool
		hasFinished bool
	}{
		"blocked":                 {result: blockedResult, state: Waiting, text: "the agent is blocked: Which currency?"},
		"blocked without reason":  {result: AgentResult{Status: Blocked}, state: Waiting, text: "gave no reason"},
		"question":                {result: AgentResult{Status: Done, BlockingQuestion: "Yen?"}, state: Waiting, text: "Yen?"},
		"no change":               {result: AgentResult{Status: NoChange, Summary: "All right.", Findings: []Finding{{Severity: Suggestion, Message: "Round later."}}}, state: Waiting, text: "All right.\n- suggestion: Round later."},
		"partial":                 {result: AgentResult{Status: Partial, Summary: "Half.", Changeset: changeset}, state: Waiting, text: "Half.", hasDraft: true},
		"done without changes":    {result: AgentResult{Status: Done}, state: Failed, text: "changed nothing", hasFinished: true},
		"refused host":            {result: AgentResult{Failure: "exit 1", RefusedHosts: []string{"a.test"}}, state: Failed, text: "sandbox.allow_hosts", hasFinished: true},
		"failure without changes": {result: failedResult, state: Failed, text: "out of ideas", hasFinished: true},
		"failure with changes":    {result: AgentResult{Failure: "out of ideas", Changeset: changeset}, state: Failed, text: "out of ideas", hasDraft: true},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(t).script(Implement, c.result).run()
			d.assertState(c.state)
			d.assertCalls("implementer#1")
			if c.state == Waiting {
				d.assertQuestion(AskBlocked, c.text)
			} else {
				assertTextContains(t, d.Cause(), c.text)
			}
			if hasDraft := d.PullRequest != nil && d.PullRequest.Draft; hasDraft != c.hasDraft || d.HasEnded() != c.hasFinished {
				t.Errorf("got the pull request %+v and HasEnded = %t, expected a draft = %t and %t", d.PullRequest, d.HasEnded(), c.hasDraft, c.hasFinished)
			}
			if c.hasFinished {
				d.assertLabels("1", StatusReady, "")
			} else {
				d.assertLabels("1", StatusInProgress, NeedsHuman)
			}
		})
	}
}

func TestImplement_BlockingFindingsBecomeOutOfScopeFindings(t *testing.T) {
	d := newDriver(t)
	d.script(Implement, AgentResult{Status: Done, Changeset: d.newChangeset(), Findings: []Finding{{Severity: Warning, File: "a.go", Line: 3, Message: "Leaks."}, {Severity: Suggestion, Message: "Rename."}}}).run()
	if actual, expected := fmt.Sprint(d.OutOfScopeFindings), "[warning, `a.go:3`: Leaks.]"; actual != expected {
		t.Errorf("got %s, expected %s", actual, expected)
	}
}

func TestEpic_RunningTaskDoesNotBlockIndependentTasks(t *testing.T) {
	d := newEpicDriver(t, newTask("1"), newTask("2", "1"), newTask("3", "2"), newTask("4", "1"), newTask("5", "3", "4")).runUntil(Implement)
	d.assertImplementable("1")
	slow := d.runUntil(selectImplementer("4")).begin(selectImplementer("4"))
	d.run()
	if d.Task("3").State != TaskFinished || d.TaskPhase(d.Task("4")) != "implementing" || d.TaskPhase(d.Task("5")) != "blocked" || d.Phase() != "implementing" {
		t.Errorf("got the tasks %+v, expected #3 finished, #4 running and #5 blocked", d.Tasks)
	}
	d.finish(slow, nil)
	d.run().assertCalls("researcher#100 implementer#1 implementer#2 implementer#3 implementer#4 implementer#5 reviewer " + specialistCalls)
	d.assertIssuesToClose(issue.FromNumber(testEpicIssue), "1", "2", "3", "4", "5")
	d.assertLabels(issue.FromNumber(testEpicIssue), StatusInReview, "")
}

func TestEpic_SerializesOverlappingTasksLongestChainFirst(t *testing.T) {
	d := newEpicDriver(t, newTask("1"), newTask("2"), newTask("3"), newTask("4", "2"))
	d.script(Research, AgentResult{Status: Done, TaskFiles: []TaskFiles{{"1", []string{"lib/cart.txt"}}, {"2", []string{"lib"}}, {"3", []string{"library.txt"}}}}).runUntil(Implement)
	d.assertImplementable("2", "1", "3")
	first := d.begin(Implement)
	d.assertImplementable("3")
	d.finish(first, nil)
	d.assertImplementable("3")
	d.finish(d.begin(Integrate), nil)
	d.assertImplementable("1", "3", "4")
	assertTextContains(t, d.ExpectedFiles(), "lib/cart.txt", "library.txt")
}

func TestEpic_UnfinishedTaskBlocksOnlyDependents(t *testing.T) {
	start := func(t *testing.T, result AgentResult) *driver {
		d := newEpicDriver(t, newTask("1"), newTask("2", "1"), newTask("3"))
		result.Changeset = d.newChangeset()
		d.script(selectImplementer("1"), result).run().assertCalls("researcher#100 implementer#1 implementer#3")
		d.assertDraft(true)
		d.assertIssuesToClose("3")
		d.assertLabels(issue.FromNumber(testEpicIssue), StatusInProgress, NeedsHuman)
		return d
	}
	assertCompletes := func(d *driver) {
		d.run().assertCalls("implementer#1 implementer#2 reviewer " + specialistCalls)
		d.assertDraft(false)
		d.assertIssuesToClose(issue.FromNumber(testEpicIssue), "1", "2", "3")
	}
	t.Run("failed", func(t *testing.T) {
		d := start(t, failedResult)
		assertTextContains(t, d.Cause(), "#1: out of ideas", board.ReadyForHuman)
		d.resume().run().assertCalls("")
		assertCompletes(d.resumeWith(ResumeOptions{ByUser: true}))
	})
	t.Run("retry", func(t *testing.T) {
		d := start(t, blockedResult).answer("retry Euros.")
		assertTextContains(t, d.Task("1").Answers, "Which currency?", "Euros.")
		assertCompletes(d)
	})
	t.Run("skip", func(t *testing.T) {
		d := start(t, blockedResult).answer("skip").run()
		d.assertCalls("reviewer " + specialistCalls)
		d.assertDraft(true)
		d.resume(mergePullRequest).run().assertIssuesToClose("3")
		for _, key := range d.Issues() {
			d.assertLabels(key, StatusNone, "")
		}
	})
}

func TestIntegrate_ConflictGoesToFixerWithoutSecondImplementer(t *testing.T) {
	d := newDriver(t, newTask("1"), newTask("2"))
	conflicted := d.newChangeset()
	d.script(Step{Kind: Integrate, TaskKey: "2"}, ConflictResult{Changeset: conflicted, Files: []string{"README.md"}})
	d.script(ResolveConflict, AgentResult{Failure: "conflict markers remain", Changeset: d.newChangeset()}).run()
	d.assertState(Failed)
	if task := d.Task("2"); task.HasCommits || task.ConflictedChangeset() != conflicted {
		t.Errorf("got %+v, expected the unintegrated conflict %v", task, conflicted)
	}
	d.resumeWith(ResumeOptions{ByUser: true}).run().assertCalls("implementer#1 implementer#2 fixer#2 fixer#2 reviewer " + specialistCalls)
	d.assertIssuesToClose("1", "2")
}

func TestIntegrate_ConflictingFixIsRedone(t *testing.T) {
	d := newDriver(t).script(Check, CheckResult{FailedCommand: "make test"}).script(Integrate, nil, ConflictResult{Files: []string{"a"}}).run()
	d.assertCalls("implementer#1 fixer fixer reviewer " + specialistCalls)
	d.assertState(InReview)
}

func TestIssueChanges_SuspendAndReactivateTasks(t *testing.T) {
	for name, changes := range map[string]IssueObservation{
		"closed":     {Closed: map[issue.Key]board.State{"1": board.NotPlanned}},
		"hold label": {HoldLabels: map[issue.Key]string{"1": "needs-info"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(t, newTask("1"), newTask("2", "1"), newTask("3")).script(selectImplementer("1"), blockedResult).run()
			d.resume(func(o *Observation) { o.Issues = changes }).run().assertState(InReview)
			d.assertIssuesToClose("3")
			d.takeSteps()
			d.resume().run().assertCalls("implementer#1 implementer#2 reviewer " + specialistCalls)
			d.assertIssuesToClose("1", "2", "3")
		})
	}
}

func TestIssueChanges_AddedSubIssueKeepsEpicOpen(t *testing.T) {
	d := newEpicDriver(t, newTask("1")).run()
	listSubIssues := func(issues ...issue.Key) func(*Observation) {
		return func(o *Observation) { o.Issues = IssueObservation{SubIssues: issues, SubIssuesListed: true} }
	}
	d.resume(listSubIssues("1", "7")).run().assertIssuesToClose("1")
	d.assertDraft(true)
	d.resume(listSubIssues("1")).run().assertIssuesToClose(issue.FromNumber(testEpicIssue), "1")
	d.assertDraft(false)
}
