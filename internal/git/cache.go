package git

import (
	"context"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
)

// Limits of outputCache. A query on object IDs always has the same output, a job repeats such queries many times, and
// starting the git process dominates the cost of each.
const (
	maxSmallCacheEntries = 2048
	// Few outputs exceed maxSmallOutputBytes, so larger outputs use a separate cache with few entries.
	maxSmallOutputBytes, maxLargeOutputBytes, maxLargeCacheEntries = 4 << 10, 1 << 20, 8
)

type outputCache struct{ small, large *lru.Cache[string, string] }

func newOutputCache() outputCache {
	small, _ := lru.New[string, string](maxSmallCacheEntries) // fails only for size 0
	large, _ := lru.New[string, string](maxLargeCacheEntries)
	return outputCache{small, large}
}

// getOrCompute returns the cached output for objects and args, or calls compute and caches its output. It bypasses the
// cache unless every element of objects is an object ID.
func (c outputCache) getOrCompute(objects []string, args []string, compute func() (string, error)) (string, error) {
	if slices.ContainsFunc(objects, func(name string) bool { return !isObjectID(name) }) {
		return compute()
	}
	key := strings.Join(slices.Concat(objects, args), "\x00")
	for _, cache := range []*lru.Cache[string, string]{c.small, c.large} {
		if output, ok := cache.Get(key); ok {
			return output, nil
		}
	}
	output, err := compute()
	switch {
	case err != nil:
	case len(output) <= maxSmallOutputBytes:
		c.small.Add(key, output)
	case len(output) <= maxLargeOutputBytes:
		c.large.Add(key, output)
	}
	return output, err
}

// runCached runs a git command whose output depends only on args and objects, and caches the output.
func (m *Mirror) runCached(ctx context.Context, objects []string, args ...string) (string, error) {
	return m.cache.getOrCompute(objects, args, func() (string, error) { return m.git.withEnv("GIT_LITERAL_PATHSPECS=1").run(ctx, args...) })
}

func isObjectID(name string) bool {
	return (len(name) == 40 || len(name) == 64) && strings.Trim(name, "0123456789abcdef") == ""
}
