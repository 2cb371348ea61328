package runner

import (
	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
)

// Spec is the input of one agent call.
type Spec struct {
	ID     string // the same when the call is repeated after a crash
	Job    issue.Key
	Issue  issue.Key
	Role   job.Role
	Prompt string `json:"Brief"`

	Base   string        // the trusted commit that the job started from
	Commit string        // the starting commit, unless Draft is set
	Draft  job.Changeset // the changeset of an earlier call to continue from
	// DraftIsMerge is set if Draft is the result of a git merge and not of a call.
	DraftIsMerge bool
	// ResolvesConflicts is set for every call of a conflict resolution, including one that continues an earlier call.
	ResolvesConflicts bool `json:",omitempty"`
	Refs              git.CloneRefs
	// Attachments is a tree without subdirectories that holds the issue's attachments, or "".
	Attachments string `json:",omitempty"`

	IsBaseFix bool `json:"MendsBase"` // the base is known to be broken
	BudgetUSD float64

	// Attempt is the job's attempt at its issue. It is only recorded, and is not sent to a worker.
	Attempt int `json:"-"`
	// Binding is set by the Runner that New returns. A worker selects its own.
	Binding AgentBinding `json:"-"`

	// recoveredResult is the result of a killed call whose files are still in its workspace.
	recoveredResult *prompt.Result
}

// Outcome is the output of a call. At most one of Failure, Outage and Interrupted is set; if none is, Result is
// valid. Changeset and Usage are always valid.
type Outcome struct {
	Changeset    job.Changeset `json:"Work"`
	Usage        job.Usage     `json:"Spend"`
	Result       prompt.Result
	Omitted      []job.OmittedFile // files that the agent wrote but Changeset does not contain
	RefusedHosts []string

	Failure     string
	Outage      *agent.Outage
	Interrupted bool
}

func (o Outcome) String() string {
	switch {
	case o.Interrupted:
		return "interrupted"
	case o.Outage != nil:
		return "paused: " + string(o.Outage.Kind)
	case o.Failure != "":
		return "failed: " + o.Failure
	}
	return string(o.Result.Status)
}

// Outage kinds that drover itself raises. Like agent outages, they do not count as failures of an issue.
const (
	OutageDailyBudget agent.OutageKind = "day_spent"
	OutageSetup       agent.OutageKind = "setup"
	OutageService     agent.OutageKind = "service"
)

// hasAgentOutage reports whether o has an outage of the agent, and not one that drover raised.
func (o Outcome) hasAgentOutage() bool {
	return o.Outage != nil && o.Outage.Kind != OutageDailyBudget && o.Outage.Kind != OutageSetup && o.Outage.Kind != OutageService
}
