package promptcontext

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/textutil"
	"github.com/drover/drover/internal/tracker"
)

// maxIssueContextBytes is the maximum size of one issue and its comments in a prompt.
const maxIssueContextBytes = 128 << 10

// uncommentedTTL is how long board.Issue.HasNoComments is trusted without fetching the comments.
const uncommentedTTL = 10 * time.Second

// loadIssueContext returns an issue with its trusted comments, linked issues and attachments, formatted for a prompt.
// The issue is cached, and each Observe step refreshes the cache.
func (b *Builder) loadIssueContext(ctx context.Context, r *job.Record, key issue.Key) (string, error) {
	discussion, err := b.discussions.Get(key, func() (observe.TrustedDiscussion, error) { return b.readDiscussion(ctx, r, key) })
	if err != nil {
		return "", err
	}
	return b.formatIssueContext(ctx, r, discussion)
}

// readIssueContext is loadIssueContext without the cache of the issue.
func (b *Builder) readIssueContext(ctx context.Context, r *job.Record, key issue.Key) (string, error) {
	discussion, err := b.readDiscussion(ctx, r, key)
	if err != nil {
		return "", err
	}
	return b.formatIssueContext(ctx, r, discussion)
}

func (b *Builder) readDiscussion(ctx context.Context, r *job.Record, key issue.Key) (_ observe.TrustedDiscussion, err error) {
	var discussion forge.Discussion
	if discussion.Issue, err = b.LoadIssue(ctx, r, key); err == nil && !b.isUncommented(discussion.Issue) {
		discussion.Comments, err = b.sources.Tracker.ListComments(ctx, key)
	}
	if err != nil {
		return observe.TrustedDiscussion{}, err
	}
	return b.sources.Trust.FilterDiscussion(ctx, &observe.ReadCache{}, discussion)
}

func (b *Builder) formatIssueContext(ctx context.Context, r *job.Record, discussion observe.TrustedDiscussion) (string, error) {
	discussion = discussion.FilterAttachments(r.StartedAt)
	references := extractReferences(discussion)
	linkedText, linked, err := b.formatLinkedIssues(ctx, r, references.issues)
	if err != nil {
		return "", err
	}
	files := references.files
	for _, other := range linked {
		files = append(files, extractReferences(other).files...)
	}
	attachmentText, err := b.formatAttachments(ctx, r, discussion.Issue.Key, files)
	return render.JoinParagraphs(b.formatDiscussion(discussion, maxIssueContextBytes), linkedText, attachmentText), err
}

// formatDiscussion quotes up to maxBytes of discussion. The notes on omitted content follow the quotation, so that a
// comment cannot imitate a note. They contain no count, so that further comments do not change the prompt.
func (b *Builder) formatDiscussion(discussion observe.TrustedDiscussion, maxBytes int) string {
	item := discussion.Issue
	var text strings.Builder
	fmt.Fprintf(&text, "#%s: %s\nLabels: %s\n\n%s", item.Key, render.ExtractVisibleText(item.Title), strings.Join(b.listStableLabels(item), ", "), render.ExtractVisibleText(item.Body))
	for _, c := range discussion.Comments {
		author := c.Comment.Author
		if !c.IsByWriter {
			author += ", who opened the issue and is not a maintainer"
		}
		fmt.Fprintf(&text, "\n\n--- Comment by %s ---\n\n%s", author, render.ExtractVisibleText(c.Comment.Body))
	}
	paragraphs := []string{prompt.FormatCodeBlock("markdown", textutil.TruncateMiddle(text.String(), maxBytes))}
	if discussion.OmitsAuthorComments {
		paragraphs = append(paragraphs, "Left out: one or more comments by the issue's author that no maintainer has approved by adding the ready label afterwards.")
	}
	if discussion.OmitsOtherComments {
		paragraphs = append(paragraphs, "Left out: one or more comments by users without write access.")
	}
	if discussion.OmitsAttachments {
		paragraphs = append(paragraphs, "Left out: one or more attachments that were added after a maintainer approved the issue.")
	}
	return render.JoinParagraphs(paragraphs...)
}

// listStableLabels returns the labels of issue, excluding the labels that change during the job.
func (b *Builder) listStableLabels(issue board.Issue) []string {
	return slices.DeleteFunc(slices.Clone(issue.Labels), func(label string) bool {
		return tracker.ContainsLabel(append(b.sources.Labels.Statuses(), b.sources.Labels.NeedsHuman), label)
	})
}

// LoadIssue returns the validated issue, or fetches the issue for a resumed job. It returns an error if an untrusted
// user has edited the issue since the job began.
func (b *Builder) LoadIssue(ctx context.Context, r *job.Record, key issue.Key) (board.Issue, error) {
	if issue, ok := b.GetValidatedIssues()[key]; ok {
		return issue, nil
	}
	issue, err := b.sources.Tracker.GetIssue(ctx, key)
	if err != nil {
		return issue, err
	}
	editor, err := b.sources.Trust.FindUntrustedEditor(ctx, r, &observe.ReadCache{}, issue)
	if editor != "" {
		return issue, fmt.Errorf("%s, who has no write access, edited #%s after the job began: read the issue, add the label %s, and run the job again",
			editor, key, b.sources.Labels.Ready)
	}
	return issue, err
}

// UpdateIssue replaces the cached version of an issue with the version in cache.
func (b *Builder) UpdateIssue(ctx context.Context, cache *observe.ReadCache, key issue.Key) error {
	discussion, err := b.sources.Trust.FilterDiscussion(ctx, cache, cache.GetDiscussion(key))
	if err == nil {
		b.discussions.Put(key, discussion)
	}
	return err
}
