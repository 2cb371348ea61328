package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/textutil"
)

// FormatPullRequestBody returns a pull request body with the change summary and the evidence. To fit limit, the
// summary is truncated first, since the commit messages also contain it. liveBody is the pull request's current body, or "".
func (w Renderer) FormatPullRequestBody(r *job.Record, template, liveBody string, limit int) sanitize.Text {
	for summary := w.FormatSummary(r); ; summary = textutil.TruncateMiddle(w.FormatSummary(r), len(summary)*3/4) {
		body := JoinParagraphs(w.formatDraftWarning(r), w.formatStackNote(r), fillTemplate(template, summary, formatEvidence(r), liveBody))
		if text := w.Redactor.Filter().SanitizeBody(body); limit == 0 || text.UTF16Length() <= limit {
			return text
		}
		if len(summary) < 600 {
			return w.Redactor.Filter().SanitizeBodyWithLimit(body, limit)
		}
	}
}

// formatDraftWarning returns the reason why the pull request is a draft, or "".
func (w Renderer) formatDraftWarning(r *job.Record) string {
	switch {
	case r.IsReadyForReview():
		return ""
	case r.Question != nil:
		return FormatBlockquote(fmt.Sprintf("**Not ready: drover has a question on #%s.**\n\n%s", r.Issue, r.Question.Text))
	case r.State() == job.Failed:
		return FormatBlockquote("**Not ready: drover could not finish.**\n\n" + w.Redactor.PrivateDirs.Replace(r.Cause()))
	case !r.IsApproved():
		return FormatBlockquote("**Not ready: drover is working on it.**")
	}
	return FormatBlockquote("**Not ready: some of the epic is left to do.**")
}

func (w Renderer) formatStackNote(r *job.Record) string {
	if r.HasDroppedParentCommits() {
		return FormatBlockquote(fmt.Sprintf("**Squash this if you merge it by hand.** It was reworked without #%s, and its history still contains the commits that "+
			"it was stacked on. A merge commit would make them look merged.", r.FormerParent.Issue))
	}
	if r.Parent == nil {
		return ""
	}
	return FormatBlockquote(fmt.Sprintf("**Stacked on %s, and assumes that it lands as it is.** Do not merge this by hand: until that is merged, "+
		"this would go into its branch and not into `%s`. drover then moves this pull request on to `%[2]s`.", w.PullRequestPrefix.FormatRef(r.Parent.PullRequest), r.Base))
}

// FormatSummary describes the change: the revised description, or else the summaries of the tasks.
func (w Renderer) FormatSummary(r *job.Record) string {
	revised := r.PullRequestText.Description
	if len(r.Tasks) > 1 && strings.Contains(revised, "- [x] #") { // a person has edited the list itself
		return revised
	}
	if len(r.Tasks) == 1 && !r.IsEpic() {
		return cmp.Or(revised, r.Tasks[0].Summary)
	}
	var list strings.Builder
	for _, t := range r.Tasks {
		box, note := " ", cmp.Or(w.Redactor.PrivateDirs.Replace(t.Reason), "not done yet")
		if t.State == job.TaskFinished {
			box, note = "x", t.Summary
		}
		fmt.Fprintf(&list, "- [%s] #%s %s\n", box, t.Issue, t.Title)
		if note != "" && (revised == "" || t.State != job.TaskFinished) {
			fmt.Fprintf(&list, "  %s\n", textutil.TruncateLine(note, 600))
		}
	}
	return JoinParagraphs(revised, list.String())
}

// FormatCommitSummary is FormatSummary for a commit message, which needs none of the template's checkboxes.
func (w Renderer) FormatCommitSummary(r *job.Record) string {
	return removeChecklists(w.FormatSummary(r))
}

