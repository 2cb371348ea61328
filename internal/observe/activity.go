package observe

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/comment"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/partition"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/tracker"
)

// ObserveActivity returns the user activity on the job's issues and pull request. cache must contain the pull
// request's status.
func (o *Observer) ObserveActivity(ctx context.Context, r *job.Record, cache *ReadCache) (activity job.Activity, err error) {
	if !r.TracksActivity() {
		return activity, nil
	}
	if err := o.readActivity(ctx, cache, nil, o.listChangedIssues(r, cache)); err != nil {
		return activity, err
	}
	activity.Issues = map[issue.Key]job.IssueActivity{}
	for _, claimed := range r.ClaimedIssues {
		discussion, _ := o.findDiscussion(r, cache, claimed.Issue)
		if discussion.Issue.State != board.Open {
			continue
		}
		if activity.Issues[claimed.Issue], err = o.buildIssueActivity(ctx, r, cache, claimed, discussion.Issue); err != nil {
			return activity, err
		}
	}
	if status, open := cache.findOpenPullRequest(r); open {
		activity.PullRequest = new(o.BuildPullRequestActivity(r, status.PullRequest))
	}
	activity.Messages, activity.Keys, err = o.listMessages(ctx, r, cache)
	return activity, err
}

func (cache *ReadCache) findOpenPullRequest(r *job.Record) (_ forge.PullRequestStatus, open bool) {
	if r.PullRequest == nil {
		return forge.PullRequestStatus{}, false
	}
	status := cache.pullRequests[r.PullRequest.Number]
	return status, status.State == board.PullRequestOpen
}

func (o *Observer) buildIssueActivity(ctx context.Context, r *job.Record, cache *ReadCache, claimed job.ClaimedIssue, issue board.Issue) (job.IssueActivity, error) {
	activity := job.IssueActivity{Digest: hashIssue(issue), HoldLabels: o.Labels.ListHolds(issue.Labels)}
	if claimed.AppliedLabels.BlockingLabel != "" && !claimed.BlockedByUser {
		activity.HoldLabels = removeLabel(activity.HoldLabels, ResolveHoldLabelName(o.Labels, claimed.AppliedLabels.BlockingLabel))
	}
	if activity.Digest == r.IssueTracking.Digests[issue.Key] {
		return activity, nil
	}
	var err error
	activity.UntrustedEditor, err = o.FindUntrustedEditor(ctx, r, cache, issue)
	return activity, err
}

func removeLabel(labels []string, name string) []string {
	return slices.DeleteFunc(labels, func(label string) bool { return strings.EqualFold(label, name) })
}

// bookkeepingPattern matches the issue text that can change without changing the requirements: checkboxes and stack
// dependency lines.
var bookkeepingPattern = lazyregexp.Regexp(`(?m)\[[ xX]\]|^Depends on #\d+ (?:` + regexp.QuoteMeta(partition.StackedSuffix) + `|` + regexp.QuoteMeta(partition.MergedSuffix) +
	`)|^Was stacked on #\d+, and has been reworked without it`)

func hashIssue(issue board.Issue) string {
	return HashText(render.ExtractVisibleText(issue.Title) + "\n" + bookkeepingPattern().ReplaceAllString(render.ExtractVisibleText(issue.Body), ""))
}

// HashText returns the digest by which a record detects an edit of text.
func HashText(text string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.TrimSpace(text))))
}

// BuildPullRequestActivity describes the changes that users have made to pr.
func (o *Observer) BuildPullRequestActivity(r *job.Record, pr forge.PullRequest) job.PullRequestActivity {
	holdLabels := o.Labels.ListHolds(pr.Labels)
	title, description := o.findCustomTitle(r, pr), render.ExtractSummary(pr.Body)
	before, after := sanitize.SplitAroundMarkers(pr.Body, render.StartMarker(), render.EndMarker())
	activity := job.PullRequestActivity{
		Draft: pr.Draft, WrittenAsReady: strings.Contains(pr.Body, render.NewReadyMarker().String()),
		ReadyForHuman: tracker.ContainsLabel(holdLabels, board.ReadyForHuman),
		HoldLabels:    slices.DeleteFunc(removeLabel(holdLabels, board.ReadyForHuman), board.IsDraftStatusLabel),
		CustomTitle:   title, Description: o.Redactor.Redact(description), DescriptionDigest: HashText(description),
	}
	// Unrevised, the summary can hold the template's own text.
	if revised := r.PullRequestText.Description != "" || r.PullRequest != nil && r.PullRequest.DescriptionDigest != "" && r.PullRequest.DescriptionDigest != activity.DescriptionDigest; !revised {
		description = ""
	}
	switch {
	case comment.Classify(title, "").ForbidsMerge:
		activity.MergeBan = "title"
	case comment.Classify(render.ExtractVisibleText(render.JoinParagraphs(before.String(), description, after.String())), "").ForbidsMerge:
		activity.MergeBan = "description"
	}
	return activity
}

// findCustomTitle returns the title of pr if a user has changed the title, and otherwise "".
func (o *Observer) findCustomTitle(r *job.Record, pr forge.PullRequest) string {
	filter := o.Redactor.Filter()
	written := r.Title
	if r.PullRequest != nil && r.PullRequest.Title != "" {
		written = r.PullRequest.Title
	}
	if title := filter.SanitizeTitle(pr.Title); title == filter.SanitizeTitle(written) || title == filter.SanitizeTitle(r.ProposedTitle()) {
		return ""
	}
	return o.Redactor.RedactLine(pr.Title, 300)
}
