package job

import "testing"

func TestPullRequestText_FollowsLatestCompleteResult(t *testing.T) {
	for name, c := range map[string]struct {
		result                             AgentResult
		expectedTitle, expectedDescription string
	}{
		"revised":   {AgentResult{Status: Done, Title: "Compute rates", Description: "Computes the rate."}, "Compute rates", "Computes the rate."},
		"unrevised": {AgentResult{Status: Done}, "Add a rate table", ""},
		"blocked":   {AgentResult{Status: Blocked, Title: "Compute rates", Description: "Computes the rate."}, "Add a rate table", ""},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(t)
			d.script(Implement, AgentResult{Status: Done, Title: "Add a rate table", Changeset: d.newChangeset()}).run()
			d.script(Fix, c.result).resume(withComments("Compute it.")).run()
			if d.ProposedTitle() != c.expectedTitle || d.PullRequestText.Description != c.expectedDescription || !d.isPullRequestCurrent() {
				t.Errorf("got %+v with the pull request %+v, expected %q and %q to be written", d.PullRequestText, d.PullRequest, c.expectedTitle, c.expectedDescription)
			}
		})
	}
}

func TestPullRequestText_UserEditIsReviewedAndSurvivesRunningReview(t *testing.T) {
	d := newMergingDriver(t)
	d.PullRequest.DescriptionDigest = "written"
	edit := func(text string) PullRequestActivity {
		return PullRequestActivity{Description: text, DescriptionDigest: text}
	}
	review := d.resume(withPullRequestActivity(edit("First edit."))).runUntil(Review).begin(Review)

	d.RequestObservation()
	second := edit("Second edit.")
	d.finish(d.begin(Observe), ObserveResult{Activity: Activity{PullRequest: &second}})
	d.finish(review, AgentResult{Status: Done, Description: "Written from the first edit."})

	d.run().assertCalls("reviewer reviewer")
	if d.PullRequestText.Description != "Second edit." {
		t.Errorf("got the description %q, expected the second edit", d.PullRequestText.Description)
	}
}

func TestTakeoverResult_StopsWritesUntilResumeComment(t *testing.T) {
	takeover := PullRequestActivity{Draft: true, WrittenAsReady: true}
	d := newPublishedDriver(t)
	pushedHead := d.RemoteHead
	d.resume(withComments("Use euros.")).runUntil(WritePullRequest)
	d.finish(d.begin(WritePullRequest), TakeoverResult{Activity: takeover})
	d.run().assertState(Paused)
	d.resumeWith(ResumeOptions{ByUser: true}, withPullRequestActivity(takeover)).run().assertStepCount(Comment, 1)
	if d.RemoteHead != pushedHead || !d.ShouldCancelCalls() {
		t.Errorf("got the remote head %s and the takeover %+v, expected %s and an active takeover", d.RemoteHead, d.Takeover, pushedHead)
	}

	d.resume(withPullRequestActivity(takeover), withComments("drover: resume")).run().assertState(InReview)
}
