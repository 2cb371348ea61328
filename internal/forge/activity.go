package forge

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

// Activity is the current state of a set of pull requests and issues, by number. Nonexistent numbers are omitted.
type Activity struct {
	PullRequestStatuses map[int]PullRequestStatus
	Discussions         map[issue.Key]Discussion
}

// Discussion is an issue as returned by IssueReader.GetIssue, with its comments, oldest first.
type Discussion struct {
	Issue    board.Issue
	Comments []board.Comment
}

// ActivityReader is an optional interface for reading pull requests and issues in a single request.
type ActivityReader interface {
	ReadActivity(ctx context.Context, pullRequests []int, issues []issue.Key) (Activity, error)
}

// ReadActivity reads the pull requests and the issues, open or not, in as few requests as the services allow.
func ReadActivity(ctx context.Context, t tracker.IssueReader, host PullRequestLifecycle, pullRequests []int, issues []issue.Key) (Activity, error) {
	if len(pullRequests)+len(issues) == 0 {
		return Activity{}, nil
	}
	if reader, ok := host.(ActivityReader); ok && any(host) == any(t) {
		return reader.ReadActivity(ctx, pullRequests, issues)
	}
	var mu sync.Mutex
	activity := Activity{Discussions: map[issue.Key]Discussion{}}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentReads)
	if len(pullRequests) > 0 {
		group.Go(func() (err error) {
			activity.PullRequestStatuses, err = host.GetPullRequestStatuses(ctx, pullRequests)
			return err
		})
	}
	for _, key := range issues {
		group.Go(func() error {
			issue, err := t.GetIssue(ctx, key)
			if errors.Is(err, ErrNotFound) {
				return nil
			}
			discussion := Discussion{Issue: issue}
			if err == nil && !issue.HasNoComments {
				discussion.Comments, err = t.ListComments(ctx, key)
			}
			mu.Lock()
			defer mu.Unlock()
			activity.Discussions[key] = discussion
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return Activity{}, err
	}
	return activity, nil
}
