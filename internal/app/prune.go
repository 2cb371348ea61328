package app

import (
	"context"

	"github.com/drover/drover/internal/prune"
)

func (r *Repository) pruneState(ctx context.Context) error {
	r.State.RemoveDeadProcesses()
	return prune.StateDir{Store: r.Store, SpendLog: r.Budget.SpendLog, Pools: r.localRunner.Pools}.Prune(ctx)
}
