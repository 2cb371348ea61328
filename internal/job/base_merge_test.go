package job

import "testing"

func TestNext_MergesBaseOnlyIfRequired(t *testing.T) {
	d := newMergingDriver(t)
	d.baseTip = d.newID()
	d.script(Merge, MergeResult{Behind: true}).resume().run().assertStepCount(MergeBase, 0)

	d.script(Scan, ScanResult{MatchesApproved: true}).resume().run()
	d.assertStepCount(MergeBase, 1)
	d.assertStepCount(Check, 1)
	if d.BaseCommit != d.baseTip || !d.IsPublished() || d.PullRequest.Draft {
		t.Errorf("got the commits %+v and the pull request %+v, expected a ready pull request on %s", d.Commits, d.PullRequest, d.baseTip)
	}
	d.resume().run().assertState(Merged)
	d.assertCalls("")
}

func TestMergeBaseResult_ConflictIsFixedAndReviewedAsDraft(t *testing.T) {
	d := newPublishedDriver(t)
	d.baseTip = d.newID()
	conflicts := ConflictResult{Changeset: d.newChangeset(), Files: []string{"price.txt"}}
	d.script(MergeBase, MergeBaseResult{BaseCommit: d.baseTip, Conflicts: conflicts})

	d.resume(func(o *Observation) { o.PullRequest.Conflicts = true }).runUntil(Fix)
	if actual := d.Repair.ConflictedChangeset(); actual != conflicts.Changeset || d.Repair.MergeParent != d.baseTip {
		t.Errorf("got the repair %+v, expected the conflicted merge of %s", d.Repair, d.baseTip)
	}
	if _, found := d.runUntil(Check).findStep(Push); found {
		t.Error("got a push of an unreviewed commit to a ready pull request, expected a conversion to a draft first")
	}
	d.finish(d.begin(WritePullRequest), nil)
	d.finish(d.begin(Push), nil)
	d.run().assertState(InReview)
	d.assertCalls("fixer reviewer")
	if d.BaseCommit != d.baseTip {
		t.Errorf("got the base commit %s, expected %s", d.BaseCommit, d.baseTip)
	}
}

func TestResume_RewrittenBaseRaisesQuestionUntilRestored(t *testing.T) {
	d := newMergingDriver(t)
	d.resume(func(o *Observation) { o.PullRequest.BaseRewritten = true }).run().assertQuestion(AskManual, "main has been force-pushed")
	d.resume().run().resume().run().assertState(Merged)
}

func TestBaseRewrittenResult_RebasesBeforeFirstPush(t *testing.T) {
	d := newDriver(t)
	d.baseTip = d.newID()
	rebased := d.newID()
	d.script(Push, BaseRewrittenResult{BaseTip: d.baseTip}).script(RewriteHistory, RewriteHistoryResult{Head: rebased, BaseCommit: d.baseTip}).run()
	d.assertState(InReview)
	if d.RemoteHead != rebased || d.RemoteBaseCommit != d.baseTip {
		t.Errorf("got the commits %+v, expected %s on %s", d.Commits, rebased, d.baseTip)
	}
}

func TestBaseMissingResult_FollowsRenameOrRaisesQuestion(t *testing.T) {
	renamed := newDriver(t).script(WritePullRequest, BaseMissingResult{NewName: "trunk"}).run()
	if renamed.assertState(InReview); renamed.PullRequest.Base != "trunk" {
		t.Errorf("got the pull request %+v, expected the base trunk", renamed.PullRequest)
	}

	deleted := newDriver(t).script(WritePullRequest, BaseMissingResult{})
	deleted.BaseIsExplicit = true
	deleted.run().assertQuestion(AskManual, "its base branch main is no longer on the remote")
	if deleted.answer("retry"); deleted.BaseIsExplicit {
		t.Error("got an explicit base after retry, expected the job to follow the base of new jobs")
	}
}

func TestMergeResult_RebaseForgetsDroppedParent(t *testing.T) {
	d := newMergingDriver(t)
	d.FormerParent = &FormerParent{Issue: "9", Dropped: true}
	if d.script(Merge, MergeResult{Rebased: true}).resume().run(); d.HasDroppedParentCommits() {
		t.Errorf("got the former parent %+v, expected none", d.FormerParent)
	}
}
