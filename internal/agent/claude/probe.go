package claude

import (
	"encoding/json"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/endpoint"
	"github.com/drover/drover/internal/agent/internal/modelproxy"
)

// CheckSetup locates the program and describes the login that is billed.
func (a *Agent) CheckSetup(string) (string, error) {
	if _, err := npmProduct.Locate(a.argv); err != nil {
		return "", err
	}
	l, err := a.loadLogin()
	if err == nil && l.description == "" && !a.hasManagedSettings() && !npmProduct.IsWrapper(a.argv) {
		err = errNoLogin
	}
	if l.exposureReason != "" {
		return modelproxy.DescribeExposure(l.description, l.exposureReason), err
	}
	return l.description, err
}

// ProbeVersion implements agent.Prober. If drover finds no login, it queries Claude Code, because a wrapper or
// managed settings may provide one.
func (a *Agent) ProbeVersion(run agent.ProgramRunner) (string, error) {
	program, err := npmProduct.Locate(a.argv)
	if err != nil {
		return "", err
	}
	program.ReadPaths = append(program.ReadPaths, a.listManagedPaths()...)
	version, err := run(program.WithArgs("--version"))
	l, loginErr := a.loadLogin()
	if err != nil || loginErr != nil || l.description != "" {
		return version, err
	}
	l.variables.ApplyTo(&program)
	endpoint.Allow(&program, listEndpoints(l.variables)...)
	// The command exits with 1 if there is no login. A version without the command rejects --json, so the arguments are
	// never used as a prompt.
	output, _ := run(program.WithArgs("auth", "status", "--json"))
	var status struct {
		LoggedIn                *bool
		AuthMethod, APIProvider string
	}
	switch {
	case json.Unmarshal([]byte(output), &status) != nil || status.LoggedIn == nil:
		return version + "; it does not say which login it has", nil
	case !*status.LoggedIn:
		return "", errNoLogin
	}
	return version + "; it has a login of its own (" + status.AuthMethod + ", " + status.APIProvider + "), which the agent's commands can read", nil
}
