// Package job defines a job's record and state machine. It does no I/O.
//
// A job is the unit of work that is merged as one pull request: a graph of tasks and the branch that collects their
// commits. Record holds all job state, and four operations advance the record:
//
//	Next    returns the steps that can start now
//	Begin   records that a step is about to run
//	Finish  applies the result of a step
//	Resume  applies the external changes made while the job was idle
//
// There is no phase variable. Each phase compares the desired state with the recorded state (is the head checked?
// reviewed? pushed? do the labels match?) and returns a step if they differ. A new commit from any source is therefore
// scanned, checked and reviewed automatically, and an interrupted step is returned again.
package job

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/convention"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/textutil"
)

// Version is the format version of a Record, in the store and in claims.
const Version = 2

// Kind is the purpose of a job.
type Kind string

// The kinds of job.
const (
	// ChangeJob implements its tasks on a branch.
	ChangeJob Kind = ""
	// PlanJob maintains a plan. It has Record.Plan, and no tasks and no branch.
	PlanJob Kind = "plan"
	// PartitionJob only resolves the partition question, and implements nothing.
	PartitionJob Kind = "partition"
)

// Record is the complete state needed to resume a job on any machine. Its strings have secrets redacted, and it
// contains no issue bodies.
type Record struct {
	Version int `json:"version"`
	// LeaseID changes each time the job is claimed, and Revision counts modifications. Of two copies with the same
	// LeaseID, the copy with the higher Revision is newer.
	LeaseID   string    `json:"lease_id"`
	Revision  int       `json:"revision"`
	UpdatedAt time.Time `json:"updated_at"`
	// Epoch orders the leases on one machine, so that a process resuming from a long suspension does not overwrite a newer
	// record.
	Epoch int `json:"epoch,omitempty"`

	Kind          Kind           `json:"kind,omitempty"`
	Issue         issue.Key      `json:"issue"` // the issue, the epic, or the first issue of a batch
	Title         string         `json:"title,omitempty"`
	StartedAt     time.Time      `json:"started_at,omitzero"`
	ClaimedIssues []ClaimedIssue `json:"claimed_issues"`
	Tasks         []Task         `json:"tasks,omitempty"`
	Epic          *Epic          `json:"epic,omitempty"`
	// LimitUSD is the per-issue budget from the --cost-limit flag. It persists when another process resumes the job.
	LimitUSD float64 `json:"limit_usd,omitempty"`
	// Plan is set if the job's issue is a plan. PartOf is the plan's issue number if the job's issue is a part.
	Plan         *Plan         `json:"plan,omitempty"`
	PartOf       issue.Key     `json:"part_of,omitempty"`
	Partition    *Partition    `json:"partition,omitempty"`
	Parent       *Parent       `json:"parent,omitempty"`
	FormerParent *FormerParent `json:"former_parent,omitempty"`
	// IsBaseFix is set for the job that repairs a failing base branch.
	IsBaseFix    bool `json:"is_base_fix,omitempty"`
	AttemptStats      // carried over from earlier attempts

	Base   string `json:"base,omitempty"`
	Branch string `json:"branch,omitempty"`
	// BaseIsExplicit is set if Base came from `base` or --base. FormerBase is the value of Base before a rename.
	BaseIsExplicit bool   `json:"base_is_explicit,omitempty"`
	FormerBase     string `json:"former_base,omitempty"`
	Commits

	Checkout *Checkout `json:"checkout,omitempty"`

	Running []Step `json:"running,omitempty"`
	// FailedStepKinds lists the kinds of step that failed and wait for the next Resume.
	FailedStepKinds []StepKind `json:"failed_step_kinds,omitempty"`
	// LabelsApplied is set once the issues are labeled as claimed. No agent call starts earlier.
	LabelsApplied bool `json:"labels_applied,omitempty"`

	Collisions    Collisions    `json:"collisions,omitzero"`
	Confirmations Confirmations `json:"confirmations,omitzero"`
	// Amendments lists the changes that users requested after seeing the work.
	Amendments  []string        `json:"amendments,omitempty"`
	Guards      GuardState      `json:"guards,omitzero"`
	Checks      CheckState      `json:"checks,omitzero"`
	Lint        LintState       `json:"lint,omitzero"`
	Review      ReviewState     `json:"review,omitzero"`
	Specialists SpecialistRound `json:"specialists,omitzero"`
	Repair      *Repair         `json:"repair,omitempty"`
	PullRequest *PullRequest    `json:"pull_request,omitempty"`
	// MistargetedPullRequest is a pull request that was merged into a branch other than the base, and is ignored.
	MistargetedPullRequest int                 `json:"mistargeted_pull_request,omitempty"`
	PullRequestSnapshot    PullRequestSnapshot `json:"pull_request_snapshot,omitzero"`
	CI                     CIState             `json:"ci,omitzero"`
	Feedback               FeedbackState       `json:"feedback,omitzero"`
	IssueTracking          IssueTracking       `json:"issue_tracking,omitzero"`
	HoldState              HoldState           `json:"hold_state,omitzero"`
	Takeover               Takeover            `json:"takeover,omitzero"`
	Consent                MergeConsent        `json:"consent,omitzero"`
	PullRequestText        PullRequestText     `json:"pull_request_text,omitzero"`
	Convention             convention.Rules    `json:"convention,omitzero"` // as of the latest commit
	MergeGate              MergeGate           `json:"merge_gate,omitzero"`
	PendingComments        []PendingComment    `json:"pending_comments,omitempty"`
	OutOfScopeFindings     []OutOfScopeFinding `json:"out_of_scope_findings,omitempty"`
	Learnings              []Note              `json:"learnings,omitempty"`
	OmittedFiles           []OmittedFile       `json:"omitted_files,omitempty"`
	// RefusedHosts lists the destinations that the sandbox refused to the job's calls and checks.
	RefusedHosts []string `json:"refused_hosts,omitempty"`

	Question *Question `json:"question,omitempty"`
	Halt     *Halt     `json:"halt,omitempty"`
	Outcome  *Outcome  `json:"outcome,omitempty"`
}

