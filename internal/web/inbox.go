package web

import (
	"strings"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
)

type inboxData struct {
	Questions []questionView
	Paging    paging
	// OpenDigests lists the question digests of all pages, so that the script can distinguish a closed question from a
	// question on another page.
	OpenDigests string
	// IsIncomplete is true while the board snapshot is missing or has an error, so questions on other machines are unknown.
	IsIncomplete bool
}

// questionView is an open question and its answer options.
type questionView struct {
	Question *job.Question
	Issue    issue.Key
	Title    string
	// Digest is submitted with an answer, which is rejected unless Digest still matches the question.
	Digest string
	// HasScheduler is true if this process runs the scheduler, and so processes an answer immediately.
	HasScheduler bool
	// HaltText describes the job's halt, if it has one. An answer does not lift it.
	HaltText      string
	TextBlocks    []textBlock
	AnswerOptions []answerOption
	Diff          diff
}

// answerOption is a choice and its text input, if any.
type answerOption struct {
	Option                 job.Option
	Prompt                 string
	Required, IsSingleLine bool
}

func buildInboxPage(v *view) (any, error) {
	all := sortByIssue(v.listJobsInState(job.Waiting))
	waiting, paging := paginate(v, all, 10)
	var digests []string
	for _, j := range all {
		digests = append(digests, j.Record.ComputeQuestionDigest())
	}
	d := inboxData{Paging: paging, OpenDigests: strings.Join(digests, " "), IsIncomplete: v.snapshot.ObservedAt.IsZero() || v.snapshot.Err != nil}
	var diffs []*diffTask
	for _, j := range waiting {
		diffs = append(diffs, v.startJobDiff(j.Record))
	}
	for i, j := range waiting {
		q := v.buildQuestion(j)
		q.Diff = v.waitForDiff(diffs[i])
		d.Questions = append(d.Questions, *q)
	}
	return d, nil
}

func (v *view) buildQuestion(j report.Status) *questionView {
	if j.State() != job.Waiting {
		return nil
	}
	q := &questionView{
		Question: j.Record.Question, Issue: j.Record.Issue, Title: j.Record.Title, Digest: j.Record.ComputeQuestionDigest(),
		HasScheduler: v.HasScheduler, HaltText: j.Record.DescribeHalt(), TextBlocks: parseTextBlocks(v.redactAndTruncate(j.Record.Question.Text)),
	}
	for _, o := range q.Question.Options() {
		w := answerOption{Option: o}
		switch kind := q.Question.Kind; {
		case o.Choice == job.Amend:
			w.Option.Description, w.Prompt, w.Required = "request changes", "What should be different", true
		case o.Choice == job.Reply:
			w.Option.Description, w.Prompt, w.Required = "send your answers to the agent", "Your answers", true
		case o.Choice == job.Raise:
			w.Option.Description, w.Prompt, w.IsSingleLine = "raise the budget by this amount, or by one issue's budget if empty", "US dollars", true
		case o.Choice == job.Retry && kind == job.AskBlocked:
			w.Prompt = "What the agent should know (optional)"
		case o.Choice == job.Retry && kind == job.AskReview && q.Question.Subject != job.SubjectFeedback, o.Choice == job.Reject && kind == job.AskGuard:
			w.Prompt = "What the fixer should know (optional)"
		case o.Choice == job.Reject && kind == job.AskPartition:
			w.Prompt = "Why not (optional)"
		}
		q.AnswerOptions = append(q.AnswerOptions, w)
	}
	return q
}
