package checks

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/store"
)

// computeKey hashes parts, the inputs of a stored result, into the result's key.
func computeKey(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// loadResult returns the stored result for key, and whether the result is still valid. A failure may have a cause
// outside the repository, so a failure is valid only in the process that recorded it, for pickup.backoff.
func (c *Runner) loadResult(key string) (result store.BaseCheck, valid bool, err error) {
	result, found, err := c.Store.GetBaseCheck(key)
	recent := !result.CheckedAt.Before(c.StartedAt.Truncate(time.Millisecond)) && time.Since(result.CheckedAt) < c.FailureTTL
	return result, found && (result.Failure == "" || recent), err
}

// computeTreeKey returns the key of the result of commands on the tree of commit.
func (c *Runner) computeTreeKey(ctx context.Context, kind, commit string, commands []string) (string, error) {
	tree, err := c.Git.ResolveTree(ctx, commit)
	return computeKey(append([]string{kind + c.Environment, tree, c.Setup}, commands...)...), err
}

// LoadBaseCheck is loadResult for the checks on a commit of the base.
func (c *Runner) LoadBaseCheck(ctx context.Context, tip string) (result store.BaseCheck, valid bool, err error) {
	key, err := c.computeTreeKey(ctx, "checks", tip, c.Commands)
	if err != nil {
		return result, false, err
	}
	return c.loadResult(key)
}

// RunBaseCheck runs setup and the checks on the tip of the branch base, and stores the result.
func (c *Runner) RunBaseCheck(ctx context.Context, base, tip string) (result store.BaseCheck, err error) {
	key, err := c.computeTreeKey(ctx, "checks", tip, c.Commands)
	if err != nil {
		return result, err
	}
	run, err := c.Run(ctx, runner.CheckSpec{Base: tip, Commit: tip, Refs: c.Git.CloneRefs(base), Commands: c.Commands}, 0)
	if err != nil {
		return result, err
	}
	result.CheckedAt = time.Now()
	if !run.HasPassed() {
		result.FailedStage, result.NeedsHosts = c.findFailedStage(run), len(run.NeededHosts) > 0
		result.Failure = c.Redactor.Redact(job.AppendRefusedHosts(fmt.Sprintf("%v on the base branch %s (%.10s); `drover logs base` has its output", run.LastRun, base, tip), run.NeededHosts))
	}
	if failed := run.LastRun.CommandError; failed != nil {
		result.Log = c.Redactor.Secrets.Redact(fmt.Sprintf("$ %s\n%s", failed.Command, failed.Log))
	} else if run.LastRun.ServiceFailure != "" {
		result.Log = c.Redactor.Secrets.Redact(fmt.Sprintf("%s\n[%s]", run.LastRun.ServiceLog, run.LastRun.ServiceFailure))
	}
	return result, c.Store.SaveBaseCheck(key, result)
}

func (c *Runner) findFailedStage(run Result) store.CheckStage {
	switch {
	case run.LastRun.CommandError == nil:
		return store.StageServices
	case run.LastRun.CommandError.Command == c.Setup:
		return store.StageSetup
	}
	return store.StageChecks
}

// IsEnvironmental reports whether the base check failed because of a service or a refused host, and not because of the
// code.
func IsEnvironmental(result store.BaseCheck) bool {
	return result.FailedStage == store.StageServices || result.NeedsHosts
}

// CheckBase returns the result of setup and the checks on tip, the tip of the branch base. If no stored result is
// valid, it runs them in a check slot and returns ran = true.
func (c *Runner) CheckBase(ctx context.Context, base, tip string) (result store.BaseCheck, ran bool, err error) {
	if c.Setup == "" && len(c.Commands) == 0 {
		return result, false, nil
	}
	result, valid, err := c.LoadBaseCheck(ctx, tip)
	if valid || err != nil {
		return result, false, err
	}
	err = c.Slots.WithCheckSlot(ctx, func() (err error) {
		result, err = c.RunBaseCheck(ctx, base, tip)
		return err
	})
	return result, err == nil, err
}

// RecordBaseState stores whether base fails its checks, and reports whether it changed from passing to failing.
func (c *Runner) RecordBaseState(base, failure string) (startedFailing bool, err error) {
	key := computeKey("reported", base)
	reported, _, err := c.Store.GetBaseCheck(key)
	if (reported.Failure == "") == (failure == "") {
		return false, err
	}
	return failure != "", cmp.Or(err, c.Store.SaveBaseCheck(key, store.BaseCheck{CheckedAt: time.Now(), Failure: failure}))
}