func formatEvidence(r *job.Record) string {
	spent := r.TotalUsage()
	cost := fmt.Sprintf("- **Cost:** $%.2f", spent.USD)
	if tokens := spent.InputTokens + spent.OutputTokens; tokens > 0 {
		cost += fmt.Sprintf(" (%d tokens)", tokens)
	}
	lines := []string{evidencePrefix + formatChecksLine(r), "- **Review:** " + formatReviewLine(r)}
	if flaky := r.Checks.Flaky; len(flaky) > 0 {
		lines = append(lines, "- **Flaky:** "+textutil.FormatCodeSpans(flaky)+" failed, and then passed on the same commit.")
	}
	if len(r.RefusedHosts) > 0 {
		lines = append(lines, "- **Network:** "+job.DescribeRefusedHosts(r.RefusedHosts)+".")
	}
	if r.Lint.Commit == r.RemoteHead && r.Lint.Failed {
		lines = append(lines, "- **Lint:** still fails.")
	} else if r.Lint.Commit == r.RemoteHead {
		lines = append(lines, "- **Lint:** passed.")
	}
	open, assumed := slices.Clone(r.Review.Findings), r.Assumptions()
	for _, s := range r.Specialists.List {
		if s.Reported && (s.Role != job.LearningsWriter || s.Changed) {
			lines = append(lines, fmt.Sprintf("- **%s:** %s", s.Role, formatSpecialistLine(s)))
		}
		open = append(open, slices.DeleteFunc(slices.Clone(s.Findings), func(f job.Finding) bool { return f.Severity != job.Suggestion })...)
	}
	return JoinParagraphs(strings.Join(append(lines, cost), "\n"),
		formatList("Assumed, because the job ran unattended", assumed),
		formatList("Findings left open", open),
		formatList("Written by an agent, and not committed", r.OmittedFiles),
		formatList("Approved by a person", r.Guards.Approved),
		formatList("May conflict with other work", r.Collisions.Overlaps),
		formatList("Noticed, and out of scope", r.OutOfScopeFindings))
}

func formatList[T any](heading string, items []T) string {
	if len(items) == 0 {
		return ""
	}
	text := heading + ":\n"
	for _, item := range items {
		text += fmt.Sprint("\n- ", item)
	}
	return text
}

func formatSpecialistLine(s job.Specialist) string {
	summary := " " + textutil.TruncateLine(s.Summary, 300)
	switch raised := len(job.FilterBlocking(s.Findings)); {
	case raised > 0:
		return textutil.FormatCount(raised, "finding") + ", sent to the fixer."
	case s.Changed:
		return "added a commit." + summary
	case s.Role.ReportsFindings():
		return "no findings."
	}
	return "changed nothing." + summary
}

func formatChecksLine(r *job.Record) string {
	switch {
	case r.Checks.PassedCommit != "" && r.Checks.PassedCommit == r.RemoteHead:
		return fmt.Sprintf("%s passed on %.10s.", textutil.FormatCodeSpans(r.Checks.Commands), r.RemoteHead)
	case r.Review.ApprovedCommit == r.RemoteHead:
		return "none are configured, so none were run."
	}
	return "have not passed on this commit."
}

func formatReviewLine(r *job.Record) string {
	review := r.Review
	switch {
	case review.ApprovedCommit != r.RemoteHead:
		return "this commit is not approved."
	case review.Accepted:
		return "a person accepted it over the findings below."
	case review.BlockingFindingCount > 0:
		return fmt.Sprintf("approved in round %d, after %s. %s", review.Rounds, textutil.FormatCount(review.BlockingFindingCount, "finding"), textutil.TruncateLine(review.Summary, 600))
	}
	return "approved. " + textutil.TruncateLine(review.Summary, 600)
}

// FormatIssueLinks returns the lines that link the pull request to the job's issues.
func FormatIssueLinks(r *job.Record) sanitize.Text {
	var lines []sanitize.Text
	closes := r.IssuesToClose()
	for _, key := range closes {
		lines = append(lines, sanitize.FormatClosesLine(key))
	}
	if !slices.Contains(closes, r.Issue) {
		lines = append(lines, sanitize.FormatRelatesToLine(r.Issue))
	}
	return sanitize.JoinLines(lines...)
}
