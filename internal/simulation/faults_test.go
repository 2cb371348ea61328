package simulation_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
)

// fault is an injected event: a failed effect, agent misbehavior or a user action.
type fault string

const (
	faultCrashBefore    fault = "crash before"
	faultCrashAfter     fault = "crash after"
	faultInterrupt      fault = "Ctrl-C"
	faultShutdown       fault = "shutdown"
	faultSuspend        fault = "freeze"
	faultLostRequest    fault = "lost request"
	faultLostResponse   fault = "lost reply"
	faultForgeRejection fault = "refusal" // the forge rejects the request with an unrecognized error
	// faultNetworkPartition drops a response, and then every request for longer than the engine's retry period.
	faultNetworkPartition fault = "partition duration"
)

var errProcessKilled = errors.New("the process is dead")

// effectTarget is the component on which an effect operates.
//
// Every effect has a distinct latency, so only one goroutine of a simulation runs at a time, and a seed is deterministic
// regardless of the Go scheduler. faultSuspend delays only store and call effects: no forge can fence a write that a
// suspended process had already decided to make.
type effectTarget struct {
	faultWeight    float64 // multiplies fixture.effectFaultRate
	latency        time.Duration
	suspendable    bool
	unreachableErr error // nil for a local target
}

var (
	targetStore  = effectTarget{faultWeight: 0.25, latency: time.Millisecond, suspendable: true}
	targetCall   = effectTarget{faultWeight: 1, latency: 50 * time.Millisecond, suspendable: true}
	targetMirror = effectTarget{faultWeight: 0.25, latency: 20 * time.Millisecond}
	targetRemote = effectTarget{faultWeight: 2, latency: 300 * time.Millisecond, unreachableErr: git.ErrUnreachable}
	targetForge  = effectTarget{faultWeight: 3, latency: 400 * time.Millisecond, unreachableErr: forge.ErrUnavailable}
)

func (target effectTarget) listFaults() []fault {
	common := []fault{faultCrashBefore, faultCrashAfter, faultInterrupt, faultShutdown, faultSuspend}
	if target.unreachableErr == nil {
		return common
	}
	if target == targetForge {
		common = append(common, faultForgeRejection)
	}
	return append(common, faultCrashAfter, faultLostRequest, faultLostResponse, faultLostResponse, faultNetworkPartition, faultNetworkPartition)
}

// maxEffectCount is the number of effects after which a process is considered livelocked. It is far above normal use.
const maxEffectCount = 20000

// runEffect runs apply with simulated latency and faults, while holding fixture.mu. Every side effect of a process goes
// through runEffect.
func (p *simProcess) runEffect(ctx context.Context, target effectTarget, name string, apply func() error) error {
	var id string
	p.withLock(func() { id = p.newEffectID(name) })
	time.Sleep(p.randomDuration(target.latency, "latency", id))
	if target.suspendable {
		p.waitWhileSuspended(id)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.effectCount++; p.effectCount > maxEffectCount && p.lifetimeCtx.Err() == nil {
		p.recordViolation(invariantTermination, "%s exceeds the limit on side effects", p.name)
	}
	switch {
	case p.violated != "" || p.lifetimeCtx.Err() != nil:
		p.kill()
		return errProcessKilled
	case ctx.Err() != nil:
		return ctx.Err()
	case time.Now().Before(p.unreachableUntil[target.unreachableErr]):
		p.lostMessageCount++
		p.tracef("%s: no connection", id)
		return target.unreachableErr
	}
	return p.injectFault(p.selectFault(p.effectFaultRate*target.faultWeight, id, target.listFaults()), target, id, apply)
}

func (p *simProcess) injectFault(selected fault, target effectTarget, id string, apply func() error) error {
	switch selected {
	case faultCrashBefore:
		p.kill()
		return errProcessKilled
	case faultCrashAfter:
		_ = apply()
		p.kill()
		return errProcessKilled
	case faultLostRequest:
		p.lostMessageCount++
		return target.unreachableErr
	case faultForgeRejection:
		return errors.New("the forge returns status 422")
	case faultNetworkPartition:
		p.unreachableUntil[target.unreachableErr] = time.Now().Add(11*time.Second + p.randomDuration(leaseDuration, "partition duration", id))
		fallthrough
	case faultLostResponse:
		p.lostMessageCount++
		_ = apply()
		return target.unreachableErr
	case faultInterrupt:
		p.interrupt(engine.ErrStop)
	case faultShutdown:
		p.interrupt(context.Canceled)
	case faultSuspend:
		if p.resumeAt.IsZero() {
			p.resumeAt = time.Now().Add(leaseDuration + p.randomDuration(3*leaseDuration, "freeze", id))
			close(p.suspended)
		}
	}
	return apply()
}

// effectCounter is the number of times that an effect has started, and the time of the last start.
type effectCounter struct {
	count         int
	lastStartedAt time.Time
}

// newEffectID returns an ID for one occurrence of the effect name. Goroutines that start the same effect at the same
// instant get the same ID, so the result does not depend on their order.
func (p *simProcess) newEffectID(name string) string {
	if last := p.effectCounters[name]; !last.lastStartedAt.Equal(time.Now()) {
		p.effectCounters[name] = effectCounter{last.count + 1, time.Now()}
	}
	return fmt.Sprintf("%s %s (%d)", p.name, name, p.effectCounters[name].count)
}

// selectFault returns the fault from possible to inject into the effect id, or "" for none.
func (p *simProcess) selectFault(probability float64, id string, possible []fault) fault {
	if !p.faultsEnabled || p.disabledFaults[id] || !p.randomBool(probability, "mishap", id) {
		return ""
	}
	selected := possible[p.randomInt(len(possible), "which", id)]
	if p.violated == "" {
		p.injectedFaults = append(p.injectedFaults, id)
	}
	p.tracef("%s: !! %s", id, selected)
	return selected
}

func (p *simProcess) waitWhileSuspended(key any) {
	var remaining time.Duration
	p.withLock(func() { remaining = time.Until(p.resumeAt) })
	if remaining > 0 {
		time.Sleep(remaining + p.randomDuration(time.Second, "resume", key))
	}
}
