package azure

import (
	"context"
	"errors"
	"fmt"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/webapi"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
	"net/http"
	"net/url"
	"strings"
)

// ReadParticipants implements forge.ParticipantClient.
func (f *Forge) ReadParticipants(ctx context.Context, number int) (forge.Participants, error) {
	pr, err := f.readPullRequest(ctx, number)
	if err != nil {
		return forge.Participants{}, err
	}
	participants := forge.Participants{Author: f.resolveLogin(convertIdentity(pr.CreatedBy))}
	addReviewer := func(reviewer identity) {
		name := f.resolveLogin(reviewer)
		if scope, team, _ := strings.Cut(name, `\`); strings.HasPrefix(scope, "vstfs:") {
			name = f.project + "/" + team
		}
		if name != "" {
			participants.Reviewers = append(participants.Reviewers, name)
		}
	}
	for _, reviewer := range deref(pr.Reviewers) {
		addReviewer(identity{ID: deref(reviewer.Id), UniqueName: deref(reviewer.UniqueName)})
	}
	threads, err := f.listThreads(ctx, number)
	for _, t := range threads {
		for _, key := range []property{t.Properties.AddedReviewer, t.Properties.RemovedReviewer} {
			addReviewer(convertIdentity(new(deref(t.Identities)[key.String()])))
		}
	}
	return participants, err
}

// RequestReview implements forge.ParticipantClient. It adds an optional reviewer. A team's name is "project/team".
func (f *Forge) RequestReview(ctx context.Context, number int, reviewer string) error {
	id, err := f.findIdentityID(ctx, reviewer)
	if httpclient.HasStatus(err, http.StatusUnauthorized, http.StatusForbidden) {
		return fmt.Errorf("%w: AZURE_DEVOPS_PAT needs the scope Project and Team (read) to find %s", forge.ErrDenied, reviewer)
	} else if err != nil {
		return err
	}
	// Unlike a PUT to the reviewer's URL, this request does not reset an existing vote.
	return f.doRequest(ctx, request{
		operation: fmt.Sprint("adding a reviewer to pull request !", number), method: http.MethodPost,
		path: f.pullRequestPath(number) + "/reviewers", body: []webapi.IdentityRef{{Id: &id}},
	}, nil)
}

// findIdentityID returns the ID of a team of the project, of a team's member, or of a user in an earlier response. It
// avoids the identity service, which is on another host.
func (f *Forge) findIdentityID(ctx context.Context, name string) (string, error) {
	if id, isKnown := f.identityIDs.Load(name); isKnown {
		return id.(string), nil
	}
	teamsURL := f.url + "/_apis/projects/" + url.PathEscape(f.project) + "/teams"
	teams, err := readAllPages[struct{ ID, Name string }](ctx, f, request{operation: "listing the project's teams", path: teamsURL}, defaultPaging)
	if err != nil {
		return "", err
	}
	for _, team := range teams {
		if strings.EqualFold(f.project+"/"+team.Name, name) {
			return team.ID, nil
		}
	}
	for _, team := range teams {
		members, err := readAllPages[struct{ Identity identity }](ctx, f,
			request{operation: "listing the members of a team", path: teamsURL + "/" + url.PathEscape(team.ID) + "/members"}, defaultPaging)
		if err != nil {
			return "", err
		}
		for _, member := range members {
			if strings.EqualFold(f.resolveLogin(member.Identity), name) {
				return member.Identity.ID, nil
			}
		}
	}
	return "", fmt.Errorf("the project %s has no team or team member %s: write a user as the sign-in address, and a team as \"%[1]s/team\"", f.project, name)
}

// AssignPullRequest implements forge.ParticipantClient. It always fails.
func (f *Forge) AssignPullRequest(context.Context, int, string) error {
	return errors.New("a pull request on Azure DevOps has no assignees: remove pull_request.assignees")
}
