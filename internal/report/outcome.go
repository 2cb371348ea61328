package report

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
)

// Outcome is the state of a job when this process released it.
type Outcome struct {
	Record *job.Record
	// Err is set if the lease was lost or could not be released.
	Err error
	// Usage is the cost and token usage that this process incurred for the job.
	Usage job.Usage
	// MergeBlocker is what prevents the merge, if the job is to be merged.
	MergeBlocker *job.MergeBlocker
	// Unchanged is set if the job was retried and its record did not change.
	Unchanged bool
}

// NewOutcome returns the outcome of a job whose record is record.
func NewOutcome(record *job.Record, policy job.Policy) Outcome {
	o := Outcome{Record: record}
	if record.MergeMode(policy) != job.NoMerge && record.State() == job.InReview {
		o.MergeBlocker = record.FindMergeBlocker(policy)
	}
	return o
}

// String describes the job's state and, if user action is required, the command to run.
func (o Outcome) String() string {
	record := o.Record
	switch state := record.State(); {
	case errors.Is(o.Err, claim.ErrLost):
		return "another drover has taken the job over, so this process has stopped working on it"
	case o.Err != nil:
		return fmt.Sprintf("%v\n`drover run %s` resumes it.", o.Err, record.Issue)
	case state == job.Waiting:
		return strings.TrimSpace(fmt.Sprintf("waiting for an answer (%s): %s\nAnswer with `drover answer %s %s`.\n%s",
			record.Question.Kind, record.Question.Text, record.Issue, strings.Join(record.Question.Choices(), "|"), record.DescribeHalt()))
	case state == job.InReview && o.MergeBlocker != nil && o.MergeBlocker.Text != "":
		prefix := map[bool]string{true: "Waiting to merge", false: "Not merged"}[o.MergeBlocker.Transient]
		return fmt.Sprintf("in review: %s\n%s: %s.", record.PullRequest.URL, prefix, o.MergeBlocker.Text)
	case state == job.Merged && record.PullRequest != nil:
		return strings.TrimSpace("merged: " + record.PullRequest.URL + "\n" + record.Cause())
	case state == job.InReview:
		return "in review: " + record.PullRequest.URL
	case record.Halt != nil && record.Halt.Until.After(time.Now()):
		return fmt.Sprintf("paused until %s: %s", record.Halt.Until.Local().Format(time.DateTime), record.Cause())
	case record.Halt != nil && record.Halt.Expected:
		return "paused: " + record.Cause()
	case record.Halt != nil:
		return fmt.Sprintf("%s: %s\nIts work is kept: %s.", state, record.Cause(), record.DescribeResume())
	case state == job.Failed:
		return fmt.Sprintf("failed: %s\nIt produced no changes, so the issue is back on the board. `drover logs %s` has the output.", record.Cause(), record.Issue)
	case state == job.Deferred:
		return "put back: " + record.Cause()
	case record.Cause() != "":
		return fmt.Sprintf("%s: %s", state, record.Cause())
	default:
		return string(state)
	}
}

// IsFailure reports whether the outcome is an error that needs a user's attention. An agent's usage limit or
// downtime is transient and is not a failure; an authentication error is.
func (o Outcome) IsFailure() bool {
	if o.Err != nil {
		return !errors.Is(o.Err, claim.ErrLost)
	}
	if o.Record.State() == job.Paused {
		return !o.Record.Halt.Expected
	}
	return o.Record.State() == job.Failed || o.Record.State() == job.Stopped || o.MergeBlocker != nil && o.Record.HasMergeStepError()
}

// maxAwaitedPause is the longest job pause that Run or a cycle waits for.
const maxAwaitedPause = 5 * time.Minute

// GetResumeTime returns the end of the job's pause, and whether the pause is expected and ends within
// maxAwaitedPause.
func (o Outcome) GetResumeTime() (time.Time, bool) {
	if o.Err != nil || o.Record.State() != job.Paused || !o.Record.Halt.Expected || o.Record.Halt.Until.IsZero() {
		return time.Time{}, false
	}
	return o.Record.Halt.Until, time.Until(o.Record.Halt.Until) <= maxAwaitedPause
}

// ToEvent returns the event that announces the outcome. It has the attribute event.PullRequestURL if the outcome
// delivers a pull request.
func (o Outcome) ToEvent() event.Event {
	attrs := []slog.Attr{slog.String("state", string(o.Record.State())), slog.Float64("cost_usd", o.Usage.USD)}
	if o.Record.PullRequest != nil && o.Err == nil && o.Record.State() != job.Abandoned && !o.Unchanged {
		attrs = append(attrs, slog.String(event.PullRequestURL, o.Record.PullRequest.URL))
	}
	return event.Event{Kind: event.JobOutcome, Job: o.Record.Issue, Level: event.Info, Text: o.String(), Attrs: attrs}
}
