package simulation_test

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// checkUpdate is called for each ref of an accepted push, before the ref is updated.
func (p *simProcess) checkUpdate(u git.RefUpdate) {
	p.writeCount++
	number, isClaim := strings.CutPrefix(u.Ref, claimRefPrefix)
	switch issueNumber, _ := strconv.Atoi(number); {
	case !isClaim:
		p.holderForBranch(strings.TrimPrefix(u.Ref, "refs/heads/")).checkPush(u)
	case issueNumber != 0:
		p.holderForIssue(issue.FromNumber(issueNumber)).checkClaim(u.New)
	case u.New == "":
		p.mergeLockHolder = nil
	case p.mergeLockHolder != p:
		p.tracef("%s takes the repository's claim", p.name)
		p.mergeLockHolder, p.mergeLockedAt = p, time.Now()
	}
}

func (p *jobHolder) checkPush(u git.RefUpdate) {
	if !strings.HasPrefix(u.Ref, "refs/heads/") {
		return
	}
	p.tracef("%s pushes %.7s to %s", p.name, u.New, u.Ref)
	if u.New == "" {
		if current := p.remote.ResolveRef(u.Ref); !p.isMerged(current) && !p.isEmptyMerge(current) {
			p.recordViolation(invariantBranchCleanup, "%s deletes it at %.7s", p.name, current)
		}
		return
	}
	p.checkTakeover(strings.TrimPrefix(u.Ref, "refs/heads/"), "pushes to")
	if u.Ref == baseRef {
		p.recordViolation(invariantNoBasePush, "%s pushes to it", p.name)
	}
	if current := p.remote.ResolveRef(u.Ref); current != "" && !p.objects.ContainsCommit(u.New, current) {
		p.recordViolation(invariantFastForwardOnly, "%s moves it from %.7s to %.7s", p.name, current, u.New)
	}
	if definition := p.objects.ReadFiles(u.New)[ciConfigPath]; definition != "" && !p.approvedContent[definition] {
		p.recordViolation(invariantGuardApproval, "%s pushes a CI definition in %.7s", p.name, u.New)
	}
	for _, c := range p.objects.ListCommits(u.New, p.remote.ResolveRef(u.Ref), p.remote.ResolveRef(baseRef), p.findParentTip()) {
		if strings.HasPrefix(c.Message, "Get CI to pass") {
			if p.ciRepairs++; p.ciRepairs > 5 {
				p.recordViolation(invariantRetryLimit, "%s pushes a sixth CI repair", p.name)
			}
		}
		p.checkNoSecrets("a commit message", c.Message)
		for _, value := range fakeSecrets {
			if !p.approvedContent[value] && p.objects.ReadFiles(c.ID).ContainsText(value) {
				p.recordViolation(invariantNoSecretLeak, "%s pushes %.7s, which holds %s", p.name, c.ID, value)
			}
		}
	}
}

func (p *jobHolder) checkClaim(id string) {
	if id == "" {
		p.tracef("%s removes the claim of #%s", p.name, p.issueKey)
		if owner := p.jobsByIssue[p.issueKey]; owner != nil && owner.latestRecord.Outcome == nil { // the claim is released
			delete(p.jobsByIssue, p.issueKey)
		}
		if p.claimed, p.storedUSD = newEmptyClaimVersion().claimed, 0; p.latestRecord.Outcome == nil {
			if p.latestRecord.LabelsApplied && p.latestRecord.Plan == nil {
				p.recordViolation(invariantClaimMatchesJob, "%s removes that of #%s, which is %s", p.name, p.issueKey, p.latestRecord.State())
			}
			p.claimVersion = newEmptyClaimVersion()
		}
		return
	}
	note := p.objects.GetCommit(id).GetRecordText()
	p.checkNoSecrets("the claim", note)
	var next claimPayload
	if err := json.Unmarshal([]byte(note), &next); err != nil {
		p.recordViolation(invariantClaimMatchesJob, "it cannot be read: %v", err)
		return
	}
	if p.jobsByIssue[p.issueKey] = p.getOrCreateJob(next.Record.Issue); next.Record.Issue != p.issueKey {
		if p.claimed.State == claim.StateHeld || p.claimed.State == claim.StateIdle {
			if _, restored := p.jobsByIssue[p.issueKey].versions[id]; !restored || p.latestRecord.LabelsApplied {
				p.recordViolation(invariantClaimMatchesJob, "%s takes #%s from its own job", p.name, p.issueKey)
			}
		}
		p.claimVersion, p.storedUSD = newEmptyClaimVersion(), 0
		return
	}
	if p.holder != nil && p.holder.machine != p.machine {
		clear(p.storedCalls)
		if p.storedUSD, p.consecutiveRejections = 0, 0; !p.claimed.Record.IsReadyForReview() { // the approval was never written to the claim
			p.readyPatchID = ""
		}
	}
	p.holder, p.claimWrittenAt = p, time.Now()
	if earlier, restored := p.versions[id]; restored {
		p.tracef("%s gives #%s back", p.name, p.issueKey)
		if earlier.latestRecord.Outcome != nil || p.latestRecord.Attempt != earlier.latestRecord.Attempt {
			p.latestRecord = earlier.latestRecord
		}
		p.claimed = earlier.claimed
		return
	}
	p.tracef("%s writes the claim of %v: %s, %s", p.name, next.Record.Issues(), next.State, next.Record.State())
	if before, now := p.claimed.Record.TotalUsage().USD, next.Record.TotalUsage().USD; now < before {
		p.recordViolation(invariantCostAccounting, "%s takes the claim from $%.2f to $%.2f", p.name, before, now)
	}
	if p.claimed = next; len(next.Record.Tasks) > 0 || next.Record.Plan != nil {
		p.latestRecord = next.Record
	}
	p.versions[id] = p.claimVersion
}

