package simulation_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/guard"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
)

// invariant is a property that must hold under any combination of faults.
type invariant string

const (
	invariantSinglePullRequest          invariant = "an issue has one pull request"
	invariantNoRepeatedCall             invariant = "a stored call is not repeated"
	invariantNoReimplementation         invariant = "pushed work is not redone"
	invariantFastForwardOnly            invariant = "the branch only moves forward"
	invariantNoBasePush                 invariant = "the base is never written"
	invariantNoSecretLeak               invariant = "no unapproved secret leaves the machine"
	invariantReadyIsVerified            invariant = "a ready pull request is complete, checked and reviewed"
	invariantBlockersIncluded           invariant = "an implementer has its blockers' work"
	invariantSlotLimit                  invariant = "no more calls than slots"
	invariantNoDuplicateComment         invariant = "each comment is posted once"
	invariantCostAccounting             invariant = "cost is neither lost nor counted twice"
	invariantObjectsAvailable           invariant = "a machine uses only objects that it has"
	invariantLabelsMatchJob             invariant = "the labels match the job"
	invariantClaimMatchesJob            invariant = "the claim matches the job"
	invariantGuardApproval              invariant = "no guard violation is merged without approval"
	invariantMergePreconditions         invariant = "a merge needs passing CI and checks on the base, and no hold or question"
	invariantMergeIsLinted              invariant = "a merged change passes the linter if its base does"
	invariantMergeIsAudited             invariant = "the security auditor has seen the merged code"
	invariantMergeLock                  invariant = "the repository's claim orders merges, and is released"
	invariantBranchCleanup              invariant = "a branch is deleted once it is merged, and no commit is lost with it"
	invariantSingleReply                invariant = "a writer's comment gets one reply at most, and an untrusted user's none"
	invariantOnlyWritersAnswer          invariant = "only a writer answers a question"
	invariantRetryLimit                 invariant = "five CI repairs or three rejecting reviews lead to a question"
	invariantOverlappingTasksSerialized invariant = "tasks that expect the same files run sequentially"
	invariantBudgetLimit                invariant = "cost exceeds the budget by at most one call per slot"
	invariantCompetingPullRequestBlocks invariant = "a hard collision waits for a person"
	invariantStackMergeOrder            invariant = "a stacked pull request is never merged into its parent's branch, nor before it"
	invariantNoReviewAfterRestack       invariant = "a change that only moves with its parent is not reviewed again"
	invariantPartOrder                  invariant = "a part is opened once, in order, and its plan closed with the last"
	invariantReadyIssueClaimed          invariant = "a Ready issue is claimed if the limits allow it"
	invariantClosedIssueMerged          invariant = "the work on a closed issue is in the base"
	invariantPollBackoff                invariant = "a pass backs off after a failed poll"
	invariantWriterTextReviewed         invariant = "nothing merges with a writer's text that no review has seen"
	invariantNoWriteAfterTakeover       invariant = "nothing is written to a pull request or a branch that a person has taken over"
	invariantTermination                invariant = "every job ends, waits in review or asks a question"
)

const claimRefPrefix = "refs/drover/claims/"

// oracle records the actual events, against which the engine is checked. It is guarded by fixture.mu.
type oracle struct {
	violated         invariant // the first violated invariant
	violationMessage string

	processes       map[string]*simProcess
	mergeLockHolder *simProcess // the process that holds the repository claim
	lastMergeCommit string      // the base tip after drover's last merge

	controlHistory

	writeCount  int                       // the number of writes to the remote and the forge, plus answers
	jobsByIssue map[issue.Key]*jobHistory // the job that last claimed each issue

	passedTrees     map[string]bool      // the trees that passed the checks
	reviewedChanges map[string]bool      // the patch IDs that passed review
	approvedContent map[string]bool      // approved secrets and CI definitions
	repliedComments map[string]bool      // the IDs of the comments that have a reply
	userCommitTimes map[string]time.Time // the push time of each commit made by a user
}

