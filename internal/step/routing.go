package step

import (
	"context"
	"errors"
	"fmt"
	"github.com/drover/drover/internal/codeowners"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/retry"
	"github.com/drover/drover/internal/tracker"
	"slices"
	"strings"
	"time"
)

// Routing holds the values of pull_request.reviewers, pull_request.assignees and pull_request.labels.
type Routing struct {
	Reviewers, Assignees, Labels []string
}

const (
	maxCodeOwnersBytes = 3 << 20
	// maxCodeOwners keeps a change to many files from notifying everybody.
	maxCodeOwners = 15
)

var routingBackoff = retry.Backoff{InitialDelay: 2 * time.Second, MaxAttempts: 4}

// routePullRequest adds the labels and assignees to a new pull request. When pr is first ready, it also requests the
// reviews and adds pr to the project board. A failure is only a warning, and the next write retries a transient one.
func (e *Executor) routePullRequest(ctx context.Context, record *job.Record, pr forge.PullRequest) (job.RoutingStage, error) {
	stage := job.NotRouted
	if record.PullRequest != nil && record.PullRequest.Number == pr.Number {
		stage = record.PullRequest.Routing
	}
	r := router{Executor: e, record: record, pr: pr}
	if stage == job.NotRouted && r.runWithRetry(ctx, r.addLabels, r.addAssignees) {
		stage = job.RoutedAsDraft
	}
	if stage != job.RoutedAsReady && record.IsReadyForReview() && r.runWithRetry(ctx, r.requestReviews, r.addToProject) && stage == job.RoutedAsDraft {
		stage = job.RoutedAsReady
	}
	return stage, ctx.Err()
}

// router applies the Routing to one pull request. Each of its operations is idempotent.
type router struct {
	*Executor
	record *job.Record
	pr     forge.PullRequest
}

func isTransient(err error) bool {
	return errors.Is(err, forge.ErrUnavailable) || errors.Is(err, forge.ErrNoAccess)
}

// runWithRetry runs all operations, and reports whether none ended with a transient error.
func (r router) runWithRetry(ctx context.Context, operations ...func(context.Context) error) (isComplete bool) {
	isComplete = true
	for _, operation := range operations {
		err := retry.Do(ctx, routingBackoff, func() (shouldRetry bool, err error) {
			err = operation(ctx)
			return isTransient(err), err
		})
		if err != nil && ctx.Err() == nil {
			r.warn(err)
		}
		isComplete = isComplete && !isTransient(err)
	}
	return isComplete
}

func (r router) warn(err error) {
	r.Events.Warn(event.StepError, r.record.Issue, "cannot route the pull request: {error}", r.Redactor.RedactLine(err.Error(), 500))
}

func (r router) addLabels(ctx context.Context) error {
	if missing, _ := tracker.DiffLabels(r.pr.Labels, r.Routing.Labels, nil); len(missing) > 0 {
		return r.Host.UpdatePullRequestLabels(ctx, r.pr.Number, missing, nil)
	}
	return nil
}

func (r router) addAssignees(ctx context.Context) error {
	if len(r.Routing.Assignees) == 0 {
		return nil
	}
	participants, err := r.Host.ReadParticipants(ctx, r.pr.Number)
	if err != nil {
		return err
	}
	return r.addEach(ctx, "pull_request.assignees", listNewNames(r.Routing.Assignees, participants.Assignees), r.Host.AssignPullRequest)
}

func (r router) requestReviews(ctx context.Context) error {
	owners, err := r.listCodeOwners(ctx)
	if err != nil || len(owners)+len(r.Routing.Reviewers) == 0 {
		return err
	}
	participants, err := r.Host.ReadParticipants(ctx, r.pr.Number)
	if err != nil {
		return err
	}
	requestReview := func(ctx context.Context, number int, reviewer string) error {
		if strings.EqualFold(reviewer, participants.Author) {
			return errors.New("the author of a pull request cannot be its reviewer")
		}
		return r.Host.RequestReview(ctx, number, reviewer)
	}
	if err := r.addEach(ctx, "pull_request.reviewers", listNewNames(r.Routing.Reviewers, participants.Reviewers), requestReview); err != nil {
		return err
	}
	return r.addEach(ctx, "CODEOWNERS", listNewNames(owners, slices.Concat(participants.Reviewers, r.Routing.Reviewers, []string{participants.Author})), requestReview)
}

// listCodeOwners returns the owners of the changed files according to the base, unless the forge requests their reviews.
func (r router) listCodeOwners(ctx context.Context) ([]string, error) {
	files := r.Host.Info().CodeOwnersFiles
	if len(files) == 0 {
		return nil, nil
	}
	var candidates []string
	for _, file := range files {
		candidates = append(candidates, file.Path)
	}
	index, text, err := r.readFirstFile(ctx, r.record.TrustedCommit(), candidates, maxCodeOwnersBytes)
	if err != nil || index < 0 || files[index].IsNative {
		return nil, err
	}
	changed, err := git.ListChangedPaths(ctx, r.Git, r.record.BaseCommit, r.record.Head)
	owners := codeowners.Parse(text).ListOwners(changed)
	if len(owners) > maxCodeOwners {
		r.warn(fmt.Errorf("%s names %d owners of the changed files, so a review is requested from only the first %d", candidates[index], len(owners), maxCodeOwners))
	}
	return owners[:min(len(owners), maxCodeOwners)], err
}

// addEach calls add for each of names, which come from source. It returns a transient error, and logs any other error.
func (r router) addEach(ctx context.Context, source string, names []string, add func(ctx context.Context, number int, name string) error) error {
	var transientErr error
	for _, name := range names {
		err := add(ctx, r.pr.Number, name)
		if err == nil || ctx.Err() != nil {
			continue
		}
		if err = fmt.Errorf("%s in %s: %w", name, source, err); isTransient(err) {
			transientErr = err
		} else {
			r.warn(err)
		}
	}
	return transientErr
}

// listNewNames returns the names that excluded lacks, each once and without a leading "@". Letter case is ignored.
func listNewNames(names, excluded []string) (newNames []string) {
	seen := map[string]bool{}
	for i, name := range slices.Concat(excluded, names) {
		name = strings.TrimPrefix(strings.TrimSpace(name), "@")
		if i >= len(excluded) && name != "" && !seen[strings.ToLower(name)] {
			newNames = append(newNames, name)
		}
		seen[strings.ToLower(name)] = true
	}
	return newNames
}

func (r router) addToProject(ctx context.Context) error {
	if project, hasProject := r.Host.(forge.ProjectBoard); hasProject {
		return project.MovePullRequest(ctx, r.pr.Number, tracker.ColumnInReview)
	}
	return nil
}
