package step

import (
	"context"
	"errors"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
)

// rewriteHistory rewrites the unpushed commits to remove push-blocking content that the head no longer contains.
func (e *Executor) rewriteHistory(ctx context.Context, req Request) (job.Result, error) {
	if req.Record.RebaseOnto != "" {
		return e.rebaseOntoNewBase(ctx, req)
	}
	toRemove, err := e.Scanner.ListBlockedChanges(ctx, req.Record)
	if err != nil {
		return nil, err
	}
	head, err := e.Git.RemoveBlobsFromHistory(ctx, req.Record.Head, req.Record.ListPublishedCommits(), toRemove)
	if err != nil {
		return nil, err
	}
	if head == req.Record.Head {
		return nil, errors.New("the unpushed commits contain content that must not be pushed and cannot be removed: release the issue to start again")
	}
	e.Events.Info(event.BranchUpdated, req.Record.Issue, "rewrote the unpushed commits, so that the removed content is not in their history")
	return job.RewriteHistoryResult{Head: head}, nil
}

func (e *Executor) scanCommits(ctx context.Context, req Request) (job.Result, error) {
	return e.Scanner.Scan(ctx, req.Record)
}
