package planning_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/drover/drover/internal/basebranch"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/planning"
	"github.com/drover/drover/internal/prompt"
)

// fakeInterviewer asks a question in every call, and writes a PRD once the interview is over.
type fakeInterviewer struct {
	costUSD     float64
	failingCall int // the 1-based index of the call that returns errAgent
	budgets     []float64
	transcript  string
	deleteCount int
}

var errAgent = errors.New("the agent failed")

func (f *fakeInterviewer) RunRole(_ context.Context, _ job.Role, _ string, budgetUSD float64, sections ...prompt.Section) (job.AgentResult, job.Usage, error) {
	if f.budgets = append(f.budgets, budgetUSD); len(f.budgets) == f.failingCall {
		return job.AgentResult{}, job.Usage{}, errAgent
	}
	result := job.AgentResult{Questions: []job.ClarificationQuestion{{Text: "Who buys?", Default: "Members"}}}
	for _, section := range sections {
		if section.Title == "The interview so far" {
			f.transcript = section.Text
		}
		if section.Title == "The interview is over" && section.Text != "" {
			result.Summary = "The PRD."
		}
	}
	return result, job.Usage{USD: f.costUSD}, nil
}

func (f *fakeInterviewer) DeleteJobResults(issue.Key) error {
	f.deleteCount++
	return nil
}

// runInterview runs an interview with a budget of $10, which the user ends after giving answers.
func (f *fakeInterviewer) runInterview(ctx context.Context, answers ...string) (planning.IssueDraft, error) {
	planner := &planning.Planner{Roles: f, Results: f, BudgetUSD: 10, BaseResolver: &basebranch.Resolver{
		Configured:    "main",
		FetchBranches: func(context.Context) (map[string]string, error) { return map[string]string{"main": "tip"}, nil },
	}}
	return planner.RunInterview(ctx, "cart", func(job.ClarificationQuestion) (answer string, more bool) {
		if more = len(answers) > 0; more {
			answer, answers = answers[0], answers[1:]
		}
		return answer, more
	})
}

func TestInterview_PassesAnswersAndDefaultsUntilUserEndsIt(t *testing.T) {
	interviewer := &fakeInterviewer{}

	draft, err := interviewer.runInterview(t.Context(), "Guests", "")

	if expected := (planning.IssueDraft{Title: "cart", Body: "The PRD."}); err != nil || draft != expected {
		t.Errorf("got %+v and the error %v, expected %+v", draft, err, expected)
	}
	coretest.AssertContains(t, "the transcript", interviewer.transcript, "A: Guests\n\nQ: Who buys?\nA: Members")
}

func TestInterview_EndsAtQuestionLimit(t *testing.T) {
	interviewer := &fakeInterviewer{}

	if _, err := interviewer.runInterview(t.Context(), make([]string, 50)...); err != nil || len(interviewer.budgets) != 21 {
		t.Errorf("got %d calls and the error %v, expected 20 questions and the PRD", len(interviewer.budgets), err)
	}
}

func TestInterview_WritesPRDWhenBudgetIsExhausted(t *testing.T) {
	interviewer := &fakeInterviewer{costUSD: 6}

	if _, err := interviewer.runInterview(t.Context(), make([]string, 50)...); err != nil {
		t.Fatal(err)
	}
	coretest.AssertElements(t, "the budgets of the calls", interviewer.budgets, 10, 4, 1)
}

func TestInterview_ReturnsTranscriptAndDeletesResultsAfterFailure(t *testing.T) {
	interviewer := &fakeInterviewer{failingCall: 2}

	draft, err := interviewer.runInterview(t.Context(), "Guests")

	if !errors.Is(err, errAgent) || interviewer.deleteCount != 1 {
		t.Errorf("got the error %v and %d deletions, expected %v and 1", err, interviewer.deleteCount, errAgent)
	}
	coretest.AssertContains(t, "the draft", draft.Body, "Q: Who buys?\nA: Guests")
}

func TestWritePRD_NeverOverwritesFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root, pathsByBody := t.TempDir(), map[string]string{}
		for _, body := range []string{"first", "second", "third"} {
			name, err := planning.WritePRD(root, "Guest cart", planning.IssueDraft{Title: "Cart", Body: body})
			if matches, _ := filepath.Match("docs/prds/guest-cart-????-??-??*.md", name); err != nil || !matches {
				t.Fatalf("got the path %q and the error %v, expected a dated file in docs/prds", name, err)
			}
			pathsByBody[body] = name
		}
		for body, name := range pathsByBody {
			if content, err := os.ReadFile(filepath.Join(root, name)); err != nil || string(content) != "# Cart\n\n"+body+"\n" {
				t.Errorf("%s: got %q and the error %v, expected the body %q", name, content, err, body)
			}
		}
	})
}
