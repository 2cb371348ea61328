package fake

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/runner"
)

// Worker runs the functions of an Agent on the objects of one Mirror.
type Worker struct {
	Agent   *Agent
	Mirror  *Mirror
	Machine string
	// Setup is the command that runs before each call and each run of the checks, or "".
	Setup string
}

// Send runs request. It has the signature of runner.RemoteRunner.Send.
func (w Worker) Send(ctx context.Context, _ string, request runner.Request, callbacks runner.Callbacks) (response runner.Response, err error) {
	if err := w.Agent.getSendError(); err != nil {
		return response, err
	}
	for _, id := range request.ListObjects() {
		if id != "" && !w.Mirror.HasObject(id) {
			return response, fmt.Errorf("prepare the workspace: %w %q", ErrMissingObject, id)
		}
	}
	program := Program{Output: callbacks.Output, ctx: ctx, agent: w.Agent}
	if request.Checks != nil {
		response.CheckResult = w.runChecks(program, *request.Checks)
		return response, ctx.Err()
	}
	response.Outcome = w.runAgent(program, *request.Call, callbacks.OnUsage)
	return response, callbacks.StoreResponse(response)
}

func (w Worker) runChecks(program Program, spec runner.CheckSpec) (result runner.CheckResult) {
	for i, command := range append([]string{w.Setup}, spec.Commands...) {
		if command == "" {
			continue
		}
		c := &CheckRun{Program: program, CheckInput: CheckInput{Machine: w.Machine, Command: command, Job: spec.Job, Commit: spec.Commit, Files: w.Mirror.remote.Objects.ReadFiles(spec.Commit)}}
		fmt.Fprintln(program.Output, "$", command)
		var err error
		if run := w.Agent.recordCheck(c); run != nil && c.execute(func() { err = run(c) }) {
			break
		}
		if result.ServiceFailure = c.ServiceFailure; c.ServiceFailure != "" {
			break
		}
		if result.RefusedHosts = append(result.RefusedHosts, c.RefusedHosts...); err != nil && (i > 0 || !spec.IgnoresSetupFailure) {
			_, _ = io.WriteString(program.Output, err.Error()+"\n")
			result.CommandError = &runner.CommandError{Command: command, Log: err.Error(), TimedOut: c.TimedOut}
			break
		}
	}
	return result
}

func (w Worker) runAgent(program Program, spec runner.Spec, onUsage func(job.Usage)) runner.Outcome {
	o, parent := w.Mirror.remote.Objects, cmp.Or(spec.Draft.ParentCommit, spec.Commit)
	start := cmp.Or(spec.Draft.Tree, parent)
	failure := w.runChecks(program, runner.CheckSpec{Job: spec.Job, Commit: start}).CommandError
	if failure != nil && start == spec.Base && !spec.IsBaseFix {
		return runner.Outcome{Outage: &agent.Outage{Kind: runner.OutageSetup, Detail: failure.Log}}
	}
	if spec.Draft.Tree != "" && !spec.DraftIsMerge {
		spec.Prompt += prompt.UnfinishedNotice()
	}
	c := &Call{
		Program: program, onUsage: onUsage, Result: prompt.Result{Status: job.Done}, Modes: map[string]string{},
		CallInput: CallInput{Machine: w.Machine, Model: spec.Binding.Model, Role: spec.Role, Job: spec.Job, Issue: spec.Issue, Prompt: spec.Prompt, BudgetUSD: spec.BudgetUSD, Files: o.ReadFiles(start)},
	}
	run := w.Agent.recordCall(c)
	isCanceled := run != nil && c.execute(func() { run(c) })
	if c.FinalCostUSD > 0 {
		c.usage.USD += c.FinalCostUSD
		onUsage(c.usage)
	}
	outcome := c.buildOutcome(isCanceled)
	if spec.Role.IsReadOnly() {
		outcome.Changeset = spec.Draft
	} else if treeID := o.WriteFiles(c.Files, start, c.Modes); treeID != o.ResolveTree(parent) {
		outcome.Changeset = job.Changeset{Tree: w.Mirror.AddObject(treeID), ParentCommit: parent}
	}
	return outcome
}

func (c *Call) buildOutcome(isCanceled bool) runner.Outcome {
	outcome := runner.Outcome{Usage: c.usage, Omitted: c.Omitted, RefusedHosts: c.RefusedHosts}
	switch {
	case isCanceled:
		outcome.Interrupted = true
	case c.Outage != nil:
		outcome.Outage = new(*c.Outage)
	case c.Failure != "":
		outcome.Failure = c.Failure
	default:
		var err error
		if outcome.Result, err = c.parseResult(); err != nil {
			outcome.Failure = err.Error()
		}
	}
	return outcome
}

func (c *Call) parseResult() (prompt.Result, error) {
	if c.ResultJSON != "" {
		return prompt.ParseResult(c.Role, []byte(c.ResultJSON))
	}
	// A reviewer must list its findings even if there are none.
	data, err := json.Marshal(struct {
		prompt.Result
		Findings []job.Finding `json:"findings"`
	}{c.Result, append([]job.Finding{}, c.Result.Findings...)})
	if err != nil {
		return prompt.Result{}, err
	}
	return prompt.ParseResult(c.Role, data)
}
