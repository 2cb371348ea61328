package web

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/guard"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/testenv"
)

// fakeToken has the format of a GitHub token.
var fakeToken = "gh" + fmt.Sprintf("p_%.18x", sha256.Sum256(nil))

func buildLines(format string, lineCount int) string {
	var lines strings.Builder
	for i := range lineCount {
		fmt.Fprintf(&lines, format+"\n", i+1)
	}
	return lines.String()
}

// readAllPages concatenates the page at path and those that follow it.
func (f *fixture) readAllPages(path string) (pages string) {
	for path != "" {
		page := f.getPage(path)
		pages, path = pages+page, findSubmatch(page, `href="([^"]+)" rel="next"`)
	}
	return pages
}

func TestDiff_ListsGuardedFilesFirstAndEveryLineIsReachable(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	r := newGuardedRecord("1")
	r.BaseCommit = f.commitFiles(map[string]string{"old.txt": "one\ntwo\n", "a-link": "a file\n", "zz from.txt": buildLines("moved %d", 9)})
	files := map[string]string{
		"old.txt": "", "zz from.txt": "", "zz\nto.txt": buildLines("moved %d", 9), "a.bin": "\x00",
		"big.txt": buildLines("line %d.", 2500), "bundle.js": strings.Repeat("é", 30000) + "end-of-line",
	}
	for i := range filesPerPage {
		files[fmt.Sprintf("file%02d.txt", i)] = fmt.Sprint("content ", i, "\n")
	}
	link := filepath.Join(f.testForge.CheckoutDir(), "a-link")
	requireNoError(t, os.Remove(link))
	requireNoError(t, os.Symlink("target", link))
	r.Head = f.commitFiles(files)
	r.Guards.Violations = append(r.Guards.Violations, guard.Violation{Kind: guard.TestsRemoved, Path: "zz from.txt"})
	f.saveJob(r)

	inbox := f.getPage("inbox")
	assertTextInOrder(t, inbox, "26 files changed, 2 guarded +2,522 −3", "old.txt +0 −2 deletion", "-two", "zz from.txt → zz<U+000A>to.txt +0 −0 tests removed",
		"a-link +1 −1", "-a file", "+target", "a.bin binary", "big.txt +2,500 −0", "+line 1.", "2,462 more lines", "bundle.js +1 −0", "1–20 of 26")
	assertTextInOrder(t, f.readAllPages(findSubmatch(inbox, `href="([^"]+)">Whole diff`)), "old.txt", "file19.txt +1 −0", "+content 19")

	findFileURL := func(name string) string {
		return findSubmatch(inbox, `data-key="([^"]+)" open>\s*<summary><span class="name">`+name)
	}
	assertTextInOrder(t, f.readAllPages(findFileURL("big.txt")), strings.Split(strings.TrimSpace(buildLines("+line %d.", 2500)), "\n")...)
	assertTextInOrder(t, f.getPage(findFileURL("big.txt")+"&page=99"), "+line 2500.")
	if bundle := f.readAllPages(findFileURL("bundle.js")); strings.Count(bundle, "é") != 30000 || !strings.Contains(bundle, "end-of-line") {
		t.Errorf("got %d characters of the long line, expected 30000", strings.Count(bundle, "é"))
	}

	r.Head = r.BaseCommit
	f.saveJob(r)
	assertTextInOrder(t, f.getPage(findFileURL("old.txt")), "The job has changed since this diff", "-two")
}

func TestPatchWindow_ClassifiesAndRedactsRows(t *testing.T) {
	for name, c := range map[string]struct {
		start     int
		fragments []string
		expected  []diffRow
	}{
		"content that resembles headers": {
			0, []string{"old mode 100644\n", "index 1..2\n", "--- a/a.sql\n", "+++ b/a.sql\n", "@@ -7,2 +8,2 @@\n", "--- old\n", "+++ new\n", " same\n"},
			[]diffRow{{"remark", 0, "old mode 100644"}, {"hunk", 0, "@@ -7,2 +8,2 @@"}, {"del", 0, "--- old"}, {"add", 8, "+++ new"}, {"same", 9, " same"}},
		},
		"a secret across the start of the window": {
			2, []string{"@@ -0,0 +1,2 @@\n", "+" + fakeToken[:10], fakeToken[10:] + " rest\n", "+a\u202eb\n"},
			[]diffRow{{"add", 0, "[redacted] rest"}, {"add", 2, "+a<U+202E>b"}},
		},
	} {
		window := patchWindow{start: c.start, end: 10}
		for _, fragment := range c.fragments {
			window.addFragment(fragment)
		}
		if d := cmp.Diff(c.expected, window.redactRows(secret.NewFinder())); d != "" {
			t.Errorf("%s: %s", name, d)
		}
	}
}
