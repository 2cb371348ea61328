package forgetest

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/forge/forgetest/gitserver"
	"github.com/drover/drover/internal/testenv"
)

// Clone provides the CheckoutDir and RunGit methods to a TestForge that embeds it.
type Clone struct {
	t                    testing.TB
	gitPath, dir, origin string
	env                  []string
	originDir            string // empty unless BypassServer was called
	onPush               func()
	commits              commitWriter
}

// cloneUserConfig is the global git config of RunGit. It is separate from the checkout's config, which drover reads.
// Automatic maintenance costs a subprocess for each commit and fetch, and a server's user may own originDir.
const cloneUserConfig = `[maintenance]
	auto = false
[core]
	fsync = none
[safe]
	directory = *
`

// NewClone creates an empty checkout of origin, a path or a URL. Git sends the login and password over HTTP, and
// neither is stored in the checkout.
func NewClone(t testing.TB, origin, login, password string) *Clone {
	t.Helper()
	dir, homeDir := t.TempDir(), t.TempDir()
	config := fmt.Sprintf("\tbare = false\n[remote \"origin\"]\n\turl = \"%s\"\n\tfetch = +refs/heads/*:refs/remotes/origin/*\n", origin)
	if err := errors.Join(
		gitserver.InitDirectory(filepath.Join(dir, ".git"), config),
		os.WriteFile(filepath.Join(homeDir, ".gitconfig"), []byte(cloneUserConfig), 0o644),
	); err != nil {
		t.Fatal(err)
	}
	return &Clone{t: t, gitPath: testenv.RequireProgram(t, "git"), dir: dir, origin: origin, commits: commitWriter{map[string][]byte{}, map[string]map[string]string{}}, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + homeDir,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=writer", "GIT_AUTHOR_EMAIL=writer@example.invalid",
		"GIT_COMMITTER_NAME=writer", "GIT_COMMITTER_EMAIL=writer@example.invalid",
		"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_1=maintenance.auto", "GIT_CONFIG_VALUE_1=false", // saves one subprocess per commit and fetch
		"GIT_CONFIG_KEY_0=http.extraHeader",
		"GIT_CONFIG_VALUE_0=Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(login+":"+password)),
	}}
}

// BypassServer makes RunGit's fetch and ls-remote read originDir, the server's repository, directly, at a third of the
// cost of HTTP. Unless onPush is nil, push writes originDir too, and then calls onPush. drover still uses the server.
func (c *Clone) BypassServer(originDir string, onPush func()) {
	c.originDir, c.onPush = originDir, onPush
}

// CheckoutDir implements TestForge.
func (c *Clone) CheckoutDir() string { return c.dir }

// RunGit implements TestForge.
func (c *Clone) RunGit(args ...string) string {
	c.t.Helper()
	isDirectPush := args[0] == "push" && c.onPush != nil
	if isDirectPush || c.originDir != "" && (args[0] == "fetch" || args[0] == "ls-remote") {
		args = append([]string{"-c", "url." + c.originDir + ".insteadOf=" + c.origin}, args...)
	}
	var stderr bytes.Buffer
	cmd := exec.Command(c.gitPath, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = c.dir, c.env, &stderr
	out, err := cmd.Output()
	if err != nil {
		c.t.Fatalf("git %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	if isDirectPush {
		c.onPush()
	}
	return strings.TrimSpace(string(out))
}

// PushTopicBranch pushes the empty commit "Start" as main, and the empty commit "More" after it as the branch topic. It
// checks out topic, and returns the second commit. It skips the test under -short.
func (c *Clone) PushTopicBranch() (head string) {
	c.t.Helper()
	testenv.SkipIfShort(c.t)
	start := c.commits.addCommit("", "Start", "", "")
	head = c.commits.addCommit(start, "More", "", "")
	c.PushCommits(map[string]string{"main": start, "topic": head})
	if err := os.WriteFile(filepath.Join(c.dir, ".git", "HEAD"), []byte("ref: refs/heads/topic\n"), 0o644); err != nil {
		c.t.Fatal(err)
	}
	return head
}

// ReadRemoteHead implements TestForge. It runs git only if it cannot read a loose ref of the server.
func (c *Clone) ReadRemoteHead(branch string) string {
	c.t.Helper()
	if commit, err := os.ReadFile(filepath.Join(c.originDir, "refs", "heads", branch)); c.originDir != "" && err == nil {
		return strings.TrimSpace(string(commit))
	}
	commit, _, _ := strings.Cut(c.RunGit("ls-remote", "origin", "refs/heads/"+branch), "\t")
	return commit
}
