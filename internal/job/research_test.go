package job

import (
	"slices"
	"testing"
)

var currencyResearch = AgentResult{Status: Done, Summary: "Add a price column.", Questions: []ClarificationQuestion{{"Which currency?", "Euros"}, {Text: "Round up?"}}}

// newTierTask returns a feature task of the given complexity tier, which needs research.
func newTierTask(tier int) Task {
	task := newTask("1")
	task.IsOneLineEdit, task.Signals = false, []Signal{SeveralModules, EpicScope}[:tier-1]
	return task
}

func TestClarification_BlocksOnlyHighestTier(t *testing.T) {
	for name, c := range map[string]struct {
		tier    int
		signals []Signal
		answer  string
	}{
		"tier 1":             {tier: 1},
		"tier 2":             {tier: 2},
		"tier 3":             {tier: 3, answer: "reply Yen."},
		"raised by research": {tier: 1, signals: []Signal{SeveralModules, Security, Contract}, answer: "defaults"},
	} {
		t.Run(name, func(t *testing.T) {
			result := currencyResearch
			result.Signals = c.signals
			d := newDriver(t, newTierTask(c.tier)).script(Research, result).run()
			if c.answer != "" {
				d.assertQuestion(AskClarify, "- Which currency? (default: Euros)\n- Round up? (no default: left to the implementer)\n\nThe plan so far: Add a price column.")
				d.assertCalls("researcher#1")
				d.answer(c.answer).run()
			}
			d.assertState(InReview)
			if c.answer == "reply Yen." {
				assertTextContains(t, d.Task("1").Answers, "Which currency?", "Yen.")
				result.Questions = nil
			}
			if !slices.Equal(d.Assumptions(), result.Questions) {
				t.Errorf("got the assumptions %v, expected %v", d.Assumptions(), result.Questions)
			}
		})
	}
}

func TestPrepareOnly_StopsAfterResearch(t *testing.T) {
	d := newDriver(t, newTierTask(2)).script(Research, currencyResearch)
	d.policy.PrepareOnly = true
	d.run().assertQuestion(AskClarify, "Which currency?")
	d.answer("reply Yen.").run().assertState(Paused)
	d.assertCalls("researcher#1")

	d.policy.PrepareOnly = false
	d.resume().run().assertCalls("spec-writer#1 implementer#1 reviewer " + specialistCalls)
}

func TestSpec_IsPostedUnlessEmpty(t *testing.T) {
	for text, expected := range map[string]int{"A price column.": 1, "": 0} {
		d := newDriver(t, newTierTask(2)).script(WriteSpec, AgentResult{Status: Done, Summary: text}).run()
		if actual := d.countSteps(Comment); actual != expected || d.State() != InReview {
			t.Errorf("spec %q: got %d comments in the state %s, expected %d in review", text, actual, d.State(), expected)
		}
	}
}

func TestResearch_UnusableResultStopsTaskOrEpic(t *testing.T) {
	for name, c := range map[string]struct {
		isEpic bool
		result AgentResult
		state  State
	}{
		"task fails":      {false, failedResult, Failed},
		"task is blocked": {false, blockedResult, Waiting},
		"partial report":  {false, AgentResult{Status: Partial}, InReview},
		"epic fails":      {true, failedResult, Failed},
		"epic is blocked": {true, blockedResult, Waiting},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(t, newTierTask(1))
			if c.isEpic {
				d = newEpicDriver(t, newTask("1"))
			}
			d.script(Research, c.result).run().assertState(c.state)
		})
	}
}

func TestBlockedEpic_AnswerAppliesToAllTasks(t *testing.T) {
	for line, calls := range map[string]string{
		"retry":  "researcher#100 implementer#1 reviewer " + specialistCalls,
		"skip":   "implementer#1 reviewer " + specialistCalls,
		"manual": "",
	} {
		t.Run(line, func(t *testing.T) {
			d := newEpicDriver(t, newTask("1")).script(Research, blockedResult).run()
			d.takeSteps()
			d.answer(line).run().assertCalls(calls)
			if line == "manual" {
				d.assertLabels("1", StatusNone, ReadyForHuman)
			}
		})
	}
}