// jobHistory records the actual events of all jobs whose primary issue is issueNumber.
type jobHistory struct {
	issueKey issue.Key
	holder   *jobHolder // the last writer of the claim
	claimVersion
	versions         map[string]claimVersion // keyed by claim commit, which a cycle restores if it has claimed too many issues
	paidUSD          float64
	deletionApproved bool
	stackHistory

	// The calls and the cost stored on the holder's machine. Another machine that takes over cannot read them.
	storedCalls           map[string]bool
	storedUSD             float64
	consecutiveRejections int // the number of consecutive reviews with findings

	mergeRequestedAt      time.Time // when a writer last commented `drover: merge`
	skippedReviewComments bool      // a user has chosen to leave review comments unanswered

	ciRepairs       int // the number of CI fixes pushed since the last question
	selectedChoices map[job.Choice]bool
	answeredKinds   map[job.QuestionKind]bool
}

// claimVersion is the state of a job at one version of its claim.
type claimVersion struct {
	claimed      claimPayload
	latestRecord *job.Record // the last complete record in the claim, or stored by the claim's holder
}

// jobHolder is the state of one process working on one job.
type jobHolder struct {
	*simProcess
	*jobHistory
	results        map[string]callResult // the results of finished calls that are not stored yet, by step ID
	record         *job.Record           // only the lease ID and the commits of the last stored record
	claimWrittenAt time.Time             // the time of this holder's last claim write
	expectedUSD    float64               // the job's cost at the start of this lease, plus the cost of its calls since
}

// callResult is the result of a successful call.
type callResult struct {
	callKey               string
	isReview, hasFindings bool
}

type claimPayload struct {
	State  claim.State
	Record *job.Record
}

func newOracle() oracle {
	return oracle{
		controlHistory: controlHistory{holdLabeledAt: map[issue.Key]time.Time{}, vetoedAt: map[issue.Key]time.Time{}},
		processes:      map[string]*simProcess{}, jobsByIssue: map[issue.Key]*jobHistory{}, userCommitTimes: map[string]time.Time{},
		passedTrees: map[string]bool{}, reviewedChanges: map[string]bool{}, approvedContent: map[string]bool{}, repliedComments: map[string]bool{},
	}
}

func newEmptyClaimVersion() claimVersion {
	return claimVersion{claimPayload{Record: &job.Record{}}, &job.Record{}}
}

func (w *fixture) getOrCreateJob(issueKey issue.Key) *jobHistory {
	if w.jobs[issueKey] == nil {
		w.jobs[issueKey] = &jobHistory{
			issueKey: issueKey, claimVersion: newEmptyClaimVersion(), versions: map[string]claimVersion{}, stackHistory: stackHistory{readyRanges: map[[2]string]bool{}},
			storedCalls: map[string]bool{}, selectedChoices: map[job.Choice]bool{}, answeredKinds: map[job.QuestionKind]bool{},
		}
	}
	return w.jobs[issueKey]
}

func (p *simProcess) holderForIssue(issueKey issue.Key) *jobHolder {
	if p.holders[issueKey] == nil {
		p.holders[issueKey] = &jobHolder{simProcess: p, jobHistory: p.getOrCreateJob(issueKey), results: map[string]callResult{}, record: &job.Record{}}
	}
	return p.holders[issueKey]
}

// holderForBranch returns the jobHolder for the job that owns branch.
func (p *simProcess) holderForBranch(branch string) *jobHolder {
	return p.holderForIssue(parseBranchIssue(branch))
}

func (w *fixture) recordViolation(violated invariant, format string, args ...any) {
	if w.violated == "" {
		w.violated, w.violationMessage = violated, fmt.Sprintf(format, args...)
	}
}

