package e2e

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// goldenRoot has one directory for each release, which holds what that release wrote:
//
//	issues.json        the issue number of each scenario
//	machine            the state directory's key
//	store.sql          the store
//	claims/N.json      the claim of issue N
//	origin.fast-export the remote's branches
//	mirror.fast-export the commits and trees that the stored state refers to
//	board/             the local board's issues, pull requests and comments
//	work/              workspaces with unsaved edits; index.tree is the tree that the index held
//
// Paths and the machine ID, which depends on a path, are replaced by placeholders.
const goldenRoot = "testdata/golden"

// goldenObjectRefs is the prefix of the refs in mirror.fast-export, which exist only to export objects.
const goldenObjectRefs = "refs/golden"

func failOnError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readTextFile(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	failOnError(t, err)
	return string(data)
}

func writeTextFile(t *testing.T, path, text string) {
	t.Helper()
	failOnError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	failOnError(t, os.WriteFile(path, []byte(text), 0o644))
}

// copyTextFiles copies the files under source to destination through replacer, with their modes. It skips git directories and lock files.
func copyTextFiles(t *testing.T, source, destination string, replacer *strings.Replacer) {
	t.Helper()
	failOnError(t, fs.WalkDir(os.DirFS(source), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Name() == ".git":
			return fs.SkipDir
		case !entry.IsDir() && !strings.HasSuffix(path, ".lock"):
			info, err := entry.Info()
			failOnError(t, err)
			writeTextFile(t, filepath.Join(destination, path), replacer.Replace(readTextFile(t, source, path)))
			return os.Chmod(filepath.Join(destination, path), info.Mode())
		}
		return nil
	}))
}

// runBareGit runs git on gitDirectory with input on stdin and the extra environment variables, and returns stdout.
func runBareGit(t *testing.T, gitDirectory, input string, environment []string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.Command("git", append([]string{"--git-dir", gitDirectory, "-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}, environment...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	output, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, &stderr)
	}
	return string(output)
}

func (fx *fixture) getOriginDirectory() string { return fx.RunGit("remote", "get-url", "origin") }

// getRepositoryStateDirectory duplicates drover's derivation of the path, as listPlaceholders does for the machine ID:
// a build that changed either derivation would not recognize the state of an earlier release.
func (fx *fixture) getRepositoryStateDirectory() string {
	digest := sha256.Sum256([]byte(strings.TrimSuffix(fx.getOriginDirectory(), ".git")))
	return filepath.Join(fx.stateDir, "repos", fmt.Sprintf("origin-%.5x", digest))
}

// listPlaceholders returns pairs of a placeholder and its value in this fixture.
func (fx *fixture) listPlaceholders() [][2]string {
	stateDirectory := fx.getRepositoryStateDirectory()
	machineID := sha256.Sum256([]byte(readTextFile(fx.t, fx.stateDir, "machine") + stateDirectory))
	return [][2]string{
		{"{{machine}}", fmt.Sprintf("%.8x", machineID)},
		{"{{state}}", stateDirectory},
		{"{{checkout}}", fx.CheckoutDir()},
		{"{{origin}}", fx.getOriginDirectory()},
		{"{{agent}}", fx.agentDir},
	}
}
