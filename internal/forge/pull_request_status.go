package forge

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// maxConcurrentReads limits how many pull requests or issues are read concurrently.
const maxConcurrentReads = 4

// ReadPullRequestStatuses implements GetPullRequestStatuses for a forge that reads one pull request at a time. A
// number is omitted only if find returns ErrNotFound. ErrNotFound from complete is returned, because ignoring it would
// hide missing data.
func ReadPullRequestStatuses[P any](ctx context.Context, numbers []int,
	find func(context.Context, int) (P, error), complete func(context.Context, P) (PullRequestStatus, error),
) (map[int]PullRequestStatus, error) {
	var mu sync.Mutex
	statuses := map[int]PullRequestStatus{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentReads)
	for _, number := range slices.Compact(slices.Sorted(slices.Values(numbers))) {
		group.Go(func() error {
			pr, err := find(ctx, number)
			if errors.Is(err, ErrNotFound) {
				return nil
			} else if err != nil {
				return err
			}
			status, err := complete(ctx, pr)
			mu.Lock()
			defer mu.Unlock()
			statuses[number] = status
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return statuses, nil
}
