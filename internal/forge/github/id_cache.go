package github

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

// idCache caches the node IDs returned by queries. Mutations take IDs rather than numbers or names, so each mutation
// would otherwise need an extra query.
type idCache struct {
	repository atomic.Pointer[string]
	items      sync.Map // itemKey → node ID
	onProject  sync.Map // set of issue numbers known to be on the project
	// labels is always replaced entirely, which evicts renamed and deleted labels.
	labels atomic.Pointer[[]label]
}

type itemKey struct {
	kind   itemKind
	number int
}

type node struct{ ID string }

func (c *idCache) cachedLabels() []label {
	if labels := c.labels.Load(); labels != nil {
		return *labels
	}
	return nil
}

func (c *idCache) addLabel(l label) {
	labels := append(slices.Clone(c.cachedLabels()), l)
	c.labels.Store(&labels)
}

func (f *Forge) getNodeID(ctx context.Context, k itemKind, number int) (string, error) {
	if id, ok := f.ids.items.Load(itemKey{k, number}); ok {
		return id.(string), nil
	}
	n, err := queryItem[node](ctx, f, k, number, "id")
	if err != nil {
		return "", err
	}
	f.ids.items.Store(itemKey{k, number}, n.ID)
	return n.ID, nil
}

func (f *Forge) getRepositoryID(ctx context.Context) (string, error) {
	if id := f.ids.repository.Load(); id != nil {
		return *id, nil
	}
	repository, err := queryRepository[node](ctx, f, "id")
	if err != nil {
		return "", err
	}
	f.ids.repository.Store(&repository.ID)
	return repository.ID, nil
}
