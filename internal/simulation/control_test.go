package simulation_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
)

// The user actions that control a job from the forge.
const (
	actionEditIssue         fault = "edits an issue"
	actionCommentOnIssue    fault = "comments on an issue"
	actionAddIssueHoldLabel fault = "puts a hold on an issue"
	actionVetoMerge         fault = "comments do not merge"
	actionCommentStop       fault = "comments drover: stop"
	actionTakeOverByDraft   fault = "makes a pull request a draft"
	actionTakeOverByLabel   fault = "labels a pull request ready-for-human"
	actionCommentResume     fault = "comments drover: resume"
)

var controlActions = []fault{
	actionEditIssue, actionEditIssue, actionCommentOnIssue, actionCommentOnIssue, actionAddIssueHoldLabel, actionVetoMerge, actionCommentStop, actionTakeOverByDraft, actionTakeOverByLabel, actionCommentResume,
}

const holdLabel = "do-not-merge"

// maxRaceWindow is the maximum duration of a read and the write that depends on the read. No forge can make the two
// atomic.
const maxRaceWindow = 2 * time.Second

// writerText is text that a writer has posted on an issue or a pull request.
type writerText struct {
	issue       issue.Key
	pullRequest int
	token       string // unique, so that it can be found in a prompt
	createdAt   time.Time
	reviewed    bool
}

// controlHistory records the users' texts and control actions, with timestamps.
type controlHistory struct {
	texts []*writerText
	// By issue number: the time at which the hold label was added, and the time of the merge veto.
	holdLabeledAt, vetoedAt map[issue.Key]time.Time
}

// addText returns a text for a writer to post, and records it.
func (w *fixture) addText(key issue.Key, pullRequest int) string {
	text := &writerText{issue: key, pullRequest: pullRequest, token: fmt.Sprintf("Request %d.", len(w.texts)), createdAt: time.Now()}
	w.texts = append(w.texts, text)
	return text.token
}

func (w *fixture) addComment(key issue.Key, author, body string) {
	w.forgeState.comments[key] = append(w.forgeState.comments[key], board.Comment{Author: author, Body: body, CreatedAt: time.Now()})
}

// applyControlAction applies a random user action to an issue that has a job, or to an open pull request.
func (p *simProcess) applyControlAction() {
	id := p.newEffectID("control")
	action := p.selectFault(0.7*p.randomFloat("controlling"), id, controlActions)
	claimed := slices.DeleteFunc(p.forgeState.listIssueNumbers(), func(n issue.Key) bool {
		j := p.jobsByIssue[n]
		return j == nil || !j.latestRecord.TracksActivity() || n == issue.FromNumber(planIssueNumber) || p.forgeState.issues[n].State != board.Open
	})
	if action == "" || len(claimed) == 0 {
		return
	}
	key := claimed[p.randomInt(len(claimed), "which issue", id)]
	p.tracef("the person chooses #%s", key)
	p.writeCount++
	switch issue := p.forgeState.issues[key]; action {
	case actionEditIssue:
		issue.Body += "\n\n" + p.addText(key, 0)
	case actionCommentOnIssue:
		p.addComment(key, writerLogin, p.addText(key, 0))
		p.addComment(key, untrustedLogin, "drover: merge")
	case actionAddIssueHoldLabel:
		if p.holdLabeledAt[key].IsZero() {
			issue.Labels, p.holdLabeledAt[key] = applyLabelChanges(issue.Labels, []string{holdLabel}, nil), time.Now()
		}
	case actionVetoMerge:
		if p.addComment(key, writerLogin, "@bob do not merge this yet"); p.vetoedAt[key].IsZero() {
			p.vetoedAt[key] = time.Now()
		}
	case actionCommentStop:
		p.addComment(key, writerLogin, "drover: stop")
	default:
		if open := p.forgeState.listOpenPullRequests(); len(open) > 0 {
			p.applyPullRequestControl(open[p.randomInt(len(open), "which pull", id)], action)
		}
	}
}

