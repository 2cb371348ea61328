package job

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
)

var checkPolicy = Policy{Checks: []string{"make test"}, PerIssueUSD: 10, CITimeout: time.Hour}

// newImplementedRecord returns a job whose one task is on the branch, scanned and pushed.
func newImplementedRecord() *Record {
	return &Record{
		Issue: "1", LabelsApplied: true, Base: "main", ClaimedIssues: []ClaimedIssue{{Issue: "1"}}, Tasks: []Task{{Issue: "1", State: TaskFinished}},
		Commits: Commits{BaseCommit: "start", Head: "head", RemoteHead: "head"}, Guards: GuardState{ScannedCommit: "head"}, Collisions: Collisions{OverlapChecked: true},
		IssueTracking: IssueTracking{HasBaseline: true},
	}
}

func findNextStep(r *Record, kind StepKind) (Step, bool) {
	steps := r.Next(checkPolicy)
	if i := slices.IndexFunc(steps, func(s Step) bool { return s.Kind == kind }); i >= 0 {
		return steps[i], true
	}
	return Step{}, false
}

func runStep(t *testing.T, r *Record, kind StepKind, result Result) {
	t.Helper()
	step, found := findNextStep(r, kind)
	if !found {
		t.Fatalf("no %s step among %+v", kind, r.Next(checkPolicy))
	}
	r.Begin(step, time.Time{})
	r.Finish(step, result, checkPolicy, time.Time{})
}

func assertQuestion(t *testing.T, r *Record, kind QuestionKind, text string) {
	t.Helper()
	if r.Question == nil || r.Question.Kind != kind || !strings.Contains(r.Question.Text, text) {
		t.Fatalf("got the question %+v, expected a %s question with %q", r.Question, kind, text)
	}
}

func TestChecks_SecondTimeoutRaisesQuestionWithoutFixer(t *testing.T) {
	r := newImplementedRecord()
	runStep(t, r, Check, CheckResult{FailedCommand: "make test", Log: "private output", Timeouts: 2})
	assertQuestion(t, r, AskBlocked, "workspace.check_timeout")
	if strings.Contains(r.Redact(nil).Repair.Detail+r.Question.Text, "private output") {
		t.Error("the check's output is in the claim")
	}

	if err := r.ApplyAnswer(Answer{Choice: Retry}, checkPolicy, time.Time{}); err != nil {
		t.Fatal(err)
	}
	runStep(t, r, Fix, AgentResult{Status: Done, Changeset: Changeset{Tree: "tree", ParentCommit: "head"}})
	runStep(t, r, Integrate, IntegrateResult{Head: "fixed"})
	runStep(t, r, Scan, ScanResult{})
	runStep(t, r, Push, PushResult{})
	runStep(t, r, Check, CheckResult{FailedCommand: "make test", Timeouts: 1})
	assertQuestion(t, r, AskBlocked, "timed out")
}

func TestChecks_EmptyRepairRaisesQuestionAndRetriesOnNewBase(t *testing.T) {
	r := newImplementedRecord()
	runStep(t, r, Check, CheckResult{FailedCommand: "make test"})
	runStep(t, r, Fix, AgentResult{Status: Done, Summary: "It passes here.", OmittedFiles: []OmittedFile{{"lib/a", OmittedIgnored}}})
	assertQuestion(t, r, AskBlocked, "changed no file. It says: It passes here.\nIt wrote these files, which are not committed:\n- `lib/a`")

	r.Resume(Observation{Tip: "head", BaseTip: "newer", Answer: &Answer{Choice: Retry}}, ResumeOptions{}, checkPolicy, time.Time{})
	if step, found := findNextStep(r, MergeBase); !found || step.SourceCommit != "newer" || r.Repair != nil {
		t.Errorf("got %+v, expected a merge of the new base before any fixer", r.Next(checkPolicy))
	}
}

func TestChecks_RerunsNonIsolatedResult(t *testing.T) {
	r := newImplementedRecord()
	r.Checks = CheckState{PassedCommit: "head", Commands: checkPolicy.Checks}
	runStep(t, r, Check, CheckResult{})
	if _, found := findNextStep(r, Check); found {
		t.Error("the checks are offered again after a clean pass")
	}
}

func TestChecks_FlakyMergeGateRunUpdatesPullRequest(t *testing.T) {
	r := newImplementedRecord()
	before := r.DescriptionKey()
	MergeResult{FlakyCommand: "make test"}.apply(r, Step{}, checkPolicy)
	if r.DescriptionKey() == before || !slices.Equal(r.Checks.Flaky, checkPolicy.Checks) {
		t.Errorf("got the flaky checks %q and the description key %q", r.Checks.Flaky, r.DescriptionKey())
	}
}

func TestCI_EmptyRepairRaisesQuestionUntilCIPasses(t *testing.T) {
	r := newImplementedRecord()
	r.Checks, r.Review.ApprovedCommit = CheckState{PassedCommit: "head", Commands: checkPolicy.Checks, Isolated: true}, "head"
	r.Specialists, r.PullRequest = SpecialistRound{Started: true, Finished: true}, &PullRequest{Number: 2, Base: "main"}
	resumeWithStatus := func(status CIStatus) {
		pr := &PullRequestObservation{Number: 2, Base: "main", State: board.PullRequestOpen, Commit: "head", BaseTip: "start", Checks: []CICheck{{Name: "build", Status: status}}}
		r.Resume(Observation{Tip: "head", BaseTip: "start", PullRequest: pr}, ResumeOptions{}, checkPolicy, time.Time{})
	}
	resumeWithStatus(CIFailure)
	runStep(t, r, TriageCI, CILogResult{Log: "log"})
	runStep(t, r, Fix, AgentResult{Status: Done})
	resumeWithStatus(CIFailure)
	assertQuestion(t, r, AskCI, "CI fails (build), and the fixer changed no file")

	if resumeWithStatus(CISuccess); r.Question != nil {
		t.Errorf("the question %+v outlasts a green CI", r.Question)
	}
}
