package web

import (
	"html"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/testenv"
)

func TestPages_EscapeRedactAndTruncateUntrustedText(t *testing.T) {
	testenv.SkipIfShort(t)
	const title = `<img src=x onerror="window.ran = true"> & </svg><script>window.ran = true</script>`
	f := newFixture(t)
	f.testForge.AddIssue(forgetest.Writer, title, "Do it.")
	f.testForge.AddIssue(forgetest.Writer, "Second", "Blocked by #1")
	r := newGuardedRecord("1")
	r.Title, r.BaseCommit = title, f.testForge.RunGit("rev-parse", "HEAD")
	r.Head = f.commitFiles(map[string]string{"a.txt": "token=" + fakeToken + " <script>\n", "b.txt": buildLines("%d", 50000)})
	f.saveJob(r)
	call := store.Call{Job: "1", Issue: "1", Role: "implementer", StartedAt: time.Now().Add(-time.Minute), EndedAt: time.Now(), Usage: job.Usage{USD: 1}}
	f.addCallWithLog(call, buildLines("%d", 200000)+"\033[31m<script>red</script> token="+fakeToken+"\n")

	for _, path := range []string{"", "board", "inbox", "timeline", "spend", "job?issue=1"} {
		page := f.getPage(path)
		if !strings.Contains(page, html.EscapeString(title)) {
			t.Errorf("page %q: got no escaped title", path)
		}
		for _, forbidden := range []string{"<script>", "<img src=x", "\033", fakeToken} {
			if strings.Contains(page, forbidden) {
				t.Errorf("page %q: got %q, expected it to be escaped or removed", path, forbidden)
			}
		}
	}
	assertTextInOrder(t, f.getPage("inbox"), "2 files changed", "[redacted] <script>", "b.txt", "more lines")
	page := f.getPage("job?issue=1")
	assertTextInOrder(t, page, "200000 <script>red</script> token=[redacted]")
	assertTextInOrder(t, page, "This is the end of the log", "Full transcript")
	if len(page) > 100<<10 {
		t.Errorf("got a job page of %d bytes, expected at most 100 KiB", len(page))
	}
}
