package render

import (
	"fmt"
	"strings"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/textutil"
)

// FormatPendingComment returns the text of a comment that the job has queued.
func (w Renderer) FormatPendingComment(r *job.Record, pending job.PendingComment) string {
	progressNote, cause := "", FormatBlockquote(w.Redactor.PrivateDirs.Replace(r.Cause()))
	if r.PullRequest != nil {
		progressNote = "The work so far is in " + r.PullRequest.URL
	}
	switch kind := pending.Kind; {
	case acknowledgements[kind] != nil:
		return acknowledgements[kind](r)
	case kind == job.CommentSpec:
		return JoinParagraphs("## Spec", r.Analysis(pending.Issue).Spec.Text)
	case kind == job.CommentMergeBlocked:
		return JoinParagraphs(fmt.Sprintf("%s is ready, and the forge will not let drover merge it yet:", r.PullRequest.URL), FormatBlockquote(r.MergeGate.BlockedReason))
	case kind == job.CommentDeferred:
		return describeDeferral(r, pending.Issue)
	case kind == job.CommentPullRequestLink:
		return "drover's pull request for this epic: " + r.PullRequest.URL
	case kind == job.CommentQuestion:
		var options strings.Builder
		for _, o := range r.Question.Options() {
			fmt.Fprintf(&options, "- `%s`: %s\n", o.Choice, o.Description)
		}
		return JoinParagraphs(fmt.Sprintf("**drover has a question (%s).**", r.Question.Kind), FormatBlockquote(r.Question.Text),
			fmt.Sprintf("Answer with a comment `drover: CHOICE [text]`, or run `drover answer %s CHOICE [TEXT]`:", r.Issue), options.String(), progressNote)
	case r.Outcome != nil:
		return JoinParagraphs(fmt.Sprintf("**drover has failed %d times on this issue, and will not try again by itself.** The last time:", r.Failures),
			cause, fmt.Sprintf("Once that is fixed, `drover release %s` gives it back to the board.", r.Issue))
	}
	return JoinParagraphs("**drover could not finish this.**", cause, progressNote,
		fmt.Sprintf("`drover run %s` or the comment `drover: resume` resumes it, and `drover release %s` starts again.", r.Issue, r.Issue))
}

// FormatReply returns the reply to a maintainer's comment.
func (w Renderer) FormatReply(r *job.Record, item job.Feedback) string {
	subject, outcome := FormatBlockquote(w.Redactor.RedactLine(item.Body, 200)), "Nothing was changed."
	if item.IsEdit {
		subject = "This issue was edited after drover had started on it."
	}
	switch {
	case r.Outcome != nil:
		item.Reply = "" // the reply describes changes that may never have been pushed
		outcome = fmt.Sprintf("This was merged before drover had finished with your comment, so what you asked for may not be in %s. If it is still wanted, open an issue.", r.Base)
	case r.Head != r.Feedback.StartCommit && item.Issue != "":
		outcome = fmt.Sprintf("%s is now at %.10s.", r.PullRequest.URL, r.Head)
	case r.Head != r.Feedback.StartCommit:
		outcome = fmt.Sprintf("The branch is now at %.10s.", r.Head)
	}
	return JoinParagraphs(subject, item.Reply, outcome)
}

// maxQuotedReportBytes is the maximum size of a researcher's summary quoted in a comment.
const maxQuotedReportBytes = 2000

// describeDeferral returns the comment to post on a deferred issue.
func describeDeferral(r *job.Record, key issue.Key) string {
	parts := []string{fmt.Sprintf("**drover has put this issue back: %s.** Nothing was implemented.", job.DescribeBlockers(r.FindClaimedIssue(key).Blockers))}
	for _, issueKey := range r.Issues() {
		if r.FindBlockerOwner(issueKey) != key || r.Task(issueKey) == nil && issueKey != r.Issue {
			continue
		}
		if analysis := r.Analysis(issueKey); len(analysis.Blockers) > 0 && analysis.Research != nil {
			parts = append(parts, FormatBlockquote(textutil.TruncateMiddle(analysis.Research.Summary, maxQuotedReportBytes)))
		}
	}
	return JoinParagraphs(append(parts, fmt.Sprintf("It stays `blocked` until that work is in the base. If the dependency is wrong, `drover release %s` overrules it.", key))...)
}
