package step

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/convention"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

// repairCommitMessages handles failed checks of commit messages: it recomposes drover's commits under the current settings
// and replaces the branch. It returns nil if the failures need the fixer. The next observation detects the new head like
// a user's rebase, even after a crash.
func (e *Executor) repairCommitMessages(ctx context.Context, record *job.Record, rules convention.Rules) (job.Result, error) {
	failures := record.PullRequestSnapshot.OwnFailures
	if !slices.ContainsFunc(failures, convention.IsMessageCheck) {
		return nil, nil
	}
	head, err := e.Git.RewordCommits(ctx, record.Head, append([]string{record.BaseCommit}, record.ParentCommits...), func(message string) (string, error) {
		return e.Messages.Recompose(ctx, record.TrustedCommit(), message, record.SelectCommitType())
	})
	if err == nil && head != record.Head {
		err = e.replaceBranch(ctx, record.Branch, record.Head, head)
	}
	switch {
	case errors.Is(err, git.ErrUserCommit), errors.Is(err, git.ErrRejected):
		return job.CIBlockedResult{Reason: e.Redactor.Redact(fmt.Sprintf("drover cannot rewrite the commit messages (%v). Run `drover checkout %s`, reword the commits and force-push them.", err, record.Issue))}, nil
	case err != nil:
		return nil, err
	case head != record.Head:
		e.Events.Info(event.BranchUpdated, record.Issue, "rewrote the commit messages (the branch was at {previous_head:.10s})", record.Head)
		return job.RewordResult{Convention: rules}, nil
	case slices.ContainsFunc(failures, convention.IsSignOffCheck) && !e.Messages.Settings.SignOff:
		return job.CIBlockedResult{Reason: "the commits need a sign-off, which is a person's statement. To give it, set commit.sign_off = true and answer `retry`: drover then adds it to its commits."}, nil
	}
	return nil, nil
}
