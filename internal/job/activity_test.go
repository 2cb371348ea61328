package job

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/comment"
	"github.com/drover/drover/internal/issue"
)

var (
	jobStart    = time.Date(2027, 1, 9, 12, 0, 0, 0, time.UTC)
	mergePolicy = Policy{PerIssueUSD: 10, CITimeout: time.Hour, MergeMode: AutoMerge}
)

// newPublishedRecord returns a job whose approved head is in a ready pull request.
func newPublishedRecord() *Record {
	r := newImplementedRecord()
	r.StartedAt, r.UpdatedAt = jobStart, jobStart
	r.Review.ApprovedCommit, r.Specialists = "head", SpecialistRound{Started: true, Finished: true}
	r.IssueTracking.Digests = map[issue.Key]string{"1": "first"}
	r.ClaimedIssues[0].AppliedLabels.Status = StatusInReview
	r.PullRequest = &PullRequest{Number: 2, Base: "main", Labeled: true}
	r.PullRequest.DescriptionKey = r.DescriptionKey()
	return r
}

// resumeWithActivity resumes r with the activity a and a pull request whose CI passes.
func resumeWithActivity(r *Record, a Activity, opts ResumeOptions, policy Policy) {
	if a.PullRequest == nil {
		a.PullRequest = &PullRequestActivity{}
	}
	pr := &PullRequestObservation{Number: 2, Base: "main", State: board.PullRequestOpen, Commit: "head", BaseTip: "start", Checks: []CICheck{{Name: "ci", Status: CISuccess}}}
	r.Resume(Observation{PullRequest: pr, Tip: "head", BaseTip: "start", Activity: a}, opts, policy, jobStart.Add(time.Hour))
}

func newMessage(id, body string) Message {
	class := comment.Classify(body, "")
	return Message{
		Feedback: Feedback{ID: id, Digest: body, Issue: "1", Author: "alice", Body: body}, CreatedAt: jobStart.Add(time.Minute),
		Command: class.Command, ForbidsMerge: class.ForbidsMerge, IsFeedback: class.Audience == comment.AudienceAny,
		IsContext: class.Audience == comment.AudienceOthers && class.Objects && !class.ForbidsMerge,
	}
}

func newComments(bodies ...string) (a Activity) {
	for i, body := range bodies {
		a.Messages = append(a.Messages, newMessage(string(rune('a'+i)), body))
	}
	return a
}

// runUntilMerge runs the job's steps, with agent calls that change nothing, until the next step is Merge or no step
// remains. It returns the step kinds in order.
func runUntilMerge(r *Record, policy Policy, review AgentResult) (kinds []string) {
	for steps := r.Next(policy); len(steps) > 0; steps = r.Next(policy) {
		s := steps[0]
		if kinds = append(kinds, string(s.Kind)); s.Kind == Merge {
			break
		}
		r.Begin(s, r.UpdatedAt)
		results := map[StepKind]Result{Observe: ObserveResult{}, Fix: AgentResult{Status: NoChange}, Review: review, PostReply: ReplyResult{}}
		switch s.Kind {
		case Comment:
			results[Comment] = CommentResult{r.PendingComments[0]}
		case Label:
			results[Label] = LabelResult{Changes: r.ComputeLabelChanges(), PullRequestLabeled: r.NeedsPullRequestLabel()}
		case WritePullRequest:
			results[WritePullRequest] = WritePullRequestResult{PullRequest: PullRequest{Number: 2, Base: "main", Draft: !r.IsReadyForReview(), DescriptionKey: r.DescriptionKey()}}
		}
		r.Finish(s, results[s.Kind], policy, r.UpdatedAt)
	}
	return kinds
}

