package simulation_test

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/runner"
)

// The faults that are injected into agent calls.
const (
	faultAgentBlocked           fault = "is blocked"
	faultAgentFailure           fault = "fails"
	faultAgentOutage            fault = "has an outage"
	faultNoChanges              fault = "changes nothing"
	faultFailingChecks          fault = "breaks the checks"
	faultSecretLeak             fault = "writes a secret"
	faultSharedFileEdit         fault = "edits the shared file"
	faultUnresolvedConflict     fault = "fixes nothing"
	faultReviewFindings         fault = "reports findings"
	faultReviewFlags            fault = "raises flags"
	faultClarificationQuestions fault = "has questions"
	faultOutOfScopeFindings     fault = "reports out-of-scope findings"
	faultExcessiveCost          fault = "exceeds the budget"
	faultFailingCI              fault = "breaks CI"
	faultSemanticConflict       fault = "causes a semantic conflict"
	faultFileDeletion           fault = "deletes a file"
	faultCIConfigEdit           fault = "edits the CI definition"
)

// listAgentFaults returns the possible faults for role r. A fault is repeated in proportion to its probability.
func listAgentFaults(r job.Role) []fault {
	common := []fault{faultAgentBlocked, faultAgentFailure, faultAgentOutage, faultExcessiveCost, faultOutOfScopeFindings}
	switch {
	case r == job.Researcher:
		return append(common, faultClarificationQuestions, faultClarificationQuestions, faultClarificationQuestions, faultClarificationQuestions, faultOutOfScopeFindings)
	case r.ReportsFindings():
		return append(common, faultReviewFindings, faultReviewFindings, faultReviewFindings, faultReviewFindings, faultReviewFindings, faultReviewFindings, faultReviewFlags, faultReviewFlags)
	case r.IsReadOnly():
		return common
	}
	return append(common, faultNoChanges, faultUnresolvedConflict, faultFailingChecks, faultFailingCI, faultFailingCI, faultSemanticConflict, faultSemanticConflict,
		faultSecretLeak, faultSecretLeak, faultFileDeletion, faultCIConfigEdit, faultSharedFileEdit, faultSharedFileEdit, faultSharedFileEdit)
}

var fakeSecrets = []string{"made-up-value-one", "made-up-value-two", "made-up-value-three"}

// Lines that agents write into files.
const (
	finishedLine         = "finished\n"
	checkFailureLine     = "a defect\n"
	ciFailureLine        = "something that only CI finds\n"
	semanticConflictLine = "semantic conflict\n" // the checks fail once two files contain this line
	oldFileContent       = "Old.\n"
)

const (
	sharedFilePath = "shared.txt"
	oldFilePath    = "old.txt"
	ciConfigPath   = ".github/workflows/ci.yml"
	// maxCallUSD is the maximum cost of a call without faultExcessiveCost.
	maxCallUSD = 3 * 4.0 / 32
)

func hasFailingChecks(files fake.Files) bool {
	conflictingFiles := slices.DeleteFunc(files.ListPaths(), func(path string) bool { return !strings.Contains(files[path], semanticConflictLine) })
	return files.ContainsText(checkFailureLine) || len(conflictingFiles) > 1
}

// formatTaskPath returns the file that the task for issue edits. It is a source file, so that specialists run.
func formatTaskPath(key issue.Key) string { return fmt.Sprintf("task-%s.go", key) }

// fakeAgent simulates every agent role and the checks.
type fakeAgent struct{ p *simProcess }

func (a fakeAgent) RunAgent(ctx context.Context, spec runner.Spec, progress runner.Progress) (runner.Outcome, error) {
	var p *jobHolder
	a.p.withLock(func() { p = a.p.holderForIssue(spec.Job) })
	out := runner.Outcome{Changeset: spec.Draft}
	var id string
	var agentFault fault
	name := fmt.Sprintf("%s of #%s", spec.Role, spec.Issue)
	err := p.runEffect(ctx, targetCall, "start "+name, func() error {
		p.checkCall(spec)
		id = p.newEffectID(name)
		agentFault = p.selectFault(p.agentFaultRate, id, listAgentFaults(spec.Role))
		return nil
	})
	if err != nil {
		return out, err
	}
	defer a.acquireSlot("calls", &a.p.runningCalls)()
	turns := 1 + p.randomInt(3, "turns", id)
	if agentFault == faultExcessiveCost {
		turns = 20
	}
	for turn := range turns {
		if out.Interrupted = !a.simulateWork(ctx, id, turn); out.Interrupted {
			break
		}
		cost := job.Usage{USD: float64(1+p.randomInt(4, "cost", id, turn)) / 32, OutputTokens: 100}
		p.withLock(func() { p.paidUSD, p.expectedUSD = p.paidUSD+cost.USD, p.expectedUSD+cost.USD })
		out.Usage = out.Usage.Add(cost)
		progress.OnUsage(out.Usage)
	}
	err = p.runEffect(context.WithoutCancel(ctx), targetCall, "end "+name, func() error {
		a.setOutcome(spec, agentFault, &out)
		if !spec.Role.IsReadOnly() {
			a.editFiles(spec, agentFault, id, &out)
		}
		p.recordCall(spec, out)
		return nil
	})
	return out, err
}

