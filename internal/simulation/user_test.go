package simulation_test

import (
	"context"
	"fmt"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// The logins of comment authors. The bot is a writer that responds to every reply.
const (
	writerLogin    = "maintainer"
	botLogin       = "bot"
	untrustedLogin = "stranger"
)

// isUserUnresponsive reports whether the user stops answering questions after the fault phase.
func (w *fixture) isUserUnresponsive() bool { return w.randomBool(0.2, "walks away") }

// handleIdleJobs simulates a user who visits each job that no process is running, and answers its question or reruns it
// if it has halted.
func (p *simProcess) handleIdleJobs() error {
	snapshot, err := p.services.Jobs.Claims.FetchSnapshot(p.ctx)
	if err != nil {
		return err
	}
	for _, c := range snapshot.Jobs() {
		if c.State == claim.StateEnded || p.services.Jobs.Claims.IsActive(c) {
			continue
		}
		r, err := p.services.Jobs.LoadRecord(c)
		switch responds := !p.faultsEnabled || p.randomBool(0.7, "attends", p.name, c.Record.Issue); {
		case err != nil || !responds:
		case r.Question != nil && (p.faultsEnabled || !p.isUserUnresponsive()):
			if !p.tryAnswerByComment(r) {
				_, err = p.services.Control.AnswerQuestion(p.ctx, r.Issue, "", p.chooseAnswer(r))
			}
		case r.Question == nil && r.Halt != nil && r.Halt.State != job.Paused:
			_, err = p.pipeline.Scheduler.Run(p.ctx, []issue.Key{r.Issue}, p.pipeline.Policy)
		}
		if err != nil {
			p.logf("cannot attend to #%s: %v", c.Record.Issue, err)
		}
	}
	return nil
}

func (p *simProcess) chooseAnswer(r *job.Record) (a job.Answer) {
	p.withLock(func() {
		id, options := p.newEffectID("answer"), r.Question.Options()
		a.Choice = options[p.randomInt(len(options)-1, "choice", id)].Choice
		if p.randomBool(0.06, "abandon", id) {
			a.Choice = job.Abandon
		}
		if a.Choice == job.Amend || a.Choice == job.Reply {
			a.Text = "Make it blue."
		}
		p.tracef("%s answers the %s question of #%s: %s", p.name, r.Question.Kind, r.Issue, a.Choice)
		p.writeCount++
		p.holderForIssue(r.Issue).recordAnswer(r, a)
	})
	return a
}

// tryAnswerByComment randomly answers the question of r with a comment, and reports whether it did. An untrusted user
// then comments `drover: abandon`.
func (p *simProcess) tryAnswerByComment(r *job.Record) bool {
	if !p.randomBool(0.4, "by comment", p.name, r.Issue) {
		return false
	}
	a := p.chooseAnswer(r)
	p.withLock(func() {
		p.addComment(r.Issue, writerLogin, fmt.Sprint("drover: ", a.Choice, " ", a.Text))
		p.addComment(r.Issue, untrustedLogin, "drover: abandon")
	})
	return true
}

func (p *simProcess) AskQuestion(ctx context.Context, r *job.Record) (job.Answer, bool) {
	select {
	case <-ctx.Done():
	case <-time.After(p.randomDuration(leaseDuration, "thinks", p.name, r.Issue, r.Revision)):
		if p.randomBool(0.7, "present", p.name, r.Issue, r.Revision) {
			return p.chooseAnswer(r), true
		}
	}
	return job.Answer{}, false
}

// The user actions that occur concurrently with a process.
const (
	actionMergePullRequest           fault = "merges by hand"
	actionClosePullRequest           fault = "closes by hand"
	actionCloseAsNotPlanned          fault = "closes an issue as not planned"
	actionPushToBranch               fault = "pushes"
	actionPushSharedFileToBranch     fault = "pushes to the shared file"
	actionCommentOnPullRequest       fault = "comments"
	actionAddPullRequestHoldLabel    fault = "puts a hold on"
	actionPushToBase                 fault = "moves the base"
	actionPushSharedFileToBase       fault = "edits the shared file on the base"
	actionPushSemanticConflictToBase fault = "puts half a clash on the base"
	actionBreakBaseCI                fault = "breaks CI on the base"
)

var userActions = []fault{
	actionMergePullRequest, actionClosePullRequest, actionCloseAsNotPlanned, actionPushToBranch, actionPushToBranch, actionPushSharedFileToBranch, actionCommentOnPullRequest, actionCommentOnPullRequest, actionCommentOnPullRequest, actionCommentOnPullRequest, actionAddPullRequestHoldLabel,
	actionPushToBase, actionPushToBase, actionPushSharedFileToBase, actionPushSharedFileToBase, actionPushSemanticConflictToBase, actionPushSemanticConflictToBase, actionBreakBaseCI,
}

// runUserActions applies random user actions while the process runs, or shortly after it exits.
func (p *simProcess) runUserActions() {
	for _, maxDuration := range []time.Duration{leaseDuration / 10, leaseDuration, 2 * leaseDuration} {
		time.Sleep(p.randomDuration(maxDuration, "user action", p.name, maxDuration))
		p.withLock(p.applyUserAction)
		p.withLock(p.applyControlAction)
	}
}

func (p *simProcess) applyUserAction() {
	id := p.newEffectID("person")
	if p.randomBool(0.07, "tidies", id) {
		p.clearBlockers()
	}
	action := p.selectFault(0.6*p.randomFloat("busy"), id, userActions)
	switch action {
	case actionCloseAsNotPlanned:
		if item := p.forgeState.issues[issue.FromNumber(1+10*p.randomInt(3, "drops", id))]; item != nil && item.State == board.Open && len(item.Children) == 0 {
			item.State = board.NotPlanned
			p.tracef("the person closes #%s", item.Key)
		}
	case actionPushToBase:
		p.commitAsUser(baseRef, "base.txt", id+"\n")
	case actionPushSharedFileToBase:
		p.commitAsUser(baseRef, sharedFilePath, id+"\n")
	case actionPushSemanticConflictToBase:
		p.commitAsUser(baseRef, "base-half.txt", semanticConflictLine)
	case actionBreakBaseCI:
		p.commitAsUser(baseRef, "base-ci.txt", ciFailureLine)
	}
	if open := p.forgeState.listOpenPullRequests(); len(open) > 0 {
		p.applyPullRequestAction(open[p.randomInt(len(open), "which pull", id)], action, id)
	}
}

func (w *fixture) applyPullRequestAction(pr *fakePullRequest, action fault, id string) {
	switch ref := "refs/heads/" + pr.Head; action {
	case actionMergePullRequest:
		if !pr.Draft && pr.Base == baseBranch && w.mergePullRequest(pr, w.randomBool(0.5, "squashes", id)) {
			w.userCommitTimes[w.remote.ResolveRef(baseRef)] = time.Now()
			w.tracef("the person merges pull %d", pr.Number)
		}
	case actionClosePullRequest:
		pr.State = board.PullRequestClosed
		w.tracef("the person closes pull %d", pr.Number)
	case actionPushToBranch:
		w.commitAsUser(ref, "by-hand.txt", id+"\n")
	case actionPushSharedFileToBranch:
		w.commitAsUser(ref, sharedFilePath, id+"\n")
	case actionCommentOnPullRequest:
		if author := []string{writerLogin, writerLogin, botLogin, untrustedLogin}[w.randomInt(4, "who", id)]; author == untrustedLogin {
			pr.addComment(author, "Why so?")
		} else {
			pr.addComment(author, w.addText("", pr.Number))
		}
	case actionAddPullRequestHoldLabel:
		if pr.holdLabeledAt.IsZero() {
			pr.Labels, pr.holdLabeledAt = applyLabelChanges(pr.Labels, []string{statusLabels.NeedsHuman}, nil), time.Now()
		}
	}
}

// clearBlockers simulates users who remove everything that blocks a job. It runs before each cycle of the recovery
// phase.
func (w *fixture) clearBlockers() {
	w.releaseControls()
	for _, competing := range w.forgeState.competingPullRequests {
		competing.State = board.PullRequestClosed
	}
	for _, pr := range w.forgeState.listOpenPullRequests() {
		pr.Labels, pr.holdLabeledAt = applyLabelChanges(pr.Labels, nil, []string{statusLabels.NeedsHuman}), time.Time{}
	}
	if files := w.objects.ReadFiles(w.remote.ResolveRef(baseRef)); files.ContainsText(ciFailureLine) || hasFailingChecks(files) || files.ContainsText("<<<<<<<") {
		removeDefects(files, "", ciFailureLine, checkFailureLine, semanticConflictLine)
		w.pushAsUser(baseRef, w.writeTree(files))
	}
}

func (w *fixture) commitAsUser(ref, path, content string) {
	files := w.objects.ReadFiles(w.remote.ResolveRef(ref))
	files[path] = content
	w.pushAsUser(ref, w.writeTree(files))
}

func (w *fixture) pushAsUser(ref, tree string) {
	w.remote.SetRef(ref, w.objects.WriteCommit(fake.Commit{Tree: tree, Parents: []string{w.remote.ResolveRef(ref)}, Message: "By hand"}))
	w.userCommitTimes[w.remote.ResolveRef(ref)] = time.Now()
	w.writeCount++
	w.tracef("the person pushes %.7s to %s", w.remote.ResolveRef(ref), ref)
}