func (p *jobHolder) recordAnswer(r *job.Record, a job.Answer) {
	p.selectedChoices[a.Choice], p.answeredKinds[r.Question.Kind] = true, true
	if a.Choice == job.Accept && r.Question.Subject != job.SubjectFeedback {
		p.reviewedChanges[p.computePatchID(r.BaseCommit, r.Question.Commit)] = true
	}
	p.skippedReviewComments = p.skippedReviewComments || a.Choice == job.Accept && r.Question.Subject == job.SubjectFeedback
	for _, violation := range r.Guards.Violations {
		if a.Choice != job.Approve || violation.HistoryOnly {
			continue
		}
		switch violation.Kind {
		case guard.Deletion:
			p.deletionApproved = true
		case guard.CI:
			p.approvedContent[p.objects.ReadFiles(r.Head)[violation.Path]] = true
		}
		for _, value := range fakeSecrets {
			if slices.ContainsFunc(p.machines, func(m *simMachine) bool { return guard.Fingerprint(m.name, value) == violation.Content }) {
				p.approvedContent[value] = true
			}
		}
	}
}

var specialistRoles = []job.Role{job.TestWriter, job.SecurityAuditor, job.DocsWriter, job.LintFixer, job.A11yAuditor, job.PerfProfiler}

// computeCallKey returns the same key for two calls if the second is redundant once the first has succeeded.
func computeCallKey(spec runner.Spec) string {
	switch spec.Role {
	case job.Reviewer, job.SpecWriter, job.Planner, job.SecurityAuditor:
		return fmt.Sprintf("the %s %s on %.7s", spec.Role, spec.ID, spec.Commit)
	case job.Fixer:
		return fmt.Sprintf("the fixer of #%s on %.7s and the draft %q", spec.Issue, spec.Commit, spec.Draft.Tree)
	}
	return fmt.Sprintf("the %s of #%s", spec.Role, spec.Issue)
}

func (p *jobHolder) recordCall(spec runner.Spec, out runner.Outcome) {
	if spec.Role == job.SecurityAuditor && out.Result.Status != "" {
		for _, content := range p.objects.ReadFiles(spec.Commit) {
			p.auditedContent.Store(content, true)
		}
	}
	if out.Result.Status != job.Done || p.objects.ReadFiles(out.Changeset.Tree).ContainsText("<<<<<<<") {
		return
	}
	if spec.Role == job.Reviewer {
		p.recordReview(spec)
	}
	if spec.Role == job.Reviewer && len(out.Result.Findings) == 0 {
		p.reviewedChanges[p.computePatchID(p.record.BaseCommit, spec.Commit)] = true
	}
	if spec.Role != job.Implementer && spec.Role != job.Fixer || out.Changeset != (job.Changeset{}) {
		p.results[spec.ID] = callResult{computeCallKey(spec), spec.Role == job.Reviewer, len(out.Result.Findings) > 0}
	}
}

func (p *simProcess) checkObjectsPresent(operation string, objects ...string) {
	for _, id := range objects {
		if id != "" && !p.machine.mirror.HasObject(id) {
			p.recordViolation(invariantObjectsAvailable, "%s lacks %.7s for %s", p.name, id, operation)
		}
	}
}

func (p *jobHolder) checkCall(spec runner.Spec) {
	p.checkObjectsPresent("a call", spec.Commit, spec.Draft.ParentCommit, spec.Draft.Tree)
	// A holder that was just superseded cannot have detected that yet, and cannot push.
	if p == p.holder && p.storedCalls[computeCallKey(spec)] {
		p.recordViolation(invariantNoRepeatedCall, "%s repeats %s", p.name, computeCallKey(spec))
	}
	p.checkStackedCall(spec)
	if p.forgeState.hasCompetingPullRequest(spec.Job) && !p.selectedChoices[job.Proceed] {
		p.recordViolation(invariantCompetingPullRequestBlocks, "%s calls the %s", p.name, spec.Role)
	}
	// The specialists run again for a task that resumes, with its implementer or its conflict, after its hold label is removed.
	if spec.Role == job.Implementer || strings.Contains(spec.Prompt, "What to fix: a conflict\n") {
		maps.DeleteFunc(p.storedCalls, func(purpose string, _ bool) bool {
			return slices.ContainsFunc(specialistRoles, func(role job.Role) bool { return strings.HasPrefix(purpose, "the "+string(role)) })
		})
	}
	if spec.Role != job.Implementer {
		return
	}
	if p == p.holder && p.isTaskFinished(p.remote.ResolveRef("refs/heads/"+p.latestRecord.Branch), spec.Issue) {
		p.recordViolation(invariantNoReimplementation, "%s implements #%s again", p.name, spec.Issue)
	}
	for _, blocker := range p.forgeState.listDependencies(spec.Issue) {
		// A user may choose to continue a stacked job without its parent.
		if parentCommit := cmp.Or(spec.Draft.ParentCommit, spec.Commit); !p.isTaskFinished(parentCommit, blocker) && !p.selectedChoices[job.Rework] {
			p.recordViolation(invariantBlockersIncluded, "%s starts #%s on %.7s, which lacks #%s", p.name, spec.Issue, parentCommit, blocker)
		}
	}
}

