package step

import (
	"context"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
)

// rebaseOntoNewBase rebases the job's commits, none of which has been pushed, onto req.RebaseOnto.
func (e *Executor) rebaseOntoNewBase(ctx context.Context, req Request) (job.Result, error) {
	record := req.Record
	head, conflicts, err := e.Git.Rebase(ctx, record.Head, record.BaseCommit, record.RebaseOnto)
	if err != nil {
		return nil, err
	}
	if len(conflicts) > 0 {
		return nil, fmt.Errorf("%s has been force-pushed, and the job's commits depend on commits that were removed from that branch, in %s. Nothing was pushed: run `drover release %s` to restart the job",
			record.Base, strings.Join(conflicts, ", "), record.Issue)
	}
	e.Events.Info(event.BranchUpdated, record.Issue, "{base} has been force-pushed, so the unpushed commits were moved to its new tip", record.Base)
	return job.RewriteHistoryResult{Head: head, BaseCommit: record.RebaseOnto}, nil
}
