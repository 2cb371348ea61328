package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// fixture is a user's repository and a mirror that uses the repository as its remote.
type fixture struct {
	*testing.T
	root   string
	mirror *Mirror
}

// newFixture returns a repository whose branch main has the file cart.
func newFixture(t *testing.T) *fixture {
	t.Helper()
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	f := &fixture{T: t, root: t.TempDir()}
	f.runGit("init", "--quiet", "--template=", "--initial-branch=main")
	config, err := os.ReadFile(filepath.Join(f.root, ".git/config"))
	f.assertNoError(err)
	// Automatic maintenance would start another process after each commit.
	f.writeFile(".git/config", string(config)+"[user]\nname = Alice\nemail = alice@example.invalid\n[maintenance]\nauto = false\n")
	f.commitFiles("Start", "cart", "start\n")
	f.mirror, err = OpenMirror(t.Context(), filepath.Join(t.TempDir(), "mirror.git"), Checkout{Root: f.root}, Credentials{})
	f.assertNoError(err)
	return f
}

func (f *fixture) assertNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) assertEqual(description, actual, expected string) {
	f.Helper()
	if actual != expected {
		f.Errorf("%s: got %q, expected %q", description, actual, expected)
	}
}

// tryGit runs git in the user's repository.
func (f *fixture) tryGit(stdin string, args ...string) (string, error) {
	cmd := exec.CommandContext(f.Context(), "git", args...)
	cmd.Dir, cmd.Stdin = f.root, strings.NewReader(stdin)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true"}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (f *fixture) runGit(args ...string) string {
	f.Helper()
	out, err := f.tryGit("", args...)
	if err != nil {
		f.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return out
}

func (f *fixture) runGitInMirror(args ...string) string {
	f.Helper()
	return f.runGit(append([]string{"--git-dir", f.mirror.git.dir}, args...)...)
}

func (f *fixture) writeFile(path, content string) {
	f.Helper()
	path = filepath.Join(f.root, path)
	f.assertNoError(os.MkdirAll(filepath.Dir(path), 0o755))
	f.assertNoError(os.WriteFile(path, []byte(content), 0o755))
}

// commitFiles commits pairs of path and content on the current branch, and returns the commit.
func (f *fixture) commitFiles(message string, files ...string) string {
	f.Helper()
	var paths []string
	for pair := range slices.Chunk(files, 2) {
		f.writeFile(pair[0], pair[1])
		paths = append(paths, pair[0])
	}
	if len(paths) > 0 {
		f.runGit(append([]string{"add", "--force"}, paths...)...)
	}
	f.runGit("commit", "--quiet", "--allow-empty", "--message", message)
	return f.runGit("rev-parse", "HEAD")
}

func (f *fixture) fetchIntoMirror() {
	f.Helper()
	_, err := f.mirror.Fetch(f.Context())
	f.assertNoError(err)
}