func (w *fixture) isTaskFinished(commit string, key issue.Key) bool {
	return strings.Contains(w.objects.ReadFiles(commit)[formatTaskPath(key)], finishedLine)
}

func (p *jobHolder) checkSave(r *job.Record) {
	if r.LeaseID != p.record.LeaseID {
		p.expectedUSD = r.TotalUsage().USD
		clear(p.results)
	}
	if p.record = (&job.Record{LeaseID: r.LeaseID, Commits: r.Commits}); p != p.holder || r.LeaseID != p.claimed.Record.LeaseID {
		return
	}
	if len(r.Running) == 0 && r.TotalUsage().USD < p.expectedUSD {
		p.recordViolation(invariantCostAccounting, "%s stores $%.2f of $%.2f", p.name, r.TotalUsage().USD, p.expectedUSD)
	}
	p.checkRecord(r)
	p.recordStack(r)
	for id, result := range p.results {
		if !slices.ContainsFunc(r.Running, func(s job.Step) bool { return r.StepID(s) == id }) {
			p.storedCalls[result.callKey] = true
			p.countReview(result)
			delete(p.results, id)
		}
	}
	if usd := r.TotalUsage().USD; usd < p.storedUSD || usd > p.paidUSD {
		p.recordViolation(invariantCostAccounting, "%s stores $%.2f after $%.2f was stored and $%.2f paid", p.name, usd, p.storedUSD, p.paidUSD)
	}
	p.storedUSD = r.TotalUsage().USD
	if r.Question != nil || r.Outcome != nil {
		p.consecutiveRejections, p.ciRepairs = 0, 0
	}
	if r.Outcome != nil {
		clear(p.storedCalls)
		p.latestRecord = r.Clone()
	}
}

func (p *jobHolder) countReview(result callResult) {
	switch {
	case !result.isReview:
	case !result.hasFindings:
		p.consecutiveRejections = 0
	default:
		if p.consecutiveRejections++; p.consecutiveRejections > 3 {
			p.recordViolation(invariantRetryLimit, "%s stores a fourth unclean review", p.name)
		}
	}
}

func (p *jobHolder) checkRecord(r *job.Record) {
	if remainingUSD := r.RemainingUSD(p.policy); r.Outcome == nil && remainingUSD < -maxCallUSD*float64(p.slots) {
		p.recordViolation(invariantBudgetLimit, "%s is $%.2f over", p.name, -remainingUSD)
	}
	if r.Cause() == "a person abandoned it" && !p.selectedChoices[job.Abandon] {
		p.recordViolation(invariantOnlyWritersAnswer, "%s abandons the job", p.name)
	}
	var filesInUse []string
	for _, s := range r.Running {
		if s.Kind != job.Implement {
			continue
		}
		files := r.Task(s.TaskKey).Files
		if shared := job.FindOverlap(files, filesInUse); len(shared) > 0 {
			p.recordViolation(invariantOverlappingTasksSerialized, "%s runs two on %v", p.name, shared)
		}
		filesInUse = append(filesInUse, files...)
	}
}
