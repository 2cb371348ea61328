package runner

import (
	"context"
	"errors"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/prompt"
)

// runAgent runs the agent and classifies its reply into out.
func (s *session) runAgent(ctx context.Context, spec Spec, out *Outcome) (err error) {
	if s.home, err = s.workspace.NewHome(); err != nil {
		return err
	}
	binding := spec.Binding
	call, err := s.buildCall(ctx, spec)
	if err != nil {
		return err
	}
	limitedCtx, stop := s.startWatchdog(ctx)
	reply, err := binding.Agent.Run(limitedCtx, call, s)
	stopCause := context.Cause(limitedCtx)
	err = s.acceptLateExit(ctx, spec, reply, stopCause, err)
	stop()
	s.ReportUsage(reply.Usage)
	out.Usage = s.usage
	if reply.Unmetered {
		if _, warned := s.localRunner.warnedUnmetered.LoadOrStore(binding, true); !warned {
			s.localRunner.Events.Warn(event.CallWarning, spec.Job, "{agent} reports neither cost nor tokens, so budgets do not apply to it; only agent.timeout limits its calls", binding)
		}
	}
	if err := s.workspace.CheckIntegrity(); err != nil {
		return err
	}

	switch {
	case s.serviceError != nil:
		out.Outage = &agent.Outage{Kind: OutageService, Detail: s.serviceError.Error()}
	case reply.Outage != nil:
		out.Outage = reply.Outage
	case err != nil && ctx.Err() != nil:
		out.Interrupted = true
	case stopCause != nil && (err != nil || errors.Is(stopCause, errLongLine)) && ctx.Err() == nil:
		out.Failure = stopCause.Error()
	case err != nil:
		out.Failure = err.Error()
	default:
		if out.Result, err = prompt.ParseResult(spec.Role, reply.Result); err != nil {
			out.Failure = err.Error()
		}
	}
	return nil
}

// buildCall adds the attachments and the repository's instructions to the prompt of spec, and stores that prompt.
func (s *session) buildCall(ctx context.Context, spec Spec) (call agent.Call, err error) {
	call = agent.Call{
		Role: string(spec.Role), Issue: spec.Issue, ReadOnly: spec.Role.IsReadOnly(), Unconfined: s.localRunner.Sandbox.IsOff(), Model: spec.Binding.Model,
		Schema: prompt.ResultSchema(spec.Role), BudgetUSD: spec.BudgetUSD, Prices: s.localRunner.Prices, EnvNames: s.localRunner.Sandbox.ListEnvNames(s.localRunner.Services.Env),
	}
	if call.Prompt, err = s.addAttachments(ctx, spec); err != nil {
		return call, err
	}
	if err = s.addInstructions(ctx, spec, &call); err != nil || call.Prompt == spec.Prompt {
		return call, err
	}
	return call, s.progress.savePrompt(call.Prompt)
}
