package job

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

const (
	firstBaseTip    = "ba5e"
	testPullRequest = 50
	testEpicIssue   = 100
	maxDriverSteps  = 500
)

// driver runs a Record through Next, Begin and Finish as the engine does, one step at a time. A step succeeds unless
// a result was scripted for it.
//
// A selector names steps: a StepKind (Implement), a Role (Fixer), or a Step whose non-zero Kind, TaskKey and Specialist
// must match.
type driver struct {
	*Record
	t       *testing.T
	policy  Policy
	now     time.Time
	baseTip string
	scripts []scriptedResult
	history []Step // the finished steps since the last takeSteps
	lastID  int
}

type scriptedResult struct {
	selector any
	result   Result
}

// newTask returns a task that needs neither research nor a spec.
func newTask(key issue.Key, dependsOn ...issue.Key) Task {
	return Task{Issue: key, Title: fmt.Sprint("Task ", key), DependsOn: dependsOn, Analysis: Analysis{Profile: Profile{Type: Feature, IsOneLineEdit: true}}}
}

// newParams returns the parameters of a job on the ready issues of tasks, or on newTask(1) if tasks is empty.
func newParams(tasks ...Task) CreateParams {
	if len(tasks) == 0 {
		tasks = []Task{newTask("1")}
	}
	params := CreateParams{Title: tasks[0].Title, Tasks: tasks, Base: "main", BaseCommit: firstBaseTip}
	for _, task := range tasks {
		params.ClaimedIssues = append(params.ClaimedIssues, ClaimedIssue{Issue: task.Issue, PreviousStatus: StatusReady})
	}
	return params
}

// newDriver returns a driver for a new job on tasks.
func newDriver(t *testing.T, tasks ...Task) *driver { return newDriverFor(t, newParams(tasks...)) }

// newDriverFor returns a driver for New(params, previous). Its policy has one check and does not merge.
func newDriverFor(t *testing.T, params CreateParams, previous ...*Record) *driver {
	d := &driver{t: t, now: time.Date(2027, 1, 9, 12, 0, 0, 0, time.UTC), baseTip: firstBaseTip}
	d.policy = Policy{Checks: []string{"make test"}, PerIssueUSD: 10, Backoff: time.Minute, CITimeout: time.Hour}
	d.Record = New(params, previous, d.now)
	d.Branch = fmt.Sprint("drover/", d.Issue)
	return d
}

// newPublishedDriver returns a driver whose job is in review, with an empty history.
func newPublishedDriver(t *testing.T, tasks ...Task) *driver {
	t.Helper()
	d := newDriver(t, tasks...).run()
	d.assertState(InReview)
	d.takeSteps()
	return d
}

func matchStep(selector any, s Step) bool {
	switch selector := selector.(type) {
	case StepKind:
		return s.Kind == selector
	case Role:
		return s.Role() == selector
	case Step:
		return s.Kind == selector.Kind && (selector.TaskKey == "" || s.TaskKey == selector.TaskKey) && (selector.Specialist == "" || s.Specialist == selector.Specialist)
	}
	panic(fmt.Sprintf("selector %v is not a StepKind, a Role or a Step", selector))
}

// script queues results for the next steps that match selector. A nil result is the default success.
func (d *driver) script(selector any, results ...Result) *driver {
	for _, result := range results {
		d.scripts = append(d.scripts, scriptedResult{selector, result})
	}
	return d
}

// newID returns an unused git object ID.
func (d *driver) newID() string {
	d.lastID++
	return fmt.Sprintf("c%03x", d.lastID)
}

// newChangeset returns a new changeset on the current head.
func (d *driver) newChangeset() Changeset { return Changeset{Tree: d.newID(), ParentCommit: d.Head} }

// findStep returns the first step of Next that matches selector.
func (d *driver) findStep(selector any) (Step, bool) {
	for _, s := range d.Next(d.policy) {
		if matchStep(selector, s) {
			return s, true
		}
	}
	return Step{}, false
}

// begin starts the step that matches selector, which Next must offer.
func (d *driver) begin(selector any) Step {
	d.t.Helper()
	s, found := d.findStep(selector)
	if !found {
		d.t.Fatalf("got the steps %+v, expected one that matches %v", d.Next(d.policy), selector)
	}
	d.Begin(s, d.now)
	return s
}

// finish ends the running step s with result, or with the default success if result is nil.
func (d *driver) finish(s Step, result Result) {
	d.t.Helper()
	if result == nil {
		result = d.buildSuccess(s)
	}
	d.Finish(s, result, d.policy, d.now)
	d.history = append(d.history, s)
}

func (d *driver) buildSuccess(s Step) Result {
	switch s.Kind {
	case Label:
		return LabelResult{Changes: d.ComputeLabelChanges(), PullRequestLabeled: d.NeedsPullRequestLabel()}
	case Comment:
		return CommentResult{d.PendingComments[0]}
	case WritePullRequest:
		return WritePullRequestResult{PullRequest: PullRequest{Number: testPullRequest, Base: d.TargetBranch(), Draft: !d.IsReadyForReview(), DescriptionKey: d.DescriptionKey()}}
	}
	results := map[StepKind]Result{
		PostReply: ReplyResult{}, Merge: MergeResult{Merged: true}, Dequeue: DequeueResult{}, UpdateDependencyLine: DependencyLineResult{}, DeleteBranch: DeleteBranchResult{},
		ClosePullRequest: ClosePullRequestResult{}, CloseIssues: CloseIssuesResult{}, CreateIssue: CreateIssueResult{Issue: "70"},
	}
	if result, found := results[s.Kind]; found {
		return result
	}
	return simulateSuccess(s, d.newID())
}

