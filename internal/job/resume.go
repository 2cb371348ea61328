package job

import (
	"cmp"
	"time"

	"github.com/drover/drover/internal/board"
)

// Observation is the state of a job on the forge and in git, read before the job is resumed.
type Observation struct {
	IssuesClosed bool
	Reopened     []ReopenedIssue
	PullRequest  *PullRequestObservation // nil when there is none
	// Tip is the tip of the remote branch, or "" if the branch does not exist.
	Tip string
	// Ahead is set if Tip contains the record's head, and Behind if the head contains Tip.
	Ahead, Behind bool
	// BaseCommit is the merge base of Tip and the base, set if someone else has updated the branch.
	BaseCommit string
	// PushedChangesets lists the unintegrated changesets that a user has pushed after `drover checkout`.
	PushedChangesets []Changeset
	// MissingObjects lists the record's commits and trees that this machine does not have.
	MissingObjects []string
	BaseTip        string
	// BasePasses is set if the base that failed the checks at the merge gate has since passed them on this machine.
	BasePasses bool
	Parent     *ParentObservation
	// CompetingPullRequests lists the other open pull requests that close the job's issues, except those that a user chose
	// to ignore.
	CompetingPullRequests []int
	Issues                IssueObservation
	// Answer is a writer's answer from a comment, or nil.
	Answer *Answer
	// AnswerID is the ID of the comment that contains Answer.
	AnswerID string
	// NotPlanned is set if the job's primary issue was closed as not planned.
	NotPlanned bool
	Activity   Activity
	// PlanHasHoldLabel is set if the job's issue is a plan with a user-applied hold label.
	PlanHasHoldLabel bool
}

// ResumeOptions describes the circumstances in which a job is resumed.
type ResumeOptions struct {
	// ByUser is set for `drover run`, which also resumes a failed or stopped job.
	ByUser bool
	// Takeover is set if the previous lease holder died, so its unpushed changes may be lost.
	Takeover bool
}

// Resume applies obs, the external changes made while no process held the job's claim.
func (r *Record) Resume(obs Observation, opts ResumeOptions, policy Policy, now time.Time) {
	r.incrementRevision(now)
	r.resetTransientState()
	if opts.Takeover {
		r.invalidateStatusLabels()
	}
	r.LimitUSD = cmp.Or(policy.LimitUSD, r.LimitUSD)
	if opts.ByUser {
		r.MergeGate.ConsecutiveErrors = 0
	}
	r.syncPullRequest(obs.PullRequest)
	if r.Outcome != nil || r.detectExternalEnd(obs) {
		return
	}
	if !r.IsMergedIntoWrongBase() && !r.isPartitioning() {
		r.applyIssueChanges(obs.Issues)
	}
	r.updateCompetingPullRequests(obs.CompetingPullRequests)
	if obs.PlanHasHoldLabel {
		r.Plan.CanCreateParts = false
	}
	if obs.Answer != nil {
		if obs.AnswerID != "" {
			r.Feedback.HandledKeys = append(r.Feedback.HandledKeys, obs.AnswerID)
		}
		// An answer that has become invalid is ignored, like any invalid answer.
		_ = r.ApplyAnswer(*obs.Answer, policy, now)
		if r.Outcome != nil {
			return
		}
	}
	// A job without changes restarts from the current base tip, which may contain a fix.
	moved := obs.BaseTip != "" && obs.BaseTip != r.BaseCommit && obs.Tip == "" && !r.hasChanges() && r.Parent == nil
	if moved {
		r.BaseCommit, r.Head = obs.BaseTip, obs.BaseTip
	}
	if r.Halt != nil && (opts.ByUser || r.Halt.hasExpired(moved, now)) {
		r.clearHalt(obs.BaseTip)
	}
	if opts.ByUser && policy.MergeMode == ExplicitMerge {
		r.clearVeto()
	}
	// Apply the activity last: an unhandled stop or veto takes precedence over the command that resumes the job.
	r.applyActivity(obs.Activity, opts.ByUser, obs.BaseTip)
	if r.Question != nil && r.Question.Kind == AskBudget && !r.IsOverBudget(policy) {
		r.clearQuestion()
	}
	for _, push := range r.UnconfirmedPushes {
		if obs.Tip == push.Commit || obs.Ahead {
			PushResult{}.apply(r, push, policy)
		}
	}
	r.applyUserPush(obs)
	if !r.recoverMissingChanges(obs, opts) {
		// Without the head, no step that reads or moves the branch can run here.
		r.FailedStepKinds = listStepKindsWith(preservesWork)
		return
	}
	r.syncRemoteHead(obs)
	r.retryChecksOnNewBase(obs.BaseTip)
	if obs.BasePasses {
		r.MergeGate.FailingBase = ""
	}
	r.updateParent(obs.Parent)
	r.handleMissingBase(obs.BaseTip == "" && obs.Answer == nil)
	r.updatePullRequestSnapshot(obs.PullRequest, policy)
	if r.Halt != nil && r.Halt.State == Failed {
		r.FailedStepKinds = append(listStepKindsWith(preservesWork), WritePullRequest) // only `drover run` retries these steps
	}
	r.advanceState(policy)
}

