package web

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/testenv"
)

// waitForPageText polls the page at path until it contains text, and returns the page.
func (f *fixture) waitForPageText(path, text string) string {
	f.t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(50 * time.Millisecond) {
		if page := f.getPage(path); strings.Contains(page, text) {
			return page
		} else if time.Now().After(deadline) {
			f.t.Fatalf("timed out waiting for %q in:\n%s", text, extractText(page))
		}
	}
}

func TestPages_DoNotBlockOnRemote(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	f.testForge.AddIssue(forgetest.Writer, "Serve", "Do it.", "ready-for-agent")
	mirrors, _ := filepath.Glob(filepath.Join(os.Getenv("DROVER_STATE_DIR"), "repos", "*", "mirror.git"))
	mirrorLock := flock.New(mirrors[0] + ".lock")
	requireNoError(t, mirrorLock.Lock())
	defer mirrorLock.Close()
	f.tasks.Go(f.pollBoard)

	for _, path := range []string{"", "board", "inbox", "timeline", "spend", "stacks", "job?issue=0"} {
		assertTextInOrder(t, f.getPage(path), "Reading the board…")
	}
	if status := f.sendGet("job?issue=9").Code; status != http.StatusNotFound {
		t.Errorf("an issue without a job: got status %d, expected 404", status)
	}

	requireNoError(t, mirrorLock.Unlock())
	assertTextInOrder(t, f.waitForPageText("board", "Serve"), "Board read", "1 open issue")
}