// run runs steps until Next offers none.
func (d *driver) run() *driver {
	d.t.Helper()
	d.runSteps(func(Step) bool { return false })
	return d
}

// runUntil runs steps until Next offers one that matches selector, and does not begin that step.
func (d *driver) runUntil(selector any) *driver {
	d.t.Helper()
	if !d.runSteps(func(s Step) bool { return matchStep(selector, s) }) {
		d.t.Fatalf("got the state %s (%s), expected a step that matches %v", d.State(), d.Cause(), selector)
	}
	return d
}

func (d *driver) runSteps(shouldStop func(Step) bool) (stopped bool) {
	d.t.Helper()
	for range maxDriverSteps {
		steps := d.Next(d.policy)
		if len(steps) == 0 || slices.ContainsFunc(steps, shouldStop) {
			return len(steps) > 0
		}
		var result Result
		if i := slices.IndexFunc(d.scripts, func(s scriptedResult) bool { return matchStep(s.selector, steps[0]) }); i >= 0 {
			result = d.scripts[i].result
			d.scripts = slices.Delete(d.scripts, i, i+1)
		}
		d.Begin(steps[0], d.now)
		d.finish(steps[0], result)
	}
	d.t.Fatalf("got more than %d steps, expected the job to become idle; the next are %+v", maxDriverSteps, d.Next(d.policy))
	return false
}

// observe returns the Observation of a forge on which nobody has changed the job, and whose CI reports nothing.
func (d *driver) observe() Observation {
	obs := Observation{Tip: d.RemoteHead, BaseTip: d.baseTip}
	if p := d.PullRequest; p != nil {
		obs.PullRequest = &PullRequestObservation{Number: p.Number, Base: p.Base, State: board.PullRequestOpen, Commit: d.RemoteHead, Draft: p.Draft, BaseTip: d.baseTip}
	}
	return obs
}

// resume resumes the job as a cycle does, with observe() modified by edits. It runs no step.
func (d *driver) resume(edits ...func(*Observation)) *driver {
	d.t.Helper()
	return d.resumeWith(ResumeOptions{}, edits...)
}

// resumeWith is resume with opts. The record is first encoded and decoded, as between two processes.
func (d *driver) resumeWith(opts ResumeOptions, edits ...func(*Observation)) *driver {
	d.t.Helper()
	data, err := json.Marshal(d.Record)
	if err == nil {
		d.Record, err = Decode(data)
	}
	if err != nil {
		d.t.Fatalf("decode the stored record: %v", err)
	}
	obs := d.observe()
	for _, edit := range edits {
		edit(&obs)
	}
	d.Resume(obs, opts, d.policy, d.now)
	return d
}

// answer applies line, such as "retry use the cache", to the open question. It runs no step.
func (d *driver) answer(line string) *driver {
	d.t.Helper()
	if err := d.ApplyAnswer(ParseAnswer(line), d.policy, d.now); err != nil {
		d.t.Fatal(err)
	}
	return d
}

// takeSteps returns and clears the history.
func (d *driver) takeSteps() (steps []Step) {
	steps, d.history = d.history, nil
	return steps
}

// countSteps returns the number of steps in the history that match selector.
func (d *driver) countSteps(selector any) int {
	return len(slices.DeleteFunc(slices.Clone(d.history), func(s Step) bool { return !matchStep(selector, s) }))
}

// assertCalls clears the history, and compares its agent calls with expected, such as "implementer#1 reviewer".
func (d *driver) assertCalls(expected string) {
	d.t.Helper()
	var calls []string
	for _, s := range d.takeSteps() {
		if s.IsCall() {
			calls = append(calls, strings.TrimSuffix(fmt.Sprintf("%s#%s", s.Role(), s.TaskKey), "#0"))
		}
	}
	if actual := strings.Join(calls, " "); actual != expected {
		d.t.Errorf("got the calls %q, expected %q", actual, expected)
	}
}

func (d *driver) assertState(expected State) {
	d.t.Helper()
	if d.State() != expected {
		d.t.Fatalf("got the state %s (cause %q, question %+v), expected %s", d.State(), d.Cause(), d.Question, expected)
	}
}

// assertQuestion requires an open question of the given kind whose text contains text.
func (d *driver) assertQuestion(kind QuestionKind, text string) {
	d.t.Helper()
	assertQuestion(d.t, d.Record, kind, text)
}

// assertLabels compares the labels last written to issue with status and hold.
func (d *driver) assertLabels(key issue.Key, status StatusLabel, hold HoldLabel) {
	d.t.Helper()
	if actual, expected := d.FindClaimedIssue(key).AppliedLabels, (LabelSet{status, hold}); actual != expected {
		d.t.Errorf("got the labels %+v on #%s, expected %+v", actual, key, expected)
	}
}
