package web

import (
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/store"
)

// fixture is a dashboard's handlers over a real project on the local board.
type fixture struct {
	*server
	t         testing.TB
	testForge forgetest.TestForge
	reader    *report.Reader
}

func newFixture(t testing.TB) *fixture {
	testForge := localtest.NewTestForge(t)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("DROVER_STATE_DIR", t.TempDir())
	testForge.RunGit("commit", "--quiet", "--allow-empty", "--message", "Start")
	testForge.RunGit("push", "--quiet", "origin", "main")
	// A config file keeps app.LoadSettings from looking for an agent on PATH.
	writeFile(t, filepath.Join(testForge.CheckoutDir(), ".drover", "config.toml"), "pickup.settle = \"0s\"\n"+testForge.Config())
	settings, err := app.LoadSettings(t.Context(), testForge.CheckoutDir())
	requireNoError(t, err)
	p, err := app.Open(t.Context(), settings, func(event.Event) {})
	requireNoError(t, err)
	t.Cleanup(func() { p.Close() })
	s, err := newServer(t.Context(), Options{
		Store: p.Store, Mirror: p.Mirror, Answerer: p.Services.Control, Budget: p.Budget, Heartbeat: p.Services.Heartbeat, Secrets: p.Redactor.Secrets, Events: p.Events,
		Board: &report.BoardWatcher{Reader: p.Reader, NewLoader: p.NewLoader, Limits: settings.Config.Pickup}, Slots: 1, Limits: settings.Config.Pickup, Policy: p.Services.Policy,
	})
	requireNoError(t, err)
	t.Cleanup(s.tasks.Wait)
	return &fixture{s, t, testForge, p.Reader}
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t testing.TB, path, content string) {
	t.Helper()
	requireNoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	requireNoError(t, os.WriteFile(path, []byte(content), 0o600))
}

// commitFiles pushes a commit that writes the files and deletes those with empty content, and returns its ID.
func (f *fixture) commitFiles(files map[string]string) string {
	for name, content := range files {
		if path := filepath.Join(f.testForge.CheckoutDir(), name); content == "" {
			requireNoError(f.t, os.Remove(path))
		} else {
			writeFile(f.t, path, content)
		}
	}
	f.testForge.RunGit("add", "--all")
	f.testForge.RunGit("commit", "--quiet", "--message", "Change")
	f.testForge.RunGit("push", "--quiet", "origin", "main")
	f.readBoard()
	return f.testForge.RunGit("rev-parse", "HEAD")
}

func newRecord(key issue.Key) *job.Record {
	r := job.New(job.CreateParams{Title: "Job", ClaimedIssues: []job.ClaimedIssue{{Issue: key}}, Tasks: []job.Task{{Issue: key}}, Base: "main"}, nil, time.Now().Add(-time.Hour))
	r.Branch = "drover/job"
	return r
}

// putClaim writes r to its claim and to the store.
func (f *fixture) putClaim(r *job.Record) {
	f.t.Helper()
	claims, err := f.reader.Jobs.Claims.FetchSnapshot(f.t.Context())
	requireNoError(f.t, err)
	requireNoError(f.t, f.reader.Jobs.Save(f.t.Context(), claims, r))
}

func (f *fixture) addCall(c store.Call) store.Call {
	requireNoError(f.t, f.Store.BeginCall(&c))
	requireNoError(f.t, f.Store.UpdateCall(c))
	return c
}

func (f *fixture) addCallWithLog(c store.Call, log string) {
	writeFile(f.t, f.Store.LogPath(f.addCall(c)), log)
}

// saveJob writes r to the store only.
func (f *fixture) saveJob(r *job.Record) {
	f.t.Helper()
	requireNoError(f.t, f.Store.SaveJob(r))
}

func (f *fixture) readBoard() {
	f.t.Helper()
	snapshot := f.Board.Read(f.t.Context())
	requireNoError(f.t, snapshot.Err)
	f.snapshot.Store(&snapshot)
}

func (f *fixture) sendGet(path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	f.newRouter().ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/"+html.UnescapeString(path), nil))
	return response
}

// getPage returns a page's HTML, once its diffs have loaded.
func (f *fixture) getPage(path string) string {
	f.t.Helper()
	for {
		response := f.sendGet(path)
		if response.Code != http.StatusOK {
			f.t.Fatalf("GET %s: got status %d, expected 200: %s", path, response.Code, response.Body)
		}
		if body := response.Body.String(); !strings.Contains(body, "Reading the diff…") {
			return body
		}
	}
}

var htmlTag = regexp.MustCompile(`<[^>]*>`)

// extractText returns the text of page, with one space in place of each run of tags and white space.
func extractText(page string) string {
	return strings.Join(strings.Fields(html.UnescapeString(htmlTag.ReplaceAllString(page, " "))), " ")
}

// assertTextInOrder requires that the text of page has each of expected, each after the one before.
func assertTextInOrder(t *testing.T, page string, expected ...string) {
	t.Helper()
	rest := extractText(page)
	for _, part := range expected {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%.4000s", part, extractText(page))
		}
	}
}

// findSubmatch returns the first group of pattern in page, or "".
func findSubmatch(page, pattern string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(page); match != nil {
		return match[1]
	}
	return ""
}
