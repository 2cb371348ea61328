package observe

import (
	"cmp"
	"context"
	"errors"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/board/linkparser"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/render"
	"slices"
	"strings"
	"time"
)

// TrustedDiscussion is the part of an issue and its comments that an agent may read.
type TrustedDiscussion struct {
	// Issue has untrusted Attachments until FilterAttachments has been applied.
	Issue    board.Issue
	Comments []TrustedComment
	// These flags record the kinds of content that were removed.
	OmitsAuthorComments, OmitsOtherComments, OmitsAttachments bool

	readyAt        time.Time // when a writer last added the ready label
	isAuthorWriter bool
}

// FilterAttachments returns d without the issue's attachments that no writer added or approved with the ready label.
// acceptedAt replaces the time of that label if no writer has added the label.
func (d TrustedDiscussion) FilterAttachments(acceptedAt time.Time) TrustedDiscussion {
	trusted := slices.DeleteFunc(slices.Clone(d.Issue.Attachments), func(a board.Attachment) bool {
		isByWriter := d.isAuthorWriter && a.Uploader == d.Issue.Author
		return !isByWriter && !a.CreatedAt.Before(cmp.Or(d.readyAt, acceptedAt))
	})
	d.Issue.Attachments, d.OmitsAttachments = trusted, len(trusted) < len(d.Issue.Attachments)
	return d
}

// TrustedComment is a comment by a writer, or a comment by the issue's author that a writer's ready label approved.
type TrustedComment struct {
	Comment    board.Comment
	IsByWriter bool
}

// FilterDiscussion removes the untrusted comments from discussion, and also commands, answers and drover's comments.
// The issue's own text must be trusted.
func (o *Observer) FilterDiscussion(ctx context.Context, cache *ReadCache, discussion forge.Discussion) (TrustedDiscussion, error) {
	item := discussion.Issue
	comments := slices.DeleteFunc(slices.Clone(discussion.Comments), func(c board.Comment) bool {
		isAttachmentOnly := strings.TrimSpace(c.Body) == "" && len(c.Attachments) > 0
		return render.IsDroverComment(c.Body) || !isAttachmentOnly && !isProse(c.Body)
	})
	var logins []string
	for _, c := range comments {
		logins = append(logins, c.Author)
	}
	if len(item.Attachments) > 0 || slices.Contains(logins, item.Author) { // otherwise no decision depends on the labels
		logins = append(logins, item.ListContributors()...)
	}
	writers, err := o.readTrackerWriters(ctx, cache, logins)
	if err != nil {
		return TrustedDiscussion{}, err
	}
	trusted := TrustedDiscussion{Issue: item, readyAt: o.Labels.FindReadyApproval(item, writers), isAuthorWriter: writers[item.Author]}
	for _, c := range comments {
		switch isByAuthor := c.Author == item.Author && c.Author != ""; {
		case writers[c.Author], isByAuthor && c.IsUnchangedSince(trusted.readyAt):
			trusted.Comments = append(trusted.Comments, TrustedComment{Comment: c, IsByWriter: writers[c.Author]})
		case isByAuthor:
			trusted.OmitsAuthorComments = true
		default:
			trusted.OmitsOtherComments = true
		}
	}
	return trusted, nil
}

// ErrUntrusted indicates that the text of an issue may not be given to an agent.
var ErrUntrusted = errors.New("the issue is untrusted")

// ReadLinkedIssue reads the issue key, which a trusted text refers to. It returns ErrUntrusted if the issue fails the
// Ready rule's trust conditions, or if the forge restricts it, as GitLab does for a confidential issue.
func (o *Observer) ReadLinkedIssue(ctx context.Context, key issue.Key) (TrustedDiscussion, error) {
	item, err := o.Tracker.GetIssue(ctx, key)
	if err != nil {
		return TrustedDiscussion{}, err
	}
	cache := &ReadCache{}
	writers, err := o.readTrackerWriters(ctx, cache, item.ListContributors())
	if err != nil {
		return TrustedDiscussion{}, err
	}
	labeledAt, isTrusted := o.Labels.IsTextTrusted(item, writers)
	if !isTrusted || item.BlockedReason != "" {
		return TrustedDiscussion{}, ErrUntrusted
	}
	discussion := forge.Discussion{Issue: item}
	if !item.HasNoComments {
		if discussion.Comments, err = o.Tracker.ListComments(ctx, key); err != nil {
			return TrustedDiscussion{}, err
		}
	}
	trusted, err := o.FilterDiscussion(ctx, cache, discussion)
	return trusted.FilterAttachments(labeledAt), err
}

// ParseIssueRef parses a reference to an issue, such as #7 or a URL, relative to the repository.
func (o *Observer) ParseIssueRef(text string) (board.Ref, bool) {
	return linkparser.ParseRef(text, o.Host.Info().ToContext())
}
