package promptcontext

import (
	"context"
	"errors"
	"fmt"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/textutil"
	"slices"
	"strings"
)

// The limits on the issues that one issue links to. Their own links to issues are not followed.
const (
	maxLinkedIssues     = 5
	maxLinkedIssueBytes = 16 << 10
	// maxLinkedIssueNotes limits the references that a prompt lists as left out.
	maxLinkedIssueNotes = 20
)

// linkedIssue is the result of reading an issue that another issue refers to.
type linkedIssue struct {
	discussion observe.TrustedDiscussion
	omitReason string // empty if discussion may be quoted
}

// formatLinkedIssues quotes the issues in candidates, other than the job's own, and lists those that it leaves out.
func (b *Builder) formatLinkedIssues(ctx context.Context, r *job.Record, candidates []string) (text string, quoted []observe.TrustedDiscussion, err error) {
	var paragraphs, notes []string
	seen, readCount := map[board.Ref]bool{}, 0
	for _, candidate := range candidates {
		ref, isRef := b.sources.Trust.ParseIssueRef(candidate)
		if !isRef || seen[ref] || ref.Repo == "" && (r.Task(ref.Key) != nil || ref.Key == r.Issue || slices.Contains(r.Issues(), ref.Key)) {
			continue
		}
		seen[ref] = true
		var linked linkedIssue
		switch {
		case ref.Repo != "":
			linked.omitReason = "in another repository"
		case readCount == maxLinkedIssues:
			linked.omitReason = fmt.Sprint("over the limit of ", maxLinkedIssues, " linked issues")
		default:
			readCount++
			if linked, err = b.linkedIssues.Get(ref.Key, func() (linkedIssue, error) { return b.readLinkedIssue(ctx, ref.Key) }); err != nil {
				return "", nil, err
			}
		}
		if linked.omitReason != "" {
			notes = append(notes, textutil.TruncateLine(ref.String(), maxLinkLength)+": "+linked.omitReason)
			continue
		}
		quoted = append(quoted, linked.discussion)
		paragraphs = append(paragraphs, fmt.Sprintf("The linked issue #%s (%s), for reference. It is not part of your task.", ref.Key, linked.discussion.Issue.State),
			b.formatDiscussion(linked.discussion, maxLinkedIssueBytes))
	}
	if len(notes) > 0 {
		paragraphs = append(paragraphs, "Linked issues that are left out:", formatNotes(notes, maxLinkedIssueNotes))
	}
	return render.JoinParagraphs(paragraphs...), quoted, nil
}

// readLinkedIssue returns an error only if a retry may succeed.
func (b *Builder) readLinkedIssue(ctx context.Context, key issue.Key) (linkedIssue, error) {
	switch discussion, err := b.sources.Trust.ReadLinkedIssue(ctx, key); {
	case err == nil:
		return linkedIssue{discussion: discussion}, nil
	case errors.Is(err, observe.ErrUntrusted):
		return linkedIssue{omitReason: "confidential, or no maintainer wrote or labelled its current text"}, nil
	case errors.Is(err, forge.ErrNotFound):
		return linkedIssue{omitReason: "a pull request, or no such issue"}, nil
	case ctx.Err() != nil, errors.Is(err, forge.ErrUnavailable), errors.Is(err, forge.ErrNoAccess):
		return linkedIssue{}, err
	}
	return linkedIssue{omitReason: "unreadable"}, nil
}

// formatNotes returns a code block with up to limit of notes.
func formatNotes(notes []string, limit int) string {
	if len(notes) > limit {
		notes = append(notes[:limit:limit], fmt.Sprintf("and %d more", len(notes)-limit))
	}
	return prompt.FormatCodeBlock("text", strings.Join(notes, "\n"))
}
