package fake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/retry"
)

// AgentFunc is the behavior of an agent. It edits c.Files and sets the fields of c that hold the output.
type AgentFunc func(c *Call)

// CheckFunc is the behavior of a setup, check or lint command. The text of its error is the log of a failure.
type CheckFunc func(c *CheckRun) error

// Agent holds the behavior of the agents and commands of all machines, and records their runs.
//
// By default the implementer calls WriteIssueFile, every role reports job.Done without findings, the command "false"
// fails and every other command succeeds.
type Agent struct {
	mu          sync.Mutex
	agentFuncs  map[agentKey]AgentFunc
	checkFuncs  map[string]CheckFunc
	calls       []CallInput
	checkRuns   []CheckInput
	checkpoints map[string]chan struct{}
	sendErr     error
}

type agentKey struct {
	role  job.Role
	issue issue.Key // 0 for every issue
}

// NewAgent returns an Agent with the default behavior.
func NewAgent() *Agent {
	return &Agent{
		agentFuncs:  map[agentKey]AgentFunc{{role: job.Implementer}: (*Call).WriteIssueFile},
		checkFuncs:  map[string]CheckFunc{"false": func(*CheckRun) error { return errors.New("[exit status 1]") }},
		checkpoints: map[string]chan struct{}{},
	}
}

// SetAgent sets the behavior of role. A nil run changes no file and reports job.Done.
func (a *Agent) SetAgent(role job.Role, run AgentFunc) { a.SetAgentForIssue(role, "", run) }

// SetAgentForIssue sets the behavior of role on one issue, which takes precedence over SetAgent.
func (a *Agent) SetAgentForIssue(role job.Role, key issue.Key, run AgentFunc) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.agentFuncs[agentKey{role, key}] = run
}

// SetCommand sets the behavior of a command in workspace.setup, workspace.checks or workspace.lint.
func (a *Agent) SetCommand(command string, run CheckFunc) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.checkFuncs[command] = run
}

// SetSendError makes every later call and run of the checks fail with err before it starts. A nil err ends that.
func (a *Agent) SetSendError(err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sendErr = err
}

func (a *Agent) getSendError() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.sendErr
}

// ListCalls lists the started calls of roles, or of all roles if roles is empty, oldest first.
func (a *Agent) ListCalls(roles ...job.Role) []CallInput {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.calls), func(c CallInput) bool { return len(roles) > 0 && !slices.Contains(roles, c.Role) })
}

// ListCalledIssues lists the issue of each started call of role, oldest first.
func (a *Agent) ListCalledIssues(role job.Role) (issues []issue.Key) {
	for _, c := range a.ListCalls(role) {
		issues = append(issues, c.Issue)
	}
	return issues
}

// ListCheckRuns lists the started runs of all commands, oldest first.
func (a *Agent) ListCheckRuns() []CheckInput {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.checkRuns)
}

// GetCheckpoint returns a channel that is closed once the checkpoint name has been signaled.
func (a *Agent) GetCheckpoint(name string) <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.ensureCheckpoint(name)
}

func (a *Agent) ensureCheckpoint(name string) chan struct{} {
	if a.checkpoints[name] == nil {
		a.checkpoints[name] = make(chan struct{})
	}
	return a.checkpoints[name]
}

// SignalCheckpoint unblocks all present and future waits for the checkpoint name.
func (a *Agent) SignalCheckpoint(name string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	select {
	case <-a.ensureCheckpoint(name):
	default:
		close(a.checkpoints[name])
	}
}

// recordCall sets the attempt and records the input of c, and returns its behavior, which may be nil.
func (a *Agent) recordCall(c *Call) AgentFunc {
	a.mu.Lock()
	defer a.mu.Unlock()
	c.Attempt = 1
	for _, previous := range a.calls {
		if previous.Role == c.Role && previous.Issue == c.Issue {
			c.Attempt++
		}
	}
	input := c.CallInput
	input.Files = maps.Clone(c.Files)
	a.calls = append(a.calls, input)
	if run, exists := a.agentFuncs[agentKey{c.Role, c.Issue}]; exists {
		return run
	}
	return a.agentFuncs[agentKey{role: c.Role}]
}

// recordCheck is recordCall for a command.
func (a *Agent) recordCheck(c *CheckRun) CheckFunc {
	a.mu.Lock()
	defer a.mu.Unlock()
	c.Attempt = 1
	for _, previous := range a.checkRuns {
		if previous.Command == c.Command && previous.Job == c.Job {
			c.Attempt++
		}
	}
	a.checkRuns = append(a.checkRuns, c.CheckInput)
	return a.checkFuncs[c.Command]
}

