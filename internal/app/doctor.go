package app

import (
	"github.com/drover/drover/internal/agent/mcpconfig"
	"github.com/drover/drover/internal/doctor"
	"github.com/drover/drover/internal/job"
)

// NewDoctor returns the Doctor for the repository.
func (r *Repository) NewDoctor() *doctor.Doctor {
	d := &doctor.Doctor{
		Config: r.Settings.Config, Checkout: r.Settings.Checkout, TempDir: r.State.Path, Forge: r.Forge, DetectLabels: r.DetectLabels,
		Mirror: r.Mirror, Claims: r.Services.Jobs.Claims, BaseResolver: r.Services.BaseResolver, Checks: r.Services.Checks,
		LocalRunner: r.localRunner, Agents: r.agents, AgentSummary: r.DescribeAgents(), Secrets: r.Redactor.Secrets,
	}
	if wrapped, ok := r.agents.Roles[job.Implementer].Agent.(*mcpconfig.Agent); ok {
		d.MCPServers = wrapped.ListServerNames()
	}
	if r.fleet != nil {
		d.Fleet = r.fleet
	}
	return d
}
