package local

import (
	"context"
	"github.com/drover/drover/internal/forge"
	"slices"
)

func decodeParticipants(f file, doc *document) (forge.Participants, error) {
	k := keyReader{doc: doc}
	participants := forge.Participants{Author: login, Reviewers: k.readList("reviewers", "a list such as [alice, bob]"), Assignees: k.readAssignees()}
	return participants, f.wrapError(k.err)
}

// ReadParticipants implements forge.ParticipantClient. The board keeps no history.
func (f *Forge) ReadParticipants(_ context.Context, number int) (forge.Participants, error) {
	found, err := findFile(f.pullRequestsDir, number)
	if err != nil {
		return forge.Participants{}, err
	}
	participants, _, err := loadFile(found, decodeParticipants)
	return participants, err
}

// RequestReview implements forge.ParticipantClient.
func (f *Forge) RequestReview(ctx context.Context, number int, reviewer string) error {
	_, err := editFile(ctx, f, f.pullRequestsDir, number, decodeParticipants, func(current forge.Participants, doc *document) error {
		return appendName(doc, "reviewers", current.Reviewers, reviewer)
	})
	return err
}

// AssignPullRequest implements forge.ParticipantClient.
func (f *Forge) AssignPullRequest(ctx context.Context, number int, assignee string) error {
	_, err := editFile(ctx, f, f.pullRequestsDir, number, decodeParticipants, func(current forge.Participants, doc *document) error {
		return appendName(doc, "assignees", current.Assignees, assignee)
	})
	return err
}

// appendName sets key to the list of current and name, unless current contains name.
func appendName(doc *document, key string, current []string, name string) error {
	if slices.Contains(current, name) {
		return nil
	}
	return doc.setValue(key, quoteList(append(current, name)))
}
