package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/scheduler"
	"github.com/drover/drover/internal/term"
	"github.com/drover/drover/internal/textutil"
)

// AskQuestion implements engine.Prompter.
func (s *session) AskQuestion(ctx context.Context, r *job.Record) (job.Answer, bool) {
	question := fmt.Sprintf("#%s has a question (%s): %s\n", r.Issue, r.Question.Kind, r.Question.Text)
	if r.Halt != nil {
		question += r.DescribeHalt() + "\n"
	}
	for _, o := range r.Question.Options() {
		question += fmt.Sprintf("\n  %-9s %s", o.Choice, o.Description)
	}
	line := s.terminal.Ask(ctx, term.Question{
		Text: question + "\n", Prompt: "Your answer (Enter to answer later): ", Choices: r.Question.Choices(),
		Validate: func(line string) error { return r.Question.ValidateAnswer(job.ParseAnswer(line)) },
	})
	return job.ParseAnswer(line), line != ""
}

// ConfirmIssues implements scheduler.Confirmer.
func (s *session) ConfirmIssues(ctx context.Context, readyIssues []scheduler.ReadyIssue) []issue.Key {
	question := "Ready to start:\n"
	var offered []issue.Key
	for _, issue := range readyIssues {
		question += fmt.Sprintf("\n  #%s %s", issue.Key, textutil.TruncateLine(issue.Title, 100))
		offered = append(offered, issue.Key)
	}
	question += fmt.Sprintf("\n\nTo start only some, list them: amend %s\n", offered[0])
	line := s.terminal.Ask(ctx, term.Question{
		Text: question, Prompt: "Start them? [y/N] ", Choices: []string{"yes", "amend", "no"},
		Validate: func(line string) error { _, err := s.parseSelection(line, offered); return err },
	})
	selected, _ := s.parseSelection(line, offered) // an empty answer selects nothing
	return selected
}

// parseSelection returns the issues in offered that the answer in line selects.
func (s *session) parseSelection(line string, offered []issue.Key) ([]issue.Key, error) {
	switch answer := job.ParseAnswer(line); {
	case answer.Choice == job.Amend && answer.Text != "":
		selected, err := parseIssues(s.repository, strings.Fields(strings.ReplaceAll(answer.Text, ",", " "))...)
		for _, key := range selected {
			if !slices.Contains(offered, key) {
				return nil, fmt.Errorf("#%s is not one of the proposed issues: start it with `drover run %[1]s`", key)
			}
		}
		return selected, err
	case answer.Text != "":
	case answer.Choice == "y", answer.Choice == job.Yes:
		return offered, nil
	case answer.Choice == "n", answer.Choice == job.No:
		return nil, nil
	}
	return nil, errors.New("answer yes or no, or amend followed by the issues to start")
}
