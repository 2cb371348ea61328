package runner

import (
	"slices"

	"github.com/drover/drover/internal/job"
)

// ListBindings lists the distinct agent bindings, including the fallback.
func (a Agents) ListBindings() (bindings []AgentBinding) {
	for _, role := range job.Roles {
		if c := a.Roles[role]; !slices.Contains(bindings, c) {
			bindings = append(bindings, c)
		}
	}
	if a.HasFallback() && !slices.Contains(bindings, a.Fallback) {
		bindings = append(bindings, a.Fallback)
	}
	return bindings
}

// CheckSetup locates each agent's program without running it, and lists the logins that will be billed.
func (a Agents) CheckSetup() (logins []string, err error) {
	for _, c := range a.ListBindings() {
		login, err := c.Agent.CheckSetup(c.Model)
		if err != nil {
			return nil, err
		}
		if login != "" && !slices.Contains(logins, login) {
			logins = append(logins, login)
		}
	}
	return logins, nil
}
