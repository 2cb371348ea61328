package step

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/runner"
)

// runAgent runs the step's agent on the job's head, or on draft if draft is non-zero.
func (e *Executor) runAgent(ctx context.Context, req Request, draft job.Changeset, roleSections ...prompt.Section) (job.AgentResult, error) {
	return e.runAgentWithSections(ctx, req, draft, nil, roleSections)
}

// runAgentWithSections is runAgent with sharedSections that other roles also receive. These sections precede the
// role's prompt, to extend the common prefix.
func (e *Executor) runAgentWithSections(ctx context.Context, req Request, draft job.Changeset, sharedSections, roleSections []prompt.Section) (job.AgentResult, error) {
	record := req.Record
	shared, err := e.promptContext.BuildSharedSections(ctx, record)
	if err != nil {
		return job.AgentResult{}, err
	}
	attachments, err := e.promptContext.WriteAttachmentTree(ctx, record, req.Step.TaskKey)
	if err != nil {
		return job.AgentResult{}, err
	}
	name, key := req.Step.Role(), cmp.Or(req.Step.TaskKey, record.Issue)
	label := string(name)
	if req.Step.TaskKey != "" && len(record.ClaimedIssues) > 1 {
		label = fmt.Sprintf("%s for #%s", name, key)
	}
	e.Events.Verbose(event.CallStarted, record.Issue, "{role} started", label)
	started := time.Now()
	out, err := e.AgentRunner.RunAgent(ctx, runner.Spec{
		ID: record.StepID(req.Step), Job: record.Issue, Issue: key, Role: name, Attempt: record.Attempt,
		Prompt: e.Prompts.Render(prompt.Content{Shared: append(shared, sharedSections...), Role: name, Specific: roleSections}),
		Base:   record.TrustedCommit(), Commit: record.Head, Refs: e.Git.CloneRefs(record.Base), Attachments: attachments, ResolvesConflicts: req.conflictedMerge().result != job.Changeset{},
		Draft: draft, DraftIsMerge: draft != job.Changeset{} && draft == req.conflictedMerge().result, IsBaseFix: record.IsBaseFix, BudgetUSD: record.RemainingUSD(req.Policy),
	}, runner.Progress{OnUsage: req.OnUsage})
	if err != nil {
		return job.AgentResult{}, err
	}
	e.Events.Verbose(event.CallFinished, record.Issue, "{role} {result} ({duration_seconds}, ${cost_usd:.2f})", label, e.Redactor.RedactLine(out.String(), 100), event.Elapsed(time.Since(started)), out.Usage.USD)
	result := e.sanitizeResult(out)
	for _, file := range result.OmittedFiles {
		if !slices.Contains(record.OmittedFiles, file) {
			e.Events.Info(event.FileOmitted, record.Issue, "not committed: {file}", file)
		}
	}
	e.reportRefusedHosts(req, result.RefusedHosts)
	if out.Outage != nil && out.Outage.Kind == runner.OutageSetup {
		e.Events.Warn(event.SetupFailed, record.Issue, "workspace.setup fails: {detail}", e.Redactor.RedactLine(out.Outage.Detail, 300))
	}
	for _, f := range job.FilterBlocking(result.Findings) {
		e.Events.Info(event.ReviewFinding, record.Issue, "{role} finds: {finding}", name, f)
	}
	// An agent that stops at the budget limit counts as interrupted, so that the job raises a budget question.
	if result.Failure != "" && out.Usage.USD >= record.RemainingUSD(req.Policy) {
		result.Failure, result.Interrupted = "", true
	}
	return result, nil
}
