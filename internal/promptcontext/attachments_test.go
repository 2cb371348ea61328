package promptcontext

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/tracker"
	"io"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
)

// attachmentFixture is a Builder whose tracker serves uploads, and whose git stores only the sizes of blobs.
type attachmentFixture struct {
	Git
	tracker.IssueReader
	builder *Builder
	open    func(ctx context.Context, link string) (io.Reader, error)
	entries []git.Entry
}

func newAttachmentFixture(open func(ctx context.Context, link string) (io.Reader, error)) *attachmentFixture {
	f := &attachmentFixture{open: open}
	f.builder = NewBuilder(Sources{Tracker: f, Git: f, Events: func(event.Event) {}, Renderer: render.Renderer{Redactor: sanitize.Redactor{Secrets: secret.NewFinder()}}}, nil)
	return f
}

func (*attachmentFixture) IsAttachment(_ issue.Key, link string) bool {
	return strings.HasPrefix(link, "/uploads/")
}

func (f *attachmentFixture) OpenAttachment(ctx context.Context, _ issue.Key, link string) (io.ReadCloser, error) {
	content, err := f.open(ctx, link)
	return io.NopCloser(content), err
}

func (*attachmentFixture) WriteBlob(_ context.Context, content string) (string, error) {
	return fmt.Sprint(len(content)), nil
}

func (f *attachmentFixture) WriteTree(_ context.Context, entries []git.Entry) (string, error) {
	f.entries = entries
	return "tree", nil
}

// loadAttachments returns the prompt text for the attachments of an issue with body, and sets f.entries.
func (f *attachmentFixture) loadAttachments(t *testing.T, body string) string {
	t.Helper()
	record := &job.Record{Issue: "7"}
	links := extractReferences(observe.TrustedDiscussion{Issue: board.Issue{Key: "7", Body: body}}).files
	text, err := f.builder.formatAttachments(t.Context(), record, "7", links)
	_, treeErr := f.builder.WriteAttachmentTree(t.Context(), record, "")
	if err := errors.Join(err, treeErr); err != nil {
		t.Fatal(err)
	}
	return text
}

func assertSubstringCount(t *testing.T, text, substring string, expected int) {
	t.Helper()
	if actual := strings.Count(text, substring); actual != expected {
		t.Errorf("got %q %d times, expected %d, in\n%s", substring, actual, expected, text)
	}
}

func TestAttachments_AreNamedByLinkAndContent(t *testing.T) {
	f := newAttachmentFixture(func(_ context.Context, link string) (io.Reader, error) {
		if strings.Contains(link, "png") {
			return strings.NewReader("\x89PNG\r\n\x1a\n"), nil
		}
		return strings.NewReader("text"), nil
	})

	text := f.loadAttachments(t, "![Cart total](/uploads/png1) ![again](/uploads/png1) [log][1] [../../$(id).txt](/uploads/2)\r\n\r\n"+
		"<img width=9 src=\"/uploads/png3\">\n\n[![a](/uploads/a.PNG?png)](https://example.invalid/docs)\n\n[1]: /uploads/crash%20report.log\n\n"+
		"`![](/uploads/code)` <!-- ![](/uploads/hidden) -->\n\n    ![](/uploads/block)\n\n"+
		"![](https://example.invalid/shot?signature=1) See https://example.invalid/a_b_c.log, and https://example.invalid/page.")

	var names []string
	for _, entry := range f.entries {
		names = append(names, entry.Path)
	}
	if expected := []string{"7-01-Cart-total.png", "7-02-crash-report.log", "7-03-id-.txt", "7-04-png3.png", "7-05-a.PNG"}; !slices.Equal(names, expected) {
		t.Errorf("got the files %q, expected %q", names, expected)
	}
	assertSubstringCount(t, text, "https://example.invalid/shot: not an upload", 1)
	assertSubstringCount(t, text, "https://example.invalid/a_b_c.log: not an upload", 1)
	assertSubstringCount(t, text, "example.invalid", 2)
}

func TestAttachments_AreSkippedPastEachLimit(t *testing.T) {
	data := make([]byte, maxAttachmentBytes+1)
	for name, c := range map[string]struct {
		sizes      []int
		note       string
		savedCount int
	}{
		"size":  {[]int{maxAttachmentBytes + 1, 1}, "larger than the limit of 10 MiB", 1},
		"total": {[]int{10 << 20, 10 << 20, 10 << 20, 10 << 20, 9 << 20, 2 << 20, 1}, "over the limit of 50 MiB", 6},
		"count": {make([]int, maxAttachmentCount+1), "over the limit of 20 attachments", maxAttachmentCount},
	} {
		f := newAttachmentFixture(func(_ context.Context, link string) (io.Reader, error) {
			size, err := strconv.Atoi(path.Base(link))
			return bytes.NewReader(data[:size]), err
		})
		var body strings.Builder
		for i, size := range c.sizes {
			fmt.Fprintf(&body, "![](/uploads/%d/%d)\n", i, size)
		}
		assertSubstringCount(t, f.loadAttachments(t, body.String()), c.note, 1)
		if len(f.entries) != c.savedCount {
			t.Errorf("%s: got %d files, expected %d", name, len(f.entries), c.savedCount)
		}
	}
}

func TestAttachments_AreRetriedOnlyAfterTransientError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		requestCounts := map[string]int{}
		f := newAttachmentFixture(func(ctx context.Context, link string) (io.Reader, error) {
			switch requestCounts[link]++; {
			case link == "/uploads/slow":
				<-ctx.Done()
				return nil, ctx.Err()
			case link == "/uploads/missing":
				return nil, forge.ErrNotFound
			case requestCounts[link] == 1:
				return nil, forge.ErrUnavailable
			}
			return strings.NewReader("text"), nil
		})
		const body = "![](/uploads/missing) ![](/uploads/transient) ![](/uploads/slow)"

		assertSubstringCount(t, f.loadAttachments(t, body), "the download failed", 2)
		assertSubstringCount(t, f.loadAttachments(t, body), "/uploads/slow: over the time limit of 120 seconds", 1)

		if expected := map[string]int{"/uploads/missing": 1, "/uploads/transient": 2, "/uploads/slow": 1}; !maps.Equal(requestCounts, expected) || len(f.entries) != 1 {
			t.Errorf("got the requests %v and %d files, expected %v and 1", requestCounts, len(f.entries), expected)
		}
	})
}
