package simulation_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// checkFinalInvariants checks the final state of all jobs and issues, once the simulation is quiescent.
func (w *fixture) checkFinalInvariants() {
	observer, openJobs := &simProcess{fixture: w, startedAt: time.Now(), holders: map[issue.Key]*jobHolder{}}, 0
	for _, key := range w.forgeState.listIssueNumbers() {
		if j := w.jobs[key]; j != nil && w.jobsByIssue[key] == j && key != issue.FromNumber(planIssueNumber) && !w.isSuperseded(j) {
			observer.holderForIssue(key).checkFinalState()
			if j.latestRecord.Outcome == nil {
				openJobs++
			}
		}
	}
	for _, key := range w.forgeState.listIssueNumbers() {
		item := w.forgeState.issues[key]
		if openJobs < w.limits.MaxOpen && w.isReady(item) {
			w.recordViolation(invariantReadyIssueClaimed, "#%s is left", key)
		}
		if item.State != board.Open && slices.ContainsFunc(statusLabels.Statuses(), item.HasLabel) {
			w.recordViolation(invariantLabelsMatchJob, "#%s is closed, and has %v", key, item.Labels)
		}
		if key == issue.FromNumber(planIssueNumber) {
			w.checkFinalPlan(openJobs < w.limits.MaxOpen)
		} else if item.State == board.Closed && len(item.Children) == 0 && !w.isTaskFinished(w.remote.ResolveRef(baseRef), key) {
			w.recordViolation(invariantClosedIssueMerged, "the base lacks #%s", key)
		}
	}
}

// isSuperseded reports whether a later job has included the issue of j. Without atomic push, the later job may never
// have written that issue's claim.
func (w *fixture) isSuperseded(j *jobHistory) bool {
	for _, other := range w.jobs {
		if j.latestRecord.Outcome != nil && other.latestRecord.StartedAt.After(j.latestRecord.StartedAt) && slices.Contains(other.latestRecord.Issues(), j.issueKey) {
			return true
		}
	}
	return false
}

// isReady implements the subset of the Ready rule that the simulated boards need.
func (w *fixture) isReady(item *board.Issue) bool {
	isFree := func(n issue.Key) bool { return statusLabels.FindHoldLabel(*w.forgeState.issues[n]) == "" }
	return item.State == board.Open && item.HasLabel(statusLabels.Ready) && isFree(item.Key) && item.Parent == "" && !item.HasLabel(board.BaseFixLabel) &&
		!slices.ContainsFunc(w.forgeState.listDependencies(item.Key), func(n issue.Key) bool { return w.forgeState.issues[n].State != board.Closed }) &&
		!slices.ContainsFunc(item.Children, func(n issue.Key) bool { return !isFree(n) })
}

func (p *jobHolder) checkFinalState() {
	r := p.latestRecord
	switch state := r.State(); {
	case r.Outcome != nil, state == job.Waiting && p.isUserUnresponsive():
	case state == job.InReview && (p.policy.MergeMode == job.NoMerge || !r.IsReadyForReview()):
	case state == job.InReview && slices.ContainsFunc(r.IssuesToClose(), func(n issue.Key) bool { return p.forgeState.issues[n].State == board.NotPlanned }):
	case (state == job.InReview || state == job.Paused) && r.Parent != nil && p.parentPullRequest.State != board.PullRequestMerged:
	default:
		p.recordViolation(invariantTermination, "#%s is left %s: %s", p.issueKey, state, r.Cause())
	}
	p.checkFinalClaim(r)
	p.checkFinalPullRequest(r)
	if tip := p.remote.ResolveRef("refs/heads/" + r.Branch); r.State() == job.Merged && tip != "" && p.isMerged(tip) {
		p.recordViolation(invariantBranchCleanup, "%s is still there", r.Branch)
	}
	for _, key := range r.Issues() {
		if p.jobsByIssue[key] == p.jobHistory && p.forgeState.issues[key].State != board.NotPlanned {
			p.checkFinalIssue(r, p.forgeState.issues[key])
		}
	}
	if q := r.Question; q != nil && !slices.ContainsFunc(p.forgeState.comments[p.issueKey], func(c board.Comment) bool {
		return strings.Contains(c.Body, fmt.Sprintf("a question (%s)", q.Kind))
	}) {
		p.recordViolation(invariantNoDuplicateComment, "the %s question of #%s was never posted", q.Kind, p.issueKey)
	}
}

