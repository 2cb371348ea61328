package e2e

import (
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/forge/gitea/giteatest"
	"github.com/drover/drover/internal/testenv"
)

const lfsAttributes = "*.big filter=lfs diff=lfs merge=lfs -text\n"

// useLFS installs the Git LFS filters for the user's checkout, but not for drover.
func (fx *fixture) useLFS() {
	testenv.RequireProgram(fx.t, "git-lfs")
	fx.RunGit("lfs", "install")
	fx.commitFiles(".gitattributes", lfsAttributes)
}

// startTLSProxy makes origin a TLS proxy for the forge, and returns the proxy's URL and the file of its self-signed certificate.
func (fx *fixture) startTLSProxy() (proxyURL, caFile string) {
	info := fx.NewClient().Info()
	backendURL, err := url.Parse(strings.TrimSuffix(info.URL, "/"+info.Repo))
	if err != nil {
		fx.t.Fatal(err)
	}
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(backendURL))
	fx.t.Cleanup(proxy.Close)
	caFile = filepath.Join(fx.t.TempDir(), "ca.pem")
	writeFile(fx.t, caFile, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})))
	fx.RunGit("remote", "set-url", "origin", proxy.URL+"/"+info.Repo+".git")
	return proxy.URL, caFile
}

func TestLFSAndSubmodules_WorkOnGiteaWithPrivateCA(t *testing.T) {
	t.Parallel()
	fx := newFixture(t, giteatest.NewRepository(t))
	fx.useLFS()
	libraryDir, content := t.TempDir(), strings.Repeat("picture\n", 200_000)
	writeFile(t, filepath.Join(libraryDir, "lib.txt"), "library\n")
	for _, args := range []string{"init --quiet", "add .", "commit --quiet --message Start"} {
		fx.RunGit(append([]string{"-C", libraryDir}, strings.Fields(args)...)...)
	}
	fx.RunGit("update-index", "--add", "--cacheinfo", "160000,"+fx.RunGit("-C", libraryDir, "rev-parse", "HEAD")+",lib")
	fx.commitFiles("old.big", content, ".gitmodules", "[submodule \"lib\"]\npath = lib\nurl = "+libraryDir+"\n")
	originURL := fx.RunGit("remote", "get-url", "origin")
	proxyURL, caFile := fx.startTLSProxy()
	// Without forge.url, drover derives the forge's address from origin.
	configure := func(line string) {
		writeFile(t, filepath.Join(fx.CheckoutDir(), ".drover", "config.toml"), fmt.Sprintf("agent = {kind = 'command', command = [%q]}\nsandbox.writable = [%q]\n%s\n", fx.sharedPath("agent.sh"), fx.agentDir, line))
	}
	configure("")
	fx.runDrover(1, "board").assertOutput("certificate is not trusted", "forge.ca_file")

	configure(fmt.Sprintf("forge.ca_file = %q\nworkspace.checks = ['grep -q picture old.big && test -s lib/lib.txt']", caFile))
	pr := fx.runUntilPullRequest(`cat old.big lib/lib.txt >new.big`)

	configure("")
	fx.RunGit("config", "http."+proxyURL+".sslCAInfo", caFile)
	leak := fx.addReadyIssue("Add a dump", "")
	fx.setAgentScriptForIssue("implementer", leak, `echo `+generateFakeKey("dump")+` >dump.big`)
	fx.runDrover(3, "run", leak).assertOutput("dump.big:1")

	fx.RunGit("remote", "set-url", "origin", originURL)
	fx.assertChangedFiles(pr.Head, "new.big")
	assertContains(t, "the committed file", fx.readBranchFile(pr.Head, "new.big"), "oid sha256:", "size 1600008")
	fx.RunGit("switch", "--quiet", pr.Head)
	if actual, err := os.ReadFile(filepath.Join(fx.CheckoutDir(), "new.big")); string(actual) != content+"library\n" {
		t.Errorf("got %d bytes in the user's checkout (%v), expected the file's content", len(actual), err)
	}
}
