package gitlab_test

import (
	"errors"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
	"github.com/drover/drover/internal/sanitize"
	"slices"
	"testing"
)

func TestRequestReview_KeepsFirstReviewerOnFreeTier(t *testing.T) {
	t.Parallel()
	for tier, expected := range map[gitlabtest.Tier][]string{gitlabtest.Free: {"writer"}, gitlabtest.Premium: {"writer", "reporter"}} {
		server := gitlabtest.NewServer(t, tier)
		server.PushTopicBranch()
		f := server.NewClient()
		if _, err := f.CreatePullRequest(t.Context(), "topic", "main", forge.PullRequestContent{Title: sanitize.FormatRelatesToLine("1")}); err != nil {
			t.Fatal(err)
		}

		err := errors.Join(f.RequestReview(t.Context(), 1, "writer"), f.RequestReview(t.Context(), 1, "Reporter"))

		if actual := server.ListReviewers(1); !slices.Equal(actual, expected) || (err != nil) != (tier == gitlabtest.Free) {
			t.Errorf("tier %d: got %q, %v, expected %q, and an error only on the free tier", tier, actual, err, expected)
		}
	}
}