// AttemptStats holds the totals over all attempts on an issue.
type AttemptStats struct {
	Attempt        int     `json:"attempt"`
	Failures       int     `json:"failures,omitempty"` // attempts that failed without producing changes
	Usage          Usage   `json:"usage,omitzero"`
	RaisedLimitUSD float64 `json:"raised_limit_usd,omitempty"` // the total cost limit that a user has approved
	Released       bool    `json:"released,omitempty"`         // previous branches and pull requests are ignored
}

// Commits holds the commit IDs that define the state of the job's branch.
type Commits struct {
	BaseCommit string `json:"base_commit,omitempty"` // the base branch commit on which the branch is based
	Head       string `json:"head,omitempty"`        // the branch tip in the lease holder's mirror
	RemoteHead string `json:"remote_head,omitempty"` // the branch tip on the remote
	// RemoteBaseCommit is the value of BaseCommit for RemoteHead.
	RemoteBaseCommit string `json:"remote_base_commit,omitempty"`
	// ParentCommits lists the values of BaseCommit while the job was stacked. A rebase excludes their history.
	ParentCommits []string `json:"parent_commits,omitempty"`
	// PendingBaseMerge is a base tip that must be merged into the branch before the checks run.
	PendingBaseMerge string `json:"pending_base_merge,omitempty"`
	// RebaseOnto is the tip of a base that was force-pushed before the job's first push. The job's commits must be rebased
	// onto this tip.
	RebaseOnto string `json:"rebase_onto,omitempty"`
	// UnconfirmedPushes lists the pushes that may have succeeded although no response was received.
	UnconfirmedPushes []Step `json:"unconfirmed_pushes,omitempty"`
	// UnmergedRemoteHead is a tip that someone else pushed and that Head does not contain yet.
	UnmergedRemoteHead string `json:"unmerged_remote_head,omitempty"`
	// UnmergedBaseCommit is the merge base of UnmergedRemoteHead and the base branch.
	UnmergedBaseCommit string `json:"unmerged_base_commit,omitempty"`
}

