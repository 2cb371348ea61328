package step

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/runner"
)

// RunRole runs the read-only role name on a commit of the base, outside any job.
func (e *Executor) RunRole(ctx context.Context, name job.Role, commit string, budgetUSD float64, roleSections ...prompt.Section) (job.AgentResult, job.Usage, error) {
	rules, err := e.promptContext.BuildRulesSection(ctx, commit)
	if err != nil {
		return job.AgentResult{}, job.Usage{}, err
	}
	out, err := e.AgentRunner.RunAgent(ctx, runner.Spec{
		ID: rand.Text(), Role: name, Base: commit, Commit: commit, BudgetUSD: budgetUSD,
		Prompt: e.Prompts.Render(prompt.Content{Shared: []prompt.Section{rules}, Role: name, Specific: roleSections}),
	}, runner.Progress{})
	result := e.sanitizeResult(out)
	switch {
	case err != nil:
	case result.Interrupted:
		err = context.Canceled
	case result.Outage != nil:
		err = errors.New(result.Outage.Cause)
	case result.Failure != "":
		err = fmt.Errorf("the %s failed: %s", name, result.Failure)
	}
	return result, out.Usage, err
}
