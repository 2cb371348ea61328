package job

import (
	"slices"
	"testing"
)

var rejectingReview = AgentResult{Status: Done, Findings: []Finding{{Severity: Warning, File: "a.go", Message: "Too slow."}, {Severity: Suggestion, Message: "Rename."}}}

func repeatResult(count int, result Result) []Result { return slices.Repeat([]Result{result}, count) }

func TestReview_RaisesQuestionAfterThreeRejections(t *testing.T) {
	d := newDriver(t).script(Review, repeatResult(6, rejectingReview)...).run()
	d.assertQuestion(AskReview, "warning, `a.go`: Too slow.")
	d.assertCalls("implementer#1 reviewer fixer reviewer fixer reviewer")
	d.assertDraft(true)

	assertTextContains(t, *d.answer("retry Cache it.").Repair, "Too slow.", "Cache it.")
	d.run().assertCalls("fixer reviewer fixer reviewer fixer reviewer")

	reviewed := d.Head
	d.answer("accept").run().assertCalls(specialistCalls)
	d.assertDraft(false)
	if !d.Review.Accepted || d.RemoteHead != reviewed {
		t.Errorf("got %+v on %s, expected %s to be accepted", d.Review, d.RemoteHead, reviewed)
	}
}

func TestReview_MissingVerdictIsNotApproval(t *testing.T) {
	for name, result := range map[string]AgentResult{"failure": failedResult, "partial": {Status: Partial}, "blocked": blockedResult} {
		t.Run(name, func(t *testing.T) {
			newDriver(t).script(Review, result).run().assertState(InReview)

			d := newDriver(t).script(Review, result, result).run()
			d.assertState(Failed)
			d.assertCalls("implementer#1 reviewer reviewer")
			d.assertDraft(true)
			assertTextContains(t, d.Cause(), "no verdict")
		})
	}
}

func TestReview_RoutesReviewerQuestionToFixer(t *testing.T) {
	d := newDriver(t).script(Review, AgentResult{Status: Done, BlockingQuestion: "Is it thread-safe?"}).runUntil(Fix)
	assertTextContains(t, d.Repair.Detail, "Is it thread-safe?")
	d.script(Fix, AgentResult{Status: NoChange, Summary: "It is."}).runUntil(Review)
	assertTextContains(t, d.Review.Reply, "It is.")
}

func TestChecks_FailJobAfterThreeFixesAndMergeNewBaseOnResume(t *testing.T) {
	d := newDriver(t).script(Check, repeatResult(4, CheckResult{FailedCommand: "make test"})...).run()
	assertTextContains(t, d.Cause(), "`make test` still fails after 3 fixes")
	d.assertCalls("implementer#1 fixer fixer fixer")
	d.assertDraft(true)

	d.baseTip = "ba5e2"
	d.resumeWith(ResumeOptions{ByUser: true}).run().assertState(InReview)
	if d.BaseCommit != d.baseTip {
		t.Errorf("got the base commit %s, expected %s", d.BaseCommit, d.baseTip)
	}
}

func TestChecks_EnvironmentFailureCallsNoFixer(t *testing.T) {
	for expected, result := range map[State]CheckResult{
		Paused:  {ServiceFailure: "postgres exited"},
		Waiting: {FailedCommand: "make test", RefusedHosts: []string{"a.test"}, NeededHosts: []string{"a.test"}},
	} {
		d := newDriver(t).script(Check, result).run()
		d.assertState(expected)
		d.assertCalls("implementer#1")
	}
}

func TestBlockedFixer_AnswerDeterminesNextCalls(t *testing.T) {
	for line, c := range map[string]struct {
		calls string
		state State
	}{
		"retry Make it 5.": {"fixer reviewer " + specialistCalls, InReview},
		"skip":             {"reviewer " + specialistCalls, InReview},
		"manual":           {"", Stopped},
	} {
		t.Run(line, func(t *testing.T) {
			d := newDriver(t).script(Review, rejectingReview).script(Fix, blockedResult).run()
			d.assertQuestion(AskBlocked, "the fixer cannot continue")
			d.takeSteps()
			d.answer(line).run().assertCalls(c.calls)
			d.assertState(c.state)
			assertTextContains(t, d.Amendments, ParseAnswer(line).Text)
		})
	}
}

func TestSpecialists_RunOnTheirTriggers(t *testing.T) {
	for name, c := range map[string]struct {
		selector any
		result   Result
		calls    string
	}{
		"documentation only":  {Scan, ScanResult{}, ""},
		"public behavior":     {Review, AgentResult{Status: Done, Flags: []Flag{{Kind: PublicBehavior}, {Kind: HotPath}}}, " " + specialistCalls + " docs-writer perf-profiler"},
		"lint failure":        {RunLint, LintResult{CheckResult: CheckResult{FailedCommand: "lint"}}, " " + specialistCalls + " lint-fixer"},
		"lint needs a host":   {RunLint, LintResult{CheckResult: CheckResult{FailedCommand: "lint", NeededHosts: []string{"a.test"}}}, " " + specialistCalls},
		"auditor fails once":  {SecurityAuditor, failedResult, " " + specialistCalls + " security-auditor"},
		"auditor's finding":   {SecurityAuditor, rejectingReview, " " + specialistCalls + " fixer reviewer"},
		"blocked test-writer": {TestWriter, AgentResult{Status: Blocked, Changeset: Changeset{Tree: "7e"}}, " " + specialistCalls},
		"test-writer's edit":  {TestWriter, AgentResult{Status: Done, Changeset: Changeset{Tree: "7e"}}, " " + specialistCalls + " reviewer"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(t).script(c.selector, c.result)
			d.policy.Lint = "lint"
			d.run().assertCalls("implementer#1 reviewer" + c.calls)
			d.assertState(InReview)
		})
	}
}

func TestSpecialists_ChangeIsCheckedAndReviewedBeforePullRequest(t *testing.T) {
	for name, c := range map[string]struct {
		selector any
		result   Result
	}{
		"failing check": {Check, CheckResult{FailedCommand: "make test"}},
		"conflict":      {Integrate, ConflictResult{Changeset: Changeset{Tree: "7f"}, Files: []string{"a_test.go"}}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(t).script(TestWriter, AgentResult{Status: Done, Changeset: Changeset{Tree: "7e"}}).script(c.selector, nil, c.result).runUntil(WritePullRequest)
			if d.countSteps(Fix) != 1 || d.countSteps(TestWriter) != 1 || d.Review.ApprovedCommit != d.RemoteHead || d.Checks.PassedCommit != d.RemoteHead {
				t.Errorf("got %+v and %+v, expected both for %s after one fix", d.Review, d.Checks, d.RemoteHead)
			}
		})
	}
}

func TestSpecialists_AuditorWithoutVerdictFailsJob(t *testing.T) {
	d := newDriver(t).script(SecurityAuditor, blockedResult, failedResult).run()
	d.assertState(Failed)
	d.assertDraft(true)
}

func TestLearnings_AreDeduplicatedCommittedAndReviewed(t *testing.T) {
	d := newDriver(t).script(Review, AgentResult{Status: Done, Learnings: []Note{{Title: "Cents"}, {Title: "CENTS"}}})
	d.script(WriteLearnings, WriteLearningsResult{Changeset: d.newChangeset()}).run().assertCalls("implementer#1 reviewer " + specialistCalls + " reviewer")
	if len(d.Learnings) != 1 || !d.Specialist(LearningsWriter).Changed {
		t.Errorf("got %+v and %+v, expected one committed learning", d.Learnings, d.Specialists)
	}
}
