package job

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/drover/drover/internal/issue"
)

func TestOutage_PausesAnyCallWithoutFailureAndKeepsEdits(t *testing.T) {
	for _, role := range []Role{Researcher, SpecWriter, Implementer, Reviewer, Fixer, TestWriter} {
		t.Run(string(role), func(t *testing.T) {
			d := newDriver(t, newTierTask(2)).script(Check, CheckResult{FailedCommand: "make test"})
			result := AgentResult{Outage: &Outage{Cause: "usage limit", RetryAfter: time.Hour, Expected: true}}
			if !role.IsReadOnly() {
				result.Changeset = d.newChangeset()
			}
			d.script(role, result).run().assertState(Paused)
			d.assertLabels("1", StatusInProgress, "")
			assertTextContains(t, d.RequiredObjects(), result.Changeset.Tree)

			d.takeSteps()
			d.baseTip, d.now = "ba5e2", d.now.Add(59*time.Minute)
			d.resume().run().assertCalls("")
			d.now = d.now.Add(time.Minute)
			d.resume().run().assertState(InReview)
			if d.countSteps(role) != 1 || d.Failures != 0 {
				t.Errorf("got %d calls and %d failures, expected 1 and 0", d.countSteps(role), d.Failures)
			}
		})
	}
}

func TestResume_EndsHaltAccordingToItsCause(t *testing.T) {
	later := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, c := range map[string]struct {
		halt     Halt
		byUser   bool
		baseTip  string
		expected State
	}{
		"stop":                      {Halt{State: Stopped}, false, firstBaseTip, Stopped},
		"stop, by a user":           {Halt{State: Stopped}, true, firstBaseTip, InReview},
		"shutdown":                  {Halt{State: Paused}, false, firstBaseTip, InReview},
		"daily budget":              {Halt{State: Paused, Until: later, DailyBudgetExhausted: true}, false, firstBaseTip, InReview},
		"error":                     {Halt{State: Paused, Until: later}, false, firstBaseTip, Paused},
		"error, and the base moved": {Halt{State: Paused, Until: later}, false, "ba5e2", InReview},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(t).runUntil(Implement)
			s := d.begin(Implement)
			d.Interrupt(c.halt, d.now)
			d.finish(s, InterruptedResult{})
			d.baseTip = c.baseTip
			d.resumeWith(ResumeOptions{ByUser: c.byUser}).run().assertState(c.expected)
		})
	}
}

func TestResume_IgnoresDeadlineFromClockInFuture(t *testing.T) {
	d := newDriver(t)
	now := d.now
	d.now = now.AddDate(5, 0, 0)
	d.script(Implement, AgentResult{Outage: &Outage{RetryAfter: time.Hour}}).run()
	d.now = now
	d.resume().run().assertState(InReview)
}

func TestStepError_HaltsUnlessStepIsAuxiliary(t *testing.T) {
	for name, c := range map[string]struct {
		kind      StepKind
		err       StepError
		state     State
		needsUser bool
	}{
		"transient push": {Push, StepError{Cause: "timeout", Transient: true}, Paused, false},
		"rejected push":  {Push, StepError{Cause: "declined"}, Failed, true},
		"label":          {Label, StepError{Cause: "403"}, InReview, false},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(t).runUntil(Implement).script(c.kind, c.err).run()
			d.assertState(c.state)
			if d.NeedsResume() != c.needsUser {
				t.Errorf("got NeedsResume = %t, expected %t", d.NeedsResume(), c.needsUser)
			}
			d.resumeWith(ResumeOptions{ByUser: c.needsUser}).run().assertLabels("1", StatusInReview, "")
		})
	}
}

