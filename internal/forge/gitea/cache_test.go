package gitea_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"
	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitea"
	"github.com/drover/drover/internal/forge/gitea/giteatest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

// cacheFixture is a test repository whose Forge instances share a cache directory.
type cacheFixture struct {
	repoFixture
	dir          string
	clockOffset  time.Duration // added to the Date header of each response
	failingPath  string        // requests whose path contains this string get HTTP 502
	requestCount atomic.Int32
}

// newCacheFixture advances the Date header by the maximum tolerated skew, so that an issue is cacheable one second
// after a change.
func newCacheFixture(t *testing.T) *cacheFixture {
	return &cacheFixture{repoFixture: newRepoFixture(t), dir: t.TempDir(), clockOffset: 9 * time.Second}
}

func (r *cacheFixture) RoundTrip(req *http.Request) (*http.Response, error) {
	r.requestCount.Add(1)
	resp, err := r.server.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if r.failingPath != "" && strings.Contains(req.URL.Path, r.failingPath) {
		resp.StatusCode = http.StatusBadGateway
	}
	at, err := http.ParseTime(resp.Header.Get("Date"))
	resp.Header.Set("Date", at.Add(r.clockOffset).Format(http.TimeFormat))
	return resp, err
}

func (r *cacheFixture) newCachingForge() *gitea.Forge {
	return r.newForgeWith(func(o *gitea.Options) { o.CacheDir, o.Client = r.dir, &http.Client{Transport: r} })
}

// assertCacheMisses lists the issues, and asserts that exactly the expected issues are shallow and that the cached
// issues match a fresh read.
func (r *cacheFixture) assertCacheMisses(description string, expected ...issue.Key) {
	r.t.Helper()
	f := r.newCachingForge()
	listed, err := f.ListOpenIssues(r.t.Context())
	requireNoError(r.t, err)
	var misses []issue.Key
	for _, issue := range listed {
		complete, err := f.GetIssue(r.t.Context(), issue.Key)
		requireNoError(r.t, err)
		if issue.Shallow {
			misses = append(misses, issue.Key)
		} else if diff := cmp.Diff(complete, issue); diff != "" {
			r.t.Errorf("%s: #%s is stale:\n%s", description, issue.Key, diff)
		}
	}
	if slices.SortFunc(misses, issue.Compare); !slices.Equal(misses, expected) {
		r.t.Errorf("%s: got the cache misses %v, expected %v", description, misses, expected)
	}
}

// populateCache creates count labeled issues, calls prepare and caches the issues.
func (r *cacheFixture) populateCache(count int, prepare func()) {
	var all []issue.Key
	for i := range count {
		all = append(all, r.AddIssue(forgetest.UntrustedUser, "Task", "", fmt.Sprint("label-", i+1)))
	}
	prepare()
	forgetest.WaitForNextSecond()
	r.assertCacheMisses("with an empty cache", all...)
	r.assertCacheMisses("with nothing changed")
}

// changeDependency adds or removes a dependency. side is "dependencies" or "blocks".
func (r *cacheFixture) changeDependency(method string, number int, side string, other int) {
	address := fmt.Sprintf("%s/api/v1/repos/%s/%s/issues/%d/%s", r.server.URL(), org, r.name, number, side)
	req, err := http.NewRequest(method, address, strings.NewReader(fmt.Sprintf(`{"owner": %q, "repo": %q, "index": %d}`, org, r.name, other)))
	requireNoError(r.t, err)
	req.Header = http.Header{"Authorization": {"token " + r.server.Token(giteatest.Owner)}, "Content-Type": {"application/json"}}
	resp, err := http.DefaultClient.Do(req)
	requireNoError(r.t, err)
	if requireNoError(r.t, resp.Body.Close()); resp.StatusCode != http.StatusCreated {
		r.t.Fatalf("%s %s: %s", method, address, resp.Status)
	}
}

