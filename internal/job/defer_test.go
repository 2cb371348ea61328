package job_test

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/partition"
)

var budgetPolicy = job.Policy{PerIssueUSD: 10}

// newResearchedBatch returns a job with labels applied for the ready issues 1 and 2, both of which require research.
func newResearchedBatch() *job.Record {
	params := job.CreateParams{BaseCommit: "aa"}
	for number := 1; number <= 2; number++ {
		params.ClaimedIssues = append(params.ClaimedIssues, job.ClaimedIssue{Issue: issue.FromNumber(number), PreviousStatus: job.StatusReady})
		params.Tasks = append(params.Tasks, job.Task{Issue: issue.FromNumber(number), Analysis: job.Analysis{Profile: job.Profile{Type: job.Bug}}})
	}
	record := job.New(params, nil, time.Now())
	runStep(record, job.Step{Kind: job.Label}, job.LabelResult{Changes: record.ComputeLabelChanges()})
	runStep(record, job.Step{Kind: job.Observe}, job.ObserveResult{})
	return record
}

func runStep(record *job.Record, step job.Step, result job.Result) {
	record.Begin(step, time.Now())
	record.Finish(step, result, budgetPolicy, time.Now())
}

func finishResearch(record *job.Record, key issue.Key, status job.AgentStatus, blockers ...issue.Key) {
	result := job.AgentResult{Status: status}
	for _, issueKey := range blockers {
		result.BlockedBy = append(result.BlockedBy, board.Ref{Key: issueKey})
	}
	runStep(record, job.Step{Kind: job.Research, TaskKey: key}, result)
}

func listImplementable(record *job.Record) (issues []issue.Key) {
	for _, step := range record.Next(budgetPolicy) {
		if step.Kind == job.Implement {
			issues = append(issues, step.TaskKey)
		}
	}
	return slices.SortedFunc(slices.Values(issues), issue.Compare)
}

func TestDefer_EndsBatchBeforeImplementation(t *testing.T) {
	for _, status := range []job.AgentStatus{job.Done, job.Blocked} {
		record := newResearchedBatch()
		finishResearch(record, "1", job.Done)
		if issues := listImplementable(record); issues != nil {
			t.Errorf("implementers are offered for %v while research is pending", issues)
		}
		finishResearch(record, "2", status, "9")
		if record.State() != job.Deferred || record.Failures != 0 || !record.Outcome.RetryAt.IsZero() {
			t.Fatalf("status %s: the job is %s, with %d failures", status, record.State(), record.Failures)
		}
		restored := []job.LabelChange{{Issue: "1", To: job.LabelSet{Status: job.StatusReady}}, {Issue: "2", To: job.LabelSet{Status: job.StatusReady}}}
		if diff := cmp.Diff(restored, record.ComputeLabelChanges()); diff != "" {
			t.Error(diff)
		}
		if len(record.PendingComments) != 1 || record.PendingComments[0].Issue != "2" || record.FindClaimedIssue("1").Blockers != nil || len(record.FindClaimedIssue("2").Blockers) != 1 {
			t.Errorf("notices %+v, members %+v", record.PendingComments, record.ClaimedIssues)
		}
	}
}

func TestDefer_StoresSubIssueBlockersOnEpic(t *testing.T) {
	record := newResearchedBatch()
	record.Tasks, record.Epic = record.Tasks[1:], &job.Epic{}
	record.Tasks[0].EpicIssue, record.Tasks[0].Signals = "1", []job.Signal{job.SeveralModules}
	finishResearch(record, "2", job.Done, "1", "9")
	if diff := cmp.Diff([]board.Ref{{Key: "9"}}, record.FindClaimedIssue("1").Blockers); diff != "" || record.State() != job.Deferred {
		t.Errorf("the job is %s\n%s", record.State(), diff)
	}
}

func TestBlockedBy_InternalBlockerOnlyOrdersTasks(t *testing.T) {
	record := newResearchedBatch()
	finishResearch(record, "1", job.Done, "1", "2")
	finishResearch(record, "2", job.Done, "1") // this would make a cycle
	if diff := cmp.Diff([]issue.Key{"2"}, listImplementable(record)); diff != "" {
		t.Error(diff)
	}
}

func TestBlockedBy_IsIgnoredForNonBlockersAndBaseFixes(t *testing.T) {
	overridden, baseFix := newResearchedBatch(), newResearchedBatch()
	overridden.ClaimedIssues[0].NonBlockers, baseFix.IsBaseFix = []board.Ref{{Key: "9"}}, true
	for _, record := range []*job.Record{overridden, baseFix} {
		finishResearch(record, "1", job.Done, "9")
		finishResearch(record, "2", job.Done)
		if diff := cmp.Diff([]issue.Key{"1", "2"}, listImplementable(record)); diff != "" {
			t.Error(diff)
		}
	}
}

func TestBlockedBy_BlocksOnlyTaskIfJobHasCommits(t *testing.T) {
	record := newResearchedBatch()
	record.Head, record.Tasks[0].State = "bb", job.TaskFinished
	finishResearch(record, "2", job.Done, "9")
	if record.Outcome != nil || record.Task("2").State != job.TaskBlocked {
		t.Errorf("the job is %s, and its task %s", record.State(), record.Task("2").State)
	}
}

func TestExternalPlan_KeepsReadyLabelDuringQuestion(t *testing.T) {
	record := job.New(job.CreateParams{ClaimedIssues: []job.ClaimedIssue{{Issue: "1", PreviousStatus: job.StatusReady}}, Plan: &job.Plan{NeedsSync: true, StatusLabel: job.StatusReady}}, nil, time.Now())
	runStep(record, job.Step{Kind: job.SyncPlan}, job.SyncPlanResult{Status: partition.PlanStatus{Problem: "it has no Status section"}})
	if diff := cmp.Diff([]job.LabelChange{{Issue: "1", To: job.LabelSet{Status: job.StatusReady, BlockingLabel: job.NeedsHuman}}}, record.ComputeLabelChanges()); diff != "" {
		t.Error(diff)
	}
}
