package checks

import (
	"context"
	"time"

	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/store"
)

// PassesLint reports whether the linter passes on spec.Commit, the base of a change. The result is stored by tree. The
// caller holds a check slot.
func (c *Runner) PassesLint(ctx context.Context, spec runner.CheckSpec) (bool, error) {
	key, err := c.computeTreeKey(ctx, "lint", spec.Commit, spec.Commands)
	if err != nil {
		return false, err
	}
	result, valid, err := c.loadResult(key)
	if valid || err != nil {
		return result.Failure == "", err
	}
	run, err := c.Run(ctx, spec, 0)
	if err != nil {
		return false, err
	}
	if result = (store.BaseCheck{CheckedAt: time.Now()}); !run.HasPassed() {
		result.Failure = c.Redactor.Redact(run.LastRun.String())
	}
	return run.HasPassed(), c.Store.SaveBaseCheck(key, result)
}
