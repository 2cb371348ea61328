package cli

import (
	"fmt"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/control"
	"github.com/drover/drover/internal/issue"
)

func (a *commandContext) newCheckoutCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "checkout ISSUE",
		Short: "Stop a job, and switch this checkout to its branch",
		Long: `Stop a job, and switch this checkout to its branch, including unpushed work. The edits
of an interrupted call become a commit whose subject starts with "Unfinished".
drover refuses to overwrite your changes, and runs no hook or filter except Git LFS.

To resume the job, push, switch to the base branch and run "drover run", or comment
"drover: resume". You may amend or squash the unpushed commits. The job keeps any
commits that you do not push.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.withIssue(cmd.Context(), args[0], func(p *app.Repository, key issue.Key) error {
				result, err := p.Services.Control.CheckOut(cmd.Context(), key)
				if result.Record == nil {
					return err
				}
				a.terminal.Infof("#%s is stopped.", result.Record.Issue)
				a.showCheckoutWarnings(result)
				if err != nil {
					return err
				}
				a.showResumeInstructions(result)
				if asJSON {
					return a.terminal.PrintJSON(newCheckoutJSON(result))
				}
				a.terminal.Printf("%s", result.Record.Branch)
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func (a *commandContext) showCheckoutWarnings(result control.CheckoutReport) {
	if result.HasWorkElsewhere {
		a.terminal.Infof("Its unpushed work is on another machine, and is not included. `drover checkout %s` on that machine includes it.", result.Record.Issue)
	}
	if result.HasCrashedCall {
		a.terminal.Infof("drover crashed during a call. The edits of that call are not included, and remain in its workspace.")
	}
	for _, commit := range result.Export.Checkout.Conflicting {
		a.terminal.Infof("Commit %.12s has unpushed work that conflicts, and may contain conflict markers, so it is not on the branch. `git merge %.12[1]s` adds it.", commit)
	}
	if len(result.Withheld) > 0 {
		a.terminal.Infof("The unpushed work contains content that drover's guards withhold, and they cannot block your push:")
		for _, violation := range result.Withheld {
			a.terminal.Infof("  %s", violation)
		}
		a.terminal.Infof("To keep it off the remote, amend or squash the commits that contain it. A later commit leaves it in the history.")
	}
}

func (a *commandContext) showResumeInstructions(result control.CheckoutReport) {
	record, switched := result.Record, result.Switched
	description, push := "", fmt.Sprintf("`git push -u origin %s`", shellescape.Quote(record.Branch))
	if switched.Upstream != "" {
		description, push = ", tracking "+switched.Upstream, "`git push`"
	} else if !switched.HasOrigin {
		push = "commit"
	}
	if result.Export.HasUnpushedChanges() {
		description += ", with the job's unpushed work"
	}
	a.terminal.Infof("Switched to %s%s.", record.Branch, description)
	a.terminal.Infof("To resume the job, %s, switch to %s, and run `drover run %s` or comment `drover: resume`.", push, record.Base, record.Issue)
	if record.Question != nil {
		a.terminal.Infof("It has an open %s question, which `drover status` shows. Unless your commits resolve it, it still needs an answer.", record.Question.Kind)
	}
}

type checkoutJSON struct {
	Issue            issue.Key          `json:"issue"`
	Branch           string             `json:"branch"`
	Commit           string             `json:"commit"`
	Upstream         string             `json:"upstream,omitempty"`
	HasUnpushedWork  bool               `json:"unpushed"`
	HasWorkElsewhere bool               `json:"work_elsewhere"`
	Conflicting      []string           `json:"conflicting"`
	Withheld         []withheldFileJSON `json:"withheld"`
}

type withheldFileJSON struct {
	Kind string `json:"kind"`
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
}

func newCheckoutJSON(result control.CheckoutReport) checkoutJSON {
	output := checkoutJSON{
		Issue: result.Record.Issue, Branch: result.Record.Branch, Commit: result.Switched.Commit, Upstream: result.Switched.Upstream,
		HasUnpushedWork: result.Export.HasUnpushedChanges(), HasWorkElsewhere: result.HasWorkElsewhere,
		Conflicting: append([]string{}, result.Export.Checkout.Conflicting...), Withheld: []withheldFileJSON{},
	}
	for _, violation := range result.Withheld {
		output.Withheld = append(output.Withheld, withheldFileJSON{string(violation.Kind), violation.Path, violation.Line})
	}
	return output
}
