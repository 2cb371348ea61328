package github

import (
	"context"
	"fmt"
	"github.com/drover/drover/internal/forge"
	"slices"
	"strings"
)

// These operations use REST, because GraphQL needs the scope read:org for a team.

const eventPageSize = 100

type restUser struct{ Login string }

// participantEvent is an entry in the events of a pull request.
type participantEvent struct {
	Event    string
	Assignee restUser
	Reviewer restUser              `json:"requested_reviewer"`
	Team     struct{ Slug string } `json:"requested_team"`
}

// ReadParticipants implements forge.ParticipantClient.
func (f *Forge) ReadParticipants(ctx context.Context, number int) (forge.Participants, error) {
	pr, err := queryItem[struct{ Author actor }](ctx, f, kindPullRequest, number, "author "+actorFields)
	if err != nil {
		return forge.Participants{}, err
	}
	participants := forge.Participants{Author: pr.Author.name()}
	for pageNumber := 1; ; pageNumber++ {
		events, err := readREST[[]participantEvent](ctx, f, f.restURL("/issues/%d/events?per_page=%d&page=%d", number, eventPageSize, pageNumber))
		if err != nil {
			return forge.Participants{}, err
		}
		for _, e := range events {
			switch {
			case e.Event == "review_requested" && e.Team.Slug != "":
				participants.Reviewers = append(participants.Reviewers, f.owner+"/"+e.Team.Slug)
			case e.Event == "review_requested":
				participants.Reviewers = append(participants.Reviewers, e.Reviewer.Login)
			case e.Event == "assigned":
				participants.Assignees = append(participants.Assignees, e.Assignee.Login)
			}
		}
		if len(events) < eventPageSize {
			return participants, nil
		}
	}
}

// RequestReview implements forge.ParticipantClient.
func (f *Forge) RequestReview(ctx context.Context, number int, reviewer string) error {
	var request struct {
		Users []string `json:"reviewers,omitempty"`
		Teams []string `json:"team_reviewers,omitempty"`
	}
	switch organization, team, isTeam := strings.Cut(reviewer, "/"); {
	case !isTeam:
		request.Users = []string{reviewer}
	case strings.EqualFold(organization, f.owner):
		request.Teams = []string{team}
	default:
		return fmt.Errorf("the team %s does not belong to %s", reviewer, f.owner)
	}
	pr, err := postREST[struct {
		Users []restUser `json:"requested_reviewers"`
	}](ctx, f, f.restURL("/pulls/%d/requested_reviewers", number), request)
	if err == nil && request.Users != nil && !containsUser(pr.Users, reviewer) && !strings.HasSuffix(reviewer, botSuffix) {
		return fmt.Errorf("GitHub ignored the reviewer %s: check the login, and that the pull request has fewer than 15 reviewers", reviewer)
	}
	return err
}

// AssignPullRequest implements forge.ParticipantClient.
func (f *Forge) AssignPullRequest(ctx context.Context, number int, login string) error {
	pr, err := postREST[struct{ Assignees []restUser }](ctx, f, f.restURL("/issues/%d/assignees", number), struct {
		Assignees []string `json:"assignees"`
	}{[]string{login}})
	if err == nil && !containsUser(pr.Assignees, login) {
		return fmt.Errorf("GitHub ignored the assignee %s: check that the user has access to %s", login, f.repo())
	}
	return err
}

func containsUser(users []restUser, login string) bool {
	return slices.ContainsFunc(users, func(user restUser) bool { return strings.EqualFold(user.Login, login) })
}
