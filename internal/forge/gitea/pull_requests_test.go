package gitea_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitea"
	"github.com/drover/drover/internal/forge/gitea/giteatest"
	"github.com/drover/drover/internal/sanitize"
)

const org = giteatest.Organization

func (r repoFixture) newBotForge() *gitea.Forge { return r.newForgeWith(func(*gitea.Options) {}) }

// pushFile commits a file on the branch that is checked out, and returns the commit.
func (r repoFixture) pushFile(file, text string) string {
	commit := r.commitFile(file, text)
	r.RunGit("push", "origin", "HEAD")
	return commit
}

func (r repoFixture) commitFile(file, text string) string {
	path := filepath.Join(r.CheckoutDir(), file)
	requireNoError(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
	requireNoError(r.t, os.WriteFile(path, []byte(text), 0o644))
	r.RunGit("add", file)
	r.RunGit("commit", "--message", "Write "+file)
	return r.RunGit("rev-parse", "HEAD")
}

// openPullRequest opens #1, which adds cart.go, and returns the options for merging it.
func (r repoFixture) openPullRequest() forge.MergeOptions {
	r.commitFile("README", "shop\n")
	r.RunGit("switch", "--create", "topic")
	head := r.commitFile("cart.go", "one\ntwo\nthree\n")
	r.RunGit("push", "origin", "main", "topic")
	requireNoError(r.t, discardValue(r.newBotForge().CreatePullRequest(r.t.Context(), "topic", "main", forge.PullRequestContent{Title: sanitize.FormatRelatesToLine("9")})))
	return forge.MergeOptions{HeadCommit: head, Method: forge.MethodSquash}
}

// postJSON sends a POST request that the SDK does not support. headers holds alternating names and values.
func (r repoFixture) postJSON(path, body string, result any, headers ...string) {
	req, err := http.NewRequest(http.MethodPost, r.server.URL()+path, strings.NewReader(body))
	requireNoError(r.t, err)
	for header := range slices.Chunk(append(headers, "Content-Type", "application/json"), 2) {
		req.Header.Set(header[0], header[1])
	}
	resp, err := http.DefaultClient.Do(req)
	requireNoError(r.t, err)
	defer resp.Body.Close()
	reply, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode != http.StatusOK || json.Unmarshal(reply, result) != nil {
		r.t.Fatalf("%s: %s, %s, %v", path, resp.Status, reply, err)
	}
}

func waitUntil(t *testing.T, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out waiting for the condition")
		}
	}
}

func TestChecks_MapErrorWarningAndSkippedStatuses(t *testing.T) {
	r := newRepoFixture(t)
	commit := r.pushFile("README", "")
	expected := map[string]forge.CheckState{"error": forge.CheckFailure, "warning": forge.CheckSuccess, "skipped": forge.CheckSuccess}
	for state := range expected {
		_, _, err := r.server.AdminClient().CreateStatus(org, r.name, commit, sdk.CreateStatusOption{Context: state, State: sdk.StatusState(state)})
		requireNoError(t, err)
	}
	checks, err := r.newBotForge().ListChecks(t.Context(), commit)
	if err != nil || len(checks) != len(expected) || slices.ContainsFunc(checks, func(c forge.Check) bool { return c.State != expected[c.Name] }) {
		t.Errorf("got %v, %v", checks, err)
	}
}

// failJob acts as a Gitea Actions runner that fetches one job, logs line and fails the job.
func (r repoFixture) failJob(line string) {
	const service = "/api/actions/runner.v1.RunnerService/"
	var reply struct {
		Token  string
		Runner struct{ UUID, Token string }
		Task   struct{ ID string }
	}
	r.postJSON("/api/v1/repos/acme/"+r.name+"/actions/runners/registration-token", "", &reply, "Authorization", "token "+r.server.Token(giteatest.Owner))
	r.postJSON(service+"Register", fmt.Sprintf(`{"name": "runner", "token": %q, "labels": ["here"]}`, reply.Token), &reply)
	call := func(method, body string) {
		r.postJSON(service+method, body, &reply, "X-Runner-Uuid", reply.Runner.UUID, "X-Runner-Token", reply.Runner.Token)
	}
	waitUntil(r.t, func() bool { call("FetchTask", "{}"); return reply.Task.ID != "" })
	now := time.Now().UTC().Format(time.RFC3339)
	call("UpdateLog", fmt.Sprintf(`{"taskId": %q, "rows": [{"time": %q, "content": %q}], "noMore": true}`, reply.Task.ID, now, line))
	call("UpdateTask", fmt.Sprintf(`{"state": {"id": %q, "result": "RESULT_FAILURE", "stoppedAt": %q}}`, reply.Task.ID, now))
}

