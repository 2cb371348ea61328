package job

import (
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func newBlockedDriver(t *testing.T) *driver {
	d := newDriver(t).script(Implement, blockedResult).run()
	d.takeSteps()
	return d
}

func TestParseAnswer_SplitsChoiceFromText(t *testing.T) {
	for line, expected := range map[string]Answer{
		"Retry  Use euros.":    {Retry, "Use euros."},
		" `approve`":           {Approve, ""},
		"reject:\r\nKeep it. ": {Reject, "Keep it."},
		"":                     {},
	} {
		if actual := ParseAnswer(line); actual != expected {
			t.Errorf("%q: got %+v, expected %+v", line, actual, expected)
		}
	}
}

func TestChoice_IsValidOnlyIfSomeQuestionOffersIt(t *testing.T) {
	for choice, expected := range map[Choice]bool{Retry: true, Abandon: true, Keep: true, No: true, Raise: true, "perhaps": false, "": false} {
		if actual := choice.IsValid(); actual != expected {
			t.Errorf("%q: got %t, expected %t", choice, actual, expected)
		}
	}
}

func TestApplyAnswer_InvalidAnswerChangesNothing(t *testing.T) {
	for _, c := range []struct {
		kind           QuestionKind
		line, expected string
	}{
		{AskBlocked, "approve", "retry, skip, manual, abandon"},
		{AskClarify, "reply", "text"},
		{AskPartition, "amend", "text"},
		{AskBudget, "raise lots", "raise 5"},
		{AskBudget, "raise 0", "raise 5"},
		{AskBudget, "raise NaN", "raise 5"},
		{AskBudget, "raise Inf", "raise 5"},
		{"", "retry", "no open question"},
	} {
		d := newDriver(t)
		if c.kind != "" {
			d.raiseQuestion(c.kind, "")
		}
		before := d.Clone()
		assertTextContains(t, d.ApplyAnswer(ParseAnswer(c.line), d.policy, d.now), c.expected)
		if diff := cmp.Diff(before, d.Clone()); diff != "" {
			t.Errorf("%q changed the record:\n%s", c.line, diff)
		}
	}
}

func TestBlockedAnswer_RetriesOrEndsJob(t *testing.T) {
	for _, c := range []struct {
		line, calls string
		state       State
		labels      LabelSet
	}{
		{"retry", "implementer#1 reviewer " + specialistCalls, InReview, LabelSet{Status: StatusInReview}},
		{"skip", "", Abandoned, LabelSet{}},
		{"manual", "", Abandoned, LabelSet{BlockingLabel: ReadyForHuman}},
		{"abandon", "", Abandoned, LabelSet{}},
	} {
		t.Run(c.line, func(t *testing.T) {
			d := newBlockedDriver(t).answer(c.line).run()
			d.assertState(c.state)
			d.assertCalls(c.calls)
			d.assertLabels("1", c.labels.Status, c.labels.BlockingLabel)
		})
	}
}

func TestQuestion_IsPostedOnceAndAnsweredByComment(t *testing.T) {
	d := newBlockedDriver(t)
	if steps := d.resumeWith(ResumeOptions{ByUser: true}).run().takeSteps(); len(steps) > 0 {
		t.Errorf("got the steps %+v, expected none while the question is open", steps)
	}
	d.resume(func(o *Observation) { o.Answer, o.AnswerID = &Answer{Choice: Retry}, "c1" }).run().assertState(InReview)
	if !slices.Contains(d.Feedback.HandledKeys, "c1") {
		t.Errorf("got the handled comments %q, expected c1", d.Feedback.HandledKeys)
	}
}

func TestCollision_BlocksCallsUntilAnsweredOrClosed(t *testing.T) {
	compete := func(numbers ...int) func(*Observation) {
		return func(o *Observation) { o.CompetingPullRequests = numbers }
	}
	start := func(t *testing.T) *driver {
		params := newParams()
		params.CompetingPullRequests = []int{9}
		d := newDriverFor(t, params).run()
		d.assertQuestion(AskCollision, "9 already closes")
		d.assertCalls("")
		return d
	}
	t.Run("wait", func(t *testing.T) {
		d := start(t).answer("wait").resume(compete(9)).run()
		d.assertState(Paused)
		d.resume().run().assertState(InReview)
	})
	t.Run("proceed", func(t *testing.T) {
		d := start(t).answer("proceed").resume(compete(8)).run()
		d.assertQuestion(AskCollision, "8 already closes")
		d.answer("proceed").resume().run().assertState(InReview)
	})
	t.Run("closed", func(t *testing.T) { start(t).resume().run().assertState(InReview) })
}

func TestInteractive_ConfirmsSpecPlanPullRequestAndFindings(t *testing.T) {
	d := newDriver(t, newTierTask(2))
	d.policy.Interactive = true
	d.script(Research, AgentResult{Status: Done, Summary: "Add a column.", Files: []string{"cart.go"}, OutOfScopeFindings: []Note{{Title: "Slow", Detail: "Very."}, {Title: "SLOW"}}})
	d.script(WriteSpec, AgentResult{Status: Done, Summary: "Draft 1"}, AgentResult{Status: Done, Summary: "Draft 2"})
	for _, c := range []struct {
		calls        string
		subject      Subject
		text, answer string
	}{
		{"researcher#1 spec-writer#1", SubjectSpec, "Draft 1", "amend Shorter."},
		{"spec-writer#1", SubjectSpec, "Draft 2", "yes"},
		{"", SubjectPlan, "Add a column.\n  Files: cart.go", "amend In cents."},
		{"implementer#1 reviewer " + specialistCalls, SubjectPullRequest, "drover/1", "amend Rename it."},
		{"fixer reviewer", SubjectPullRequest, "drover/1", "yes"},
		{"", SubjectOutOfScope, "- Slow: Very.", "yes"},
	} {
		d.run().assertQuestion(AskConfirm, c.text)
		d.assertCalls(c.calls)
		if d.Question.Subject != c.subject || d.PullRequest != nil {
			t.Fatalf("got the subject %q and the pull request %+v, expected %q and none", d.Question.Subject, d.PullRequest, c.subject)
		}
		d.answer(c.answer)
	}
	d.run().assertState(InReview)
	assertTextContains(t, d.Task("1").Answers, "In cents.")
	assertTextContains(t, d.OutOfScopeFindings, "[Slow: Very. (now #70)]")
}
