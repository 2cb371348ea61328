package job

import "testing"

// implementWithCost runs the job until its next Implement step, and completes that step at a cost of usd.
func (d *driver) implementWithCost(usd float64) *driver {
	d.t.Helper()
	s := d.runUntil(Implement).begin(Implement)
	d.RecordUsage(s, Usage{USD: usd}, d.now)
	d.finish(s, nil)
	return d
}

func TestBudget_ScalesWithTaskCountAndKeepsFinishedWork(t *testing.T) {
	d := newEpicDriver(t, newTask("1"), newTask("2", "1"), newTask("3", "2"))
	d.policy.PerIssueUSD = 1
	d.implementWithCost(1.75).implementWithCost(1.75).run()
	d.assertQuestion(AskBudget, "$3.50 of its $3.00")
	d.assertCalls("researcher#100 implementer#1 implementer#2")
	d.assertDraft(true)
	d.assertIssuesToClose("1", "2")
}

func TestBudget_RaiseAddsToCurrentCost(t *testing.T) {
	for line, expected := range map[string]float64{"raise 1": 1, "raise $2.5": 2.5, "raise": 5} {
		d := newDriver(t)
		d.policy.PerIssueUSD, d.policy.LimitUSD = 1, 5
		d.resume().implementWithCost(7).run().assertQuestion(AskBudget, "$7.00 of its $5.00")
		d.policy.LimitUSD = 0 // the record keeps the flag's limit
		if actual := d.answer(line).resume().RemainingUSD(d.policy); actual != expected {
			t.Errorf("%q: got $%g remaining, expected $%g", line, actual, expected)
		}
		d.run().assertCalls("implementer#1 reviewer " + specialistCalls)
	}
}

func TestBudget_QuestionClearsWhenSettingIsRaised(t *testing.T) {
	d := newDriver(t).implementWithCost(10).run()
	d.resume().assertQuestion(AskBudget, "$10.00 of its $10.00")
	d.policy.PerIssueUSD = 11
	d.resume().run().assertState(InReview)
}

func TestUsage_OfRunningCallSurvivesCrash(t *testing.T) {
	d := newDriver(t).runUntil(Implement)
	expected := Usage{USD: 2, InputTokens: 30, OutputTokens: 4}
	s := d.begin(Implement)
	id := d.StepID(s)
	d.RecordUsage(s, expected, d.now)
	d.resumeWith(ResumeOptions{Takeover: true})
	if d.TotalUsage().Sub(expected) != (Usage{}) || d.StepID(d.begin(Implement)) != id {
		t.Errorf("got the usage %+v and the steps %+v, expected %+v and a repeat of %s", d.TotalUsage(), d.Running, expected, id)
	}
}