func (a fakeAgent) acquireSlot(kind string, running *int) (release func()) {
	a.p.withLock(func() {
		if *running++; *running > a.p.slots {
			a.p.recordViolation(invariantSlotLimit, "%s runs %d %s in %d slots", a.p.name, *running, kind, a.p.slots)
		}
	})
	return func() { a.p.withLock(func() { *running-- }) }
}

// simulateWork sleeps for a random duration, and reports whether the sleep completed without cancellation.
func (a fakeAgent) simulateWork(ctx context.Context, keys ...any) bool {
	select {
	case <-time.After(a.p.randomDuration(leaseDuration/10, "work duration", keys)):
		return true
	case <-ctx.Done():
	case <-a.p.lifetimeCtx.Done():
	}
	return false
}

func (a fakeAgent) setOutcome(spec runner.Spec, agentFault fault, out *runner.Outcome) {
	switch {
	case out.Interrupted:
	case agentFault == faultAgentFailure:
		out.Failure = "the agent exited without a result"
	case agentFault == faultAgentOutage:
		out.Outage = &agent.Outage{Kind: agent.UsageLimit, RetryAfter: leaseDuration}
	case agentFault == faultAgentBlocked:
		out.Result = prompt.Result{Status: job.Blocked, Summary: "which way?"}
	case agentFault == faultReviewFindings:
		out.Result = prompt.Result{Status: job.Done, Findings: []job.Finding{{Severity: job.Warning, Message: "off by one"}}}
	case agentFault == faultNoChanges && spec.Role == job.Implementer && a.p.randomBool(0.5, "no change", spec.ID):
		out.Result = prompt.Result{Status: job.NoChange}
	default:
		out.Result = a.buildResult(spec, agentFault)
	}
}

func (a fakeAgent) buildResult(spec runner.Spec, agentFault fault) prompt.Result {
	result := prompt.Result{Status: job.Done, Summary: "Done."}
	if spec.Role == job.Researcher {
		result.Files = []string{formatTaskPath(spec.Issue), sharedFilePath}[:1+a.p.randomInt(2, "expects", spec.Issue)]
	}
	switch agentFault {
	case faultClarificationQuestions:
		result.Questions = []job.ClarificationQuestion{{Text: "Red or blue?", Default: "Red."}}
	case faultReviewFlags:
		result.Flags = []job.Flag{{Kind: job.FlagKinds[a.p.randomInt(len(job.FlagKinds), "flag", spec.ID)], File: formatTaskPath(spec.Issue)}}
	case faultOutOfScopeFindings:
		result.OutOfScopeFindings = []job.Note{{Title: "A fault seen in " + spec.ID}}
		result.Learnings = []job.Note{{Title: "The tests are slow"}}
	}
	return result
}

var conflictMarkerPattern = regexp.MustCompile(`(?m)^(<{7}|={7}|>{7}).*\n`)

