package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/forge/github/githubtest"
)

func TestGitHubApp_RenewsTokenMidJobAndLeaksNoCredential(t *testing.T) {
	fx, testForge := newFakeGitHubFixture(t, githubtest.WithApp())
	// The key stays unreadable even in a directory that the sandbox may use.
	keyDirectory := filepath.Dir(testForge.PrivateKeyFile())
	writeFile(t, filepath.Join(keyDirectory, "sibling"), "readable")
	fx.setConfig("sandbox.writable", fmt.Sprintf("[%q, %q]", fx.agentDir, keyDirectory))
	probe := fmt.Sprintf("{ cat %s/*; env; } >>%s 2>&1; true", keyDirectory, fx.sharedPath("probe"))
	fx.setConfig("workspace.checks", fmt.Sprintf("[%q]", probe))
	fx.addReadyIssue("Show prices", "")
	firstToken, renewedToken := githubtest.InstallationTokenPrefix+"0", githubtest.InstallationTokenPrefix+"1"
	fx.setAgentScript("implementer", probe+`; reach started; await expired; work; result '{"status": "done", "summary": "Guessed `+firstToken+`."}'`)

	pickup := fx.startDrover("pickup")
	fx.waitForCheckpoint("started")
	testForge.ExpireTokens()
	fx.signalCheckpoint("expired")
	pickup.assertExitCode(0)

	if tokenCount := testForge.CountTokens(); tokenCount != 2 {
		t.Errorf("got %d tokens, expected 2", tokenCount)
	}
	assertContains(t, "the pull request", fx.requireSinglePullRequest().Body, "Guessed [redacted]")
	assertContains(t, "the probe", fx.readSharedFile("probe"), "readable")
	assertNotContains(t, "the probe", fx.readSharedFile("probe"), "PRIVATE KEY", githubtest.InstallationTokenPrefix)
	assertNotContains(t, "the output", pickup.stdout()+pickup.stderr(), githubtest.InstallationTokenPrefix)
	err := filepath.WalkDir(fx.repoStatePath(), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		if strings.Contains(string(content), renewedToken) || strings.Contains(string(content), "PRIVATE KEY") {
			t.Errorf("%s contains a credential", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}

	testForge.SetInstallation(githubtest.NotInstalled)
	assertContains(t, "doctor's output", fx.runDrover(1, "doctor").stdout(), "the App 4711 is not installed on acme/shop")
}
