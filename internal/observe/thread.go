package observe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gitleaks/go-gitdiff/gitdiff"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/textutil"
)

const (
	// maxThreadBytes is the maximum size of Feedback.Context. The oldest comments are dropped first.
	maxThreadBytes = 12 << 10
	// maxThreadCommentBytes limits the size of one earlier comment, and maxHunkLines the length of a diff hunk.
	maxThreadCommentBytes = 4 << 10
	maxHunkLines          = 60
	// maxConversationContext is the number of earlier comments included with a top-level comment.
	maxConversationContext = 10
	// maxHunkSearchBytes is the maximum size of the diff that is searched for a hunk.
	maxHunkSearchBytes = 4 << 20
)

// formatThread quotes the comments by writers and by drover that precede the comment at index.
func (o *Observer) formatThread(ctx context.Context, cache *ReadCache, c conversation, index int) (string, error) {
	var text string
	for i, earlier := range slices.Backward(c.listThread(index)) {
		entry, err := o.formatThreadEntry(ctx, cache, c, earlier)
		if err != nil {
			return "", err
		}
		if len(text)+len(entry) > maxThreadBytes {
			return fmt.Sprintf("[%s left out]\n%s", textutil.FormatCount(i+1, "earlier comment"), text), nil
		}
		text = entry + "\n" + text
	}
	return strings.TrimSpace(text), nil
}

func (o *Observer) formatThreadEntry(ctx context.Context, cache *ReadCache, c conversation, f forge.ReviewComment) (string, error) {
	if err := o.readWriters(ctx, cache, c.getAuthor(f)); err != nil {
		return "", err
	}
	author, trusted := f.Author, cache.isWriter(c.getAuthor(f))
	if render.IsDroverComment(f.Body) {
		author = "drover"
	}
	if render.IsDroverComment(f.Body) && !trusted { // anyone can copy the marker, and an App is not listed as a writer
		login, err := o.readLogin(ctx, c.provider)
		if trusted = login != "" && strings.EqualFold(f.Author, login); err != nil {
			return "", err
		}
	}
	if !trusted {
		return "[a comment by someone without write access is left out]", nil
	}
	return author + ": " + textutil.TruncateMiddle(o.Redactor.Redact(strings.TrimSpace(render.ExtractVisibleText(f.Body))), maxThreadCommentBytes), nil
}

// findHunk returns the diff hunk of a line comment: f.DiffHunk, or else the hunk that contains the line in the pushed
// head. Git errors are ignored, because the fixer also receives the complete diff.
func (o *Observer) findHunk(ctx context.Context, r *job.Record, f forge.ReviewComment) string {
	hunk := f.DiffHunk
	if hunk == "" && f.Path != "" && f.Line > 0 && r.RemoteHead != "" {
		diff, _, _ := o.Git.ReadDiff(ctx, r.BaseCommit, r.RemoteHead, maxHunkSearchBytes)
		hunk = extractHunk(diff, f.Path, f.Line)
	}
	// A forge's hunk ends at the line of the comment.
	lines := strings.Split(strings.TrimRight(hunk, "\n"), "\n")
	return o.Redactor.Redact(strings.Join(lines[max(len(lines)-maxHunkLines, 0):], "\n"))
}

// extractHunk returns the hunk of diff that contains line of the new file at path, truncated after line, or "".
func extractHunk(diff, path string, line int) (hunk string) {
	files, _ := gitdiff.Parse(strings.NewReader(diff)) // Parse fails only on a read error
	for file := range files {
		for _, fragment := range file.TextFragments {
			remaining := int64(line) - fragment.NewPosition
			if file.NewName != path || remaining < 0 || remaining >= fragment.NewLines {
				continue
			}
			hunk = strings.TrimSpace(fragment.Header()) + "\n"
			for _, l := range fragment.Lines {
				if hunk += l.String(); l.New() {
					if remaining--; remaining < 0 {
						break
					}
				}
			}
		}
	}
	return hunk
}
