// Package gittest builds commits in a real mirror, for tests.
package gittest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/testenv"
)

// Repository is a mirror in which a test simulates the commits of agents and the forge.
type Repository struct {
	t      testing.TB
	Dir    string
	Mirror *git.Mirror
}

// NewRepository returns an empty repository.
func NewRepository(t testing.TB) *Repository {
	testenv.RequireProgram(t, "git")
	dir := filepath.Join(t.TempDir(), "mirror")
	mirror, err := git.OpenMirror(t.Context(), dir, git.Checkout{}, git.Credentials{})
	if err != nil {
		t.Fatal(err)
	}
	return &Repository{t, dir, mirror}
}

// RunGit runs git in the mirror with input on its standard input, and returns its trimmed output.
func (r *Repository) RunGit(input string, args ...string) string {
	cmd := exec.CommandContext(r.t.Context(), "git", append([]string{"-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_DIR=" + r.Dir, "GIT_CONFIG_NOSYSTEM=1"}
	cmd.Stdin = strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Files maps paths to contents. Empty content means that the file does not exist.
type Files map[string]string

// CommitFiles commits changes on top of parent, or as a root commit if parent is empty.
func (r *Repository) CommitFiles(parent string, changes Files) string {
	var script strings.Builder
	script.WriteString("commit refs/heads/scratch\nmark :1\ncommitter Test <test@example.com> 0 +0000\ndata 0\n")
	if parent != "" {
		fmt.Fprintf(&script, "from %s\n", parent)
	}
	for path, content := range changes {
		if content == "" {
			fmt.Fprintf(&script, "D %s\n", path)
		} else {
			fmt.Fprintf(&script, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
		}
	}
	return r.RunGit(script.String()+"\nget-mark :1\n", "fast-import", "--quiet", "--force")
}

// ReadFiles returns the non-empty files of commit.
func (r *Repository) ReadFiles(commit string) Files {
	found := Files{}
	for line := range strings.Lines(r.RunGit("", "grep", "", commit) + "\n") {
		fields := strings.SplitN(line, ":", 3)
		found[fields[1]] += fields[2]
	}
	return found
}
