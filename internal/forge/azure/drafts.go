package azure

import (
	"slices"
	"strings"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/webapi"

	"github.com/drover/drover/internal/forge"
)

const (
	// draftPrefix marks a pull request that has votes as a draft. Setting isDraft would delete the votes.
	draftPrefix = "[Draft, do not merge] "
	// wordJoiner is a zero-width character that escapes a title that itself starts with draftPrefix.
	wordJoiner = "\u2060"
	// noIdentityID, as the value of autoCompleteSetBy, cancels auto-complete.
	noIdentityID = "00000000-0000-0000-0000-000000000000"
)

// parseTitle returns the title that encodeText was given, and whether the pull request is a draft by flag or by prefix.
func parseTitle(pr git.GitPullRequest) (title string, isDraft bool) {
	title, hasPrefix := strings.CutPrefix(deref(pr.Title), draftPrefix)
	return strings.TrimPrefix(title, wordJoiner), hasPrefix || deref(pr.IsDraft)
}

// encodeText returns the update that applies the title, description and draft state of text to current.
func encodeText(current git.GitPullRequest, text forge.PullRequestContent) git.GitPullRequest {
	title := text.Title.String()
	if strings.HasPrefix(title, draftPrefix) {
		title = wordJoiner + title
	}
	update := git.GitPullRequest{Title: &title, Description: new(text.Body.String())}
	hasVotes := slices.ContainsFunc(deref(current.Reviewers), func(r git.IdentityRefWithVote) bool { return deref(r.Vote) != 0 })
	switch {
	case text.Draft == deref(current.IsDraft):
	case text.Draft && hasVotes:
		title = draftPrefix + title
		// Azure ignores the prefix, and would auto-complete unreviewed commits on the earlier approvals.
		if current.AutoCompleteSetBy != nil {
			update.AutoCompleteSetBy = &webapi.IdentityRef{Id: new(noIdentityID)}
		}
	default:
		update.IsDraft = &text.Draft
	}
	return update
}
