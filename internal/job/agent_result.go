package job

import (
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/partition"
)

// AgentStatus is the status that an agent reports for a call. The diff and the checks take precedence.
type AgentStatus string

// AgentStatus values.
const (
	Done     AgentStatus = "done"
	Partial  AgentStatus = "partial"
	Blocked  AgentStatus = "blocked"
	NoChange AgentStatus = "no_change"
)

// Changeset is the tree that an agent call produced in its workspace. The zero value means no change.
type Changeset struct {
	Tree         string `json:"tree"`
	ParentCommit string `json:"on"` // the commit that the call started from
}

// AgentResult is the result of every step that runs an agent.
type AgentResult struct {
	Changeset    Changeset
	OmittedFiles []OmittedFile
	RefusedHosts []string

	// At most one of Failure, Outage and Interrupted is set. If none is set, the agent returned a valid result.
	Failure     string
	Outage      *Outage
	Interrupted bool

	Status                        AgentStatus
	Summary                       string
	Findings                      []Finding
	BlockingQuestion              string // must be answered before the agent can continue
	OutOfScopeFindings, Learnings []Note

	Oversize bool // BlockingQuestion reports that the work is too large for one change

	// From a planner.
	Parts []partition.Part
	// Title is an issue title for the interviewer and the architect. For other roles, Title and Description update the
	// pull request.
	Title, Description string
	// Subject is the first line of the commit message for Changeset.
	Subject string

	// From a fixer.
	Replies []FeedbackReply

	// From a reviewer.
	Flags []Flag
	Veto  string // quotation of a maintainer's request not to merge

	// From a researcher.
	Files                    []string
	TaskFiles                []TaskFiles
	BlockedBy                []board.Ref
	Questions                []ClarificationQuestion
	Signals                  []Signal
	Conventions, BlastRadius string
}

// Outage describes a temporary unavailability of the agent that the job did not cause.
type Outage struct {
	Cause      string
	RetryAfter time.Duration
	// Expected is set if the outage ends without user action.
	Expected             bool
	DailyBudgetExhausted bool
}

func (c AgentResult) apply(r *Record, s Step, _ Policy) {
	if o := c.Outage; o != nil {
		r.setHalt(Halt{State: Paused, Cause: o.Cause, Expected: o.Expected, DailyBudgetExhausted: o.DailyBudgetExhausted, Until: r.UpdatedAt.Add(o.RetryAfter)})
	}
	if c.BlockingQuestion != "" && (s.Kind == Review || s.Kind == RunSpecialist) {
		// The question blocks approval like any warning. The fixer resolves the question or escalates to a user.
		c.Findings = append(c.Findings, Finding{Severity: Warning, Message: c.BlockingQuestion + " If the issue and the code do not settle this, raise it as a discovery."})
		c.BlockingQuestion, c.Oversize = "", false
	}
	r.recordNotes(c)
	r.RefusedHosts, c.Failure = MergeHosts(r.RefusedHosts, c.RefusedHosts), AppendRefusedHosts(c.Failure, c.RefusedHosts)
	r.OmittedFiles = MergeOmitted(r.OmittedFiles, c.OmittedFiles)
	r.handleOversize(s, c)
	r.updatePullRequestText(s, c)
	map[StepKind]func(Step, AgentResult){
		Research: r.applyResearchResult, WriteSpec: r.applySpecResult, Implement: r.applyTaskResult, ResolveConflict: r.applyTaskResult,
		Review: r.applyReviewResult, Fix: r.applyFixResult, RunSpecialist: r.applySpecialistResult, ProposePartition: r.applyProposalResult,
	}[s.Kind](s, c)
}

// isAborted reports whether the call was interrupted or hit an outage, so that the result is inconclusive.
func (c AgentResult) isAborted() bool { return c.Interrupted || c.Outage != nil }

// blockingReason returns the agent's reason for not finishing, or "".
func (c AgentResult) blockingReason() string {
	switch {
	case c.BlockingQuestion != "":
		return c.BlockingQuestion
	case c.Status == Blocked || c.Status == Partial:
		return c.describeStatus()
	}
	return ""
}

var statusDescriptions = map[AgentStatus]string{Blocked: "the agent is blocked", Partial: "the agent did only part of it", NoChange: "the agent found nothing to change"}

// describeOmitted lists c.OmittedFiles for the report of a call that changed nothing, since the omissions may be the
// cause.
func (c AgentResult) describeOmitted() string {
	if len(c.OmittedFiles) == 0 {
		return ""
	}
	return "\nIt wrote these files, which are not committed:\n" + FormatOmittedFiles(c.OmittedFiles)
}

// describeNoChange reports a repair that changed no file.
func (c AgentResult) describeNoChange() string {
	if c.Summary == "" {
		return "changed no file, and gave no reason." + c.describeOmitted()
	}
	return "changed no file. It says: " + c.Summary + c.describeOmitted()
}

func (c AgentResult) describeStatus() string {
	text := statusDescriptions[c.Status] + ": " + c.Summary
	if c.Summary == "" {
		text = statusDescriptions[c.Status] + ", and gave no reason"
	}
	return strings.TrimSpace(AppendRefusedHosts(text, c.RefusedHosts) + "\n" + formatList(c.Findings))
}

// maxInvalidResults is the number of consecutive calls without a usable result at which the job fails.
const maxInvalidResults = 2

// recordInvalidResult increments count, and fails the job with cause when count reaches maxInvalidResults.
func (r *Record) recordInvalidResult(count *int, cause string) {
	*count++
	if *count >= maxInvalidResults {
		*count = 0
		r.markFailed(cause)
	}
}