func (w *fixture) applyPullRequestControl(pr *fakePullRequest, action fault) {
	switch takenOver := !pr.takenOverAt.IsZero(); {
	case action == actionCommentResume && takenOver:
		pr.addComment(writerLogin, "drover: resume")
		pr.takenOverAt, pr.resumed = time.Time{}, true
	case takenOver || pr.resumed: // a forge cannot order a new takeover after a resume comment that drover has not read yet
	case action == actionTakeOverByDraft && !pr.Draft:
		pr.Draft, pr.draftedByUser, pr.takenOverAt = true, true, time.Now()
	case action == actionTakeOverByLabel:
		pr.Labels, pr.takenOverAt = applyLabelChanges(pr.Labels, []string{board.ReadyForHuman}, nil), time.Now()
	}
}

// releaseControls simulates users who remove hold labels, withdraw vetoes and end takeovers.
func (w *fixture) releaseControls() {
	for _, key := range w.forgeState.listIssueNumbers() {
		issue := w.forgeState.issues[key]
		issue.Labels = applyLabelChanges(issue.Labels, nil, []string{holdLabel})
		// A veto persists after its job ends, so each later job also needs a merge command.
		if j := w.jobsByIssue[key]; j != nil && j.latestRecord.Outcome == nil && j.latestRecord.Consent.Veto != "" && !w.vetoedAt[key].IsZero() {
			for _, member := range j.latestRecord.Issues() { // drover reads no comments on a closed issue
				if member == key || issue.State != board.Open {
					w.addComment(member, writerLogin, "drover: merge")
				}
			}
			j.mergeRequestedAt = time.Now()
		}
	}
	clear(w.holdLabeledAt)
	for _, pr := range w.forgeState.listOpenPullRequests() {
		pr.Labels = applyLabelChanges(pr.Labels, nil, []string{board.ReadyForHuman})
		pr.Draft, pr.draftedByUser, pr.takenOverAt = pr.Draft && !pr.draftedByUser, false, time.Time{}
	}
}

// recordReview marks the texts that were in the prompt of a review that returned a verdict.
func (w *fixture) recordReview(spec runner.Spec) {
	for _, text := range w.texts {
		text.reviewed = text.reviewed || strings.Contains(spec.Prompt, text.token)
	}
}

// checkControls checks a merge against all user actions that preceded the acquisition of the repository claim.
func (p *jobHolder) checkControls(pr *fakePullRequest) {
	precedesMergeLock := func(at time.Time) bool { return !at.IsZero() && at.Before(p.mergeLockedAt) }
	for _, text := range p.texts {
		// A user may answer a question by choosing to skip the review comments.
		if (text.pullRequest == pr.Number || slices.Contains(pr.closedIssues, text.issue)) && precedesMergeLock(text.createdAt) && !text.reviewed && !p.skippedReviewComments {
			p.recordViolation(invariantWriterTextReviewed, "%s merges pull %d, and no review has seen %q", p.name, pr.Number, text.token)
		}
	}
	for _, key := range pr.closedIssues {
		if precedesMergeLock(p.holdLabeledAt[key]) || precedesMergeLock(p.vetoedAt[key]) && p.mergeRequestedAt.Before(p.vetoedAt[key]) {
			p.recordViolation(invariantMergePreconditions, "%s merges over a hold or a veto on #%s", p.name, key)
		}
	}
	if precedesMergeLock(pr.takenOverAt) {
		p.recordViolation(invariantNoWriteAfterTakeover, "%s merges pull %d", p.name, pr.Number)
	}
	if p.policy.MergeMode == job.NoMerge && p.mergeRequestedAt.IsZero() {
		p.recordViolation(invariantMergePreconditions, "%s merges though no writer has asked for that", p.name)
	}
}

// checkTakeover records a violation if a user has taken over branch. It is called for each push and each pull request
// edit.
func (p *simProcess) checkTakeover(branch, action string) {
	for _, pr := range p.forgeState.listOpenPullRequests() {
		if pr.Head == branch && !pr.takenOverAt.IsZero() && time.Since(pr.takenOverAt) > maxRaceWindow {
			p.recordViolation(invariantNoWriteAfterTakeover, "%s %s pull %d", p.name, action, pr.Number)
		}
	}
}
