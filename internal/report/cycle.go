package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/textutil"
)

// Cycle is the result of a scheduling cycle, or of a command that runs one job.
type Cycle struct {
	// Outcomes holds the latest outcome of each job that ran.
	Outcomes []Outcome
	// SkippedIssues holds the issues with the ready label that were not started.
	SkippedIssues []board.Ineligibility
	// JobErrors holds a message for each job that could not be reconciled.
	JobErrors []string
	// StopReason explains why no more issues were started. It is empty if no issue was Ready.
	StopReason string
	// BaseStartedFailing is set by the first cycle that finds the base failing its checks.
	BaseStartedFailing bool
	// Err is the error that aborted the cycle.
	Err error
}

func (c *Cycle) findOutcomeIndex(key issue.Key) int {
	return slices.IndexFunc(c.Outcomes, func(o Outcome) bool { return o.Record.Issue == key })
}

// AddOutcome adds o, replacing an earlier outcome of the same job and summing their usage.
func (c *Cycle) AddOutcome(o Outcome) {
	if i := c.findOutcomeIndex(o.Record.Issue); i >= 0 {
		o.Usage = o.Usage.Add(c.Outcomes[i].Usage)
		c.Outcomes[i] = o
		return
	}
	c.Outcomes = append(c.Outcomes, o)
}

// UpdateMergeBlocker replaces the stored MergeBlocker of the job in o with the current one, if the job is in review.
func (c *Cycle) UpdateMergeBlocker(o Outcome) {
	if i := c.findOutcomeIndex(o.Record.Issue); i >= 0 && o.Record.State() == job.InReview {
		c.Outcomes[i].MergeBlocker = o.MergeBlocker
	}
}

// IsEmpty reports whether the report has no outcomes and no job errors.
func (c Cycle) IsEmpty() bool { return len(c.Outcomes)+len(c.JobErrors) == 0 }

// HasFailures reports whether any job failed.
func (c Cycle) HasFailures() bool {
	return len(c.JobErrors) > 0 || slices.ContainsFunc(c.Outcomes, Outcome.IsFailure)
}

// HasWaitingJobs reports whether any job waits for an answer.
func (c Cycle) HasWaitingJobs() bool { return c.CountJobs(job.Waiting) > 0 }

// CountJobs returns the number of outcomes that have no error and are in state.
func (c Cycle) CountJobs(state job.State) int {
	return len(slices.DeleteFunc(slices.Clone(c.Outcomes), func(o Outcome) bool { return o.Err != nil || o.Record.State() != state }))
}

// Summary returns a one-line summary of the report.
func (c Cycle) Summary() string {
	var parts []string
	for _, state := range []job.State{job.Merged, job.InReview, job.Waiting, job.Failed, job.Paused, job.Stopped, job.Abandoned, job.Deferred, job.Completed} {
		if n := c.CountJobs(state); n > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n, strings.ReplaceAll(string(state), "-", " ")))
		}
	}
	if len(c.JobErrors) > 0 {
		parts = append(parts, fmt.Sprintf("%d with errors", len(c.JobErrors)))
	}
	if c.IsEmpty() && c.Err != nil {
		return "the pass failed"
	}
	if c.IsEmpty() && c.BaseStartedFailing {
		return "the base branch fails its checks"
	}
	if len(parts) == 0 {
		return textutil.FormatCount(len(c.Outcomes), "job")
	}
	return textutil.FormatCount(len(c.Outcomes)+len(c.JobErrors), "job") + ": " + strings.Join(parts, ", ")
}

// maxListedSkips is the maximum number of skipped issues that Cycle.String lists.
const maxListedSkips = 30

func (c Cycle) String() string {
	var out strings.Builder
	var usage job.Usage
	out.WriteString(c.Summary() + "\n")
	for _, o := range c.Outcomes {
		usage = usage.Add(o.Usage)
		fmt.Fprintf(&out, "\n#%s %s ($%.2f)\n", o.Record.Issue, o.Record.Title, o.Usage.USD)
		if len(o.Record.Tasks) > 1 {
			kind := "a batch"
			if o.Record.IsEpic() {
				kind = "an epic"
			}
			fmt.Fprintf(&out, "  %s: %d of %d issues done\n", kind, len(o.Record.TasksInState(job.TaskFinished)), len(o.Record.Tasks))
		}
		fmt.Fprintf(&out, "  %s\n", strings.ReplaceAll(o.String(), "\n", "\n  "))
		if o.Record.PullRequest != nil && o.Record.State() != job.InReview && o.Record.State() != job.Merged {
			fmt.Fprintf(&out, "  %s\n", o.Record.PullRequest.URL)
		}
		for _, learning := range o.Record.Learnings {
			fmt.Fprintf(&out, "  learned: %s\n", learning.Title)
		}
	}
	for _, message := range c.JobErrors {
		fmt.Fprintf(&out, "\n%s\n", message)
	}
	if len(c.SkippedIssues) > 0 {
		out.WriteString("\nNot taken:\n")
	}
	for _, o := range c.SkippedIssues[:min(len(c.SkippedIssues), maxListedSkips)] {
		fmt.Fprintf(&out, "  #%s %s: %s\n", o.Issue, o.Reason, o.Detail)
	}
	if more := len(c.SkippedIssues) - maxListedSkips; more > 0 {
		fmt.Fprintf(&out, "  and %d more: see `drover board`\n", more)
	}
	if c.StopReason != "" {
		fmt.Fprintf(&out, "\nTook no more: %s\n", c.StopReason)
	}
	if c.Err != nil {
		fmt.Fprintf(&out, "\nThe pass was aborted: %v\n", c.Err)
	}
	fmt.Fprintf(&out, "\nCost: $%.2f (%d tokens in, %d out)\n", usage.USD, usage.InputTokens, usage.OutputTokens)
	return out.String()
}
