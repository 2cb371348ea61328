package job

import (
	"strings"
	"testing"
	"time"
)

// newMergingDriver returns a driver whose job is in review, under a policy that merges.
func newMergingDriver(t *testing.T) *driver {
	t.Helper()
	d := newPublishedDriver(t)
	d.policy.MergeMode = AutoMerge
	return d
}

// assertBlocker requires a merge blocker that contains text, and that the job neither merges nor polls unless the
// blocker is transient.
func (d *driver) assertBlocker(text string, isTransient bool) {
	d.t.Helper()
	if blocker := d.FindMergeBlocker(d.policy); blocker == nil || !strings.Contains(blocker.Text, text) || blocker.Transient != isTransient {
		d.t.Fatalf("got the blocker %+v, expected %q with Transient %t", blocker, text, isTransient)
	}
	if _, found := d.findStep(Merge); found {
		d.t.Errorf("got a Merge step, expected none while blocked by %q", text)
	}
	if _, polls := d.NextPollDelay(d.policy, d.now); polls != isTransient {
		d.t.Errorf("got polling %t, expected %t", polls, isTransient)
	}
}

func (d *driver) assertStepCount(selector any, expected int) {
	d.t.Helper()
	if actual := d.countSteps(selector); actual != expected {
		d.t.Errorf("got %d %v steps, expected %d", actual, selector, expected)
	}
}

func TestFindMergeBlocker_NamesTheUnmetCondition(t *testing.T) {
	for name, c := range map[string]struct {
		edit        func(*Observation)
		text        string
		isTransient bool
	}{
		"retargeted":         {edit: func(o *Observation) { o.PullRequest.Base = "release" }, text: "targets release, not main"},
		"hold label":         {edit: func(o *Observation) { o.PullRequest.HoldLabel = "needs-info" }, text: "labelled needs-info"},
		"hold label on task": {edit: withIssueLabels("wontfix"), text: "labelled wontfix"},
		"requested changes":  {edit: func(o *Observation) { o.PullRequest.ChangesRequestedBy = "alice" }, text: "alice has requested changes"},
		"draft":              {edit: func(o *Observation) { o.PullRequest.Draft = true }, text: "a draft"},
		"ban in the title":   {edit: withPullRequestActivity(PullRequestActivity{MergeBan: "title"}), text: "the title of its pull request says not to merge"},
		"veto":               {edit: withComments("@bob do not merge"), text: "alice has asked that it not be merged"},
		"push not processed": {edit: func(o *Observation) { o.PullRequest.Commit = "" }, isTransient: true},
		"queued by a user":   {edit: func(o *Observation) { o.PullRequest.Queued = true }, text: "in the merge queue", isTransient: true},
		"pending CI":         {edit: withCI(CIPending, CISuccess), text: "CI is running", isTransient: true},
	} {
		t.Run(name, func(t *testing.T) {
			d := newMergingDriver(t)
			d.resume(c.edit).run().assertBlocker(c.text, c.isTransient)
			d.assertState(InReview)
		})
	}
}

func TestNext_MergesOnlyIfPolicyAllows(t *testing.T) {
	for name, c := range map[string]struct {
		edit     func(*Policy)
		expected State
	}{
		"automatic":                       {func(*Policy) {}, Merged},
		"no merge":                        {func(p *Policy) { p.MergeMode = NoMerge }, InReview},
		"prepare only":                    {func(p *Policy) { p.PrepareOnly = true }, InReview},
		"automatic, without CI or checks": {func(p *Policy) { p.Checks = nil }, InReview},
		"explicit, without CI or checks":  {func(p *Policy) { p.Checks, p.MergeMode = nil, ExplicitMerge }, Merged},
	} {
		t.Run(name, func(t *testing.T) {
			d := newMergingDriver(t)
			c.edit(&d.policy)
			d.resume().run().assertState(c.expected)
		})
	}
}