func (p *jobHolder) checkFinalIssue(r *job.Record, issue *board.Issue) {
	if actual, expected := applyLabelChanges(issue.Labels, nil, categoryLabels), computeExpectedLabels(r, issue.Key); !slices.Equal(actual, expected) {
		p.recordViolation(invariantLabelsMatchJob, "the job is %s, and #%s has %v in place of %v", r.State(), issue.Key, actual, expected)
	}
	task := r.Task(issue.Key)
	done := r.State() == job.Merged && (r.IsComplete() || task != nil && task.State == job.TaskFinished)
	mergedAnyway := r.State() == job.Abandoned && r.PullRequest != nil && p.forgeState.getPullRequest(r.PullRequest.Number).State == board.PullRequestMerged
	if done != (issue.State == board.Closed) && !mergedAnyway {
		p.recordViolation(invariantLabelsMatchJob, "the job is %s, and #%s is %s", r.State(), issue.Key, issue.State)
	}
}

func (p *jobHolder) checkFinalClaim(r *job.Record) {
	expected, closed := claim.StateIdle, func(key issue.Key) bool { return p.forgeState.issues[key].State != board.Open }
	switch {
	case r.State() == job.Merged, closed(p.issueKey) && r.Outcome != nil:
		expected = ""
	case r.Outcome != nil:
		expected = claim.StateEnded
	}
	if p.claimed.State != expected {
		p.recordViolation(invariantClaimMatchesJob, "#%s is %s and its claim %q", p.issueKey, r.State(), p.claimed.State)
	}
	for _, key := range r.Issues() {
		memberClaim := p.remote.ResolveRef(fmt.Sprint(claimRefPrefix, key))
		isPointerClaim := p.noAtomicPush && expected == claim.StateIdle && memberClaim != ""
		if memberClaim != p.remote.ResolveRef(fmt.Sprint(claimRefPrefix, p.issueKey)) && !isPointerClaim && (r.Outcome == nil || p.jobsByIssue[key] == p.jobHistory && !closed(key) && !closed(p.issueKey)) {
			p.recordViolation(invariantClaimMatchesJob, "#%s has a claim of its own", key)
		}
	}
}

func (p *jobHolder) checkFinalPullRequest(r *job.Record) {
	openJobs := slices.DeleteFunc(p.forgeState.listOpenPullRequests(), func(pr *fakePullRequest) bool { return p.holderForBranch(pr.Head) != p })
	switch {
	case r.State() == job.InReview && len(openJobs) == 0:
		p.recordViolation(invariantSinglePullRequest, "the job is in review with none")
	case r.Outcome != nil && !r.Outcome.KeepPullRequest && len(openJobs) > 0:
		p.recordViolation(invariantSinglePullRequest, "the job is %s, and pull %d is still open", r.State(), openJobs[0].Number)
	}
	for _, pr := range openJobs {
		if r.State() == job.InReview {
			p.checkPullRequest(pr)
		}
		ready := r.State() == job.InReview && (!r.IsEpic() || r.IsComplete()) || r.State() == job.Waiting && r.IsReadyForReview() || isReadyButPaused(r)
		if r.Outcome == nil && pr.Draft == ready || slices.Contains(pr.Labels, statusLabels.InReview) != ready {
			p.recordViolation(invariantLabelsMatchJob, "the job is %s, and its pull request has %v (draft: %t)", r.State(), pr.Labels, pr.Draft)
		}
	}
}

// computeExpectedLabels returns the sorted labels that issue should have in the state of r.
func computeExpectedLabels(r *job.Record, key issue.Key) (labels []string) {
	state, task := r.State(), r.Task(key)
	switch {
	case task != nil && task.State == job.TaskManual && key == r.Issue && state == job.Waiting:
	case task != nil && task.State == job.TaskManual:
		return []string{board.ReadyForHuman} // this label already requests a user's attention
	case state == job.Failed:
		if slices.ContainsFunc(r.ClaimedIssues, func(m job.ClaimedIssue) bool { return m.Issue == key && m.PreviousStatus == job.StatusReady }) {
			labels = []string{statusLabels.Ready}
		}
	case r.Outcome != nil, task != nil && task.State == job.TaskSkipped:
	case state == job.InReview && (task != nil || r.IsComplete()), isReadyButPaused(r):
		labels = []string{statusLabels.InReview}
	default:
		labels = []string{statusLabels.InProgress}
	}
	if key == r.Issue && (state == job.Waiting || state == job.Failed && r.Failures >= 3) {
		labels = append(labels, statusLabels.NeedsHuman)
	}
	slices.Sort(labels)
	return labels
}
