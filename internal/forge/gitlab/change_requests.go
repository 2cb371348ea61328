package gitlab

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// findBypassTime returns when requests for changes were bypassed, or the zero time if no bypass is in effect.
func findBypassTime(discussions []*sdk.Discussion) time.Time {
	var addedAt, removedAt time.Time
	for _, discussion := range discussions {
		for _, note := range discussion.Notes {
			switch at := getCreationTime(note); {
			case note.System && note.Body == "bypassed reviews on this merge request" && at.After(addedAt):
				addedAt = at
			case note.System && note.Body == "removed the bypass on this merge request" && at.After(removedAt):
				removedAt = at
			}
		}
	}
	if removedAt.After(addedAt) {
		return time.Time{}
	}
	return addedAt
}

// resolveChangeRequests sets Resolved on the change requests in reviewComments that precede bypassedAt or that their
// author has removed. A removal creates no note, so detecting removals costs an API request whenever a reviewer's
// latest verdict requests changes.
func (f *Forge) resolveChangeRequests(ctx context.Context, number int, reviewComments []forge.ReviewComment, bypassedAt time.Time) error {
	blockingReviewers := map[string]bool{}
	for i, entry := range reviewComments {
		switch {
		case entry.RequestsChanges && entry.CreatedAt.Before(bypassedAt):
			reviewComments[i].Resolved = true
		case entry.RequestsChanges:
			blockingReviewers[entry.Author] = true
		case entry.Approves:
			delete(blockingReviewers, entry.Author)
		}
	}
	if len(blockingReviewers) == 0 {
		return nil
	}
	requesters, err := f.readChangeRequesters(ctx, number)
	if err != nil || requesters == nil {
		return err
	}
	for i, entry := range reviewComments {
		if entry.RequestsChanges && blockingReviewers[entry.Author] && !slices.Contains(requesters.Nodes, user{entry.Author}) {
			reviewComments[i].Resolved = true
		}
	}
	return nil
}

// readChangeRequesters returns the reviewers who request changes, or nil if GitLab does not track them: in the free
// edition, and without a license.
func (f *Forge) readChangeRequesters(ctx context.Context, number int) (*connection[user], error) {
	if f.isFreeSchema.Load() { // the schema is known to be the free edition's
		return nil, nil
	}
	var data struct {
		Project struct {
			MergeRequests connection[struct{ ChangeRequesters *connection[user] }]
		}
	}
	err := f.doGraphQL(httpclient.AsRead(ctx), fmt.Sprintf("reading the reviews of !%d", number), sdk.GraphQLQuery{
		Variables: queryVariables{path: f.repo, first: 1, numbers: []int{number}}.encode(),
		Query: `query ChangeRequesters($path: ID!, $first: Int, $iids: [String!]) {
			project(fullPath: $path) {mergeRequests(first: $first, iids: $iids) {nodes {changeRequesters {nodes {username}}}}}}`,
	}, &data)
	if errors.Is(err, errSchema) && strings.Contains(err.Error(), "changeRequesters") {
		return nil, nil
	}
	if err != nil || len(data.Project.MergeRequests.Nodes) == 0 {
		return nil, err
	}
	return data.Project.MergeRequests.Nodes[0].ChangeRequesters, nil
}
