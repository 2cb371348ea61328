package step

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover/drover/internal/commitmsg"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
)

// mergePullRequest evaluates the merge gate and merges the pull request. It rereads all state after acquiring the
// merge lock, and again after running the checks.
func (e *Executor) mergePullRequest(ctx context.Context, req Request) (job.Result, error) {
	mergeResult := job.MergeResult{CheckedMergeKey: req.Record.MergeGate.CheckedMergeKey}
	err := req.Lease.WithMergeLock(ctx, func(ctx context.Context, confirm func() error) error {
		for {
			state, err := e.evaluateMergeGate(ctx, req)
			if err != nil || !state.canMerge {
				return err
			}
			base := state.baseTip
			if isReady, err := e.prepareRebase(ctx, req, base, confirm, &mergeResult); !isReady {
				return err
			}
			mergeKey := fmt.Sprintf("%s on %s: %q, then %q", req.Record.Head, base, req.Policy.Setup, req.Policy.Checks)
			if base == req.Record.BaseCommit || mergeResult.CheckedMergeKey == mergeKey {
				if err := confirm(); err != nil {
					return err
				}
				return e.requestMerge(ctx, req, base, state.title, &mergeResult)
			}
			passed, flaky, err := e.checkMergeResult(ctx, req, base)
			if err != nil {
				return err
			} else if !passed {
				return e.attributeMergeFailure(ctx, req, base, &mergeResult)
			}
			if mergeResult.CheckedMergeKey, mergeResult.FlakyCommand = mergeKey, flaky; flaky != "" {
				return nil
			}
		}
	})
	if err == nil {
		err = e.rebaseBehindBranch(ctx, req, &mergeResult)
	}
	return mergeResult, err
}

// mergeGateState is the result of evaluateMergeGate.
type mergeGateState struct {
	canMerge bool
	baseTip  string // the base's tip
	title    string // the pull request's title
}

// evaluateMergeGate fetches the current state and evaluates the merge gate.
func (e *Executor) evaluateMergeGate(ctx context.Context, req Request) (mergeGateState, error) {
	branches, err := e.Jobs.FetchBranches(ctx)
	if err != nil {
		return mergeGateState{}, err
	}
	cache, err := e.Observer.ReadCurrentState(ctx, req.Record) // read last, to minimize the window in which a new comment is missed
	if err != nil {
		return mergeGateState{}, err
	}
	cache.Branches = branches
	observation, err := e.Observer.Observe(ctx, req.Record, cache, req.Policy)
	if err != nil {
		return mergeGateState{}, err
	}
	current := req.Record.Clone()
	current.Resume(observation, job.ResumeOptions{}, req.Policy, time.Now())
	canMerge := current.Outcome == nil && current.Head == req.Record.Head && current.MergeMode(req.Policy) != job.NoMerge && current.FindMergeBlocker(req.Policy) == nil
	return mergeGateState{canMerge: canMerge, baseTip: branches[req.Record.Base], title: cache.GetPullRequest(req.Record.PullRequest.Number).Title}, nil
}

// checkMergeResult runs the checks on the merge of the head into base. flaky is a command that passed only on its
// rerun.
func (e *Executor) checkMergeResult(ctx context.Context, req Request, base string) (passed bool, flaky string, err error) {
	if len(req.Policy.Checks) == 0 {
		// Without local checks only CI can verify the merge, and CI requires the base to be merged into the branch.
		return req.Record.PullRequestSnapshot.CI == job.CIAbsent, "", nil
	}
	tree, conflicts, err := e.Git.MergeCommits(ctx, base, req.Record.Head)
	if err != nil || len(conflicts) > 0 {
		return false, "", err
	}
	commit, err := e.Git.CreateCommit(ctx, tree, []string{base, req.Record.Head}, "What the base would become")
	if err != nil {
		return false, "", err
	}
	e.Events.Info(event.MergeProgress, req.Record.Issue, "{base} has moved: checking the merge result", req.Record.Base)
	err = e.Slots.WithCheckSlot(ctx, func() error {
		checked, err := e.runJobChecks(ctx, req, runner.CheckSpec{Name: "checks", Base: base, Commit: commit, Commands: req.Policy.Checks})
		passed, flaky = err == nil && checked.FailedCommand == "" && checked.ServiceFailure == "", checked.FlakyCommand
		return err
	})
	return passed, flaky, err
}

// attributeMergeFailure handles a merge result that did not pass the checks. It sets mergeResult.Behind to merge the
// base into the branch, or mergeResult.FailingBase if the base alone fails, which this job's fixer cannot repair.
func (e *Executor) attributeMergeFailure(ctx context.Context, req Request, base string, mergeResult *job.MergeResult) error {
	if mergeResult.Behind = true; len(req.Policy.Checks) == 0 || req.Record.IsBaseFix {
		return nil
	}
	return e.Slots.WithCheckSlot(ctx, func() error {
		result, err := e.Checks.RunBaseCheck(ctx, req.Record.Base, base)
		if result.Failure != "" {
			e.Events.Info(event.BaseFailing, req.Record.Issue, "{detail}", result.Failure)
			mergeResult.Behind, mergeResult.FailingBase = false, base
		}
		return err
	})
}

// requestMerge asks the forge to merge the pull request. The request is not canceled with ctx.
func (e *Executor) requestMerge(ctx context.Context, req Request, base, title string, mergeResult *job.MergeResult) error {
	subject, body, err := e.Messages.ComposeMerge(ctx, base, commitmsg.Draft{
		Subject: title, DefaultType: req.Record.SelectCommitType(), Body: e.Renderer.FormatCommitSummary(req.Record),
		Reference: e.Host.Info().PullRequestPrefix.FormatRef(req.Record.PullRequest.Number),
	})
	if err != nil {
		return err
	}
	queued, err := e.Host.MergePullRequest(context.WithoutCancel(ctx), req.Record.PullRequest.Number, forge.MergeOptions{
		HeadCommit: req.Record.Head, BaseCommit: base, Method: e.selectMergeMethod(req.Record), Title: subject, Message: body,
	})
	var blockedErr *forge.MergeBlockedError
	switch {
	case err == nil:
		mergeResult.Merged, mergeResult.Queued = !queued, queued
	case errors.Is(err, forge.ErrBehind) && base != req.Record.BaseCommit:
		mergeResult.Behind = true
	case errors.Is(err, forge.ErrBehind):
		mergeResult.BlockedCode, mergeResult.BlockedReason = "behind", err.Error()+", although it contains the base's tip"
	case errors.As(err, &blockedErr):
		mergeResult.BlockedCode, mergeResult.BlockedReason, mergeResult.Manual = e.Redactor.RedactWithPaths(blockedErr.Code), e.Redactor.Redact(blockedErr.Reason), blockedErr.Manual
	case errors.Is(err, forge.ErrDenied) && !errors.Is(err, forge.ErrNoAccess):
		mergeResult.BlockedCode, mergeResult.BlockedReason = "denied", e.Redactor.Redact(err.Error())
	case !errors.Is(err, forge.ErrHeadMoved):
		return err
	}
	return nil
}

func (e *Executor) dequeuePullRequest(ctx context.Context, req Request) (job.Result, error) {
	queue, ok := e.Host.(forge.MergeQueue)
	if !ok {
		return job.DequeueResult{}, nil
	}
	e.Events.Info(event.MergeProgress, req.Record.Issue, "removing the pull request from the merge queue")
	return job.DequeueResult{}, queue.DequeuePullRequest(ctx, req.Record.PullRequest.Number)
}
