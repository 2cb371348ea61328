package fake

import (
	"context"
	"fmt"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
	"slices"
)

// ReadParticipants implements forge.Forge.
func (c *ForgeClient) ReadParticipants(ctx context.Context, number int) (forge.Participants, error) {
	return sendItemRequest(ctx, c, kindPullRequest, Request{Method: "ReadParticipants", Key: issue.FromNumber(number)}, func(it *item) (forge.Participants, error) {
		participants := it.pullRequest.addedParticipants
		return forge.Participants{Author: it.issue.Author, Reviewers: slices.Clone(participants.Reviewers), Assignees: slices.Clone(participants.Assignees)}, nil
	})
}

// RequestReview implements forge.Forge. It accepts only a name with write access, other than the author.
func (c *ForgeClient) RequestReview(ctx context.Context, number int, reviewer string) error {
	_, err := sendItemRequest(ctx, c, kindPullRequest, Request{Method: "RequestReview", Key: issue.FromNumber(number), IsWrite: true}, func(it *item) (bool, error) {
		if !c.forge.writers[User(reviewer)] || reviewer == it.issue.Author {
			return false, fmt.Errorf("%s cannot review #%d", reviewer, number)
		}
		it.pullRequest.addedParticipants.Reviewers = append(it.pullRequest.addedParticipants.Reviewers, reviewer)
		it.pullRequest.reviewers = append(it.pullRequest.reviewers, reviewer)
		return true, nil
	})
	return err
}

// AssignPullRequest implements forge.Forge. It accepts only a login with write access.
func (c *ForgeClient) AssignPullRequest(ctx context.Context, number int, login string) error {
	_, err := sendItemRequest(ctx, c, kindPullRequest, Request{Method: "AssignPullRequest", Key: issue.FromNumber(number), IsWrite: true}, func(it *item) (bool, error) {
		if !c.forge.writers[User(login)] {
			return false, fmt.Errorf("%s cannot be assigned to #%d", login, number)
		}
		it.pullRequest.addedParticipants.Assignees = append(it.pullRequest.addedParticipants.Assignees, login)
		it.issue.Assignees = append(it.issue.Assignees, login)
		return true, nil
	})
	return err
}

// MovePullRequest implements forge.ProjectBoard.
func (c *ForgeClient) MovePullRequest(ctx context.Context, number int, column tracker.Column) error {
	if !c.getOptions().HasProject {
		return nil
	}
	return c.editItem(ctx, kindPullRequest, "MovePullRequest", issue.FromNumber(number), func(it *item) { it.column = column })
}

// ListParticipants returns the current reviewers and assignees of a pull request. A repeated request is listed twice.
func (f *Forge) ListParticipants(number int) (reviewers, assignees []string) {
	f.t.Helper()
	defer f.lock()()
	it := f.requirePullRequest(number)
	return slices.Clone(it.pullRequest.reviewers), slices.Clone(it.issue.Assignees)
}

// RemoveParticipants removes all reviewers and assignees from a pull request.
func (f *Forge) RemoveParticipants(number int) {
	f.editPullRequest(number, func(it *item) { it.pullRequest.reviewers, it.issue.Assignees = nil, nil })
}
