package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/textutil"
)

const (
	maxLogLineLength   = 4 << 10
	followPollInterval = 200 * time.Millisecond
	// holderPollInterval is how often --follow queries the remote for whether a process still runs the job.
	holderPollInterval = 10 * time.Second
)

func (a *commandContext) newLogsCommand() *cobra.Command {
	var follow, isFull bool
	cmd := &cobra.Command{
		Use:   "logs ISSUE",
		Short: "Show the output of a job's calls and checks",
		Long: `Show the output of each of a job's calls and checks on this machine, and then the
job's events. "drover logs base" shows the checks that were run on the base branch.
With --full, also show each call's prompt and transcript: the input and the output of
every tool call, including refusals. With --log-format json, show only the job's events.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "base" {
				if a.logFormat == logJSON {
					return errors.New("the base branch has no events: omit --log-format to show the output of its checks")
				}
				return a.withRepository(cmd.Context(), func(p *app.Repository) error {
					return (&logReader{commandContext: a, repository: p, isFull: isFull}).printCalls()
				})
			}
			return a.withIssue(cmd.Context(), args[0], func(p *app.Repository, key issue.Key) error {
				return (&logReader{commandContext: a, repository: p, isFull: isFull}).printLogs(cmd.Context(), key, follow)
			})
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "keep printing output until the job stops running")
	cmd.Flags().BoolVar(&isFull, "full", false, "also show prompts, tool output and complete messages")
	return cmd
}

// logReader incrementally prints the logs of one job.
type logReader struct {
	*commandContext
	repository *app.Repository
	isFull     bool
	job        issue.Key
	offsets    map[int64]int64 // bytes printed per call ID; -1 after the call's outcome is printed
	lastCallID int64           // the call whose heading was printed last
}

func (l *logReader) printLogs(ctx context.Context, key issue.Key, follow bool) error {
	records, err := l.repository.Store.ListJobs()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(records, func(r *job.Record) bool { return r.Issue == key })
	if i < 0 {
		i = slices.IndexFunc(records, func(r *job.Record) bool { return slices.Contains(r.Issues(), key) })
	}
	if i < 0 {
		return fmt.Errorf("no job has run on #%s on this machine: logs are stored on the machine that ran the calls", key)
	}
	l.job = records[i].Issue
	for lastPolledAt := (time.Time{}); follow; time.Sleep(followPollInterval) {
		record, err := l.repository.Store.GetJob(l.job)
		if err != nil {
			return err
		}
		if follow = record.State() == job.Running; follow && time.Since(lastPolledAt) > holderPollInterval {
			statuses, _ := l.repository.Reader.ListStatuses(ctx)
			lastPolledAt = time.Now()
			follow = slices.ContainsFunc(statuses, func(s report.Status) bool { return s.Record.Issue == l.job && s.State() == job.Running })
		}
		if err := l.printCalls(); err != nil {
			return err
		}
	}
	if err := l.printCalls(); err != nil {
		return err
	}
	events, err := l.repository.Store.ListEvents(l.job)
	if l.logFormat != logJSON {
		l.terminal.Printf("== #%s", l.job)
	}
	for _, e := range events {
		l.terminal.PrintEvent(e)
	}
	return err
}

func (l *logReader) printCalls() error {
	if l.logFormat == logJSON {
		return nil
	}
	calls, err := l.repository.Store.ListCalls(l.job)
	if l.offsets == nil {
		l.offsets = map[int64]int64{}
	}
	for _, c := range calls {
		if l.offsets[c.ID] >= 0 {
			l.printCall(c)
		}
	}
	return err
}

func (l *logReader) printCall(c store.Call) {
	printHeading := func() {
		if l.lastCallID != c.ID {
			subject := "the base"
			if c.Issue != "" {
				subject = fmt.Sprint("#", c.Issue)
			}
			l.terminal.Printf("== %s, %s, %s", c.Role, subject, c.StartedAt.Format(time.DateTime))
			l.lastCallID = c.ID
		}
	}
	if _, seen := l.offsets[c.ID]; !seen {
		l.offsets[c.ID] = 0
		printHeading()
		if l.isFull {
			l.printPrompt(c)
		}
	}
	if file, err := os.Open(l.repository.Store.LogPath(c)); err == nil {
		defer file.Close()
		text, _ := io.ReadAll(io.NewSectionReader(file, l.offsets[c.ID], 1<<62)) // a log is at most some megabytes
		// Print only complete lines while the call is running.
		if c.EndedAt.IsZero() {
			text = text[:bytes.LastIndexByte(text, '\n')+1]
		}
		l.offsets[c.ID] += int64(len(text))
		// Redact secrets, because users paste this output into bug reports.
		for line := range strings.Lines(l.repository.Redactor.Secrets.Redact(string(text))) {
			if line = strings.TrimSuffix(line, "\n"); !strings.HasPrefix(line, store.DetailPrefix) {
				line = textutil.TruncateMiddle(line, maxLogLineLength)
			} else if !l.isFull {
				continue
			}
			printHeading()
			l.terminal.Printf("%s", line)
		}
	}
	if !c.EndedAt.IsZero() {
		printHeading()
		l.terminal.Printf("-- %s (%s, $%.2f)\n", c.Outcome, c.EndedAt.Sub(c.StartedAt).Round(100*time.Millisecond), c.Usage.USD)
		l.offsets[c.ID] = -1
	}
}

// printPrompt prints the prompt of c. Checks have no prompt.
func (l *logReader) printPrompt(c store.Call) {
	text, err := os.ReadFile(store.ToPromptPath(l.repository.Store.LogPath(c)))
	if err != nil {
		return
	}
	l.terminal.Printf("Prompt")
	for line := range strings.Lines(l.repository.Redactor.Secrets.Redact(string(text))) {
		l.terminal.Printf("%s%s", store.DetailPrefix, strings.TrimSuffix(line, "\n"))
	}
}
