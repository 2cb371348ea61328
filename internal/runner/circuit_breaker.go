package runner

import (
	"sync"
	"time"

	"github.com/drover/drover/internal/agent"
)

// An outage without a retry time is retried after minBackoff, and then at doubling intervals up to maxBackoff.
const minBackoff, maxBackoff = 15 * time.Second, 30 * time.Minute

// CircuitBreaker tracks the outages of agents, so that no call is sent to an agent until its outage has ended. The zero
// value is ready to use.
type CircuitBreaker struct {
	mu      sync.Mutex
	outages map[AgentBinding]outageState
}

type outageState struct {
	outage   agent.Outage
	until    time.Time
	backoff  time.Duration
	reported bool
}

// getActiveOutage returns the outage of binding, or nil if there is none or it has expired.
func (b *CircuitBreaker) getActiveOutage(binding AgentBinding) *agent.Outage {
	b.mu.Lock()
	defer b.mu.Unlock()
	state := b.outages[binding]
	if state.outage.RetryAfter = time.Until(state.until); state.outage.RetryAfter <= 0 {
		return nil
	}
	return &state.outage
}

// markOutageReported marks the outage of binding as reported. It returns true only the first time for each
// outage.
func (b *CircuitBreaker) markOutageReported(binding AgentBinding) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	state, paused := b.outages[binding]
	if !paused || state.reported {
		return false
	}
	state.reported = true
	b.outages[binding] = state
	return true
}

// recordResult updates the backoff of binding after a call; outage is nil on success. It sets
// outage.RetryAfter to at least the backoff.
func (b *CircuitBreaker) recordResult(binding AgentBinding, outage *agent.Outage) {
	b.mu.Lock()
	defer b.mu.Unlock()
	state := b.outages[binding]
	expired := !time.Now().Before(state.until)
	if outage == nil {
		if expired { // the success of a call that started before the outage does not end the outage
			delete(b.outages, binding)
		}
		return
	}
	if expired { // a repeated outage doubles the backoff, regardless of its RetryAfter
		state.backoff = min(2*state.backoff, maxBackoff)
	}
	if outage.RetryAfter <= 0 {
		state.backoff = max(state.backoff, minBackoff)
	}
	outage.RetryAfter = min(max(outage.RetryAfter, state.backoff), agent.MaxOutageWait)
	state.backoff = max(state.backoff, min(outage.RetryAfter, minBackoff))
	if until := time.Now().Add(outage.RetryAfter); until.After(state.until) {
		state.outage, state.until = *outage, until
	}
	if b.outages == nil {
		b.outages = map[AgentBinding]outageState{}
	}
	b.outages[binding] = state
}
