package job

import (
	"fmt"
	"slices"
	"testing"

	"github.com/drover/drover/internal/board"
)

func TestFeedback_RepliesFollowReviewAndPush(t *testing.T) {
	d := newPublishedDriver(t)
	d.script(Fix, AgentResult{Status: Done, Summary: "Summary.", Changeset: d.newChangeset(), Replies: []FeedbackReply{{Comment: 2, Text: "Rounded."}}})

	d.resume(withComments("Use euros.", "Round the total.")).runUntil(PostReply)

	replies := []string{d.Feedback.Open[0].Reply, d.Feedback.Open[1].Reply}
	if expected := []string{"Summary.", "Rounded."}; !slices.Equal(replies, expected) || !d.IsPublished() {
		t.Errorf("got the replies %q with IsPublished %t, expected %q after the push", replies, d.IsPublished(), expected)
	}
	d.run().resume(withComments("Use euros.", "Round the total.")).run().assertStepCount(PostReply, 2)
	d.assertCalls("fixer reviewer")
}

func TestFeedback_PromptHasLocationThreadAndHunk(t *testing.T) {
	d := newPublishedDriver(t)
	feedback := Feedback{ID: "a", Author: "alice", Path: "cart.go", Line: 7, Body: "the second one", Context: "> Round up or to even?", Hunk: "+total"}
	d.resume(func(o *Observation) { o.Activity.Messages = []Message{{Feedback: feedback, IsFeedback: true}} })
	const expected = "Comment 1, by alice, on cart.go:7: the second one\n\nEarlier in its thread, oldest first:\n> Round up or to even?\n\nThe diff hunk that it is on:\n+total\n\n"
	if d.Repair.Detail != expected {
		t.Errorf("got %q, expected %q", d.Repair.Detail, expected)
	}
}

func TestFeedback_ExcessCommentsWaitForNextRound(t *testing.T) {
	var bodies []string
	for i := range MaxFeedbackPerRound + 1 {
		bodies = append(bodies, fmt.Sprint("Rename variable ", i))
	}
	d := newPublishedDriver(t)
	d.resume(withComments(bodies...)).run().assertStepCount(PostReply, MaxFeedbackPerRound)
	d.resume(withComments(bodies...)).run().assertStepCount(PostReply, len(bodies))
}

func TestFeedback_RoundLimitRaisesQuestion(t *testing.T) {
	for answer, expectedCalls := range map[string]string{"accept": "", "retry": "fixer reviewer"} {
		t.Run(answer, func(t *testing.T) {
			d := newPublishedDriver(t)
			for round := range maxFeedbackRounds {
				d.script(Fix, AgentResult{Status: NoChange}).resume(withComments(fmt.Sprint("Are you sure? ", round))).run().assertCalls("fixer")
			}
			d.resume(withComments("Really?")).run().assertQuestion(AskReview, "5 rounds of comments, and there are more:\n- alice, on #1: Really?")
			if d.PullRequest.Draft {
				t.Error("got a draft, expected the pull request to stay ready")
			}
			d.answer(answer).run().assertState(InReview)
			d.assertCalls(expectedCalls)
		})
	}
}

func TestFeedback_IsAnsweredAfterExternalMerge(t *testing.T) {
	d := newPublishedDriver(t)
	d.resume(withComments("Use euros.")).begin(Fix)
	d.resume(withPullRequestState(board.PullRequestMerged)).run().assertStepCount(PostReply, 1)
	d.assertCalls("")
	if !d.HasEnded() {
		t.Errorf("got the state %s, expected an ended job", d.State())
	}
}

func TestFeedback_CommentSupersedesCIQuestion(t *testing.T) {
	d := newPublishedDriver(t)
	d.resume(withCI(CIFailure, CIFailure)).run().assertState(Waiting)
	d.resume(withCI(CIFailure, CIFailure), withComments("Pin the compiler.")).run().assertCalls("fixer reviewer")
}

func TestHoldLabel_DefersRepairsOfPublishedJob(t *testing.T) {
	for name, edit := range map[string]func(*Observation){"comment": withComments("Use euros."), "CI failure": withCI(CIFailure, CISuccess)} {
		t.Run(name, func(t *testing.T) {
			d := newMergingDriver(t)
			d.resume(edit, withPullRequestActivity(PullRequestActivity{HoldLabels: []string{"do-not-merge"}})).run().assertState(InReview)
			d.assertCalls("")
			d.resume(edit, withPullRequestActivity(PullRequestActivity{})).run().assertCalls("fixer reviewer")
		})
	}
}

func TestHoldLabel_PreventsPullRequestOfApprovedJob(t *testing.T) {
	d := newDriver(t).runUntil(WritePullRequest)
	d.resume(withIssueLabels("wontfix")).run().assertState(Paused)
	d.assertStepCount(WritePullRequest, 0)
	d.resume().run().assertState(InReview)
}