// hasExpired reports whether the halt has ended without user action. newBase also ends an unexpected pause, since the
// new base may fix the cause.
func (h *Halt) hasExpired(newBase bool, now time.Time) bool {
	return h.DailyBudgetExhausted || h.State == Paused && (newBase && !h.Expected || !now.Before(h.Until))
}

func (r *Record) clearHalt(baseTip string) {
	// The base may have caused the check failures, so merge the new base first.
	if r.Halt.State == Failed && r.isImplemented() && r.Checks.PassedCommit != r.Head && baseTip != r.BaseCommit && r.Parent == nil {
		r.PendingBaseMerge = baseTip
	}
	r.Halt = nil
	r.cancelComments(CommentFailure)
	for _, t := range r.TasksInState(TaskFailed) {
		t.State, t.Reason = TaskPending, ""
	}
}

// resetTransientState clears the step state of a terminated process and preserves the usage of its steps.
func (r *Record) resetTransientState() {
	r.Usage = r.TotalUsage()
	r.Running, r.FailedStepKinds, r.MergeGate.Rejected = nil, nil, false
	r.IssueTracking.ReviewKey = ""
	// The write may have succeeded and been followed by a new takeover. If it left a draft, that draft is drover's.
	if r.isReclaimed() && r.PullRequest.UnconfirmedWrites > 0 {
		r.PullRequest.Reclaimed, r.PullRequest.DraftedByUser = false, false
	}
	r.RebaseOnto = "" // the base may have been restored; the next push checks again
}

func (r *Record) clearQuestion() {
	r.Question = nil
	r.cancelComments(CommentQuestion)
}

func (r *Record) syncPullRequest(p *PullRequestObservation) {
	if p == nil {
		return
	}
	if r.PullRequest == nil { // opened just before a crash, or manually
		r.PullRequest = &PullRequest{Number: p.Number, URL: p.URL, Draft: true}
		r.PullRequestText.Adopted = true
		if r.IsEpic() && r.Outcome == nil {
			r.enqueueComment(PendingComment{Kind: CommentPullRequestLink})
		}
	}
	r.PullRequest.Base, r.PullRequest.Closed = p.Base, p.State != board.PullRequestOpen && !p.MergedOutsideForge
}

func applyManualAnswer(r *Record, _ Answer, _ Policy) {
	if r.Question.Subject == SubjectRedo {
		r.resetToRemote()
	}
	r.BaseIsExplicit = r.BaseIsExplicit && r.Question.Subject != SubjectMissingBase
	if r.Question.Subject == SubjectWrongBase {
		r.MistargetedPullRequest, r.PullRequest, r.Takeover.Active = r.PullRequest.Number, nil, false
	}
	r.PullRequestSnapshot = (PullRequestSnapshot{})
	if r.Kind == PlanJob {
		r.Plan.NeedsSync = true
	}
}

// syncRemoteHead records commits that others have pushed to the branch. The commits are preserved, checked and
// reviewed like the job's own commits.
func (r *Record) syncRemoteHead(obs Observation) {
	switch {
	case obs.Tip == r.RemoteHead:
	case obs.Tip != "" && obs.Tip == obs.BaseCommit && r.RemoteHead != "":
		r.setOutcome(Outcome{State: Abandoned, Cause: "someone has reset its branch to the base"})
	case obs.Tip == "", obs.Behind && r.Head != r.RemoteHead:
		r.RemoteHead = obs.Tip
	case obs.Ahead || r.Head == cmp.Or(r.RemoteHead, r.BaseCommit):
		r.BaseCommit, r.Head, r.RemoteHead = cmp.Or(obs.BaseCommit, r.BaseCommit), obs.Tip, obs.Tip
		r.RemoteBaseCommit, r.MergeGate.Queued = r.BaseCommit, false
		r.startCITimer()
	default:
		r.UnmergedRemoteHead, r.UnmergedBaseCommit = obs.Tip, obs.BaseCommit
	}
	// A question about a previous head is obsolete.
	if q := r.Question; q != nil && q.Commit != r.Head && (q.Kind == AskCI || q.Kind == AskReview || q.Kind == AskGuard) {
		r.clearQuestion()
		r.Review.ConsecutiveRejections = 0
	}
}