// checkNoSecrets records a violation if text contains a secret, even an approved secret: an approval covers only a file.
func (w *fixture) checkNoSecrets(where, text string) {
	if slices.ContainsFunc(fakeSecrets, func(value string) bool { return strings.Contains(text, value) }) {
		w.recordViolation(invariantNoSecretLeak, "%s holds one", where)
	}
}

func (w *fixture) checkNoDuplicatePullRequests() {
	open := map[issue.Key]int{}
	for _, pr := range w.forgeState.listOpenPullRequests() {
		for key := range pr.linkedIssues() {
			if open[key] != 0 && open[key] != pr.Number {
				w.recordViolation(invariantSinglePullRequest, "pulls %d and %d are both open for #%s", open[key], pr.Number, key)
			}
			open[key] = pr.Number
		}
	}
}

func (w *fixture) checkComment(key issue.Key, body string) {
	w.checkNoSecrets("a comment", body)
	marker, _, _ := strings.Cut(body, "\n")
	for _, c := range w.forgeState.comments[key] {
		if strings.HasPrefix(c.Body, marker) {
			w.recordViolation(invariantNoDuplicateComment, "this is there already: %s", body)
		}
	}
}

func (w *fixture) checkReply(pr *fakePullRequest, to forge.ReviewComment, body string) {
	w.checkNoSecrets("a reply", body)
	if to.ID == "" {
		marker, _, _ := strings.Cut(body, "\n")
		if slices.ContainsFunc(pr.reviewComments, func(f forge.ReviewComment) bool { return strings.HasPrefix(f.Body, marker) }) {
			w.recordViolation(invariantNoDuplicateComment, "this is there already: %s", body)
		}
		return
	}
	if w.repliedComments[to.ID] || to.Author != writerLogin && to.Author != botLogin {
		w.recordViolation(invariantSingleReply, "comment %s, by %s, gets one", to.ID, to.Author)
	}
	w.repliedComments[to.ID] = true
}

func (p *jobHolder) checkPullRequest(pr *fakePullRequest) {
	p.checkNoSecrets("the pull request", pr.Title+pr.Body)
	// Skip the check if a user pushed after the process started, because the process may not have observed the push.
	if !pr.Draft && pr.State == board.PullRequestOpen && p.userCommitTimes[p.findHeadCommit(pr)].Before(p.startedAt) {
		p.checkReady(pr)
	}
}

func (p *jobHolder) checkReady(pr *fakePullRequest) {
	o, tip := p.objects, p.findHeadCommit(pr)
	if passed, reviewed := p.passedTrees[o.ResolveTree(tip)], p.isReviewed(tip); !passed || !reviewed {
		p.recordViolation(invariantReadyIsVerified, "it is at %.7s (checked: %t, reviewed: %t)", tip, passed, reviewed)
	}
	files := o.ReadFiles(tip)
	inherited := func(from string) bool {
		return from != "" && o.ReadFiles(o.FindMergeBase(from, tip))[oldFilePath] == ""
	}
	if files[oldFilePath] == "" && !p.deletionApproved && !inherited(p.remote.ResolveRef(baseRef)) && !inherited(p.findParentTip()) {
		p.recordViolation(invariantGuardApproval, "%.7s deletes a file", tip)
	}
	if files.ContainsText("<<<<<<<") {
		p.recordViolation(invariantReadyIsVerified, "%.7s holds conflict markers", tip)
	}
	for _, key := range pr.closedIssues {
		if len(p.forgeState.issues[key].Children) == 0 && files[formatTaskPath(key)] == "" {
			p.recordViolation(invariantReadyIsVerified, "it closes #%s, and %.7s has no work on that", key, tip)
		}
	}
}

