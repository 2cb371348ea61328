package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/exitreason"
	"github.com/drover/drover/internal/agent/internal/jsonl"
)

const meterInterval = 250 * time.Millisecond

// stream processes the events of a running call.
type stream struct {
	host        agent.Host
	budget      float64
	gracePeriod time.Duration
	cancel      func()

	mu               sync.Mutex
	meter            meter
	session          jsonl.Tailer[sessionRecord]
	reported         agent.Usage
	budgetExceededAt time.Time // when the cost was first observed to reach the budget
	message          string    // the agent's last message; cleared when another item starts
	finalEvent       *event    // the event that ended the turn
}

// runProgram runs program and enforces call.BudgetUSD, because Codex has no budget setting.
func runProgram(ctx context.Context, host agent.Host, program agent.Program, gracePeriod time.Duration, call agent.Call, model string) (agent.Reply, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &stream{host: host, budget: call.BudgetUSD, gracePeriod: gracePeriod, cancel: cancel, meter: meter{prices: call.Prices, model: model}}
	s.session = jsonl.Tailer[sessionRecord]{Home: host.Home(), Patterns: []string{configDirName + "/sessions/*/*/*/rollout-*.jsonl"}, Handle: s.meter.addRecord}
	defer s.session.Close()
	stopPolling := jsonl.Poll(ctx, meterInterval, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.updateUsage()
	})
	err := jsonl.RunProgram(ctx, host, program, gracePeriod, s.handleEvent)
	stopPolling()
	s.updateUsage()
	return s.buildReply(err)
}

func (s *stream) updateUsage() {
	if s.finalEvent == nil || s.finalEvent.Type != "turn.completed" {
		s.session.ReadAppended()
	}
	if s.meter.total != s.reported {
		s.reported = s.meter.total
		s.host.ReportUsage(s.reported)
	}
	switch {
	case s.budget <= 0 || s.reported.CostUSD < s.budget:
	case s.budgetExceededAt.IsZero():
		// The reply that exceeded the budget may be the result, which is already billed, so wait for gracePeriod.
		s.budgetExceededAt = time.Now()
	case time.Since(s.budgetExceededAt) > s.gracePeriod:
		s.cancel()
	}
}

func (s *stream) handleEvent(e *event) (last bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.updateUsage()
	switch e.Type {
	case "item.started":
		s.message = ""
		e.Item.logStart(s.host)
		if !s.budgetExceededAt.IsZero() {
			s.cancel()
		}
	case "item.completed":
		if e.Item.Type == "agent_message" {
			s.message = strings.TrimSpace(e.Item.Text)
		}
		e.Item.logCompletion(s.host)
	case "error":
		jsonl.LogMessage(s.host, e.Message)
	case "turn.completed", "turn.failed":
		s.finalEvent = e
		s.meter.applyFinalUsage(e.Usage)
	}
	return s.finalEvent == e
}

// buildReply builds the Reply after the program has exited. execErr is ignored if the turn had already ended.
func (s *stream) buildReply(execErr error) (agent.Reply, error) {
	reply := agent.Reply{Usage: s.meter.total}
	// Some providers send no counts.
	reply.Unmetered = s.message != "" && reply.Usage == agent.Usage{}
	switch {
	case s.finalEvent == nil && !s.budgetExceededAt.IsZero():
		return reply, exitreason.NewBudgetError(reply.Usage)
	case s.finalEvent == nil:
		return reply, cmp.Or(execErr, exitreason.ErrNoResult)
	case s.finalEvent.Type == "turn.failed":
		if reply.Outage = parseOutage(s.finalEvent.Error.Message, time.Now()); reply.Outage == nil {
			return reply, fmt.Errorf("the agent failed: %s", jsonl.TruncateMessage(s.finalEvent.Error.Message))
		}
	case len(s.message) > agent.MaxResultBytes:
		return reply, exitreason.ErrResultTooLarge
	case json.Valid([]byte(s.message)):
		reply.Result = json.RawMessage(s.message)
	}
	return reply, nil
}
