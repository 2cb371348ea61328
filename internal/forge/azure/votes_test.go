package azure_test

import (
	"slices"
	"testing"

	"github.com/drover/drover/internal/forge"
)

// setDraft updates the pull request and asserts that both the response and a later read have title and isDraft.
func (p *pullRequestFixture) setDraft(title string, isDraft bool) {
	p.t.Helper()
	pr, err := p.forge.EditPullRequest(p.t.Context(), p.number, forge.PullRequestContent{Title: filter.SanitizeTitle(title), Draft: isDraft})
	requireNoError(p.t, err)
	for _, actual := range []forge.PullRequest{pr, p.getStatus().PullRequest} {
		assertEqual(p.t, "title and draft state", []any{actual.Title, actual.Draft}, []any{title, isDraft})
	}
}

func TestReject_IsResolvedOnlyByTheVotersOwnLaterVote(t *testing.T) {
	for name, c := range map[string]struct {
		act        func(*pullRequestFixture)
		isResolved bool
	}{
		"the voter approves":          {func(p *pullRequestFixture) { p.Vote(writer, p.number, 10, "") }, true},
		"the voter resets the vote":   {func(p *pullRequestFixture) { p.Vote(writer, p.number, 0, "") }, true},
		"another user approves":       {func(p *pullRequestFixture) { p.Vote(untrustedUser, p.number, 10, "") }, false},
		"another user resets it":      {func(p *pullRequestFixture) { p.ResetVote(untrustedUser, writer, p.number) }, false},
		"a policy resets all votes":   {func(p *pullRequestFixture) { p.ResetAllVotes(p.number) }, false},
		"the voter waits for changes": {func(p *pullRequestFixture) { p.Vote(writer, p.number, -5, ""); p.ResetAllVotes(p.number) }, false},
		"it is marked as a draft during the vote": {func(p *pullRequestFixture) {
			p.Vote(writer, p.number, 0, "")
			p.BeforeRequest("PATCH git/repositories/{repo}/pullrequests/{pull}", func() { p.Vote(writer, p.number, -10, "") })
			p.setDraft("A change", true)
			p.setDraft("A change", false)
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPullRequestFixture(t)
			p.Vote(writer, p.number, -10, "Not this way")
			c.act(p)

			hasChangeRequest := slices.ContainsFunc(p.getStatus().ReviewComments, func(f forge.ReviewComment) bool { return f.RequestsChanges && !f.Resolved })
			assertEqual(t, "an unresolved change request", hasChangeRequest, !c.isResolved)
			if c.isResolved {
				requireNoError(t, p.merge())
			} else {
				assertError(t, p.merge(), nil, "writer to withdraw")
			}
		})
	}
}

func TestDraftConversion_PreservesVotes(t *testing.T) {
	p := newPullRequestFixture(t)
	p.Vote(writer, p.number, 10, "")
	p.SetAutoComplete(p.number)

	p.setDraft("A change", true)
	p.setDraft("A revised change", true)

	assertEqual(t, "votes", p.Votes(p.number), map[string]int{"writer": 10})
	assertEqual(t, "auto-complete", p.HasAutoComplete(p.number), false)
	assertError(t, p.merge(), nil, "draft")
	p.setDraft("[Draft, do not merge] is shown twice", false)
	requireNoError(t, p.merge())
}
