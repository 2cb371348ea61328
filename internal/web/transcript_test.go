package web

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/testenv"
)

func TestTranscriptPage_ShowsPromptAndWholeLogAsInertText(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	f.saveJob(newRecord("1"))
	call := f.addCall(store.Call{Job: "1", Issue: "1", Role: "reviewer", StartedAt: time.Now(), EndedAt: time.Now()})
	// The token spans the end of the first page.
	log := "<script>\x1b[31m" + strings.Repeat(" ", transcriptPageKiB<<10-30) + fakeToken + " last line\n"
	writeFile(t, f.Store.LogPath(call), log)
	writeFile(t, store.ToPromptPath(f.Store.LogPath(call)), "Review <b>this</b> "+fakeToken)
	f.readBoard()

	first := f.getPage(findSubmatch(f.getPage("job?issue=1"), `href="(transcript[^"]*)"`))
	second := f.getPage("transcript" + findSubmatch(first, `href="([^"]*)" rel="next"`))

	assertTextInOrder(t, first, "Prompt Review <b>this</b> [redacted]", "Transcript", "<script>")
	assertTextInOrder(t, second, "last line")
	for _, forbidden := range []string{"<script>", "<b>this", "\x1b", fakeToken[:12], fakeToken[len(fakeToken)-12:]} {
		if strings.Contains(first+second, forbidden) {
			t.Errorf("got %q, expected it to be escaped or removed", forbidden)
		}
	}
	if status := f.sendGet("transcript?issue=2&call=1").Code; status != http.StatusNotFound {
		t.Errorf("got the status %d for another job's call, expected 404", status)
	}
}