func TestNext_RunsChangedChecksOnlyBeforeMerge(t *testing.T) {
	d := newPublishedDriver(t)
	d.policy.Checks = []string{"make test", "make audit"}
	d.resume().run().assertStepCount(Check, 0)

	d.policy.MergeMode = AutoMerge
	d.resume().run().assertState(Merged)
	d.assertStepCount(Check, 1)
}

func TestMergeResult_RejectionIsCommentedOncePerReason(t *testing.T) {
	d := newMergingDriver(t)
	for _, c := range []struct {
		reason       string
		commentCount int
	}{{"one approval is required", 1}, {"one approval is required", 1}, {"a check is required", 2}} {
		d.script(Merge, MergeResult{BlockedCode: c.reason, BlockedReason: c.reason}).resume().run()
		d.assertBlocker("the forge refuses: "+c.reason, false)
		d.assertStepCount(Comment, c.commentCount)
		d.assertLabels("1", StatusInReview, "")
	}
	d.resume().run().assertState(Merged)
}

func TestMergeResult_ManualRejectionRaisesQuestion(t *testing.T) {
	d := newMergingDriver(t)
	d.script(Merge, MergeResult{BlockedReason: "prices.txt would be overwritten", Manual: true}).resume().run()
	d.assertQuestion(AskManual, "prices.txt")
	if d.PullRequest.Draft {
		t.Error("got a draft, expected the pull request to stay ready")
	}
	d.answer("retry").run().resume().run().assertState(Merged)
}

func TestMergeResult_TransientErrorsEndPollingAtLimit(t *testing.T) {
	d := newMergingDriver(t)
	failure := StepError{Cause: "502", Transient: true}
	for attempt := 1; attempt <= maxMergeStepErrors; attempt++ {
		d.script(Merge, failure).resume().run().assertBlocker("the forge has failed", attempt < maxMergeStepErrors)
		d.assertState(InReview)
	}
	d.script(Merge, failure).resumeWith(ResumeOptions{ByUser: true}).run().assertBlocker("the forge has failed", true)
	d.resume().run().assertState(Merged)
}

func TestMergeQueue_EjectionRaisesQuestion(t *testing.T) {
	d := newMergingDriver(t)
	d.script(Merge, MergeResult{Queued: true}).resume().run()
	d.resume(func(o *Observation) { o.PullRequest.Queued = true }).run().assertBlocker("in the merge queue", true)
	d.resume().run().assertQuestion(AskCI, "the merge queue has dropped")
	d.answer("retry").run().resume().run().assertState(Merged)
}

func TestMergeQueue_ObjectionDequeues(t *testing.T) {
	for name, c := range map[string]struct {
		edit         func(*Observation)
		dequeueCount int
	}{
		"no objection":      {func(*Observation) {}, 0},
		"hold label":        {func(o *Observation) { o.PullRequest.HoldLabel = "needs-info" }, 1},
		"requested changes": {func(o *Observation) { o.PullRequest.ChangesRequestedBy = "alice" }, 1},
		"veto":              {withComments("@bob do not merge"), 1},
		"stop":              {withComments("drover: stop"), 1},
		"ban in the title":  {withPullRequestActivity(PullRequestActivity{MergeBan: "title"}), 1},
	} {
		t.Run(name, func(t *testing.T) {
			d := newMergingDriver(t)
			d.script(Merge, MergeResult{Queued: true}).resume().run().takeSteps()
			d.resume(func(o *Observation) { o.PullRequest.Queued = true }, c.edit).run()
			d.assertStepCount(Dequeue, c.dequeueCount)
			d.assertStepCount(Merge, 0)
		})
	}
}

func TestNextPollDelay_GrowsWithWaitingTime(t *testing.T) {
	d := newMergingDriver(t).resume(withCI(CIPending, CISuccess))
	for elapsed, expected := range map[time.Duration]time.Duration{0: 250 * time.Millisecond, 8 * time.Minute: 2 * time.Minute} {
		if actual, _ := d.NextPollDelay(d.policy, d.now.Add(elapsed)); actual != expected {
			t.Errorf("after %s: got the delay %s, expected %s", elapsed, actual, expected)
		}
	}
}
