package job

import "testing"

func TestResume_UserPushIsCheckedAndReviewedUnlessDiffIsUnchanged(t *testing.T) {
	for name, c := range map[string]struct {
		containsHead, matchesApproved bool
		expectedCalls                 string
	}{
		"new commit":        {containsHead: true, expectedCalls: "reviewer"},
		"merge of the base": {containsHead: true, matchesApproved: true},
		"rebase":            {matchesApproved: true},
		"amended commit":    {expectedCalls: "reviewer"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newPublishedDriver(t)
			tip := d.newID()
			d.script(Scan, ScanResult{MatchesApproved: c.matchesApproved}).resume(withUserPush(tip, firstBaseTip, c.containsHead)).run()
			d.assertState(InReview)
			d.assertStepCount(Check, 1)
			d.assertStepCount(Push, 0)
			d.assertCalls(c.expectedCalls)
			if d.Review.ApprovedCommit != tip {
				t.Errorf("got the approved commit %s, expected %s", d.Review.ApprovedCommit, tip)
			}
		})
	}
}

func TestBranchMovedResult_MergesRemoteCommitsBeforePush(t *testing.T) {
	for name, c := range map[string]struct {
		result        MergeRemoteResult
		expectedCalls string
	}{
		"clean merge": {MergeRemoteResult{Head: "3e76ed"}, "reviewer"},
		"conflict":    {MergeRemoteResult{Conflicts: ConflictResult{Changeset: Changeset{Tree: "7e", ParentCommit: "4ead"}, Files: []string{"a"}}}, "fixer reviewer"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newPublishedDriver(t)
			tip := d.newID()
			d.script(Push, BranchMovedResult{Observation{Tip: tip, BaseCommit: firstBaseTip}}).resume(withComments("Use euros.")).runUntil(MergeRemote).takeSteps()
			if d.script(MergeRemote, c.result).runUntil(Push); d.RemoteHead != tip {
				t.Errorf("got the remote head %s, expected the push to replace %s", d.RemoteHead, tip)
			}
			d.run().assertState(InReview)
			d.assertCalls(c.expectedCalls)
		})
	}
}

func TestResume_ConfirmsPushWhoseResponseWasLost(t *testing.T) {
	for _, wasApplied := range []bool{true, false} {
		d := newDriver(t).runUntil(Push)
		push := d.begin(Push)
		if applied := d.WithPushApplied(push.Commit); applied.RemoteHead != push.Commit || !applied.Tasks[0].Pushed || d.RemoteHead != "" {
			t.Errorf("got the remote heads %q and %q, expected %q only in the copy", applied.RemoteHead, d.RemoteHead, push.Commit)
		}
		d.resume(func(o *Observation) {
			if wasApplied {
				o.Tip = push.Commit
			}
		})
		if _, found := d.findStep(Push); found == wasApplied {
			t.Errorf("applied %t: got a repeated push %t, expected %t", wasApplied, found, !wasApplied)
		}
	}
}

func TestResume_PushAfterCheckoutReplacesOnlyExportedChangeset(t *testing.T) {
	for name, c := range map[string]struct {
		pushesChangeset bool
		integrateCount  int
	}{"changeset pushed": {true, 0}, "other commit pushed": {false, 1}} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(t).runUntil(Integrate)
			changeset := d.Tasks[0].Changeset
			d.Stop(d.now)
			d.Checkout = &Checkout{Commit: d.newID(), Drafts: []DraftCommit{{Changeset: changeset}}}
			d.takeSteps()

			d.resumeWith(ResumeOptions{ByUser: true}, withUserPush(d.newID(), firstBaseTip, true), func(o *Observation) {
				if c.pushesChangeset {
					o.PushedChangesets = []Changeset{changeset}
				}
			}).run()

			d.assertState(InReview)
			d.assertStepCount(Integrate, c.integrateCount)
			d.assertStepCount(Implement, 0)
		})
	}
}
