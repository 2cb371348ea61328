package cli

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/term"
	"github.com/drover/drover/internal/textutil"
)

func (a *commandContext) newReportCommand() *cobra.Command {
	var since string
	var asJSON, asMarkdown bool
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Show recent jobs and their cost",
		Long: `Show the jobs that changed recently on any machine, and this machine's calls and spend,
by job and by role.`,
		Example: "  drover report\n  drover report --since 7d --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			start, err := report.ParseSince(since, time.Now())
			if err != nil {
				return newUsageError("--since %v", err)
			}
			return a.withRepository(cmd.Context(), func(p *app.Repository) error {
				period, err := p.Reader.LoadPeriod(cmd.Context(), start)
				switch {
				case err != nil:
					return err
				case asJSON:
					return a.terminal.PrintJSON(newPeriodJSON(period))
				case asMarkdown:
					a.showPeriodMarkdown(period)
				case len(period.Jobs) == 0:
					a.terminal.Infof("No job has changed since %s.", start.Format(time.DateTime))
				default:
					a.showPeriod(period)
				}
				return nil
			})
		},
	}
	cmd.Flags().StringVar(&since, "since", report.DefaultSince, "the start of the period: a `duration` such as 12h or 7d, or a date such as 2027-01-31")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&asMarkdown, "markdown", false, "print Markdown, for a page or a message")
	cmd.MarkFlagsMutuallyExclusive("json", "markdown")
	return cmd
}

func (a *commandContext) showPeriod(p report.Period) {
	a.terminal.Printf("%s\n", formatPeriodSummary(p))
	a.terminal.PrintTable(buildJobTable(p))
	if len(p.Roles) > 0 {
		a.terminal.Printf("")
		a.terminal.PrintTable(buildRoleTable(p))
	}
	var statuses []report.Status
	for _, j := range p.Jobs {
		statuses = append(statuses, j.Status)
		for _, learning := range j.Record.Learnings {
			a.terminal.Printf("\nLearned in #%s: %s", j.Record.Issue, learning.Title)
		}
	}
	a.showQuestions(statuses)
}

func (a *commandContext) showPeriodMarkdown(p report.Period) {
	a.terminal.Printf("# %s", formatPeriodSummary(p))
	if len(p.Jobs) > 0 {
		a.terminal.Printf("")
		a.terminal.PrintMarkdownTable(buildJobTable(p))
	}
	if len(p.Roles) > 0 {
		a.terminal.Printf("\n## Spend by role\n")
		a.terminal.PrintMarkdownTable(buildRoleTable(p))
	}
	var questions, learnings string
	for _, j := range p.Jobs {
		if q := j.Record.Question; q != nil {
			questions += fmt.Sprintf("\n- #%s, %s: %s (`%s`)", j.Record.Issue, q.Kind, textutil.EscapeMarkdown(textutil.TruncateLine(q.Text, 1000)), strings.Join(q.Choices(), "`, `"))
		}
		for _, learning := range j.Record.Learnings {
			learnings += fmt.Sprintf("\n- #%s: %s", j.Record.Issue, textutil.EscapeMarkdown(textutil.TruncateLine(learning.Title, 300)))
		}
	}
	if questions != "" {
		a.terminal.Printf("\n## Questions\n%s", questions)
	}
	if learnings != "" {
		a.terminal.Printf("\n## Learned\n%s", learnings)
	}
}

func formatPeriodSummary(p report.Period) string {
	return fmt.Sprintf("Since %s: %s, $%.2f", p.Since.Format(time.DateTime), textutil.FormatCount(len(p.Jobs), "job"), p.Total.Usage.USD)
}

// buildJobTable includes a Total column only if some job has costs outside the period or on another machine.
func buildJobTable(p report.Period) (columns []term.Column, rows [][]string) {
	columns = append(newIssueColumns(), newNumberColumns("Calls", "Cost")...)
	hasTotal := slices.ContainsFunc(p.Jobs, report.JobSummary.HasOtherCost)
	if hasTotal {
		columns = append(columns, newNumberColumns("Total")...)
	}
	for _, j := range p.Jobs {
		row := []string{fmt.Sprint("#", j.Record.Issue), textutil.TruncateLine(j.Record.Title, 60), string(j.State()), strconv.Itoa(j.Totals.CallCount), fmt.Sprintf("$%.2f", j.Totals.Usage.USD)}
		if hasTotal {
			row = append(row, fmt.Sprintf("$%.2f", j.TotalUSD))
		}
		rows = append(rows, append(row, formatStatusDetail(j.Status)))
	}
	return append(columns, term.Column{Name: "Detail", Kind: term.Detail}), rows
}

func buildRoleTable(p report.Period) (columns []term.Column, rows [][]string) {
	p.Total.Role = "total"
	for _, t := range append(p.Roles, p.Total) {
		rows = append(rows, []string{
			t.Role, strconv.Itoa(t.CallCount), t.Duration.Round(time.Second).String(),
			fmt.Sprint(t.Usage.InputTokens), fmt.Sprint(t.Usage.OutputTokens), fmt.Sprintf("$%.2f", t.Usage.USD),
		})
	}
	return append([]term.Column{{Name: "Role"}}, newNumberColumns("Calls", "Time", "Tokens in", "Tokens out", "Cost")...), rows
}

type totalsJSON struct {
	Role         string  `json:"role,omitempty"`
	Calls        int     `json:"calls"`
	Seconds      float64 `json:"seconds"`
	InputTokens  int64   `json:"input_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"`
}

func newTotalsJSON(t store.CallTotals) totalsJSON {
	return totalsJSON{t.Role, t.CallCount, t.Duration.Seconds(), t.Usage.InputTokens, t.Usage.OutputTokens, roundUSD(t.Usage.USD)}
}

func newPeriodJSON(p report.Period) any {
	type jobSummaryJSON struct {
		jobJSON
		Period    totalsJSON `json:"period"`
		TotalUSD  float64    `json:"total_cost_usd"`
		Learnings []string   `json:"learnings"`
	}
	out := struct {
		Since time.Time `json:"since"`
		totalsJSON
		Jobs  []jobSummaryJSON `json:"jobs"`
		Roles []totalsJSON     `json:"roles"`
	}{p.Since, newTotalsJSON(p.Total), []jobSummaryJSON{}, []totalsJSON{}}
	for _, j := range p.Jobs {
		summary := jobSummaryJSON{newJobJSON(j.Status), newTotalsJSON(j.Totals), roundUSD(j.TotalUSD), []string{}}
		for _, learning := range j.Record.Learnings {
			summary.Learnings = append(summary.Learnings, learning.Title)
		}
		out.Jobs = append(out.Jobs, summary)
	}
	for _, t := range p.Roles {
		out.Roles = append(out.Roles, newTotalsJSON(t))
	}
	return out
}
