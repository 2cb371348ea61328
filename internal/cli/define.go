package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/planning"
)

func (a *commandContext) newDefineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "define [TOPIC]",
		Short: "Define a feature in an interview, and write its PRD and its issue",
		Long: `Answer one question at a time; Enter accepts the suggestion, and Ctrl-D ends the
interview. The PRD is written to docs/prds/ in your checkout, for you to commit. Its
issue is opened, and you are asked to approve any partition that the planner proposes.`,
	}
	auto := addAutoFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.runAgentCommand(cmd, *auto, func(ctx context.Context, s *session, pipeline *core.Pipeline) error {
			return s.defineFeature(ctx, pipeline, strings.Join(args, " "))
		})
	}
	return cmd
}

func (s *session) defineFeature(ctx context.Context, pipeline *core.Pipeline, topic string) error {
	draft, err := pipeline.Planner.RunInterview(ctx, topic, func(q job.ClarificationQuestion) (string, bool) {
		if q.Default != "" {
			return s.terminal.ReadLine(ctx, fmt.Sprintf("\n%s\nSuggested: %s\n> ", q.Text, q.Default))
		}
		return s.terminal.ReadLine(ctx, fmt.Sprintf("\n%s\n> ", q.Text))
	})
	if err != nil {
		if draft.Body != "" {
			s.terminal.Infof("\nYour answers so far, which you can pass as the topic next time:\n\n%s", draft.Body)
		}
		return err
	}
	prd, err := planning.WritePRD(s.repository.Settings.Checkout.Root, cmp.Or(topic, draft.Title), draft)
	if err != nil {
		return err
	}
	s.terminal.Infof("\nWrote %s. Review it, and then commit it.", prd)
	// The issue body includes the PRD text, because agents see only files on the base branch.
	issue, err := pipeline.Planner.CreateIssue(ctx, planning.IssueDraft{Title: draft.Title, Body: fmt.Sprintf("PRD: `%s`\n\n%s", prd, draft.Body)}, "type:feature")
	if err != nil {
		return err
	}
	s.terminal.Printf("%s", issue.URL)
	result, err := pipeline.Operator.PartitionIssue(ctx, issue.Key, prd)
	if err != nil {
		return err
	}
	return s.handleReport(ctx, result)
}