func TestCheckLog_ReadsActionsLogOrFallsBackToDescription(t *testing.T) {
	r := newRepoFixture(t)
	r.editSettings(sdk.EditRepoOption{HasActions: new(true), Private: new(true)})
	commit := r.pushFile(".gitea/workflows/ci.yml", "on: push\njobs:\n  idle:\n    runs-on: elsewhere\n    steps: [{run: a}]\n  test:\n    runs-on: here\n    steps: [{run: a}]\n")
	r.failJob("got 3, expected 2")
	var failedCheck forge.Check
	waitUntil(t, func() bool {
		checks, err := r.newBotForge().ListChecks(t.Context(), commit)
		requireNoError(t, err)
		for _, check := range checks {
			if check.State == forge.CheckFailure {
				failedCheck = check
			}
		}
		return failedCheck.Name != ""
	})
	log := func(f *gitea.Forge, check forge.Check) string {
		var text strings.Builder
		requireNoError(t, f.WriteCheckLog(t.Context(), check, &text))
		return text.String()
	}
	owner := r.newForgeWith(func(o *gitea.Options) { o.Token = r.server.Token(giteatest.Owner) })
	if actual := log(owner, failedCheck); !strings.Contains(actual, "got 3, expected 2") {
		t.Errorf("an owner got %q", actual)
	}
	if actual := log(r.newBotForge(), failedCheck); actual == "" || actual != failedCheck.Description {
		t.Errorf("a collaborator got %q, expected %q", actual, failedCheck.Description)
	}

	r.editSettings(sdk.EditRepoOption{Private: new(false)})
	if actual := log(r.newBotForge(), failedCheck); !strings.Contains(actual, "got 3, expected 2") {
		t.Errorf("in a public repository, a collaborator got %q", actual)
	}

	// The proxy simulates another server that a status links to.
	var requests atomic.Int32
	other := r.newProxiedForge(func(http.ResponseWriter, *http.Request) bool { requests.Add(1); return true })
	failedCheck.URL = strings.Replace(failedCheck.URL, owner.Info().URL, other.Info().URL, 1)
	if actual := log(owner, failedCheck); actual != failedCheck.Description || requests.Load() > 0 {
		t.Errorf("with a link to another server: got %q and %d requests there", actual, requests.Load())
	}
}

func TestReviewComments_HandleDismissedSupersededAndPendingReviews(t *testing.T) {
	r := newRepoFixture(t)
	r.openPullRequest()
	review := func(by forgetest.User, state sdk.ReviewStateType, body, onLine string) int64 {
		created, _, err := r.server.ClientFor(by).CreatePullReview(org, r.name, 1, sdk.CreatePullReviewOptions{
			State: state, Body: body, Comments: []sdk.CreatePullReviewComment{{Path: "cart.go", NewLineNum: 3, Body: onLine}},
		})
		requireNoError(t, err)
		return created.ID
	}
	readCommentsByBody := func() map[string]forge.ReviewComment {
		statuses, err := r.newBotForge().GetPullRequestStatuses(t.Context(), []int{1})
		requireNoError(t, err)
		byBody := map[string]forge.ReviewComment{}
		for _, comment := range statuses[1].ReviewComments {
			byBody[comment.Body] = comment
		}
		return byBody
	}
	review(forgetest.Writer, sdk.ReviewStateRequestChanges, "first", "first line")
	review(forgetest.Writer, sdk.ReviewStateRequestChanges, "second", "second line")
	requireNoError(t, discardValue(r.server.AdminClient().DismissPullReview(org, r.name, 1, review(forgetest.UntrustedUser, sdk.ReviewStateRequestChanges, "no", "no line"), sdk.DismissPullReviewOptions{})))
	all := readCommentsByBody()
	for body, resolved := range map[string]bool{"first": false, "first line": false, "second": false, "second line": false, "no": true, "no line": true} {
		if all[body].ID == "" || all[body].Resolved != resolved {
			t.Errorf("%s: got %+v", body, all[body])
		}
	}

	if hunk := all["first line"].DiffHunk; !strings.HasPrefix(hunk, "@@") || !strings.Contains(hunk, "+three") {
		t.Errorf("DiffHunk is %q, expected a hunk with line 3", hunk)
	}

	r.pushFile("cart.go", "one\n")
	requireNoError(t, r.newBotForge().ReplyToComment(t.Context(), 1, all["first line"], sanitize.NewMarker("gone")))
	if actual := readCommentsByBody()[sanitize.NewMarker("gone").String()]; actual.ThreadID != all["first line"].ThreadID {
		t.Errorf("a reply on a deleted line: got %+v", actual)
	}
	review(giteatest.Bot, sdk.ReviewStatePending, "unfinished", "unfinished line")
	requireNoError(t, r.newBotForge().ReplyToComment(t.Context(), 1, all["second line"], sanitize.NewMarker("aside")))
	if actual := readCommentsByBody(); len(actual) != len(all)+2 {
		t.Errorf("with a pending review: got %+v", actual)
	}
}

