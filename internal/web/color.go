package web

import (
	"fmt"
	"slices"

	"github.com/drover/drover/internal/job"
)

// selectColorClass returns the CSS color class for value, which is a state, a reason, a verdict or a severity.
func selectColorClass(value any) string {
	switch fmt.Sprint(value) {
	case "running", "pending", "claimed", "built":
		return "active"
	case "waiting", "stuck", "partial", "warning", "edited", "unclear-blocker", "backoff", "unready-label", "manual":
		return "attention"
	case "in-review":
		return "review"
	case "ready", "merged", "finished", "done", "passed", "green", "approved":
		return "good"
	case "failed", "stopped", "red", "critical", "cycle", "not passed":
		return "bad"
	}
	return "quiet"
}

// listRoleGroups returns the groups of roles that share a color, in execution order.
func listRoleGroups() []string {
	return []string{"study", "implement", "checks", "review", "fix", "specialist"}
}

func classifyRole(role string) string {
	switch r := job.Role(role); {
	case slices.Contains([]job.Role{job.Researcher, job.SpecWriter, job.Planner, job.Interviewer, job.Architect}, r):
		return "study"
	case r == job.Implementer:
		return "implement"
	case r == job.Reviewer:
		return "review"
	case r == job.Fixer:
		return "fix"
	case slices.Contains([]job.Role{job.TestWriter, job.SecurityAuditor, job.DocsWriter, job.LintFixer, job.A11yAuditor, job.PerfProfiler}, r):
		return "specialist"
	}
	return "checks"
}
