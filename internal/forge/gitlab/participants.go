package gitlab

import (
	"cmp"
	"context"
	"fmt"
	"github.com/drover/drover/internal/forge"
	sdk "gitlab.com/gitlab-org/api/client-go/v3"
	"slices"
	"strings"
)

// ReadParticipants implements forge.ParticipantClient.
func (f *Forge) ReadParticipants(ctx context.Context, number int) (forge.Participants, error) {
	mr, err := f.readMergeRequest(ctx, number)
	if err != nil {
		return forge.Participants{}, err
	}
	notes, err := f.listMergeRequestNotes(ctx, number)
	participants := forge.Participants{Author: cmp.Or(mr.Author, &sdk.BasicUser{}).Username, Reviewers: listLogins(mr.Reviewers), Assignees: listLogins(mr.Assignees)}
	for _, note := range notes {
		hasPrefix := func(prefix string) bool { return note.System && strings.HasPrefix(note.Body, prefix) }
		switch {
		case hasPrefix("requested review from "), hasPrefix("removed review request for "):
			participants.Reviewers = append(participants.Reviewers, parseLogins(note.Body)...)
		case hasPrefix("assigned to "), hasPrefix("unassigned "):
			participants.Assignees = append(participants.Assignees, parseLogins(note.Body)...)
		}
	}
	return participants, err
}

func listLogins(users []*sdk.BasicUser) (logins []string) {
	for _, user := range users {
		logins = append(logins, user.Username)
	}
	return logins
}

// RequestReview implements forge.ParticipantClient. GitLab has no group reviewers.
func (f *Forge) RequestReview(ctx context.Context, number int, reviewer string) error {
	return f.addParticipant(ctx, number, reviewer, "reviewer", func(mr *sdk.MergeRequest) []*sdk.BasicUser { return mr.Reviewers },
		func(ids []int64) *sdk.UpdateMergeRequestOptions {
			return &sdk.UpdateMergeRequestOptions{ReviewerIDs: &ids}
		})
}

// AssignPullRequest implements forge.ParticipantClient.
func (f *Forge) AssignPullRequest(ctx context.Context, number int, login string) error {
	return f.addParticipant(ctx, number, login, "assignee", func(mr *sdk.MergeRequest) []*sdk.BasicUser { return mr.Assignees },
		func(ids []int64) *sdk.UpdateMergeRequestOptions {
			return &sdk.UpdateMergeRequestOptions{AssigneeIDs: &ids}
		})
}

// addParticipant appends login to the list that getUsers reads and newOptions replaces. role names the list in errors.
// The current users come first, because the free tier keeps only the first user.
func (f *Forge) addParticipant(ctx context.Context, number int, login, role string,
	getUsers func(*sdk.MergeRequest) []*sdk.BasicUser, newOptions func(ids []int64) *sdk.UpdateMergeRequestOptions,
) error {
	members, err := f.findMembers(ctx, []string{login})
	if err != nil {
		return f.wrapError("listing the project's members", err)
	}
	index := slices.IndexFunc(members, func(m *sdk.ProjectMember) bool { return strings.EqualFold(m.Username, login) })
	if index < 0 {
		return fmt.Errorf("%s has no member with the user name %s, and GitLab accepts no group as %s", f.repo, login, role)
	}
	mr, err := f.readMergeRequest(ctx, number)
	if err != nil {
		return err
	}
	var ids []int64
	for _, user := range getUsers(mr) {
		ids = append(ids, user.ID)
	}
	if slices.Contains(ids, members[index].ID) {
		return nil
	}
	if mr, _, err = f.api.MergeRequests.UpdateMergeRequest(f.repo, int64(number), newOptions(append(ids, members[index].ID)), sdk.WithContext(ctx)); err != nil {
		return f.wrapError(fmt.Sprintf("adding the %s %s to !%d", role, login, number), err)
	}
	if !slices.Contains(listLogins(getUsers(mr)), members[index].Username) {
		return fmt.Errorf("GitLab ignored the %s %s: the free tier allows only 1 %[1]s", role, login)
	}
	return nil
}