func TestMerge_BlockedErrorStatesRequirement(t *testing.T) {
	r := newRepoFixture(t)
	options := r.openPullRequest()
	assertMergeBlocked := func(substring string) {
		t.Helper()
		var err error
		waitUntil(t, func() bool {
			_, err = r.newBotForge().MergePullRequest(t.Context(), 1, options)
			return err == nil || strings.Contains(err.Error(), substring) // Gitea takes a moment to apply a change
		})
		if blockedErr, isBlocked := errors.AsType[*forge.MergeBlockedError](err); !isBlocked || !strings.Contains(blockedErr.Reason, substring) {
			t.Fatalf("got %v, expected a MergeBlockedError with %q", err, substring)
		}
	}
	r.editSettings(sdk.EditRepoOption{HasPullRequests: new(true), AllowSquash: new(false)})
	assertMergeBlocked(`does not allow the merge style "squash"`)
	r.AddBlocker("1", r.AddIssue(forgetest.Writer, "Blocker", ""))
	assertMergeBlocked("depends on")

	site := r.TestForge.(forgetest.HostedForge)
	site.ProtectBranch(forgetest.BranchProtection{RequiredApprovals: 2, RequiredChecks: []string{"lint"}})
	assertMergeBlocked("must pass: lint")
	site.ProtectBranch(forgetest.BranchProtection{RequiredApprovals: 1})
	assertMergeBlocked("main requires 1")
	site.ApprovePullRequest(giteatest.Owner, 1, "")
	site.RequestChanges(forgetest.Writer, 1, "No")
	assertMergeBlocked("requested changes")
	_, _, err := r.server.AdminClient().EditBranchProtection(org, r.name, "main", sdk.EditBranchProtectionOption{EnableMergeWhitelist: new(true)})
	requireNoError(t, err)
	assertMergeBlocked("may not merge into main")
}

// The cases share one pull request, which only the last of them merges.
func TestMerge_HandlesQueueConcurrentPushAndConflictCheck(t *testing.T) {
	r := newRepoFixture(t)
	r.openPullRequest()
	for _, test := range []func(*testing.T, repoFixture, forge.MergeOptions){testMergeQueueOnGitea29, testMergeFailsOnConcurrentPush, testMergeRetriesWithoutRereading} {
		test(t, r, forge.MergeOptions{HeadCommit: r.RunGit("rev-parse", "HEAD"), Method: forge.MethodSquash})
	}
}

func testMergeFailsOnConcurrentPush(t *testing.T, r repoFixture, options forge.MergeOptions) {
	base := r.RunGit("rev-parse", "main")
	merge := func(onMergeRequest func(http.ResponseWriter) bool) (err error) {
		var sent atomic.Bool
		proxyURL := r.startProxy(func(w http.ResponseWriter, req *http.Request) bool {
			return req.Method == http.MethodPost && !sent.Swap(true) && onMergeRequest(w)
		})
		f := r.newForgeWith(func(o *gitea.Options) { o.URL, o.ConflictCheckTimeout = proxyURL, time.Hour })
		waitUntil(t, func() bool { _, err = f.MergePullRequest(t.Context(), 1, options); return sent.Load() })
		return err
	}
	assertError(t, merge(func(w http.ResponseWriter) bool {
		http.Error(w, `{"message": "merge push out of date"}`, http.StatusConflict)
		return true
	}), forge.ErrUnavailable, "still checking")
	assertError(t, merge(func(http.ResponseWriter) bool { r.pushFile("unreviewed", ""); return false }), forge.ErrHeadMoved, "#1")
	if now := r.RunGit("ls-remote", "origin", "refs/heads/main"); !strings.HasPrefix(now, base) {
		t.Errorf("main has moved to %s", now)
	}
}

func testMergeRetriesWithoutRereading(t *testing.T, r repoFixture, options forge.MergeOptions) {
	var readCount, remainingRejections atomic.Int32
	proxyURL := r.startProxy(func(w http.ResponseWriter, req *http.Request) bool {
		if req.Method == http.MethodGet {
			readCount.Add(1)
		} else if remainingRejections.Add(-1) >= 0 {
			http.Error(w, `{"message": "Please try again later"}`, http.StatusMethodNotAllowed)
			return true
		}
		return false
	})
	mergeWithTimeout := func(timeout time.Duration) error {
		readCount.Store(0)
		remainingRejections.Store(3)
		f := r.newForgeWith(func(o *gitea.Options) { o.URL, o.ConflictCheckTimeout = proxyURL, timeout })
		return discardValue(f.MergePullRequest(t.Context(), 1, options))
	}
	assertError(t, mergeWithTimeout(time.Millisecond), forge.ErrUnavailable, "still checking")
	if err := mergeWithTimeout(time.Hour); err != nil || readCount.Load() != 1 {
		t.Errorf("got %v after %d reads, expected a merge after 1", err, readCount.Load())
	}
}

