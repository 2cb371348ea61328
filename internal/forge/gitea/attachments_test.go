package gitea_test

import (
	sdk "code.gitea.io/sdk/gitea"
	"errors"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"slices"
	"strings"
	"testing"
)

func TestAttachments_AreReadOnlyFromOwnPrivateRepository(t *testing.T) {
	r := newRepoFixture(t)
	r.server.MakePrivate(t, r.TestForge)
	key := r.AddIssue(forgetest.UntrustedUser, "Crash", "")
	comment, _, err := r.server.ClientFor(forgetest.Writer).CreateIssueComment(org, r.name, 1, sdk.CreateIssueCommentOption{Body: "The log"})
	requireNoError(t, err)
	_, _, err = r.server.ClientFor(forgetest.Writer).CreateIssueCommentAttachment(org, r.name, comment.ID, strings.NewReader("panic"), "crash.log")
	requireNoError(t, err)

	comments, err := r.NewClient().ListComments(t.Context(), key)
	if err != nil || len(comments) != 1 || len(comments[0].Attachments) != 1 {
		t.Fatalf("got %+v, %v, expected one comment with one attachment", comments, err)
	}
	link := comments[0].Attachments[0].URL
	for _, link := range []string{link, link[1:], r.server.URL() + link, r.NewClient().Info().URL + link} {
		if content, err := forgetest.ReadAttachment(t.Context(), r.NewClient(), key, link); err != nil || content != "panic" {
			t.Errorf("%s: got %q, %v, expected the log", link, content, err)
		}
	}
	if content, err := forgetest.ReadAttachment(t.Context(), r.server.NewRepository(t).NewClient(), key, link); !errors.Is(err, forge.ErrNotFound) {
		t.Errorf("from another repository: got %q, %v, expected ErrNotFound", content, err)
	}
}

func TestRequestReview_AcceptsTeam(t *testing.T) {
	r := newSerialRepoFixture(t)
	r.openPullRequest()
	r.addTeam("reviewers", map[string]string{"repo.code": "read", "repo.pulls": "read"})
	team := org + "/reviewers-" + r.name

	requireNoError(t, r.NewClient().RequestReview(t.Context(), 1, team))

	if participants, err := r.NewClient().ReadParticipants(t.Context(), 1); err != nil || !slices.Equal(participants.Reviewers, []string{team}) {
		t.Errorf("got %+v, %v, expected the reviewer %s", participants, err, team)
	}
}