func TestResume_ActivityDeterminesNextSteps(t *testing.T) {
	item := func(a IssueActivity) map[issue.Key]IssueActivity { return map[issue.Key]IssueActivity{"1": a} }
	noMerge, explicitMerge := mergePolicy, mergePolicy
	noMerge.MergeMode, explicitMerge.MergeMode = NoMerge, ExplicitMerge
	for name, c := range map[string]struct {
		activity Activity
		opts     ResumeOptions
		policy   Policy
		veto     string // the veto that the reviewer reports
		steps    string
		state    State
	}{
		"nothing":                   {steps: "merge"},
		"comment":                   {activity: newComments("Why?"), steps: "fix observe review respond merge"},
		"comment, not merging":      {activity: newComments("Why?"), policy: noMerge, steps: "fix respond"},
		"edit":                      {activity: Activity{Issues: item(IssueActivity{Digest: "second"})}, steps: "fix observe review respond merge"},
		"untrusted edit":            {activity: Activity{Issues: item(IssueActivity{Digest: "second", UntrustedEditor: "eve"})}, steps: "comment"},
		"veto":                      {activity: newComments("@bob do not merge"), steps: "comment"},
		"veto, then go-ahead":       {activity: newComments("@bob do not merge", "drover: merge"), steps: "comment merge"},
		"go-ahead, then veto":       {activity: newComments("drover: merge", "@bob do not merge"), steps: "comment comment"},
		"unseen veto and command":   {activity: newComments("@bob do not merge"), opts: ResumeOptions{ByUser: true}, policy: explicitMerge, steps: "comment"},
		"reviewer's veto":           {activity: newComments("Noch nicht mergen"), veto: "Noch nicht", steps: "fix observe review respond comment"},
		"overruled reviewer":        {activity: newComments("Noch nicht mergen", "drover: merge"), veto: "Noch nicht", steps: "fix observe review respond comment merge"},
		"go-ahead without --merge":  {activity: newComments("drover: merge"), policy: noMerge, steps: "comment merge"},
		"objection to someone else": {activity: newComments("@bob wait"), veto: "wait", steps: "observe review comment"},
		"ban in the title":          {activity: Activity{PullRequest: &PullRequestActivity{MergeBan: "title"}}},
		"stop":                      {activity: newComments("drover: stop", "Why?"), steps: "comment", state: Stopped},
		"unseen stop and run":       {activity: newComments("drover: stop"), opts: ResumeOptions{ByUser: true}, steps: "comment", state: Stopped},
		"stop, then resume":         {activity: newComments("drover: stop", "drover: resume"), steps: "comment comment merge"},
		"hold and comment":          {activity: Activity{PullRequest: &PullRequestActivity{HoldLabels: []string{"hold"}}, Messages: newComments("Why?").Messages}},
		"draft":                     {activity: Activity{PullRequest: &PullRequestActivity{Draft: true}, Messages: newComments("Why?").Messages}, steps: "comment", state: Paused},
		"label and run":             {activity: Activity{PullRequest: &PullRequestActivity{ReadyForHuman: true}}, opts: ResumeOptions{ByUser: true}, steps: "comment", state: Paused},
	} {
		t.Run(name, func(t *testing.T) {
			if c.policy.PerIssueUSD == 0 {
				c.policy = mergePolicy
			}
			if c.state == "" {
				c.state = InReview
			}
			r := newPublishedRecord()
			resumeWithActivity(r, c.activity, c.opts, c.policy)
			if steps := strings.Join(runUntilMerge(r, c.policy, AgentResult{Status: Done, Veto: c.veto}), " "); steps != c.steps || r.State() != c.state {
				t.Errorf("the steps are %q and the state is %s, expected %q and %s", steps, r.State(), c.steps, c.state)
			}
			// Resuming with the same activity must be idempotent.
			resumeWithActivity(r, c.activity, ResumeOptions{}, c.policy)
			if steps := runUntilMerge(r, c.policy, AgentResult{Status: Done}); len(slices.DeleteFunc(steps, func(kind string) bool { return kind == "merge" })) > 0 {
				t.Errorf("a second look leads to %q", steps)
			}
		})
	}
}

