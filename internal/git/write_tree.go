package git

import (
	"context"
)

// WriteTree returns a new tree that contains only entries.
func (m *Mirror) WriteTree(ctx context.Context, entries []Entry) (string, error) {
	emptyTree, err := m.emptyTree()
	if err != nil {
		return "", err
	}
	return m.EditTree(ctx, emptyTree, entries)
}
