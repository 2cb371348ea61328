package job

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/guard"
)

// SpecialistRound is the round of specialist calls that follows a job's first approving review. The security auditor
// repeats it whenever the code has changed.
type SpecialistRound struct {
	Started  bool `json:"started,omitempty"`
	Finished bool `json:"finished,omitempty"` // all specialists have reported, and their findings are forwarded
	// Unpushed is set while a specialist's changes are on the branch but not on the remote.
	Unpushed bool         `json:"unpushed,omitempty"`
	List     []Specialist `json:"list,omitempty"`
	Audit    AuditState   `json:"audit,omitzero"`
}

// Specialist is the state of one role in a SpecialistRound.
type Specialist struct {
	Role               Role      `json:"role"`
	Reported           bool      `json:"reported,omitempty"`
	Changeset          Changeset `json:"changeset,omitzero"` // integrated once Reported is set
	Changed            bool      `json:"changed,omitempty"`
	Subject            string    `json:"subject,omitempty"`
	Summary            string    `json:"summary,omitempty"`
	Findings           []Finding `json:"findings,omitempty"`
	Forwarded          bool      `json:"forwarded,omitempty"` // an earlier round has handled Findings
	Attempts           int       `json:"attempts,omitempty"`
	InvalidResultCount int       `json:"invalid_result_count,omitempty"`
}

// LearningsWriter is the pseudo-role under which drover commits the job's learnings in the specialist round.
const LearningsWriter Role = "learnings"

// Specialist returns the specialist with the given role, or nil.
func (r *Record) Specialist(role Role) *Specialist {
	if i := slices.IndexFunc(r.Specialists.List, func(s Specialist) bool { return s.Role == role }); i >= 0 {
		return &r.Specialists.List[i]
	}
	return nil
}

// Areas lists the areas of all the job's issues.
func (r *Record) Areas() []string {
	var areas []string
	for _, m := range r.ClaimedIssues {
		if r.Task(m.Issue) != nil || m.Issue == r.Issue && r.Epic != nil {
			areas = append(areas, r.Analysis(m.Issue).Areas...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(areas)))
}

// listRequiredSpecialists returns the specialist roles that the change requires.
func (r *Record) listRequiredSpecialists(policy Policy) []Role {
	areas := r.Areas()
	contract := slices.ContainsFunc(r.TasksInState(TaskFinished), func(t *Task) bool { return t.hasSignal(Contract) })
	var roles []Role
	for _, trigger := range []struct {
		role Role
		when bool
	}{
		{TestWriter, r.Guards.ChangesCode},
		{SecurityAuditor, r.Guards.ChangesCode},
		{DocsWriter, r.hasFlag(PublicBehavior, Architecture, BreakingChange) || contract && r.Guards.ChangesCode},
		{LintFixer, r.Lint.Failed && !r.Lint.Environmental},
		{A11yAuditor, slices.Contains(areas, "ui") || slices.Contains(areas, "a11y")},
		{PerfProfiler, slices.Contains(areas, "performance") || r.hasFlag(HotPath)},
		{LearningsWriter, len(r.Learnings) > 0},
	} {
		if trigger.when && !slices.Contains(policy.DisabledRoles, trigger.role) {
			roles = append(roles, trigger.role)
		}
	}
	return roles
}

// advanceSpecialists starts the round once the head is reviewed and linted, and forwards the blocking findings to the
// fixer once all specialists have finished.
func (r *Record) advanceSpecialists(policy Policy) {
	round := &r.Specialists
	if !round.Started && r.isReviewed() && !r.isRunning(Review) && r.isLinted(policy) {
		round.Started, round.Audit.CodeDigest = true, r.Guards.CodeDigest
		for _, role := range r.listRequiredSpecialists(policy) {
			round.List = append(round.List, Specialist{Role: role})
		}
	}
	if !r.hasActiveSpecialists() || r.Repair != nil || slices.ContainsFunc(round.List, func(s Specialist) bool { return !s.Reported || s.Changeset != Changeset{} }) {
		return
	}
	round.Finished = true
	r.forwardSpecialistFindings()
}

func (r *Record) forwardSpecialistFindings() {
	round := &r.Specialists
	var blocking []Finding
	for _, s := range round.List {
		if !s.Forwarded {
			blocking = append(blocking, FilterBlocking(s.Findings)...)
		}
	}
	if len(blocking) == 0 {
		round.Audit.RejectionCount = 0
		return
	}
	// The reviewer verifies that the findings are fixed, even if the fixer changes nothing.
	r.Review.ApprovedCommit, r.Review.EquivalentCommit, r.Review.Findings = "", "", blocking
	r.Review.BlockingFindingCount += len(blocking)
	if round.Audit.RejectionCount++; round.Audit.RejectionCount < maxConsecutiveRejections {
		r.Repair = r.Review.newRepair()
		return
	}
	round.Audit.RejectionCount, r.Review.ConsecutiveRejections = 0, maxConsecutiveRejections // stopForReview raises the question
}

// hasActiveSpecialists reports whether the specialist round is in progress. Checks and review wait for the round to
// finish, so that they run once for all specialists' changes.
func (r *Record) hasActiveSpecialists() bool { return r.Specialists.Started && !r.Specialists.Finished }

func listSpecialistSteps(r *Record, _ Policy) []Step {
	var steps []Step
	for _, s := range r.Specialists.List {
		if s.Role == LearningsWriter && !s.Reported {
			steps = append(steps, Step{Kind: WriteLearnings})
		} else if !s.Reported {
			steps = append(steps, Step{Kind: RunSpecialist, Specialist: s.Role, Attempt: s.Attempts})
		}
	}
	return steps
}

func (r *Record) applySpecialistResult(step Step, c AgentResult) {
	s := r.Specialist(step.Specialist)
	s.Attempts++
	s.Changeset = c.Changeset
	if c.isAborted() {
		return
	}
	failure := c.Failure
	if s.Role.ReportsFindings() && len(FilterBlocking(c.Findings)) == 0 {
		failure = cmp.Or(failure, c.blockingReason())
	}
	if failure != "" {
		r.recordInvalidResult(&s.InvalidResultCount, fmt.Sprintf("the %s failed: %s", s.Role, failure))
		return
	}
	s.Reported, s.Subject, s.Summary = true, c.Subject, cmp.Or(c.blockingReason(), c.Summary)
	for _, f := range c.Findings {
		f.Message = fmt.Sprintf("%s (%s)", f.Message, s.Role)
		s.Findings = append(s.Findings, f)
	}
	if c.Status == Blocked {
		s.Changeset = Changeset{}
	}
}

// WriteLearningsResult is the result of WriteLearnings. Changeset adds the learnings file, and is zero if the
// repository stores no learnings.
type WriteLearningsResult struct {
	Changeset Changeset
	// SelfAuthored lists the violations that the file would cause if an agent had written it.
	SelfAuthored []guard.Violation
}

func (l WriteLearningsResult) apply(r *Record, _ Step, _ Policy) {
	s := r.Specialist(LearningsWriter)
	s.Reported, s.Changeset = true, l.Changeset
	r.Guards.SelfAuthored = l.SelfAuthored
}
