package job

import (
	"cmp"
	"maps"
	"slices"
)

// stepTrait is a set of properties of a step kind.
type stepTrait uint

const (
	runsChecks        stepTrait = 1 << iota // takes a check slot
	longRunning                             // is canceled by an interruption, although it takes no slot
	publishes                               // writes the job's state to the tracker or the code host
	needsLeaseRenewal                       // creates or rewrites content, which a process that has lost its lease must not do
	requiredForMerge                        // must succeed before a job in review is merged
	auxiliary                               // does not halt the job or block its merge by failing
	mayLeadToCall                           // can make an agent call necessary for a job in review
	preservesWork                           // moves finished work toward the remote
)

// stepSpec describes a step kind.
type stepSpec struct {
	role       Role   // the agent role that the step runs, if any
	statusText string // empty for a short-lived step
	traits     stepTrait
}

// stepSpecs has one row for each StepKind.
var stepSpecs = map[StepKind]stepSpec{
	Research:             {role: Researcher, statusText: "researching"},
	WriteSpec:            {role: SpecWriter, statusText: "specifying"},
	Implement:            {role: Implementer, statusText: "implementing"},
	ResolveConflict:      {role: Fixer, statusText: "resolving"},
	Integrate:            {traits: preservesWork},
	MergeRemote:          {traits: preservesWork},
	Scan:                 {traits: preservesWork},
	RewriteHistory:       {traits: preservesWork},
	Push:                 {statusText: "pushing", traits: preservesWork},
	Observe:              {traits: mayLeadToCall},
	Check:                {statusText: "checking", traits: runsChecks | mayLeadToCall},
	RunLint:              {statusText: "linting", traits: runsChecks},
	DetectOverlap:        {},
	Review:               {role: Reviewer, statusText: "reviewing"},
	RunSpecialist:        {},
	WriteLearnings:       {},
	Fix:                  {role: Fixer, statusText: "fixing"},
	WritePullRequest:     {statusText: "opening PR", traits: publishes | needsLeaseRenewal},
	TriageCI:             {statusText: "reading CI", traits: requiredForMerge | mayLeadToCall},
	PostReply:            {traits: publishes | requiredForMerge},
	MergeBase:            {traits: mayLeadToCall},
	Merge:                {statusText: "merging", traits: longRunning | requiredForMerge},
	Dequeue:              {traits: publishes},
	CheckParent:          {},
	Restack:              {statusText: "restacking", traits: mayLeadToCall},
	UpdateDependencyLine: {traits: publishes | auxiliary},
	ProposePartition:     {role: Planner, statusText: "planning"},
	ApplyPartition:       {traits: needsLeaseRenewal},
	SyncPlan:             {traits: needsLeaseRenewal},
	CreatePart:           {traits: needsLeaseRenewal},
	DeleteBranch:         {traits: publishes},
	ClosePullRequest:     {traits: publishes},
	CloseIssues:          {traits: publishes},
	Label:                {traits: publishes | auxiliary},
	CreateIssue:          {traits: publishes | auxiliary},
	Comment:              {traits: publishes | auxiliary},
}

// ListStepKinds returns every step kind, sorted.
func ListStepKinds() []StepKind { return slices.Sorted(maps.Keys(stepSpecs)) }

func listStepKindsWith(trait stepTrait) []StepKind {
	return slices.DeleteFunc(ListStepKinds(), func(k StepKind) bool { return !k.has(trait) })
}

func (k StepKind) has(trait stepTrait) bool { return stepSpecs[k].traits&trait != 0 }

// Role returns the agent role that s runs, or "" if s runs no agent.
func (s Step) Role() Role {
	if s.Kind == RunSpecialist {
		return s.Specialist
	}
	return stepSpecs[s.Kind].role
}

// StatusText returns a short description of the step for display, or "" for a short-lived step.
func (s Step) StatusText() string { return cmp.Or(stepSpecs[s.Kind].statusText, string(s.Specialist)) }

// IsCall reports whether the step runs an agent.
func (s Step) IsCall() bool { return s.Role() != "" }

// IsCheck reports whether the step runs the checks or the linter.
func (s Step) IsCheck() bool { return s.Kind.has(runsChecks) }

// NeedsSlot reports whether the step counts against the concurrency limit for agent calls or for checks.
func (s Step) NeedsSlot() bool { return s.IsCall() || s.IsCheck() }

// IsLongRunning reports whether the step may take long, and so is canceled when the job is interrupted.
func (s Step) IsLongRunning() bool { return s.NeedsSlot() || s.Kind.has(longRunning) }

// IsPublishing reports whether the step publishes the job's state.
func (s Step) IsPublishing() bool { return s.Kind.has(publishes) }

// RequiresLeaseRenewal reports whether the lease must be renewed immediately before the step.
func (s Step) RequiresLeaseRenewal() bool { return s.Kind.has(needsLeaseRenewal) }

// MayLeadToCall reports whether the step can make an agent call necessary for a job in review.
func (s Step) MayLeadToCall() bool { return s.Kind.has(mayLeadToCall) }
