// Package acp runs any agent that implements the Agent Client Protocol.
//
// A call starts the program, opens one session in the workspace, and sends the prompt. The protocol has no result
// field, so the result is requested as JSON in the last message. drover advertises no file system or terminal
// capability, so the agent performs every operation itself, inside the sandbox.
package acp

import (
	"context"
	"errors"
	"slices"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/exitreason"
	"github.com/drover/drover/internal/agent/internal/modelproxy"
)

// Agent runs one command line.
type Agent struct {
	argv    []string
	profile programProfile
}

// programProfile handles the program-specific parts that the protocol does not cover: login and settings.
type programProfile interface {
	// describeLogin describes the login that is billed for model.
	describeLogin(model string) (string, error)
	listSecrets() []string
	// newUpstream returns the server that the model proxy forwards to, or nil if the login cannot be proxied.
	newUpstream(model string, program agent.Program) *modelproxy.Upstream
	// prepareCall configures c for the program. finish must be called after the program has exited.
	prepareCall(ctx context.Context, c *conversation) (finish func(), err error)
}

// New returns the agent that argv starts. getenv looks up the user's environment variables.
func New(argv []string, getenv func(string) string) *Agent {
	a := &Agent{argv: slices.Clone(argv), profile: genericProfile{}}
	switch {
	case invokesProgram(argv, "gemini", "gemini-cli"):
		a.profile = &gemini{getenv: getenv}
	case invokesProgram(argv, "opencode", "opencode-ai"):
		a.profile = newOpenCode(getenv)
	}
	return a
}

// CheckSetup locates the program and describes the login that is billed.
func (a *Agent) CheckSetup(model string) (string, error) {
	program, err := locateProgram(a.argv)
	if err != nil {
		return "", err
	}
	login, err := a.profile.describeLogin(model)
	if err == nil && a.profile.newUpstream(model, program) == nil {
		login = modelproxy.DescribeExposure(login, "drover cannot proxy this login")
	}
	return login, err
}

// ProbeVersion implements agent.Prober. An unknown program is not started, because it might treat --version as a
// prompt.
func (a *Agent) ProbeVersion(run agent.ProgramRunner) (string, error) {
	program, err := locateProgram(a.argv)
	if err != nil || a.profile == (genericProfile{}) {
		return "", err
	}
	return run(program.WithArgs("--version"))
}

// ListSecrets returns the credentials that calls use, apart from those in agent.env.
func (a *Agent) ListSecrets() []string { return a.profile.listSecrets() }

// Run executes one call.
func (a *Agent) Run(ctx context.Context, call agent.Call, host agent.Host) (agent.Reply, error) {
	program, err := locateProgram(a.argv)
	if err != nil {
		return agent.Reply{}, err
	}
	if _, err := a.profile.describeLogin(call.Model); errors.Is(err, errNoModel) {
		return agent.Reply{}, err
	} else if err != nil {
		return exitreason.NewAuthOutageReply(err), nil
	}
	upstream := a.profile.newUpstream(call.Model, program)
	return modelproxy.Run(ctx, call, host, upstream, func(ctx context.Context, host agent.Host, access *modelproxy.Access) (agent.Reply, error) {
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		c := newConversation(call, host, program, stop)
		c.access = access
		return a.runConversation(ctx, c)
	})
}

func (a *Agent) runConversation(ctx context.Context, c *conversation) (agent.Reply, error) {
	var reply agent.Reply
	finish, err := a.profile.prepareCall(ctx, c)
	if err == nil {
		reply.Result, err = c.runProgram(ctx)
		finish()
		reply.Usage, reply.Unmetered = c.meter.total(), err == nil && !c.meter.hasReportedUsage()
	}
	if o, ok := errors.AsType[outageError](err); ok {
		if o.Outage.Kind == agent.Auth && c.isTokenExpired() {
			o = errTokenExpired
		}
		reply.Outage, err = &o.Outage, nil
	}
	return reply, err
}

// genericProfile is the profile of an unrecognized program, whose login comes from agent.env.
type genericProfile struct{}

func (genericProfile) describeLogin(string) (string, error) {
	return "the login in agent.env", nil
}
func (genericProfile) listSecrets() []string { return nil }

func (genericProfile) newUpstream(string, agent.Program) *modelproxy.Upstream { return nil }

func (genericProfile) prepareCall(_ context.Context, c *conversation) (func(), error) {
	c.mayAuthenticate = true
	return func() {}, nil
}