// Program provides the operations that agents and commands share. If the run is canceled, a method that blocks does not
// return: the function ends there, as a killed process does.
type Program struct {
	// Output is the log of the run.
	Output io.Writer

	ctx   context.Context
	agent *Agent
}

// execute calls run in its own goroutine, and reports whether the run was canceled.
func (p *Program) execute(run func()) (isCanceled bool) {
	var running sync.WaitGroup
	running.Go(run)
	running.Wait()
	return p.ctx.Err() != nil
}

func (p *Program) exitIfCanceled() {
	if p.ctx.Err() != nil {
		runtime.Goexit()
	}
}

// SignalCheckpoint is Agent.SignalCheckpoint.
func (p *Program) SignalCheckpoint(name string) { p.agent.SignalCheckpoint(name) }

// WaitForCheckpoint blocks until the checkpoint name is signaled.
func (p *Program) WaitForCheckpoint(name string) {
	select {
	case <-p.agent.GetCheckpoint(name):
	case <-p.ctx.Done():
	}
	p.exitIfCanceled()
}

// WaitForCancellation blocks until the run is canceled.
func (p *Program) WaitForCancellation() {
	<-p.ctx.Done()
	p.exitIfCanceled()
}

// Sleep blocks for duration.
func (p *Program) Sleep(duration time.Duration) {
	_ = retry.Sleep(p.ctx, duration)
	p.exitIfCanceled()
}

// CallInput is what an agent receives.
type CallInput struct {
	Machine    string
	Role       job.Role
	Job, Issue issue.Key
	Attempt    int    // the 1-based number of the call among those with its role and issue
	Model      string // the configured model of the role, or of the fallback
	Prompt     string
	BudgetUSD  float64
	Files      Files // the workspace
}

// Call is one run of an agent.
type Call struct {
	CallInput
	Program

	// Result is validated against the role's schema. Its Status is initially job.Done.
	Result prompt.Result
	// ResultJSON replaces Result if it is not empty.
	ResultJSON string
	// Failure or Outage, if set, replaces the result. The edits are kept.
	Failure string
	Outage  *agent.Outage
	// FinalCostUSD is reported with the result, when it is too late to cancel the call.
	FinalCostUSD float64
	// Modes holds the git modes, such as "100755", of the files whose mode changes.
	Modes        map[string]string
	Omitted      []job.OmittedFile
	RefusedHosts []string

	usage   job.Usage
	onUsage func(job.Usage)
}

// WriteIssueFile writes "work on N\n" to issue-N.txt, where N is c.Issue.
func (c *Call) WriteIssueFile() {
	c.Files[fmt.Sprintf("issue-%s.txt", c.Issue)] = fmt.Sprintf("work on %s\n", c.Issue)
}

// AddFinding adds a blocking finding to the result.
func (c *Call) AddFinding(message string) {
	c.Result.Findings = append(c.Result.Findings, job.Finding{Severity: job.Warning, File: "f", Line: 1, Message: message})
}

// AddCost reports an additional cost in US dollars.
func (c *Call) AddCost(usd float64) { c.AddUsage(job.Usage{USD: usd}) }

// AddUsage reports additional usage, and gives drover a millisecond to cancel a call that exceeds a budget.
func (c *Call) AddUsage(usage job.Usage) {
	c.exitIfCanceled()
	c.usage = c.usage.Add(usage)
	c.onUsage(c.usage)
	c.Sleep(time.Millisecond)
}

// WriteFiles returns an AgentFunc that writes files, given as alternating paths and contents.
func WriteFiles(pathsAndContents ...string) AgentFunc {
	return func(c *Call) {
		for pair := range slices.Chunk(pathsAndContents, 2) {
			c.Files[pair[0]] = pair[1]
		}
	}
}

// ReturnJSON returns an AgentFunc that changes no file and has the result text.
func ReturnJSON(text string) AgentFunc { return func(c *Call) { c.ResultJSON = text } }

// CheckInput is what a setup, check or lint command receives.
type CheckInput struct {
	Machine string
	Command string
	Job     issue.Key // 0 for a check of the base
	Attempt int       // the 1-based number of the run among those with its command and job
	Commit  string
	Files   Files
}

// CheckRun is one run of a command.
type CheckRun struct {
	CheckInput
	Program

	// TimedOut marks a failure as a timeout.
	TimedOut     bool
	RefusedHosts []string
	// ServiceFailure, if set, ends the run of the checks without a result.
	ServiceFailure string
}