func TestCache_IsInvalidatedByEveryIssueChange(t *testing.T) {
	r := newCacheFixture(t)
	r.populateCache(12, func() { r.AddBlocker("7", "6"); r.pushFile("README", "") })
	r.RemoveLabel("1", "label-1")
	r.AddLabel("1", "label-1")
	r.EditIssue(forgetest.UntrustedUser, "2", "Changed")
	r.EditIssue(forgetest.UntrustedUser, "2", "")
	for _, title := range []string{"Changed", "Task"} {
		_, _, err := r.server.AdminClient().EditIssue(org, r.name, 3, sdk.EditIssueOption{Title: title})
		requireNoError(t, err)
	}
	r.AddBlocker("4", "5")
	r.changeDependency(http.MethodDelete, 7, "dependencies", 6)
	r.changeDependency(http.MethodPost, 8, "blocks", 9)
	r.RunGit("switch", "--create", "topic")
	r.pushFile("cart.go", "")
	requireNoError(t, discardValue(r.newBotForge().CreatePullRequest(t.Context(), "topic", "main", forge.PullRequestContent{Title: sanitize.FormatRelatesToLine("99"), Body: sanitize.FormatRelatesToLine("10")})))
	issue, _, err := r.server.AdminClient().GetIssue(org, r.name, 11)
	requireNoError(t, err)
	_, _, err = r.server.AdminClient().EditLabel(org, r.name, issue.Labels[0].ID, sdk.EditLabelOption{Name: new("renamed")})
	requireNoError(t, err)
	forgetest.WaitForNextSecond()
	r.assertCacheMisses("after the changes", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11")
	r.ClosePullRequest(13)
	r.assertCacheMisses("with a pull request, whose closing does not update the issue", "10")
}

func TestCache_SkipsRecentlyUpdatedIssue(t *testing.T) {
	r := newCacheFixture(t)
	r.clockOffset = -time.Hour // however slow the test is, the change is recent
	r.AddIssue(forgetest.Writer, "Task", "")
	r.assertCacheMisses("with an empty cache", "1")
	r.assertCacheMisses("again", "1")
}

func TestCache_DetectsDependencyAddedInSameSecond(t *testing.T) {
	r := newCacheFixture(t)
	forgetest.WaitForNextSecond()
	r.AddIssue(forgetest.Writer, "Task", "")
	r.AddIssue(forgetest.Writer, "Blocker", "")
	r.assertCacheMisses("with an empty cache", "1", "2")
	r.AddBlocker("1", "2")
	r.assertCacheMisses("with the dependency", "1", "2")
}

func TestCache_IsInvalidatedByChangesOutsideIssue(t *testing.T) {
	r := newCacheFixture(t)
	r.populateCache(2, func() { r.AddBlocker("1", "2") })
	for _, isEnabled := range []bool{false, true} {
		r.editSettings(sdk.EditRepoOption{HasIssues: new(true), InternalTracker: &sdk.InternalTracker{EnableIssueDependencies: isEnabled}})
		r.assertCacheMisses(fmt.Sprint("with dependencies ", isEnabled), "1", "2")
		r.assertCacheMisses("on the second read")
	}
	r.editSettings(sdk.EditRepoOption{Private: new(true)})
	r.assertCacheMisses("in a private repository", "1", "2")
	r.assertCacheMisses("on the second read")
	requireNoError(t, discardValue(r.server.AdminClient().DeleteCollaborator(org, r.name, string(forgetest.Writer))))
	r.assertCacheMisses("with other writers", "1", "2")

	requireNoError(t, discardValue(r.server.AdminClient().DeleteIssue(org, r.name, 2)))
	requireNoError(t, discardValue(r.newCachingForge().GetIssueStates(t.Context(), []board.Ref{{Key: "2"}})))
	r.assertCacheMisses("with the blocker deleted", "1")
	for _, directory := range []string{r.dir, filepath.Join(r.dir, "bodies")} {
		if files, err := filepath.Glob(filepath.Join(directory, "[0-9]*")); err != nil || len(files) != 1 {
			t.Errorf("got the cache files %v, %v, expected 1", files, err)
		}
	}
}

func TestCache_TreatsCorruptEntryAsMiss(t *testing.T) {
	r := newCacheFixture(t)
	r.populateCache(5, func() { r.AddBlocker("1", "5") })
	file := func(name string) string {
		data, err := os.ReadFile(filepath.Join(r.dir, name))
		requireNoError(t, err)
		return string(data)
	}
	for name, damaged := range map[string]string{"1": strings.Replace(file("1"), `"number":5`, `"number":4`, 1), "2": file("2")[:80], "3": file("5"), "4": ""} {
		requireNoError(t, os.WriteFile(filepath.Join(r.dir, name), []byte(damaged), 0o600))
	}
	r.assertCacheMisses("with altered, truncated, swapped and empty entries", "1", "2", "3", "4")
	r.assertCacheMisses("after the entries are rewritten")
	r.dir = filepath.Join(r.dir, "1")
	r.assertCacheMisses("with a file as the cache directory", "1", "2", "3", "4", "5")
}

func TestCache_SkipsIssueWhenEditHistoryRequestFails(t *testing.T) {
	r := newCacheFixture(t)
	r.AddIssue(forgetest.UntrustedUser, "Theirs", "")
	forgetest.WaitForNextSecond()
	r.AddLabel("1", "later")
	forgetest.WaitForNextSecond()
	r.failingPath = "content-history"
	r.assertCacheMisses("while content-history fails", "1")
	r.failingPath = ""
	r.assertCacheMisses("after content-history recovers", "1")
}

func TestHistory_AttributesEditToEditor(t *testing.T) {
	r := newRepoFixture(t)
	key := r.AddIssue(forgetest.UntrustedUser, "Theirs", "")
	expected := []forgetest.User{forgetest.UntrustedUser, forgetest.Writer}
	for _, by := range expected {
		forgetest.WaitForNextSecond()
		r.EditIssue(by, key, string(by))
	}
	editors := func() (actual []forgetest.User) {
		issue, err := r.NewClient().GetIssue(t.Context(), key)
		requireNoError(t, err)
		for _, change := range issue.History {
			actual = append(actual, forgetest.User(change.Actor))
		}
		return actual
	}
	if actual := editors(); !slices.Equal(actual, expected) {
		t.Errorf("got %v, expected %v", actual, expected)
	}
	for i := range 20 {
		r.EditIssue(forgetest.Writer, key, fmt.Sprint(i))
	}
	if actual := editors(); actual[len(actual)-1] != forgetest.UntrustedUser {
		t.Errorf("with a truncated history: got the editors %v, expected the author last", actual)
	}
}

func TestIssueStates_ReadClosedIssuesInPages(t *testing.T) {
	r := newRepoFixture(t)
	expected := map[board.Ref]board.State{{Key: r.AddIssue(forgetest.Writer, "Open", "")}: board.Open}
	refs := []board.Ref{{Key: "1"}, {Key: "99"}}
	for range 6 {
		ref := board.Ref{Key: r.AddIssue(forgetest.Writer, "Done", "")}
		r.SetIssueState(ref.Key, board.Closed)
		refs, expected[ref] = append(refs, ref), board.Closed
	}
	requests := make(chan string, 100)
	actual, err := r.newProxiedForge(func(_ http.ResponseWriter, req *http.Request) bool {
		req.URL.RawQuery = strings.Replace(req.URL.RawQuery, "limit=50", "limit=4", 1)
		requests <- req.URL.Path
		return false
	}).GetIssueStates(t.Context(), refs)
	// Two pages, the open issue, the missing one, and the repository to explain that.
	if err != nil || !cmp.Equal(actual, expected) || len(requests) != 5 {
		t.Errorf("got %v in %d requests, %v", actual, len(requests), err)
	}
}

func TestCache_KeepsRequestCountOfBoardConstant(t *testing.T) {
	r := newCacheFixture(t)
	r.SetIssueState(r.AddIssue(forgetest.Writer, "Done", ""), board.Closed)
	expected := map[issue.Key]board.IneligibleReason{}
	assertReasons := func() {
		t.Helper()
		if diff := cmp.Diff(expected, forgetest.ReadIneligibleReasons(t, r.newCachingForge())); diff != "" {
			t.Errorf("reasons (-expected +got):\n%s", diff)
		}
	}
	countRequestsAfterAdding := func(issueCount int) int32 {
		for range issueCount {
			expected[r.AddIssue(forgetest.Writer, "Task", "Blocked by #1", forgetest.ReadyLabel)] = ""
		}
		forgetest.WaitForNextSecond()
		var concurrentReaders sync.WaitGroup
		concurrentReaders.Go(assertReasons)
		concurrentReaders.Go(assertReasons)
		concurrentReaders.Wait()
		r.requestCount.Store(0)
		assertReasons()
		return r.requestCount.Load()
	}
	if smallCount, largeCount := countRequestsAfterAdding(2), countRequestsAfterAdding(8); largeCount != smallCount || largeCount > 7 {
		t.Errorf("got %d requests for 2 issues and %d for 10, expected equal counts of at most 7", smallCount, largeCount)
	}

	r.AddBlocker("2", "3")
	expected["2"] = board.ReasonBlocked
	assertReasons()
}

func TestPrivateRepository_HoldsReaderIssueOnlyAfterEdit(t *testing.T) {
	r := newRepoFixture(t)
	r.server.MakePrivate(t, r.TestForge)
	key, cacheDir := r.AddIssue(forgetest.UntrustedUser, "Add a cart", "Original"), t.TempDir()
	assertReason := func(expected board.IneligibleReason) {
		t.Helper()
		f := r.newForgeWith(func(o *gitea.Options) { o.CacheDir, o.ReadyLabels = cacheDir, []string{forgetest.ReadyLabel} })
		if diff := cmp.Diff(map[issue.Key]board.IneligibleReason{key: expected}, forgetest.ReadIneligibleReasons(t, f)); diff != "" {
			t.Errorf("reasons (-expected +got):\n%s", diff)
		}
	}
	forgetest.WaitForNextSecond()
	r.AddLabel(key, forgetest.ReadyLabel)
	assertReason("")

	r.EditIssue(forgetest.UntrustedUser, key, "Edited")
	assertReason(board.ReasonEdited)

	forgetest.WaitForNextSecond()
	r.RemoveLabel(key, forgetest.ReadyLabel)
	r.AddLabel(key, forgetest.ReadyLabel)
	assertReason("")
}
