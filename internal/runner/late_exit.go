package runner

import (
	"context"
	"errors"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/prompt"
)

// acceptLateExit returns nil instead of runErr if the agent had written a valid result and was idle when the
// watchdog stopped it. stopCause is the cause of that stop. After a shutdown or a budget stop it returns runErr.
func (s *session) acceptLateExit(ctx context.Context, spec Spec, reply agent.Reply, stopCause, runErr error) error {
	_, isLimit := errors.AsType[timeoutError](stopCause)
	if runErr == nil || !isLimit || ctx.Err() != nil || reply.ResultWrittenAt.IsZero() || !wasIdle(reply.ResultWrittenAt, time.Unix(0, s.watchdog.lastOutput.Load()), time.Now()) {
		return runErr
	}
	if _, err := prompt.ParseResult(spec.Role, reply.Result); err != nil {
		return runErr
	}
	s.localRunner.Events.Warn(event.CallWarning, spec.Job, "{error}; the {role} had already written its result, which is used", stopCause, spec.Role)
	return nil
}

// timeoutError indicates that agent.timeout or agent.silence was exceeded.
type timeoutError struct{ error }

// wasIdle reports whether the agent was silent for most of the time between resultAt and stoppedAt. An agent that
// continued to print was still working, so its result was provisional.
func wasIdle(resultAt, lastOutputAt, stoppedAt time.Time) bool {
	return lastOutputAt.Before(resultAt.Add(stoppedAt.Sub(resultAt) / 2))
}
