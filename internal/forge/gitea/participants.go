package gitea

import (
	sdk "code.gitea.io/sdk/gitea"
	"context"
	"encoding/json"
	"fmt"
	"github.com/drover/drover/internal/forge"
	"net/http"
	"slices"
	"strings"
)

// ReadParticipants implements forge.ParticipantClient.
func (f *Forge) ReadParticipants(ctx context.Context, number int) (forge.Participants, error) {
	pr, err := f.readPullRequestIssue(ctx, number)
	if err != nil {
		return forge.Participants{}, err
	}
	events, err := f.readTimeline(ctx, number)
	participants := forge.Participants{Author: getAuthorLogin(pr.Poster, pr.OriginalAuthor), Assignees: listAssignees(pr)}
	for _, e := range events {
		switch {
		case e.Type == "review_request" && e.AssigneeTeam != nil:
			participants.Reviewers = append(participants.Reviewers, f.owner+"/"+e.AssigneeTeam.Name)
		case e.Type == "review_request" && e.Assignee != nil:
			participants.Reviewers = append(participants.Reviewers, e.Assignee.UserName)
		case e.Type == "assignees" && e.Assignee != nil:
			participants.Assignees = append(participants.Assignees, e.Assignee.UserName)
		}
	}
	return participants, err
}

// readPullRequestIssue reads a pull request as an issue, which makes Gitea run no git command and no conflict check.
func (f *Forge) readPullRequestIssue(ctx context.Context, number int) (*sdk.Issue, error) {
	pr, resp, err := f.newSDKClient(ctx).GetIssue(f.owner, f.name, int64(number))
	if err == nil && pr.PullRequest == nil {
		return nil, fmt.Errorf("pull request #%d %w in %s: the number identifies an issue", number, forge.ErrNotFound, f.fullName())
	}
	return pr, f.wrapReadError(ctx, "pull request", number, resp, err)
}

// RequestReview implements forge.ParticipantClient.
func (f *Forge) RequestReview(ctx context.Context, number int, reviewer string) error {
	options := sdk.PullReviewRequestOptions{Reviewers: []string{reviewer}}
	if organization, team, isTeam := strings.Cut(reviewer, "/"); isTeam && !strings.EqualFold(organization, f.owner) {
		return fmt.Errorf("the team %s does not belong to %s", reviewer, f.owner)
	} else if isTeam {
		options = sdk.PullReviewRequestOptions{TeamReviewers: []string{team}}
	}
	payload, err := json.Marshal(options)
	if err != nil {
		return err
	}
	// The SDK's method discards the reason for a rejection.
	_, resp, err := f.sendRequest(ctx, http.MethodPost, f.apiPath("/pulls/%d/requested_reviewers", number), payload)
	if statusCode(resp) == http.StatusNotFound {
		return fmt.Errorf("%s has no user or team %s", f.url, reviewer)
	}
	return f.wrapError(fmt.Sprintf("requesting a review of #%d", number), resp, err)
}

// AssignPullRequest implements forge.ParticipantClient. It checks login first, because Gitea responds with HTTP 500 to
// a user who cannot be assigned.
func (f *Forge) AssignPullRequest(ctx context.Context, number int, login string) error {
	users, err := f.listAssignableUsers(ctx)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(users, func(user *sdk.User) bool { return strings.EqualFold(user.UserName, login) }) {
		return fmt.Errorf("%s has no user %s with write access", f.fullName(), login)
	}
	pr, err := f.readPullRequestIssue(ctx, number)
	if err != nil {
		return err
	}
	_, resp, err := f.newSDKClient(ctx).EditIssue(f.owner, f.name, int64(number), sdk.EditIssueOption{Assignees: append(listAssignees(pr), login)})
	return f.wrapRepositoryError(ctx, fmt.Sprintf("assigning #%d", number), resp, err)
}
