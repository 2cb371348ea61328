package fake

import (
	"context"
	"github.com/drover/drover/internal/git"
)

// WriteTree returns a new tree that contains only entries.
func (g *Git) WriteTree(ctx context.Context, entries []git.Entry) (string, error) {
	return g.EditTree(ctx, g.mirror.AddObject(g.objects.writeTree(tree{})), entries)
}