func TestResume_IgnoresCommentsPredatingJob(t *testing.T) {
	r, activity := newPublishedRecord(), newComments("drover: stop", "Use the v2 endpoint")
	r.IssueTracking = IssueTracking{}
	for i := range activity.Messages {
		activity.Messages[i].CreatedAt = jobStart.Add(-time.Minute)
	}
	resumeWithActivity(r, activity, ResumeOptions{}, mergePolicy)
	if steps := runUntilMerge(r, mergePolicy, AgentResult{}); !slices.Equal(steps, []string{"merge"}) {
		t.Errorf("the steps are %q", steps)
	}
}

func TestResume_EditedCommentIsNewFeedback(t *testing.T) {
	r := newPublishedRecord()
	for _, body := range []string{"Take off 10%", "Take off 20%"} {
		resumeWithActivity(r, newComments(body), ResumeOptions{}, mergePolicy)
		if r.Repair == nil || !strings.Contains(r.Repair.Detail, body) {
			t.Fatalf("the fixer does not get %q: %+v", body, r.Repair)
		}
		runUntilMerge(r, mergePolicy, AgentResult{Status: Done})
	}
}

func TestResume_DeletedCommentsNoLongerCount(t *testing.T) {
	r, noMerge := newPublishedRecord(), mergePolicy
	noMerge.MergeMode = NoMerge
	resumeWithActivity(r, newComments("Remove the cart", "Take off 10%", "drover: merge"), ResumeOptions{}, noMerge)
	edited := newMessage("b", "Take off 20%")
	resumeWithActivity(r, Activity{Messages: []Message{edited}, Keys: map[string]bool{edited.Key(): true}}, ResumeOptions{}, noMerge)
	if text := r.Repair.Detail + strings.Join(r.Amendments, ""); !strings.Contains(text, "20%") || strings.Contains(text, "10%") || strings.Contains(text, "cart") {
		t.Errorf("the agents get %q", text)
	}
	if r.MergeMode(noMerge) != NoMerge || r.Feedback.Rounds != 1 {
		t.Errorf("the go-ahead is %+v, after %d rounds", r.Consent, r.Feedback.Rounds)
	}
}

func TestResume_HandBackRestartsAnInterruptedFixer(t *testing.T) {
	r := newPublishedRecord()
	resumeWithActivity(r, newComments("Rename it"), ResumeOptions{}, mergePolicy)
	r.Repair.Changeset = Changeset{Tree: "unfinished", ParentCommit: "head"}
	resumeWithActivity(r, Activity{PullRequest: &PullRequestActivity{ReadyForHuman: true}}, ResumeOptions{}, mergePolicy)
	resumeWithActivity(r, newComments("Rename it", "I have renamed it myself"), ResumeOptions{}, mergePolicy)
	if r.Repair.Changeset != (Changeset{}) || !strings.Contains(r.Repair.Detail, "Rename it") || !strings.Contains(r.Repair.Detail, "myself") {
		t.Errorf("the fixer starts from %+v", r.Repair)
	}
}

func TestProposedTitle_NamesNoIssueThatWasLeftOut(t *testing.T) {
	r := &Record{Title: "A (and 1 more issue)", Tasks: []Task{{Title: "A", State: TaskSkipped}, {Title: "B", State: TaskFinished}}}
	if actual := r.ProposedTitle(); actual != "B" {
		t.Errorf("the title is %q", actual)
	}
}

func TestHoldLabels_PauseJobUntilRemovedOrOverridden(t *testing.T) {
	newHoldActivity := func(labels ...string) Activity {
		return Activity{Issues: map[issue.Key]IssueActivity{"1": {Digest: "first", HoldLabels: labels}}}
	}
	r := newPublishedRecord()
	r.Review.ApprovedCommit = ""
	for i, c := range []struct {
		activity Activity
		byUser   bool
		expected State
	}{
		{newHoldActivity("wontfix"), false, Paused}, {newHoldActivity(), false, Running}, {newHoldActivity("wontfix"), true, Running}, {newHoldActivity("wontfix"), false, Running},
		{newHoldActivity("wontfix", "hold"), false, Paused}, {newHoldActivity(), false, Running}, {newHoldActivity("wontfix"), false, Paused},
	} {
		if resumeWithActivity(r, c.activity, ResumeOptions{ByUser: c.byUser}, mergePolicy); r.State() != c.expected {
			t.Fatalf("after look %d the job is %s, expected %s", i, r.State(), c.expected)
		}
	}
}