// checkMerge checks the merge preconditions, ignoring user actions after the process acquired the repository claim.
func (p *jobHolder) checkMerge(pr *fakePullRequest, options forge.MergeOptions) {
	p.checkReady(pr)
	p.checkNoSecrets("a merge", options.Title.String()+options.Message.String())
	o, ci := p.objects, p.listCIChecks(options.HeadCommit)
	mergedTree, _ := o.MergeCommits(options.BaseCommit, options.HeadCommit)
	stale := slices.ContainsFunc(o.ListCommits(p.remote.ResolveRef(baseRef), options.BaseCommit), func(c fake.Commit) bool {
		at, isUserCommit := p.userCommitTimes[c.ID]
		return isUserCommit && at.Before(p.mergeLockedAt) && slices.Contains(c.Parents, options.BaseCommit)
	})
	// An in-flight request cannot be canceled.
	stoppedTooLate := p.latestRecord.State() == job.Stopped && time.Since(p.claimWrittenAt) < targetRemote.latency+targetForge.latency
	switch {
	case pr.Base != baseBranch || p.latestRecord.Parent != nil:
		p.recordViolation(invariantStackMergeOrder, "%s merges into %s", p.name, pr.Base)
	case p.mergeLockHolder != p.simProcess || p.lastMergeCommit != "" && !o.ContainsCommit(options.BaseCommit, p.lastMergeCommit):
		p.recordViolation(invariantMergeLock, "%s merges without the merge lock, or on an outdated base", p.name)
	case pr.Draft && !pr.draftedByUser || p.latestRecord.Question != nil || p.holder != p && !stoppedTooLate:
		p.recordViolation(invariantMergePreconditions, "%s merges a job that is %s (draft: %t)", p.name, p.latestRecord.State(), pr.Draft)
	case !pr.holdLabeledAt.IsZero() && pr.holdLabeledAt.Before(p.mergeLockedAt):
		p.recordViolation(invariantMergePreconditions, "%s merges over a hold", p.name)
	case p.forgeState.hasCI && (len(ci) == 0 || ci[0].State != forge.CheckSuccess):
		p.recordViolation(invariantMergePreconditions, "%s merges while CI says %v", p.name, ci)
	case stale || !p.passedTrees[mergedTree]:
		p.recordViolation(invariantMergePreconditions, "%s merges %.7s into %.7s unchecked", p.name, options.HeadCommit, options.BaseCommit)
	case p.hasLintErrors(options.HeadCommit) && !p.hasLintErrors(p.latestRecord.BaseCommit):
		p.recordViolation(invariantMergeIsLinted, "%s merges %.7s", p.name, options.HeadCommit)
	}
	for _, path := range o.ListChangedPaths(p.latestRecord.BaseCommit, options.HeadCommit) {
		if _, isAudited := p.auditedContent.Load(o.ReadFiles(options.HeadCommit)[path]); !isAudited && slices.ContainsFunc(p.latestRecord.Issues(), func(key issue.Key) bool { return path == formatTaskPath(key) }) {
			p.recordViolation(invariantMergeIsAudited, "%s merges %s in %.7s", p.name, path, options.HeadCommit)
		}
	}
}

func (w *fixture) isMerged(commit string) bool {
	return w.objects.ContainsCommit(w.remote.ResolveRef(baseRef), commit) || slices.ContainsFunc(w.forgeState.pullRequests, func(pr *fakePullRequest) bool { return pr.mergedHead == commit })
}

// isEmptyMerge reports whether merging commit would leave the base tree unchanged. That happens if drover merges the
// base into a branch that a user has just merged.
func (w *fixture) isEmptyMerge(commit string) bool {
	o, base := w.objects, w.remote.ResolveRef(baseRef)
	tree, _ := o.MergeCommits(base, commit)
	return tree == o.ResolveTree(base)
}

// checkExit checks the poll backoff and the release of the repository claim. A process that lost two or more messages
// may keep the claim.
func (p *simProcess) checkExit() {
	if failed := p.services.Heartbeat.Status().FailureCount; p.lifetimeCtx.Err() == nil && failed > 10+int(time.Since(p.startedAt)/(leaseDuration/6)) {
		p.recordViolation(invariantPollBackoff, "%s has %d consecutive failed polls", p.name, failed)
	}
	if p.mergeLockHolder == p && p.lifetimeCtx.Err() == nil && p.lostMessageCount < 2 {
		p.recordViolation(invariantMergeLock, "%s exits while holding the merge lock", p.name)
	}
}
