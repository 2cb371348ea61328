package cli

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/term"
	"github.com/drover/drover/internal/textutil"
)

func (a *commandContext) newStatusCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "status",
		Short: "List the jobs and their open questions",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withRepository(cmd.Context(), func(p *app.Repository) error {
				jobs, err := p.Reader.ListStatuses(cmd.Context())
				switch {
				case err != nil:
					return err
				case asJSON:
					return a.terminal.PrintJSON(newStatusJSON(jobs))
				case len(jobs) == 0:
					a.terminal.Infof("There are no jobs yet. `drover board` shows what is Ready.")
				default:
					a.showStatus(jobs)
				}
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *commandContext) showStatus(jobs []report.Status) {
	var rows [][]string
	for _, s := range jobs {
		rows = append(rows, []string{fmt.Sprint("#", s.Record.Issue), textutil.TruncateLine(s.Record.Title, 60), string(s.State()), fmt.Sprintf("$%.2f", s.Record.TotalUsage().USD), formatStatusDetail(s)})
	}
	a.terminal.PrintTable(append(newIssueColumns(), term.Column{Name: "Cost", Kind: term.Number}, term.Column{Name: "Detail", Kind: term.Detail}), rows)
	a.terminal.Infof("\n%s: %s", textutil.FormatCount(len(jobs), "job"), formatStateCounts(jobs, func(s report.Status) string { return string(s.State()) }))
	a.showQuestions(jobs)
}

func (a *commandContext) showQuestions(jobs []report.Status) {
	for _, s := range jobs {
		if s.Record.Question != nil {
			a.terminal.PrintWrapped("\n#%s is %s", s.Record.Issue, report.Outcome{Record: s.Record})
		}
	}
}

func formatStatusDetail(s report.Status) string {
	record := s.Record
	switch {
	case s.Idle:
		return "resumes with the next pass or run"
	case record.Question != nil && record.Halt != nil:
		return fmt.Sprintf("a %s question, and %s: %s", record.Question.Kind, record.Halt.State, record.Cause())
	case record.Question != nil:
		return fmt.Sprintf("a %s question, below", record.Question.Kind)
	case s.State() == job.Running:
		return record.Phase()
	}
	return report.FormatDetail(record)
}

type (
	jobJSON struct {
		Issue    issue.Key        `json:"issue"`
		Issues   []issue.Key      `json:"issues"`
		Title    string           `json:"title"`
		State    job.State        `json:"state"`
		Cause    string           `json:"cause"`
		Branch   string           `json:"branch"`
		PR       *pullRequestJSON `json:"pr"`
		Question *questionJSON    `json:"question"`
		CostUSD  float64          `json:"cost_usd"`
	}
	pullRequestJSON struct {
		Number int    `json:"number"`
		URL    string `json:"url"`
		Base   string `json:"base"`
		Draft  bool   `json:"draft"`
	}
	questionJSON struct {
		Kind    job.QuestionKind `json:"kind"`
		Text    string           `json:"text"`
		Choices []string         `json:"choices"`
	}
)

// roundUSD rounds usd to six decimal places to remove floating-point summation error.
func roundUSD(usd float64) float64 { return math.Round(usd*1e6) / 1e6 }

func newJobJSON(s report.Status) jobJSON {
	record := s.Record
	j := jobJSON{Issue: record.Issue, Issues: record.Issues(), Title: record.Title, State: s.State(), Cause: record.Cause(), Branch: record.Branch, CostUSD: roundUSD(record.TotalUsage().USD)}
	if p := record.PullRequest; p != nil {
		j.PR = &pullRequestJSON{p.Number, p.URL, p.Base, p.Draft}
	}
	if q := record.Question; q != nil {
		j.Question = &questionJSON{q.Kind, q.Text, q.Choices()}
	}
	return j
}

func newStatusJSON(statuses []report.Status) any {
	jobs := make([]jobJSON, len(statuses))
	for i, s := range statuses {
		jobs[i] = newJobJSON(s)
	}
	return struct {
		Jobs []jobJSON `json:"jobs"`
	}{jobs}
}
