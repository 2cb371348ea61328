package render

import (
	"fmt"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/job"
)

// acknowledgements maps each comment kind that acknowledges a user action to the function that formats the comment.
var acknowledgements = map[job.CommentKind]func(*job.Record) string{
	job.CommentStopped: func(r *job.Record) string {
		return fmt.Sprintf("drover has stopped, and keeps its work. The comment `drover: resume` resumes it, and `drover checkout %s` puts it in your checkout.", r.Issue)
	},
	job.CommentResumed: func(r *job.Record) string {
		switch {
		case r.HoldState.Label != "":
			return fmt.Sprintf("drover resumes once the label `%s` is removed.", r.HoldState.Label)
		case r.Question != nil:
			return fmt.Sprintf("drover resumes once its question on #%s is answered.", r.Issue)
		}
		return "drover has resumed."
	},
	job.CommentMergeRequested: func(r *job.Record) string {
		text := "drover will merge this once it is reviewed, its checks pass and nothing holds it."
		if r.HoldState.Label != "" {
			text += fmt.Sprintf(" The label `%s` holds it now.", r.HoldState.Label)
		}
		if edit := r.IssueTracking.UntrustedEdit; edit != "" {
			text += " First, " + edit + ": read it, and put the ready label on it again."
		}
		if part := r.PullRequestText.MergeBan; part != "" {
			text += fmt.Sprintf(" The pull request's %s still says not to merge it.", part)
		}
		if r.Takeover.Active || r.State() == job.Stopped || r.State() == job.Failed {
			text += " It needs `drover: resume` first."
		}
		return text
	},
	job.CommentVeto: func(r *job.Record) string {
		return JoinParagraphs("drover will not merge this until a maintainer comments `drover: merge`.", FormatBlockquote(r.Consent.Veto))
	},
	job.CommentUntrustedEdit: func(*job.Record) string {
		return "This issue was edited after drover started on it, and drover cannot tell that a maintainer made the edit. The agents do not see the new text, " +
			"and drover will not merge, until a maintainer has read it and put the ready label on again."
	},
	job.CommentTakeover: func(*job.Record) string {
		return "A person has taken this pull request over, so drover will not push to it, edit it or merge it. To hand it back, comment `drover: resume`, " +
			"or leave it ready for review and without the label `" + board.ReadyForHuman + "`."
	},
}
