package github_test

import (
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/tracker"
	"testing"
)

func TestPullRequest_GetsTeamReviewerAndJoinsProject(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t, githubtest.WithProject())
	server.PushTopicBranch()
	f := newForge(t, server.Options())
	pr, err := f.CreatePullRequest(t.Context(), "topic", "main", newPullRequestContent(false))
	requireNoError(t, err)

	requireNoError(t, f.RequestReview(t.Context(), pr.Number, githubtest.Team))
	requireNoError(t, f.MovePullRequest(t.Context(), pr.Number, tracker.ColumnInReview))

	participants, err := f.ReadParticipants(t.Context(), pr.Number)
	requireNoError(t, err)
	assertEqual(t, "reviewers", participants.Reviewers, []string{githubtest.Team})
	assertEqual(t, "column", server.Column(pr.Number), "In Review")
}
