package runner

import (
	"context"
	"fmt"
	"io"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/textutil"
)

// Request is a serializable agent call or run of the checks.
type Request struct {
	Call   *Spec
	Checks *CheckSpec
}

// Response is the result of a Request.
type Response struct {
	Outcome Outcome
	CheckResult
}

// Callbacks receives the output, usage and response of a running Request.
type Callbacks struct {
	Output  io.Writer
	OnUsage func(job.Usage) // receives the running total
	// StoreResponse stores the response on the sender's side before it is acknowledged to the worker.
	StoreResponse func(Response) error
}

// ListObjects lists the commits and trees that the request starts from, the trusted commit first.
func (r Request) ListObjects() []string {
	if r.Checks != nil {
		return []string{r.Checks.Base, r.Checks.Commit}
	}
	objects := []string{r.Call.Base, r.Call.Commit}
	if draft := r.Call.Draft; draft != (job.Changeset{}) {
		objects = append(objects, draft.ParentCommit, draft.Tree)
	}
	if r.Call.Attachments != "" {
		objects = append(objects, r.Call.Attachments)
	}
	return objects
}

// ListRefObjects lists the objects that the request's refs point to.
func (r Request) ListRefObjects() []string {
	if r.Checks != nil {
		return r.Checks.Refs.Objects()
	}
	return r.Call.Refs.Objects()
}

// Describe returns a one-line summary of the request and its response.
func (r Request) Describe(response Response) string {
	if r.Checks != nil {
		return fmt.Sprintf("#%s %s %s", r.Checks.Job, r.Checks.getName(), response.CheckResult)
	}
	return fmt.Sprintf("#%s %s %s", r.Call.Issue, r.Call.Role, textutil.TruncateLine(response.Outcome.String(), 100))
}

// Execute runs the request with runner.
func (r Request) Execute(ctx context.Context, runner Runner, progress Progress) (response Response, err error) {
	if r.Checks != nil {
		response.CheckResult, err = runner.RunChecks(ctx, *r.Checks, progress)
	} else {
		response.Outcome, err = runner.RunAgent(ctx, *r.Call, progress)
	}
	return response, err
}
