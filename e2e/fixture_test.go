package e2e

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/azure/azuretest"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitea/giteatest"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/testenv"
)

const readyLabel = "ready-for-agent"

// fixture holds a repository on a test forge, its checkout, a scripted agent and a default machine.
type fixture struct {
	forgetest.TestForge
	*machine
	t        *testing.T
	agentDir string
	settings map[string]string
}

var forgeFactories = map[string]func(testing.TB) forgetest.TestForge{
	"local":          localtest.NewTestForge,
	"gitea":          giteatest.NewRepository,
	"github":         func(t testing.TB) forgetest.TestForge { return githubtest.NewServer(t) },
	"gitlab-free":    func(t testing.TB) forgetest.TestForge { return gitlabtest.NewServer(t, gitlabtest.Free) },
	"gitlab-premium": func(t testing.TB) forgetest.TestForge { return gitlabtest.NewServer(t, gitlabtest.Premium) },
	"azure":          func(t testing.TB) forgetest.TestForge { return azuretest.NewServer(t) },
}

// runOnForges runs scenario on the forges in the space-separated list names. The scenario must be valid on every forge:
// DROVER_TEST_THOROUGH runs it on all of them, which is too slow for CI.
func runOnForges(t *testing.T, names string, scenario func(t *testing.T, fx *fixture)) {
	t.Parallel()
	for name, newTestForge := range forgeFactories {
		if slices.Contains(strings.Fields(names), name) || testenv.IsThorough() {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				scenario(t, newFixture(t, newTestForge(t)))
			})
		}
	}
}

// newLocalFixture returns a fixture on the local board, for scenarios that do not depend on the forge.
func newLocalFixture(t *testing.T) *fixture {
	t.Parallel()
	return newFixture(t, localtest.NewTestForge(t))
}

func newFixture(t *testing.T, testForge forgetest.TestForge) *fixture {
	fx := &fixture{TestForge: testForge, t: t, agentDir: createTempDir(t), settings: map[string]string{}}
	fx.machine = fx.newMachine()
	fx.installAgent()
	fx.setConfig("pickup.settle", `"0s"`)
	fx.setSpecialistsEnabled(false)
	fx.createInitialCommit()
	return fx
}

// setSpecialistsEnabled controls the two specialists that run for every change. A fixture starts without them, because
// they make two of the five calls of a plain job.
func (fx *fixture) setSpecialistsEnabled(isEnabled bool) {
	value := "false"
	if isEnabled {
		value = "" // the default, since earlier releases reject the key
	}
	for _, role := range []string{"test-writer", "security-auditor"} {
		fx.setConfig("agent.roles."+role+".enabled", value)
	}
}

// createInitialCommit creates main on the remote. For a remote on disk it copies the objects, because a push starts
// eight processes.
func (fx *fixture) createInitialCommit() {
	fx.commitLocally("README.md", "# shop\n")
	origin := fx.RunGit("remote", "get-url", "origin")
	if !filepath.IsAbs(origin) {
		fx.RunGit("push", "--quiet", "origin", "main")
		return
	}
	gitDir := filepath.Join(fx.CheckoutDir(), ".git")
	for _, paths := range [][2]string{
		{filepath.Join(origin, "objects"), "objects"},
		{filepath.Join(origin, "refs", "heads"), "refs/heads"},
		{filepath.Join(gitDir, "refs", "remotes", "origin"), "refs/heads"},
	} {
		if err := os.CopyFS(paths[0], os.DirFS(filepath.Join(gitDir, paths[1]))); err != nil {
			fx.t.Fatal(err)
		}
	}
}

// createTempDir is like t.TempDir, but its cleanup also removes read-only files that sandboxed programs create.
func createTempDir(t *testing.T) string {
	dir := t.TempDir()
	t.Cleanup(func() { _ = sandbox.RemoveAll(dir) })
	return dir
}

// setConfig sets a config key, such as "pickup.limit", to a TOML value. An empty value removes the key.
func (fx *fixture) setConfig(key, value string) {
	fx.settings[key] = value
	var text strings.Builder
	var forgeKeys string
	for _, key := range slices.Sorted(maps.Keys(fx.settings)) {
		if rest, ok := strings.CutPrefix(key, "forge."); ok {
			forgeKeys += fmt.Sprintf("%s = %s\n", rest, fx.settings[key])
		} else if fx.settings[key] != "" {
			fmt.Fprintf(&text, "%s = %s\n", key, fx.settings[key])
		}
	}
	writeFile(fx.t, filepath.Join(fx.CheckoutDir(), ".drover", "config.toml"), text.String()+fx.Config()+"\n"+forgeKeys)
}

