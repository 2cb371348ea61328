package githubtest_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/testenv"
)

func TestServer_SupportsGhIssueList(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	gh := testenv.RequireProgram(t, "gh")
	server := githubtest.NewServer(t)
	server.AddIssues(120, "ready")
	server.SetIssueState("120", board.Closed)
	list := func(args ...string) string {
		t.Helper()
		cmd := exec.Command(gh, append([]string{"issue", "list", "--repo", githubtest.Repo}, args...)...)
		cmd.Dir = t.TempDir()
		cmd.Env = []string{
			"HOME=" + cmd.Dir, "GH_HOST=github.localhost", "GH_TOKEN=" + githubtest.Token,
			"HTTP_PROXY=" + server.URL(), "HTTPS_PROXY=" + server.URL(),
			"GH_NO_UPDATE_NOTIFIER=1", "GH_TELEMETRY=false", "DO_NOT_TRACK=1",
		}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("gh: %v\n%s", err, out)
		}
		return string(out)
	}
	if out := list("--limit", "500"); strings.Count(out, "\n") != 119 || !strings.HasPrefix(out, "119\tOPEN\tTask 119\tready\t") {
		t.Errorf("gh lists:\n%s", out)
	}
	if out := list("--state", "closed", "--json", "number,author,stateReason", "--jq", `.[] | "\(.number) \(.author.login) \(.stateReason)"`); out != "120 writer COMPLETED\n" {
		t.Errorf("gh lists as closed:\n%s", out)
	}
}

// failureRecorder captures the test failures that a Server reports.
type failureRecorder struct {
	testing.TB
	failures chan string
}

func (w failureRecorder) Errorf(format string, args ...any) {
	w.failures <- fmt.Sprintf(format, args...)
}

func TestServer_FailsTestOnInvalidRequest(t *testing.T) {
	testenv.SkipIfShort(t) // parses both schemas
	t.Parallel()
	w := failureRecorder{t, make(chan string, 10)}
	server := githubtest.NewServer(w)
	inRepository := func(selection string) string {
		return fmt.Sprintf(`{"query": %q}`, `{repository(owner: "acme", name: "shop") {`+selection+`}}`)
	}
	for substring, c := range map[string]struct{ method, path, body string }{
		`field "titel"`:              {"POST", "graphql", inRepository("issue(number: 1) {titel}")},
		"first or last":              {"POST", "graphql", inRepository("issues(first: 101) {nodes {id}}")},
		"node count 1010100":         {"POST", "graphql", inRepository("issues(first: 100) {nodes {subIssues(first: 100) {nodes {labels(first: 100) {nodes {id}}}}}}")},
		"does not implement":         {"POST", "graphql", inRepository("stargazerCount")},
		`parameter "sort"`:           {"GET", "v3/repos/acme/shop/issues?sort=size", ""},
		"unknown parameter pagesize": {"GET", "v3/repos/acme/shop/issues?pagesize=1", ""},
	} {
		req, err := http.NewRequestWithContext(t.Context(), c.method, server.URL()+"/api/"+c.path, strings.NewReader(c.body))
		if err != nil {
			t.Fatal(err)
		}
		req.Header.Set("Authorization", "Bearer "+githubtest.Token)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		resp.Body.Close()
		if len(w.failures) != 1 {
			t.Fatalf("%s: %d failures, expected 1", substring, len(w.failures))
		}
		if failure := <-w.failures; !strings.Contains(failure, substring) {
			t.Errorf("got %q, expected %q", failure, substring)
		}
	}
}

func TestPush_EnforcesAuthenticationAndRefRules(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	for name, c := range map[string]struct {
		options    []githubtest.Option
		token, ref string
		refusal    string
	}{
		"custom ref":         {nil, githubtest.Token, "refs/drover/claims/1", ""},
		"wrong token":        {nil, "wrong", "refs/heads/main", "could not read Username"},
		"read only":          {[]githubtest.Option{githubtest.WithPermission("READ")}, githubtest.Token, "refs/heads/main", "403"},
		"custom ref refused": {[]githubtest.Option{githubtest.WithOnlyHeadsAndTags()}, githubtest.Token, "refs/drover/claims/1", "remote rejected"},
		"branch instead":     {[]githubtest.Option{githubtest.WithOnlyHeadsAndTags()}, githubtest.Token, "refs/heads/claims/1", ""},
	} {
		t.Run(name, func(t *testing.T) {
			server := githubtest.NewServer(t, c.options...)
			clone := forgetest.NewClone(t, server.URL()+"/"+githubtest.Repo, "x-access-token", c.token)
			// Git sends a pack of this size in chunks.
			large := make([]byte, 1200<<10)
			rand.Read(large)
			if err := os.WriteFile(filepath.Join(clone.CheckoutDir(), "large"), large, 0o644); err != nil {
				t.Fatal(err)
			}
			clone.RunGit("add", "large")
			clone.RunGit("commit", "--message", "Start")
			// The alias returns git's output and exits with 0 even if the push fails.
			output := clone.RunGit("-c", "alias.try=!git push origin HEAD:"+c.ref+" 2>&1; true", "try")
			if isPushed := server.RunGit("ls-remote", "origin", c.ref) != ""; isPushed != (c.refusal == "") || !strings.Contains(output, c.refusal) {
				t.Errorf("pushed: %v; git's output:\n%s", isPushed, output)
			}
		})
	}
}
