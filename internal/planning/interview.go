package planning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
)

// maxQuestions is the maximum number of questions in one interview.
const maxQuestions = 20

// RunInterview runs the interviewer agent, which asks the user one question at a time and then writes a PRD. ask
// returns false when the user ends the interview.
func (p *Planner) RunInterview(ctx context.Context, topic string, ask func(job.ClarificationQuestion) (string, bool)) (IssueDraft, error) {
	_, tip, err := p.BaseResolver.FetchTip(ctx)
	if err != nil {
		return IssueDraft{}, err
	}
	defer func() { _ = p.Results.DeleteJobResults("") }() // the cached results are never reused
	var transcript strings.Builder
	remainingUSD := p.BudgetUSD
	for questionCount, more := 0, true; ; questionCount++ {
		finalInstruction := ""
		if !more || questionCount == maxQuestions || remainingUSD <= 0 {
			finalInstruction = "Ask nothing more. Write the PRD now, and list what is still open in it."
		}
		result, usage, err := p.Roles.RunRole(ctx, job.Interviewer, tip, max(remainingUSD, 1),
			prompt.Section{Title: "The topic", Text: prompt.FormatCodeBlock("text", topic)},
			prompt.Section{Title: "The interview so far", Text: prompt.FormatCodeBlock("text", transcript.String())},
			prompt.Section{Title: "The interview is over", Text: finalInstruction})
		remainingUSD -= usage.USD
		switch {
		case err != nil:
			return IssueDraft{Body: transcript.String()}, err
		case len(result.Questions) > 0 && finalInstruction == "":
			var answer string
			if answer, more = ask(result.Questions[0]); more {
				fmt.Fprintf(&transcript, "Q: %s\nA: %s\n\n", result.Questions[0].Text, cmp.Or(answer, result.Questions[0].Default, "(no view)"))
			}
		case result.Summary == "":
			return IssueDraft{Body: transcript.String()}, errors.New("the interviewer returned neither a question nor a PRD")
		default:
			return IssueDraft{Title: cmp.Or(result.Title, topic, "New feature"), Body: result.Summary}, nil
		}
	}
}
