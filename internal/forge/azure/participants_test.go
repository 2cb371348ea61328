package azure_test

import (
	"cmp"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/azure/azuretest"
	"github.com/drover/drover/internal/sanitize"
	"slices"
	"strings"
	"testing"
)

func TestRequestReview_AcceptsTeam(t *testing.T) {
	t.Parallel()
	server := azuretest.NewServer(t)
	server.PushTopicBranch()
	f := server.NewClient()
	pr, err := f.CreatePullRequest(t.Context(), "topic", "main", forge.PullRequestContent{Title: sanitize.FormatRelatesToLine("1")})
	if err := cmp.Or(err, f.RequestReview(t.Context(), pr.Number, strings.ToLower(azuretest.Team))); err != nil {
		t.Fatal(err)
	}

	if participants, err := f.ReadParticipants(t.Context(), pr.Number); err != nil || !slices.Equal(participants.Reviewers, []string{azuretest.Team}) {
		t.Errorf("got %+v, %v, expected the reviewer %s", participants, err, azuretest.Team)
	}
}
