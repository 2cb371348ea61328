package job

import "slices"

// Role identifies the function of an agent in a call.
type Role string

// Role values.
const (
	Researcher      Role = "researcher"
	SpecWriter      Role = "spec-writer"
	Planner         Role = "planner"
	Interviewer     Role = "interviewer"
	Architect       Role = "architect"
	Implementer     Role = "implementer"
	Reviewer        Role = "reviewer"
	Fixer           Role = "fixer"
	TestWriter      Role = "test-writer"
	SecurityAuditor Role = "security-auditor"
	DocsWriter      Role = "docs-writer"
	LintFixer       Role = "lint-fixer"
	A11yAuditor     Role = "a11y-auditor"
	PerfProfiler    Role = "perf-profiler"
)

// Roles lists every agent role.
var Roles = []Role{Researcher, SpecWriter, Implementer, Reviewer, Fixer, TestWriter, SecurityAuditor, DocsWriter, LintFixer, A11yAuditor, PerfProfiler, Planner, Interviewer, Architect}

// ReportsFindings reports whether the role's result is an assessment in the form of a list of findings.
func (r Role) ReportsFindings() bool {
	return r == Reviewer || r == SecurityAuditor || r == A11yAuditor || r == PerfProfiler
}

// IsReadOnly reports whether the role's file changes are discarded.
func (r Role) IsReadOnly() bool {
	return r.ReportsFindings() || slices.Contains([]Role{Researcher, SpecWriter, Planner, Interviewer, Architect}, r)
}

// IsSpecialist reports whether the role runs in the specialist round.
func (r Role) IsSpecialist() bool {
	return slices.Contains([]Role{TestWriter, SecurityAuditor, DocsWriter, LintFixer, A11yAuditor, PerfProfiler}, r)
}

// NeedsSetup reports whether the role runs the project's code, and so gets setup and the services.
func (r Role) NeedsSetup() bool { return !r.IsReadOnly() || r.ReportsFindings() || r == Researcher }