// Policy holds the settings of the state machine. The settings come from the running command and are not stored in the
// record, so that a changed setting applies immediately.
type Policy struct {
	Setup              string
	Checks             []string
	Lint               string
	DisabledRoles      []Role
	LimitUSD           float64 // --cost-limit, if given
	PerIssueUSD        float64
	Backoff            time.Duration
	MergeMode          MergeMode
	BaseFix            bool
	Stack              bool
	CIGrace, CITimeout time.Duration
	PullRequestPrefix  board.PullRequestPrefix
	// Interactive is set if a user is at the terminal. PrepareOnly is set if jobs stop after research.
	Interactive, PrepareOnly bool
}

// State is the overall state of a job.
type State string

// The states of a job.
const (
	Running   State = "running"
	Waiting   State = "waiting"
	Paused    State = "paused"
	InReview  State = "in-review"
	Merged    State = "merged"
	Failed    State = "failed"
	Stopped   State = "stopped"
	Abandoned State = "abandoned"
	// Completed is the final state of a job with nothing to merge: a partition-only job or a plan job.
	Completed State = "done"
	// Deferred is the final state of a job whose research found an open blocker.
	Deferred State = "put-back"
)

// State derives the job's state from the record.
func (r *Record) State() State {
	switch {
	case r.Outcome != nil:
		return r.Outcome.State
	case r.Question != nil:
		return Waiting
	case r.Halt != nil:
		return r.Halt.State
	case r.IsApproved() && r.isPullRequestCurrent():
		return InReview
	}
	return Running
}

// Cause returns the reason why the job halted or ended, or "".
func (r *Record) Cause() string {
	switch {
	case r.Outcome != nil:
		return r.Outcome.Cause
	case r.Halt != nil:
		return r.Halt.Cause
	}
	return ""
}

// Issues returns the numbers of the claimed issues, the primary issue first.
func (r *Record) Issues() []issue.Key {
	keys := make([]issue.Key, len(r.ClaimedIssues))
	for i, m := range r.ClaimedIssues {
		keys[i] = m.Issue
	}
	return keys
}

// IsEpic reports whether the job's primary issue is an epic. The epic has no Task entry.
func (r *Record) IsEpic() bool { return r.Epic != nil }

// Clone returns a deep copy.
func (r *Record) Clone() *Record {
	var c Record
	data, err := json.Marshal(r)
	if err == nil {
		err = json.Unmarshal(data, &c)
	}
	if err != nil {
		panic(fmt.Sprintf("cannot copy a job's record through JSON: %v", err))
	}
	return &c
}

// Redact returns a copy of the record that is safe to store in a claim. The output of checks and CI is removed, so
// another machine runs them again.
func (r *Record) Redact(privateDirs textutil.PathAliases) *Record {
	if r.HasEnded() {
		return r.buildTombstone()
	}
	c := r.Clone()
	c.Lint.Log = ""
	for i := range c.Tasks {
		c.Tasks[i].Reason = privateDirs.Replace(c.Tasks[i].Reason)
	}
	if c.Halt != nil {
		c.Halt.Cause = privateDirs.Replace(c.Halt.Cause)
	}
	if c.Outcome != nil {
		c.Outcome.Cause = privateDirs.Replace(c.Outcome.Cause)
	}
	if c.Repair != nil && (c.Repair.Cause == FailedChecks || c.Repair.Cause == FailedCI) {
		c.Repair.Detail, c.Repair.Stale = "", true
	}
	return c
}

func (r *Record) isRunning(kinds ...StepKind) bool {
	return slices.ContainsFunc(r.Running, func(s Step) bool { return slices.Contains(kinds, s.Kind) })
}

func (r *Record) incrementRevision(now time.Time) {
	r.clampTimestamps(now)
	r.Revision++
	r.UpdatedAt = now.UTC()
}
