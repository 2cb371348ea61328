package simulation_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/scheduler"
	"github.com/drover/drover/internal/secret"
)

const branchPattern = job.BranchPattern("drover/{issue}")

var parseBranchIssue = branchPattern.NewMatcher()

// simProcess is one run of drover.
type simProcess struct {
	*fixture
	services      *core.Services
	pipeline      *core.Pipeline
	startedAt     time.Time
	name          string
	machine       *simMachine
	faultsEnabled bool

	lifetimeCtx, ctx context.Context
	kill             context.CancelFunc
	interrupt        context.CancelCauseFunc
	suspended        chan struct{}
	resumeAt         time.Time
	unreachableUntil map[error]time.Time

	holders          map[issue.Key]*jobHolder
	effectCounters   map[string]effectCounter
	effectCount      int
	lostMessageCount int       // the number of dropped requests and responses
	mergeLockedAt    time.Time // the time at which the process last acquired the repository claim
	runningCalls     int       // the number of agent calls in progress

	runningChecks int
}

func (w *fixture) newProcess(m *simMachine, n int) *simProcess {
	p := &simProcess{
		fixture: w, startedAt: time.Now(), name: fmt.Sprint(m.name, n), machine: m, faultsEnabled: n <= w.faultyProcessCount,
		suspended:        make(chan struct{}),
		unreachableUntil: map[error]time.Time{}, effectCounters: map[string]effectCounter{}, holders: map[issue.Key]*jobHolder{},
	}
	p.lifetimeCtx, p.kill = context.WithCancel(context.Background())
	p.ctx, p.interrupt = context.WithCancelCause(p.lifetimeCtx)
	settings := config.Config{Base: baseBranch, Branch: string(branchPattern), Parallel: w.slots, Pickup: w.limits}
	settings.Pickup.LeaseDuration.Duration, settings.Pickup.Backoff.Duration = leaseDuration, w.policy.Backoff
	settings.Workspace.Checks, settings.Workspace.Lint = w.policy.Checks, w.policy.Lint
	settings.Merge.Method = string(map[bool]forge.MergeMethod{true: forge.MethodSquash, false: forge.MethodMerge}[w.randomBool(0.5, "squash")])
	var forgeClient forge.Forge = fakeForge{p: p}
	if w.randomBool(0.7, "polls") {
		forgeClient = fakePollingForge{fakeForge{p: p}}
	}
	p.services = core.NewServices(settings, core.Adapters{
		Tracker: forgeClient, Host: forgeClient, Git: m.mirror.NewClient(p.sendGitRequest), Store: fakeStore{p}, Runner: fakeAgent{p}, Budget: unlimitedBudget{},
		Redactor: sanitize.Redactor{Secrets: secret.NewFinder(fakeSecrets...)}, Events: func(e event.Event) { p.logf("#%s %s", e.Job, e.Text) },
		Self: claim.Process{Machine: m.name, ID: p.name}, IsAlive: w.isProcessAlive, Salt: m.name,
	})
	p.services.Policy, p.services.Control.Policy = w.policy, w.policy
	var session core.Session
	if p.faultsEnabled && w.randomBool(0.3, "terminal", p.name) {
		session.Prompter, session.Confirmer = p, p
	}
	p.pipeline = p.services.NewPipeline(statusLabels, session)
	w.withLock(func() { w.processes[p.name] = p })
	return p
}

func (w *fixture) isProcessAlive(id string) (alive bool) {
	w.withLock(func() { alive = w.processes[id].lifetimeCtx.Err() == nil })
	return alive
}

func (p *simProcess) logf(format string, args ...any) {
	p.withLock(func() {
		if p.lifetimeCtx.Err() == nil {
			p.tracef("%s %s", p.name, fmt.Sprintf(format, args...))
		}
	})
}

func (p *simProcess) run() {
	defer p.kill()
	err := p.handleIdleJobs()
	if err == nil {
		err = p.runCommand()
	}
	p.logf("exits: %v", err)
	p.withLock(p.checkExit)
}

// runCommand runs a random drover command (run, stop, watch or pickup) in the fault phase, and always pickup in the
// recovery phase.
func (p *simProcess) runCommand() (err error) {
	var runnable []issue.Key
	var lockHeld bool
	p.withLock(func() {
		lockHeld = p.machine.lockHolder != nil && p.machine.lockHolder.lifetimeCtx.Err() == nil
		runnable = slices.DeleteFunc(p.forgeState.listIssueNumbers(), func(n issue.Key) bool {
			issue, j := p.forgeState.issues[n], p.jobsByIssue[n]
			return (j == nil || j.issueKey != n || j.latestRecord.Outcome != nil) && !p.isReady(issue) || issue.State != board.Open
		})
	})
	sample := p.randomFloat("command", p.name)
	if p.faultsEnabled && (lockHeld || sample < 0.25) {
		if len(runnable) == 0 {
			return nil
		}
		key := runnable[p.randomInt(len(runnable), "runs", p.name)]
		if p.randomBool(0.25, "stops", p.name) {
			p.logf("stops #%s", key)
			_, err = p.services.Control.StopJob(p.ctx, key)
			return err
		}
		p.logf("runs #%s", key)
		_, err = p.pipeline.Scheduler.Run(p.ctx, []issue.Key{key}, p.pipeline.Policy)
		return err
	}
	p.withLock(func() { p.machine.lockHolder = p })
	if p.faultsEnabled && sample > 0.8 && !p.pipeline.Policy.Interactive {
		p.logf("watches")
		defer time.AfterFunc(p.randomDuration(quiescenceDelay, "watches", p.name), func() { p.interrupt(context.Canceled) }).Stop()
		return p.pipeline.Scheduler.Watch(p.ctx, p.pipeline.Policy, func(report.Cycle) {})
	}
	p.logf("makes a pass")
	if p.faultsEnabled { // the cycle may wait for a failing base branch that users fix only after the fault phase
		defer time.AfterFunc(3*quiescenceDelay+p.randomDuration(quiescenceDelay, "passes", p.name), func() { p.interrupt(context.Canceled) }).Stop()
	}
	return p.pipeline.Scheduler.RunCycle(p.ctx, p.pipeline.Policy).Err
}

type unlimitedBudget struct{}

func (unlimitedBudget) DescribeExhaustion() string { return "" }

func (p *simProcess) ConfirmIssues(_ context.Context, issues []scheduler.ReadyIssue) (confirmed []issue.Key) {
	for _, ready := range issues {
		if p.randomBool(0.9, "confirms", p.name, ready) {
			confirmed = append(confirmed, ready.Key)
		}
	}
	return confirmed
}
