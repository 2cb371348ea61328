package step

import (
	"context"

	"github.com/drover/drover/internal/job"
)

// VerifyResolution exposes verifyResolution, for the merge that req resolves, to the tests on real git.
func (e *Executor) VerifyResolution(ctx context.Context, req Request, result job.AgentResult) (job.AgentResult, error) {
	return e.verifyResolution(ctx, req.Record.Issue, req.conflictedMerge(), result)
}
