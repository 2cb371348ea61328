package azure

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"

	"github.com/drover/drover/internal/forge"
)

// voteApproved is the value of the "Approved" vote. 5 approves with suggestions, -5 waits for the author and -10
// rejects.
const voteApproved = 10

// vote is the server's record of a reviewer setting their own vote.
type vote struct {
	voter identity
	value int
}

// parseVote reports false for a thread that records no vote, or records a reset by another user.
func parseVote(pr git.GitPullRequest, t thread) (vote, bool) {
	value, err := strconv.Atoi(t.Properties.Vote.String())
	if err != nil || len(deref(t.Comments)) == 0 {
		return vote{}, false
	}
	findIdentity := func(key property) identity { return convertIdentity(new(deref(t.Identities)[key.String()])) }
	// Older records hold only the voter's ID.
	voter := cmp.Or(findIdentity(t.Properties.Voter), identity{ID: t.Properties.VoterID.String()}, convertIdentity(deref(t.Comments)[0].Author))
	for _, reviewer := range deref(pr.Reviewers) {
		if deref(reviewer.Id) == voter.ID {
			voter.UniqueName = cmp.Or(voter.UniqueName, deref(reviewer.UniqueName))
		}
	}
	initiatorID := cmp.Or(findIdentity(t.Properties.Initiator).ID, voter.ID)
	return vote{voter, value}, value != 0 || initiatorID == voter.ID
}

// convertVote returns the review comment for the vote that t records. A negative vote is resolved only by a vote of
// the same user in laterThreads. The reviewer list is unreliable here: Azure clears its votes when the pull request
// becomes a draft, and a policy can clear them on each push.
func (f *Forge) convertVote(pr git.GitPullRequest, t thread, v vote, laterThreads []thread) forge.ReviewComment {
	isWithdrawn := v.value < 0 && slices.ContainsFunc(laterThreads, func(t thread) bool {
		later, ok := parseVote(pr, t)
		return ok && later.voter.ID == v.voter.ID && later.value >= 0
	})
	return forge.ReviewComment{
		ID: fmt.Sprint(deref(t.Id), "/vote"), Author: f.resolveLogin(v.voter), CreatedAt: deref(deref(t.Comments)[0].PublishedDate).Time,
		Approves: v.value > 0, RequestsChanges: v.value < 0, Resolved: isWithdrawn,
	}
}

// listRejectingReviewers returns the logins that have a negative vote in the reviewer list, or an unresolved one in
// reviewComments. Voting requires permission to contribute to pull requests, so logins that have not pushed are
// included.
func listRejectingReviewers(pr git.GitPullRequest, reviewComments []forge.ReviewComment) []string {
	var logins []string
	for _, reviewer := range deref(pr.Reviewers) {
		if deref(reviewer.Vote) < 0 && !deref(reviewer.IsContainer) {
			logins = append(logins, deref(reviewer.UniqueName))
		}
	}
	for _, entry := range reviewComments {
		if entry.RequestsChanges && !entry.Resolved {
			logins = append(logins, cmp.Or(entry.Author, "a removed reviewer"))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(logins)))
}