func TestResume_HandlesWorkThatIsOnlyOnAnotherMachine(t *testing.T) {
	const redone = "implementer#1 reviewer " + specialistCalls
	start := func(t *testing.T, kind StepKind) (*driver, func(*Observation)) {
		d := newDriver(t).runUntil(kind)
		d.takeSteps()
		unpushed := slices.DeleteFunc(d.RequiredObjects(), func(id string) bool { return id == firstBaseTip })
		return d, func(o *Observation) { o.MissingObjects = unpushed }
	}
	for _, kind := range []StepKind{Integrate, Push} {
		t.Run("takeover before "+string(kind), func(t *testing.T) {
			d, lose := start(t, kind)
			d.resumeWith(ResumeOptions{Takeover: true}, lose).run().assertCalls(redone)
		})
	}
	t.Run("retry", func(t *testing.T) {
		d, lose := start(t, Push)
		d.resume(lose).run().assertQuestion(AskManual, "never pushed")
		if !d.HasChangesOnOtherMachine() {
			t.Error("got HasChangesOnOtherMachine = false, expected true")
		}
		d.answer("retry").run().assertCalls(redone)
	})
	t.Run("original machine", func(t *testing.T) {
		d, lose := start(t, Push)
		d.resume(lose).run().resume().run().assertCalls("reviewer " + specialistCalls)
	})
}

func TestRedact_RemovesCheckOutputAndReproducesIt(t *testing.T) {
	failure := CheckResult{FailedCommand: "make test", Log: "private output"}
	d := newDriver(t).script(Check, failure, failure).script(Fix, blockedResult).run()
	if d.Record = d.Redact(nil); d.Repair.Detail != "" {
		t.Errorf("got the log %q in the claim, expected none", d.Repair.Detail)
	}
	d.answer("retry Make it 5.").runUntil(Fix)
	assertTextContains(t, d.Repair.Detail, "private output")
	assertTextContains(t, d.Amendments, "Make it 5.")
}

func TestDecode_RejectsInvalidRecords(t *testing.T) {
	for expected, corrupt := range map[string]func(*Record){
		"upgrade drover":  func(r *Record) { r.Version++ },
		"claimed issues":  func(r *Record) { r.ClaimedIssues = nil },
		"equals the base": func(r *Record) { r.Branch = r.Base },
		"nor an epic":     func(r *Record) { r.Tasks = nil },
		"task #1":         func(r *Record) { r.Tasks[0].DependsOn = []issue.Key{"9"} },
		"--upload-pack":   func(r *Record) { r.Checkout = &Checkout{Drafts: []DraftCommit{{Commit: "--upload-pack"}}} },
		"riddle":          func(r *Record) { r.Question = &Question{Kind: "riddle"} },
	} {
		record := newDriver(t).Record
		corrupt(record)
		data, err := json.Marshal(record)
		if err == nil {
			_, err = Decode(data)
		}
		assertTextContains(t, err, expected)
	}
}

func TestResume_RewritesLabelsOnlyAfterTakeover(t *testing.T) {
	d := newDriver(t).run()
	if changes := d.resume().ComputeLabelChanges(); len(changes) > 0 {
		t.Errorf("got the label changes %+v after a release, expected none", changes)
	}
	if changes := d.resumeWith(ResumeOptions{Takeover: true}).ComputeLabelChanges(); len(changes) != 1 || changes[0].To.Status != StatusInReview {
		t.Errorf("got the label changes %+v after a takeover, expected one to in-review", changes)
	}
}

func TestResume_AfterCrashInReclaimAttributesDraftByItsBody(t *testing.T) {
	for _, isWrittenAsReady := range []bool{false, true} {
		d := newPublishedDriver(t)
		pr := d.PullRequest
		pr.DraftedByUser, pr.Reclaimed, pr.UnconfirmedWrites = true, true, 1
		d.resetTransientState()
		if actual := pr.IsTakenOver(PullRequestActivity{Draft: true, WrittenAsReady: isWrittenAsReady}); actual != isWrittenAsReady {
			t.Errorf("WrittenAsReady = %t: got IsTakenOver = %t, expected %[1]t", isWrittenAsReady, actual)
		}
	}
}