func writeFile(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := testenv.WriteExecutable(path, []byte(content)); err != nil {
		t.Fatal(err)
	}
}

// commitFiles commits files, given as alternating paths and contents, and pushes the commit to main.
func (fx *fixture) commitFiles(files ...string) {
	fx.t.Helper()
	localTip, _ := os.ReadFile(filepath.Join(fx.CheckoutDir(), ".git", "refs", "heads", "main")) // absent if the ref is packed
	if remoteTip := fx.resolveBranch("main"); remoteTip != "" && remoteTip != strings.TrimSpace(string(localTip)) {
		fx.RunGit("pull", "--quiet", "--ff-only", "origin", "main")
	}
	fx.commitLocally(files...)
	fx.RunGit("push", "--quiet", "origin", "main")
}

// commitLocally commits files, given as alternating paths and contents, in the checkout.
func (fx *fixture) commitLocally(files ...string) {
	fx.t.Helper()
	args := []string{"add", "--force"}
	for pair := range slices.Chunk(files, 2) {
		writeFile(fx.t, filepath.Join(fx.CheckoutDir(), pair[0]), pair[1])
		args = append(args, pair[0])
	}
	fx.RunGit(args...)
	fx.RunGit("commit", "--quiet", "--message", "Change "+files[0])
}

// addReadyIssue creates an issue as a writer, with readyLabel, and returns its key.
func (fx *fixture) addReadyIssue(title, body string) issue.Key {
	return fx.AddIssue(forgetest.Writer, title, body, readyLabel)
}

func (fx *fixture) getIssue(key issue.Key) board.Issue {
	fx.t.Helper()
	issue, err := fx.NewClient().GetIssue(fx.t.Context(), key)
	if err != nil {
		fx.t.Fatal(err)
	}
	return issue
}

func (fx *fixture) assertLabels(key issue.Key, expected ...string) {
	fx.t.Helper()
	if actual := slices.Sorted(slices.Values(fx.getIssue(key).Labels)); !slices.Equal(actual, slices.Sorted(slices.Values(expected))) {
		fx.t.Errorf("#%s has the labels %q, want %q", key, actual, expected)
	}
}

// readComments returns the concatenated comment bodies of an issue.
func (fx *fixture) readComments(key issue.Key) string {
	fx.t.Helper()
	comments, err := fx.NewClient().ListComments(fx.t.Context(), key)
	if err != nil {
		fx.t.Fatal(err)
	}
	var text string
	for _, c := range comments {
		text += c.Body + "\n"
	}
	return text
}

// requireSinglePullRequest asserts that the repository has exactly one pull request, and returns it.
func (fx *fixture) requireSinglePullRequest() forge.PullRequest {
	fx.t.Helper()
	prs := fx.ListPullRequests()
	if len(prs) != 1 {
		fx.t.Fatalf("got %d pull requests, want 1: %+v", len(prs), prs)
	}
	return prs[0]
}

// listRefs lists the remote's refs that match a pattern.
func (fx *fixture) listRefs(pattern string) []string {
	var names []string
	for line := range strings.Lines(fx.RunGit("ls-remote", "origin", pattern)) {
		names = append(names, strings.Fields(line)[1])
	}
	return names
}

// resolveBranch returns the commit of a branch on the remote, or "".
func (fx *fixture) resolveBranch(branch string) string {
	id, _, _ := strings.Cut(fx.RunGit("ls-remote", "origin", "refs/heads/"+branch), "\t")
	return id
}

// fetchOrigin fetches the remote's branches into the checkout as origin/NAME.
func (fx *fixture) fetchOrigin() { fx.RunGit("fetch", "--quiet", "--prune", "origin") }

// readBranchFile returns a file's trimmed content on a branch of the remote.
func (fx *fixture) readBranchFile(branch, path string) string {
	fx.fetchOrigin()
	return fx.RunGit("show", "origin/"+branch+":"+path)
}

// listChangedFiles lists the files that a branch changes.
func (fx *fixture) listChangedFiles(branch string) []string {
	fx.fetchOrigin()
	return strings.Fields(fx.RunGit("diff", "--name-only", "origin/main...origin/"+branch))
}

func assertContains(t *testing.T, description, actual string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(actual, substring) {
			t.Errorf("%s lacks %q:\n%s", description, substring, actual)
		}
	}
}

func assertNotContains(t *testing.T, description, actual string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if strings.Contains(actual, substring) {
			t.Errorf("%s holds %q:\n%s", description, substring, actual)
		}
	}
}
