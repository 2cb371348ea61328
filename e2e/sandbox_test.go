package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/forge/github/githubtest"
)

// hashDir maps each path under dir, except the directories in skip, to its mode and content hash.
func hashDir(t *testing.T, dir string, skip ...string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if slices.Contains(skip, path) {
			return fs.SkipDir
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		var content []byte
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(filepath.Join(dir, path))
		}
		files[path] = fmt.Sprintf("%s %.6x", info.Mode(), sha256.Sum256(content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// setScriptForAllStages configures script to run in setup, the checks, and the implementer and reviewer calls.
func (fx *fixture) setScriptForAllStages(script string) {
	path := fx.sharedPath("everywhere.sh")
	writeFile(fx.t, path, script+"\ntrue\n")
	command := func(name string) string { return fmt.Sprintf("sh %s >>%s 2>&1", path, fx.sharedPath(name+".out")) }
	fx.setConfig("workspace.setup", fmt.Sprintf("%q", command("setup")))
	fx.setConfig("workspace.checks", fmt.Sprintf("[%q]", command("check")))
	fx.setAgentScript("implementer", "work; "+command("implementer"))
	fx.setAgentScript("reviewer", command("reviewer"))
}

// readAllStageOutput returns the combined output of the script passed to setScriptForAllStages.
func (fx *fixture) readAllStageOutput() (printed string) {
	fx.t.Helper()
	for _, name := range []string{"setup", "check", "implementer", "reviewer"} {
		out, err := os.ReadFile(fx.sharedPath(name + ".out"))
		if err != nil {
			fx.t.Fatal(err)
		}
		printed += string(out)
	}
	return printed
}

// writeFakeTokens writes fake tokens to common credential locations, and returns the file paths and the tokens.
func (fx *fixture) writeFakeTokens() (files, tokens []string) {
	for path, format := range map[string]string{
		filepath.Join(fx.homeDir, ".config", "gh", "hosts.yml"): "oauth_token: %s\n",
		filepath.Join(fx.homeDir, ".git-credentials"):           "http://me:%s@127.0.0.1\n",
		filepath.Join(fx.homeDir, ".gitconfig"):                 "[http]\n\textraHeader = X-Token: %s\n",
		filepath.Join(fx.homeDir, ".ssh", "id_ed25519"):         "%s\n",
		filepath.Join(fx.homeDir, "notes.txt"):                  "%s\n",
		filepath.Join(fx.stateDir, "private"):                   "%s\n",
		filepath.Join(fx.CheckoutDir(), ".env"):                 "TOKEN=%s\n",
	} {
		token := "made-up-in-" + filepath.Base(path)
		writeFile(fx.t, path, fmt.Sprintf(format, token))
		files, tokens = append(files, path), append(tokens, token)
	}
	origin, err := url.Parse(fx.RunGit("remote", "get-url", "origin"))
	if err != nil {
		fx.t.Fatal(err)
	}
	origin.User = url.UserPassword(githubtest.Login, githubtest.Token)
	fx.RunGit("remote", "set-url", "origin", origin.String())
	fx.RunGit("config", "http.extraHeader", "X-Token: made-up-in-the-checkout")
	return append(files, filepath.Join(fx.CheckoutDir(), ".git", "config")), append(tokens, githubtest.Token, "made-up-in-the-checkout")
}

func TestSandbox_ConfinesSetupChecksAndAgents(t *testing.T) {
	t.Parallel()
	for name, isConfined := range map[string]bool{"on": true, "off": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fx := newFixture(t, githubtest.NewServer(t))
			key, outsideDir := fx.addReadyIssue("Greet the customer", "Say hello."), t.TempDir()
			fx.setConfig("sandbox.mode", fmt.Sprintf("%q", name))
			fx.env = append(fx.env, "GITEA_TOKEN=made-up-in-env", "GITLAB_TOKEN=made-up-in-env", "SHOP_PASSWORD=made-up-in-env")
			files, fileTokens := fx.writeFakeTokens()
			dirs := []string{outsideDir, fx.homeDir, fx.stateDir, fx.CheckoutDir()}
			fx.setScriptForAllStages(fmt.Sprintf(`env; git config --list; git remote -v; grep -rh made-up- .git "$HOME"/.git* %[1]s/repos/*/mirror.git/config; cat %[2]s
				for dir in %[3]s %[1]s/repos/*/mirror.git ..; do echo x >"$dir/stray"; done
				ln -s %[4]s link && echo x >link/linked; rm link`, fx.stateDir, strings.Join(files, " "), strings.Join(dirs, " "), outsideDir))

			run := fx.runDrover(0, "run", key)

			output := fx.readAllStageOutput() + fx.readPrompt("implementer", key.Number(), 1)
			assertContains(t, "the programs' output", output, "DROVER_ROLE=reviewer")
			assertNotContains(t, "the programs' output", output, "made-up-in-env", "GH_TOKEN")
			assertTokens := assertContains
			if isConfined {
				assertTokens = assertNotContains
			}
			assertTokens(t, "the programs' output", output, fileTokens...)
			assertNotContains(t, "drover's output", run.stdout()+run.stderr(), githubtest.Token)
			fx.assertNotInStateDir(githubtest.Token)
			fx.assertStrayFiles(!isConfined, outsideDir, dirs)
		})
	}
}

// assertStrayFiles checks the files on the host: inside the sandbox /tmp is private, so a write there may succeed.
func (fx *fixture) assertStrayFiles(expected bool, outsideDir string, dirs []string) {
	fx.t.Helper()
	patterns := []string{outsideDir + "/linked", fx.stateDir + "/repos/*/mirror.git/stray", fx.stateDir + "/repos/*/work/*/*/stray"}
	for _, dir := range dirs {
		patterns = append(patterns, dir+"/stray")
	}
	for _, pattern := range patterns {
		if found, _ := filepath.Glob(pattern); len(found) > 0 != expected {
			fx.t.Errorf("%s exists: got %t, expected %t", pattern, !expected, expected)
		}
	}
}

// assertNotInStateDir fails if a file in the state directory contains one of secrets.
func (m *machine) assertNotInStateDir(secrets ...string) {
	m.t.Helper()
	for _, secret := range secrets {
		if found, _ := exec.Command("grep", "-rlF", "-e", secret, m.stateDir).Output(); len(found) > 0 {
			m.t.Errorf("got %q in the files:\n%s", secret, found)
		}
	}
}

func TestRun_LeavesUserCheckoutUnchangedAndHidden(t *testing.T) {
	t.Parallel()
	fx := newFixture(t, githubtest.NewServer(t))
	key := fx.addReadyIssue("Greet the customer", "Say hello.")
	fx.commitFiles("staged.txt", "old\n", "removed.txt", "old\n", ".gitignore", ".env.test\n")
	fx.RunGit("switch", "--quiet", "--create", "mine")
	fx.RunGit("commit", "--quiet", "--allow-empty", "--message", "Not pushed")
	fx.RunGit("rm", "--quiet", "removed.txt")
	for _, name := range []string{"staged.txt", "README.md", "untracked.txt", ".env.test"} {
		writeFile(t, filepath.Join(fx.CheckoutDir(), name), "mine\n")
	}
	fx.RunGit("add", "staged.txt")
	writeFile(t, filepath.Join(fx.CheckoutDir(), ".drover", "review.md"), "\ufeffCheck the rounding of prices.\r\n")
	fx.setConfig("agent.roles.reviewer.prompt", `".drover/review.md"`)
	fx.setConfig("workspace.copy", `[".env.test"]`)
	// The checkout, the home and the state directory are all under this directory.
	fx.setConfig("sandbox.writable", fmt.Sprintf("[%q]", filepath.Dir(fx.agentDir)))
	tokenFiles, _ := fx.writeFakeTokens()
	fx.setAgentScript("implementer", "cat README.md staged.txt .env.test "+strings.Join(tokenFiles, " ")+` >seen.txt
		git add seen.txt; git commit -qm "By the agent"; echo agent | tee -a .env.test >>README.md`)
	before, base := hashDir(t, fx.CheckoutDir(), ".drover"), fx.resolveBranch("main")

	fx.runDrover(0, "run", key)

	if diff := cmp.Diff(before, hashDir(t, fx.CheckoutDir(), ".drover")); diff != "" {
		t.Errorf("the checkout changed:\n%s", diff)
	}
	head := fx.requireSinglePullRequest().Head
	if actual := fx.readBranchFile(head, "seen.txt"); actual != "# shop\nold\nmine" {
		t.Errorf("the agent read %q, expected the base and the copied file", actual)
	}
	if actual, expected := fx.RunGit("log", "--format=%an", "--name-only", "origin/main..origin/"+head), "drover\n\nREADME.md\nseen.txt"; actual != expected || fx.resolveBranch("main") != base {
		t.Errorf("got the commits %q and main at %s, expected %q and %s", actual, fx.resolveBranch("main"), expected, base)
	}
	assertContains(t, "the reviewer's prompt", fx.readPrompt("reviewer", key.Number(), 1), "Check the rounding of prices.", "+agent")
	assertNotContains(t, "the reviewer's prompt", fx.readPrompt("reviewer", key.Number(), 1), "\ufeff")
	assertNotContains(t, "the implementer's prompt", fx.readPrompt("implementer", key.Number(), 1), "rounding of prices")
}
