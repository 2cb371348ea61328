package job

import (
	"slices"
	"testing"
	"time"
)

func TestResume_AttributesCIFailureToJobOrBase(t *testing.T) {
	const newBaseTip = "ba5e2"
	for name, c := range map[string]struct {
		baseTip                 string
		onBaseTip, onBaseCommit CIStatus
		isBaseFix               bool
		expectedStep            StepKind
		expectedState           State
	}{
		"base passes":                     {firstBaseTip, CISuccess, CISuccess, false, TriageCI, InReview},
		"base has no such check":          {firstBaseTip, CIAbsent, CIAbsent, false, TriageCI, InReview},
		"base fails":                      {firstBaseTip, CIFailure, CIFailure, false, "", Waiting},
		"base fails, job is the base fix": {firstBaseTip, CIFailure, CIFailure, true, TriageCI, InReview},
		"base is pending":                 {newBaseTip, CIPending, CISuccess, false, "", InReview},
		"failing base has a new commit":   {newBaseTip, CIAbsent, CIFailure, false, "", InReview},
		"base has recovered":              {newBaseTip, CISuccess, CIFailure, false, MergeBase, InReview},
		"passing base has a new commit":   {newBaseTip, CISuccess, CISuccess, false, TriageCI, InReview},
	} {
		t.Run(name, func(t *testing.T) {
			d := newMergingDriver(t)
			d.baseTip, d.IsBaseFix = c.baseTip, c.isBaseFix
			d.resume(withCI(CIFailure, c.onBaseTip), func(o *Observation) { o.PullRequest.BaseCommitChecks = buildChecks(c.onBaseCommit) })
			d.assertState(c.expectedState)
			for _, kind := range []StepKind{TriageCI, MergeBase, Merge} {
				if _, found := d.findStep(kind); found != (kind == c.expectedStep) {
					t.Errorf("got the steps %+v, expected %q", d.Next(d.policy), c.expectedStep)
				}
			}
		})
	}
}

func TestCI_WaitsForGracePeriod(t *testing.T) {
	const grace = 4 * time.Minute
	withOtherBaseCheck := func(o *Observation) {
		o.PullRequest.Checks, o.PullRequest.BaseChecks = buildChecks(CISuccess), []CICheck{{Name: "audit", Status: CISuccess}}
	}
	for name, c := range map[string]struct {
		edit     func(*Observation)
		expected time.Duration
		text     string
	}{
		"no check has started":            {withCI(CIAbsent, CIAbsent), grace, "CI has not started"},
		"a check of the base is missing":  {withOtherBaseCheck, grace, "more CI checks may still start"},
		"the base has no checks to match": {withCI(CISuccess, CIAbsent), grace / 4, "more CI checks may still start"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newMergingDriver(t)
			d.policy.CIGrace, d.now = grace, d.now.Add(c.expected-time.Second)
			d.resume(c.edit).run().assertBlocker(c.text, true)
			d.now = d.now.Add(time.Second)
			d.resume(c.edit).run().assertState(Merged)
		})
	}
	d := newMergingDriver(t)
	d.policy.CIGrace = grace
	d.resume(withCI(CISuccess, CISuccess)).run().assertState(Merged)
}

func TestCI_TimeoutRaisesQuestionUntilSuccess(t *testing.T) {
	for text, edit := range map[string]func(*Observation){
		"pending for more than 1h0m0s (merge.ci_timeout)": withCI(CIPending, CISuccess),
		"the base has CI, and none has run":               func(o *Observation) { o.PullRequest.BaseHasCI = true },
		"fail on main too":                                withCI(CIFailure, CIFailure),
	} {
		t.Run(text, func(t *testing.T) {
			d := newMergingDriver(t)
			d.policy.BaseFix, d.now = true, d.now.Add(d.policy.CITimeout)
			d.resume(edit).run().assertState(InReview)
			d.now = d.now.Add(time.Second)
			d.resume(edit).run().assertQuestion(AskCI, text)
			d.assertLabels("1", StatusInProgress, NeedsHuman)

			d.resume(withCI(CISuccess, CISuccess)).run().resume(withCI(CISuccess, CISuccess)).run().assertState(Merged)
			d.assertCalls("")
		})
	}
}

func TestCI_FailedRunCountsAsPendingUntilRerunReports(t *testing.T) {
	d := newMergingDriver(t)
	d.script(TriageCI, CIRerunResult{Runs: map[string]string{"build": "1"}}).resume(withCI(CIFailure, CISuccess)).run()
	d.resume(withCI(CIFailure, CISuccess)).run().assertBlocker("CI is running", true)
	d.assertCalls("")

	d.resume(withCI(CIFailure, CISuccess), func(o *Observation) { o.PullRequest.Checks[0].RunID = "2" }).run()
	d.assertCalls("fixer reviewer")
	if len(d.CI.Reruns) > 0 {
		t.Errorf("got the reruns %v, expected none for the new head", d.CI.Reruns)
	}
}

func TestCI_RaisesQuestionAfterMaxRepairs(t *testing.T) {
	d := newMergingDriver(t)
	for range maxCIRepairs {
		d.resume(withCI(CIFailure, CISuccess)).run().assertCalls("fixer reviewer")
	}
	d.resume(withCI(CIFailure, CISuccess)).run().assertQuestion(AskCI, "still fails after 5 repairs: build")
	d.assertCalls("")

	d.answer("retry").run().resume(withCI(CIFailure, CISuccess)).run().assertCalls("fixer reviewer")
}

func TestCI_InheritedFailureIsClearedByBaseMerge(t *testing.T) {
	d := newMergingDriver(t)
	d.resume(withCI(CIFailure, CIFailure)).run().assertQuestion(AskCI, "fail on main too")
	if actual := d.InheritedFailures(); !slices.Equal(actual, []string{"build"}) {
		t.Errorf("got the inherited failures %q, expected build", actual)
	}

	d.baseTip = d.newID()
	d.script(Scan, ScanResult{MatchesApproved: true}).resume(withCI(CIFailure, CISuccess)).run().assertState(InReview)
	d.assertStepCount(MergeBase, 1)
	d.assertCalls("")
}

func TestMergeResult_FailingBaseWaitsWithoutRepair(t *testing.T) {
	d := newMergingDriver(t)
	d.baseTip = d.newID()
	d.script(Merge, MergeResult{FailingBase: d.baseTip}).resume().run()
	d.resume().run().assertQuestion(AskCI, LocalChecksName)

	d.resume(func(o *Observation) { o.BasePasses = true }).run().resume().run().assertState(Merged)
	d.assertCalls("")
}
