package e2e

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitea/giteatest"
)

// meteredGitea is a repository on a real Gitea server, behind a proxy that counts API and git requests.
type meteredGitea struct {
	forgetest.TestForge
	t                        testing.TB
	server                   *giteatest.Server
	proxyURL                 string
	apiRequests, gitRequests atomic.Int64
}

// newMeteredGitea advances each response's Date header by 9 seconds, so that drover caches an issue after 1 second
// without changes instead of 10.
func newMeteredGitea(t testing.TB) *meteredGitea {
	g := &meteredGitea{TestForge: giteatest.NewRepository(t), t: t, server: giteatest.SharedServer(t)}
	target, _ := url.Parse(g.server.URL())
	reverseProxy := httputil.NewSingleHostReverseProxy(target)
	reverseProxy.ModifyResponse = func(resp *http.Response) error {
		if strings.Contains(resp.Request.URL.Path, ".git/") {
			g.gitRequests.Add(1)
		} else {
			g.apiRequests.Add(1)
		}
		at, err := http.ParseTime(resp.Header.Get("Date"))
		resp.Header.Set("Date", at.Add(9*time.Second).Format(http.TimeFormat))
		return err
	}
	proxy := httptest.NewServer(reverseProxy)
	t.Cleanup(proxy.Close)
	g.proxyURL = proxy.URL
	g.RunGit("remote", "set-url", "origin", g.proxyURL+"/"+g.NewClient().Info().Repo+".git")
	return g
}

func (g *meteredGitea) Config() string {
	return strings.Replace(g.TestForge.Config(), g.server.URL(), g.proxyURL, 1)
}

// addReadyIssues creates count issues with the ready label, which must exist, and waits until they are old enough to
// cache.
func (g *meteredGitea) addReadyIssues(count int, body string) {
	writer, repo := g.server.ClientFor(forgetest.Writer), path.Base(g.NewClient().Info().Repo)
	labels, _, err := writer.ListRepoLabels(giteatest.Organization, repo, sdk.ListLabelsOptions{})
	for i := 0; i < count && err == nil; i++ {
		_, _, err = writer.CreateIssue(giteatest.Organization, repo, sdk.CreateIssueOption{Title: "Task", Body: body, Labels: []int64{labels[0].ID}})
	}
	if err != nil {
		g.t.Fatal(err)
	}
	time.Sleep(time.Second)
}

func BenchmarkBoard_ThousandGiteaIssues(b *testing.B) {
	g := newMeteredGitea(b)
	g.RunGit("commit", "--quiet", "--allow-empty", "--message", "Start")
	g.RunGit("push", "--quiet", "origin", "main")
	g.SetIssueState(g.AddIssue(forgetest.Writer, "Done", "", readyLabel), board.Closed)
	g.addReadyIssues(100, "Blocked by #1")
	g.addReadyIssues(900, "")
	config := filepath.Join(g.CheckoutDir(), ".drover", "config.toml")
	if err := os.MkdirAll(filepath.Dir(config), 0o755); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(config, []byte("pickup.settle = \"0s\"\n"+g.Config()), 0o644); err != nil {
		b.Fatal(err)
	}
	var home string
	measure := func(name string, prepare func()) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				prepare()
				g.apiRequests.Store(0)
				g.gitRequests.Store(0)
				cmd := exec.Command(binaryPath, "board", "--json")
				cmd.Dir, cmd.Env = g.CheckoutDir(), append(g.Env(), "PATH="+os.Getenv("PATH"), "HOME="+home)
				out, err := cmd.CombinedOutput()
				if ready := strings.Count(strings.ReplaceAll(string(out), " ", ""), `"ready":true`); err != nil || ready != 1000 {
					b.Fatalf("%d are Ready, %v\n%.500s", ready, err, out)
				}
			}
			b.ReportMetric(float64(g.apiRequests.Load()), "requests")
			b.ReportMetric(float64(g.gitRequests.Load()), "git-requests")
		})
	}
	measure("cold", func() { home = b.TempDir() })
	measure("warm", func() {})
	measure("one-changed", func() { g.AddComment(forgetest.Writer, "500", "Still wanted") })
}

// The repository is private and the issue is a reader's, so the issue is Ready only if the adapter knows the ready
// label, and stays trusted only if the adapter has a cache directory.
// The agent's summary has a closing keyword for an unrelated issue, which Gitea must not act on.
func TestGitea_MergesReaderIssueInPrivateRepositoryIntoRenamedDefaultBranch(t *testing.T) {
	fx := newGiteaFixture(t)
	server := giteatest.SharedServer(t)
	server.MakePrivate(t, fx.TestForge)
	fx.setConfig("merge.ci_grace", `"0s"`)
	key, unrelated := fx.AddIssue(forgetest.UntrustedUser, "Add a cart", "Original"), fx.AddIssue(forgetest.Writer, "Something else", "")
	fx.setAgentScript("implementer", `work; result '{"status": "done", "summary": "Fixes #2"}'`)
	forgetest.WaitForNextSecond()
	fx.AddLabel(key, readyLabel)

	fx.runDrover(0, "pickup")
	fx.assertLabels(key, "in-review")
	fx.assertNothingMerged()

	fx.hostedForge().SetCheck(fx.resolveBranch(fx.requireSinglePullRequest().Head), ciCheckName, forge.CheckSuccess, "")
	repository := path.Base(fx.NewClient().Info().Repo)
	if isRenamed, _, err := server.AdminClient().RenameRepoBranch(giteatest.Organization, repository, "main", sdk.RenameRepoBranchOption{Name: "trunk"}); !isRenamed {
		t.Fatalf("rename main: %v", err)
	}
	fx.runDrover(0, "merge", key)

	assertContains(t, "issue-1.txt on trunk", fx.readBranchFile("trunk", "issue-1.txt"), "work on 1")
	if actual := fx.requireSinglePullRequest().State; actual != board.PullRequestMerged {
		t.Errorf("got the pull request state %s, expected %s", actual, board.PullRequestMerged)
	}
	fx.assertFinalized(key)
	if state, main := fx.getIssue(unrelated).State, fx.resolveBranch("main"); state != board.Open || main != "" {
		t.Errorf("got the unrelated issue %s and main at %q, expected an open issue and no branch main", state, main)
	}
}
