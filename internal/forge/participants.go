package forge

import (
	"context"
	"github.com/drover/drover/internal/tracker"
)

// ParticipantClient reads and adds the reviewers and assignees of pull requests.
//
// The name of a user is a login, and the name of a team is "organization/team". An error other than ErrUnavailable
// means that the forge does not accept the name.
type ParticipantClient interface {
	ReadParticipants(ctx context.Context, number int) (Participants, error)
	// RequestReview adds a user or a team to the reviewers, and removes no reviewer.
	RequestReview(ctx context.Context, number int, reviewer string) error
	// AssignPullRequest adds a user to the assignees, and removes no assignee.
	AssignPullRequest(ctx context.Context, number int, login string) error
}

// Participants lists the users and teams of a pull request. If the forge keeps a history, Reviewers and Assignees
// include the names that have since been removed. Both may contain duplicates.
type Participants struct {
	Author               string
	Reviewers, Assignees []string
}

// ProjectBoard is an optional interface for a project board that can hold pull requests.
type ProjectBoard interface {
	// MovePullRequest is tracker.ProjectBoard.MoveIssue for a pull request.
	MovePullRequest(ctx context.Context, number int, column tracker.Column) error
}

// CodeOwnersFile is a location of a CODEOWNERS file.
type CodeOwnersFile struct {
	Path string
	// IsNative is true if the forge itself requests reviews from the owners in this file.
	IsNative bool
}