func TestWriters_IncludeOnlyTeamsWithPushAccess(t *testing.T) {
	r := newSerialRepoFixture(t)
	writer, untrustedUser := string(forgetest.Writer), string(forgetest.UntrustedUser)
	assertWriterLogins := func(description string, expected ...string) {
		t.Helper()
		actual, err := r.newBotForge().CheckWriteAccess(t.Context(), []string{giteatest.Owner, giteatest.Bot, writer, untrustedUser})
		for login, isWriter := range actual {
			if isWriter != slices.Contains(expected, login) {
				err = cmp.Or(err, fmt.Errorf("got %v", actual))
			}
		}
		if err != nil {
			t.Errorf("%s: %v", description, err)
		}
	}
	assertCaveat := func(expected string) {
		t.Helper()
		if actual, err := r.newBotForge().CheckSetup(t.Context()); err != nil || !strings.Contains(actual, expected) || (actual == "") != (expected == "") {
			t.Errorf("got the warning %q, %v, expected %q", actual, err, expected)
		}
	}
	r.addTeam("readers", map[string]string{"repo.code": "read", "repo.issues": "read"})(untrustedUser)
	assertWriterLogins("with a hidden team that only reads code and issues", giteatest.Owner, giteatest.Bot, writer)
	assertCaveat("")
	triage := r.addTeam("triage", map[string]string{"repo.code": "read", "repo.pulls": "read", "repo.issues": "write"})
	triage(untrustedUser)
	assertWriterLogins("with the team hidden", giteatest.Owner, giteatest.Bot)
	assertCaveat("(triage-" + r.name + ")")
	r.setCollaborator(giteatest.Bot, sdk.AccessModeAdmin)
	assertWriterLogins("as the repository's admin", giteatest.Owner, giteatest.Bot, writer)
	assertCaveat("")
	r.setCollaborator(giteatest.Bot, sdk.AccessModeWrite)
	triage(giteatest.Bot)
	assertCaveat("")
	assertWriterLogins("with the team visible", giteatest.Owner, giteatest.Bot, writer)
	coders := r.addTeam("coders", map[string]string{"repo.code": "write", "repo.pulls": "write"})
	coders(untrustedUser)
	coders(giteatest.Bot)
	assertWriterLogins("in both teams", giteatest.Owner, giteatest.Bot, writer, untrustedUser)
}

func TestCreatePullRequest_WaitsUntilFirstPushIsProcessed(t *testing.T) {
	var remainingEmptyReads atomic.Int32
	remainingEmptyReads.Store(2)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		switch {
		case req.Method == http.MethodGet:
			fmt.Fprintf(w, `{"has_issues": true, "internal_tracker": {}, "has_pull_requests": true, "empty": %t}`, remainingEmptyReads.Add(-1) >= 0)
		case remainingEmptyReads.Load() >= 0:
			http.Error(w, `{"message": "not found"}`, http.StatusNotFound)
		default:
			fmt.Fprint(w, `{"number": 1, "head": {}, "base": {}}`)
		}
	}))
	defer server.Close()
	f, err := gitea.New(gitea.Options{URL: server.URL, Repo: "acme/shop", Token: "made-up"})
	requireNoError(t, err)
	if pr, err := f.CreatePullRequest(t.Context(), "topic", "main", forge.PullRequestContent{}); err != nil || pr.Number != 1 {
		t.Errorf("got #%d, %v, expected #1", pr.Number, err)
	}
}

// The conformance suite tests on the real server that the newest pull request is found.
func TestFindPullRequest_StopsAtFirstMatchingPage(t *testing.T) {
	var closedPageCount atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.FormValue("state") != "closed" || closedPageCount.Add(1) > 2 {
			fmt.Fprint(w, "[]")
			return
		}
		fmt.Fprintf(w, `[{"id": %d, "number": %[1]d, "state": "closed", "head": {"label": "topic"}, "base": {}}]`, 3-closedPageCount.Load())
	}))
	defer server.Close()
	f, err := gitea.New(gitea.Options{URL: server.URL, Repo: "acme/shop", Token: "made-up"})
	requireNoError(t, err)
	if pr, err := f.FindPullRequest(t.Context(), "topic"); err != nil || pr.Number != 2 || closedPageCount.Load() != 1 {
		t.Errorf("got #%d after %d pages, %v, expected #2 after 1", pr.Number, closedPageCount.Load(), err)
	}
}