func TestStop_LeavesAnApprovedDraftAsItIs(t *testing.T) {
	r := newPublishedRecord()
	r.PullRequest.Draft, r.PullRequest.DescriptionKey = true, ""
	resumeWithActivity(r, newComments("drover: stop"), ResumeOptions{}, mergePolicy)
	if steps := runUntilMerge(r, mergePolicy, AgentResult{}); slices.Contains(steps, string(WritePullRequest)) {
		t.Errorf("a stopped job ran %q", steps)
	}
}

func TestIsTakenOver_DetectsUserDraft(t *testing.T) {
	draft, readyDraft := PullRequestActivity{Draft: true}, PullRequestActivity{Draft: true, WrittenAsReady: true}
	for name, c := range map[string]struct {
		pr       PullRequest
		activity PullRequestActivity
		expected bool
	}{
		"drover's draft":                          {PullRequest{Draft: true}, draft, false},
		"drover's draft whose reply was lost":     {PullRequest{UnconfirmedWrites: 1}, draft, false},
		"a person's draft":                        {PullRequest{}, draft, true},
		"a person's draft before a lost write":    {PullRequest{UnconfirmedWrites: 1}, readyDraft, true},
		"a person's draft after a lost reply":     {PullRequest{Draft: true, UnconfirmedWrites: 1}, readyDraft, true},
		"a person's draft that drover has stored": {PullRequest{Draft: true, DraftedByUser: true}, draft, true},
		"the label on drover's draft":             {PullRequest{Draft: true}, PullRequestActivity{Draft: true, ReadyForHuman: true}, true},
		"handed back":                             {PullRequest{Reclaimed: true}, readyDraft, false},
	} {
		if actual := c.pr.IsTakenOver(c.activity); actual != c.expected {
			t.Errorf("%s: IsTakenOver = %t", name, actual)
		}
	}
}

func TestVeto_SurvivesAnAnswerAndADeletedMergeCommand(t *testing.T) {
	r, veto := newPublishedRecord(), newMessage("a", "drover: accept. Do not merge yet")
	r.Feedback.HandledKeys = []string{veto.ID} // as after an answer
	resumeWithActivity(r, Activity{Messages: []Message{veto, newMessage("b", "drover: merge")}}, ResumeOptions{}, mergePolicy)
	resumeWithActivity(r, Activity{Keys: map[string]bool{veto.Key(): true}}, ResumeOptions{}, mergePolicy)
	if steps := runUntilMerge(r, mergePolicy, AgentResult{}); slices.Contains(steps, string(Merge)) || r.Consent.Veto == "" {
		t.Errorf("the steps are %q, with %+v", steps, r.Consent)
	}
}

func TestStop_CancelsAMergeCommand(t *testing.T) {
	r := newPublishedRecord()
	resumeWithActivity(r, newComments("drover: merge"), ResumeOptions{}, mergePolicy)
	if r.Stop(r.UpdatedAt); r.Consent.MergeRequested {
		t.Error("the merge is still requested")
	}
}

func TestResume_ObjectionsDequeueAndCountAsRounds(t *testing.T) {
	r := newPublishedRecord()
	r.MergeGate.Queued, r.Review.Outdated = true, true
	if steps := listDequeueSteps(r, mergePolicy); len(steps) != 1 {
		t.Errorf("a queued pull request with unreviewed text has the steps %+v", steps)
	}
	r = newPublishedRecord()
	for round := range maxFeedbackRounds + 1 {
		resumeWithActivity(r, newComments(fmt.Sprint("@bob wait ", round)), ResumeOptions{}, mergePolicy)
		runUntilMerge(r, mergePolicy, AgentResult{Status: Done})
	}
	if r.Question == nil || r.Review.Rounds != maxFeedbackRounds {
		t.Errorf("after %d reviews the question is %+v", r.Review.Rounds, r.Question)
	}
}