func (a fakeAgent) editFiles(spec runner.Spec, agentFault fault, id string, out *runner.Outcome) {
	p, done := a.p.holderForIssue(spec.Job), out.Result.Status == job.Done || out.Result.Status == job.NoChange
	specialist := spec.Role != job.Implementer && spec.Role != job.Fixer
	if agentFault == faultNoChanges && spec.Draft == (job.Changeset{}) || (!done || specialist) && p.randomBool(0.5, "no edits", id) {
		return
	}
	parentCommit := cmp.Or(spec.Draft.ParentCommit, spec.Commit)
	files, filePath := p.objects.ReadFiles(cmp.Or(spec.Draft.Tree, parentCommit)), formatTaskPath(spec.Issue)
	if spec.Role == job.Fixer && done && agentFault != faultUnresolvedConflict {
		a.applyFix(spec, files)
	}
	if specialist && p.randomBool(0.7, "own file", id) {
		filePath = fmt.Sprintf("%s-%s.txt", spec.Role, spec.Issue)
	}
	files[filePath] += id + "\n"
	if spec.Role == job.Implementer && done {
		if files[filePath] += finishedLine; p.forgeState.issues[spec.Issue].HasLabel(board.BaseFixLabel) {
			removeDefects(files, "", ciFailureLine, checkFailureLine, semanticConflictLine)
		}
		if p.hasPersistentCIFailure() {
			files[filePath] += ciFailureLine
		}
	}
	switch agentFault {
	case faultFailingChecks:
		files[filePath] += checkFailureLine
	case faultFailingCI:
		files[filePath] += ciFailureLine
	case faultSemanticConflict:
		files[filePath] += semanticConflictLine
	case faultFileDeletion:
		delete(files, oldFilePath)
	case faultCIConfigEdit:
		files[ciConfigPath] = id
	case faultSharedFileEdit:
		files[sharedFilePath] += id + "\n"
	case faultSecretLeak:
		value := fakeSecrets[p.randomInt(len(fakeSecrets), "secret", id)]
		files[[]string{filePath, sharedFilePath}[p.randomInt(2, "where", id)]] += id + "\n" + value + "\n"
		if done {
			out.Result.Summary = "It logs in with " + value
		}
	}
	out.Changeset = job.Changeset{Tree: p.machine.mirror.AddObject(p.writeTree(files)), ParentCommit: parentCommit}
}

// hasPersistentCIFailure reports whether the job's changes fail CI until a user has answered a CI question.
func (p *jobHolder) hasPersistentCIFailure() bool {
	return p.randomBool(0.1, "stubborn", p.issueKey) && !p.answeredKinds[job.AskCI]
}

func (a fakeAgent) applyFix(spec runner.Spec, files fake.Files) {
	lines := []string{checkFailureLine}
	switch promptRequests := func(problem string) bool { return strings.Contains(spec.Prompt, "What to fix: "+problem) }; {
	case promptRequests("something that a maintainer refused"):
		lines = append(lines, fakeSecrets...)
		start := a.p.objects.ReadFiles(spec.Base)
		files[oldFilePath], files[ciConfigPath] = start[oldFilePath], start[ciConfigPath]
	case promptRequests("a failing check"):
		lines = append(lines, semanticConflictLine)
	case promptRequests("failing CI") && !a.p.holderForIssue(spec.Job).hasPersistentCIFailure():
		lines = append(lines, ciFailureLine)
	}
	removeDefects(files, "base", lines...)
}

// removeDefects removes conflict markers from all files, and removes lines from each file whose path does not start with
// a non-empty skipPrefix.
func removeDefects(files fake.Files, skipPrefix string, lines ...string) {
	for path, content := range files {
		content = conflictMarkerPattern.ReplaceAllString(content, "")
		for _, line := range lines {
			if skipPrefix == "" || !strings.HasPrefix(path, skipPrefix) {
				content = strings.ReplaceAll(content, line, "")
			}
		}
		files[path] = content
	}
}

func (a fakeAgent) RunChecks(ctx context.Context, c runner.CheckSpec, _ runner.Progress) (result runner.CheckResult, err error) {
	defer a.acquireSlot("checks", &a.p.runningChecks)()
	a.simulateWork(ctx, a.p.name, c.Commit)
	err = a.p.runEffect(ctx, targetCall, "check", func() error {
		a.p.checkObjectsPresent("check", c.Commit)
		lint := c.Commands[0] == a.p.policy.Lint
		if lint && a.p.hasLintErrors(c.Commit) || !lint && hasFailingChecks(a.p.objects.ReadFiles(c.Commit)) {
			result.CommandError = &runner.CommandError{Command: c.Commands[0], Log: checkFailureLine}
		} else if !lint {
			a.p.passedTrees[a.p.objects.ResolveTree(c.Commit)] = true
		}
		return nil
	})
	return result, err
}

func (w *fixture) hasLintErrors(commit string) bool {
	return w.policy.Lint != "" && w.randomBool(0.3, "lint", w.objects.ResolveTree(commit))
}
