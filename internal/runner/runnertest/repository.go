// Package runnertest builds a runner.LocalRunner on real git and the real sandbox, with a shell as its agent.
package runnertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/testenv"
)

// Repository is a user's checkout on the branch main, whose origin is a bare repository.
type Repository struct {
	Root string
	// HomeDir is the process's HOME during the test.
	HomeDir string

	t *testing.T
}

// NewRepository returns a Repository with no commit. It replaces HOME, so the test cannot be parallel. It skips the test
// under -short.
func NewRepository(t *testing.T) *Repository {
	t.Helper()
	testenv.SkipIfShort(t)
	r := &Repository{Root: t.TempDir(), HomeDir: t.TempDir(), t: t}
	for name, value := range map[string]string{
		"HOME": r.HomeDir, "XDG_CONFIG_HOME": filepath.Join(r.HomeDir, ".config"),
		"GIT_CONFIG_GLOBAL": filepath.Join(r.HomeDir, ".gitconfig"), "GIT_CONFIG_NOSYSTEM": "1",
	} {
		t.Setenv(name, value)
	}
	r.RunShell(`git init -q --bare --template= -b main "$1"; git init -q --template= -b main; git remote add origin "$1"`, t.TempDir())
	return r
}

// RunShell runs script in the checkout, with args as its positional parameters, and returns its trimmed output.
func (r *Repository) RunShell(script string, args ...string) string {
	r.t.Helper()
	command := exec.CommandContext(r.t.Context(), "sh", append([]string{"-ec", script, "sh"}, args...)...)
	command.Dir = r.Root
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "EMAIL=t@example.invalid"}
	var stderr strings.Builder
	command.Stderr = &stderr
	output, err := command.Output()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return strings.TrimSpace(string(output))
}

// CreateCommit runs script, commits all changes, pushes the commit to main and returns its ID.
func (r *Repository) CreateCommit(script string) string {
	r.t.Helper()
	return r.RunShell("{\n" + script + "\n} >&2; git add -A; git commit -qm change --allow-empty; git push -q origin HEAD:main; git rev-parse HEAD")
}

// OpenMirror returns a new mirror that has fetched the repository.
func (r *Repository) OpenMirror() *git.Mirror {
	r.t.Helper()
	checkout, err := git.FindCheckout(r.t.Context(), r.Root)
	requireNoError(r.t, err)
	mirror, err := git.OpenMirror(r.t.Context(), filepath.Join(r.t.TempDir(), "mirror.git"), checkout, git.Credentials{})
	requireNoError(r.t, err)
	_, err = mirror.Fetch(r.t.Context())
	requireNoError(r.t, err)
	return mirror
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
