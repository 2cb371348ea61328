package e2e

import (
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// propertyOracle verifies the commits of a bare repository using only git and sh.
type propertyOracle struct {
	t      *testing.T
	origin string
	// verifiedCommits holds the full IDs that assertPassesInFreshClone has run on.
	verifiedCommits map[string]bool
}

func (o *propertyOracle) runGit(args ...string) string {
	o.t.Helper()
	return runBareGit(o.t, o.origin, "", nil, args...)
}

// assertPassesInFreshClone clones revision, and runs setup and the check with an empty home and cache. reason says why it must pass.
func (o *propertyOracle) assertPassesInFreshClone(revision, reason string) {
	o.t.Helper()
	commit := strings.TrimSpace(o.runGit("rev-parse", "--verify", revision+"^{commit}"))
	if o.verifiedCommits[commit] {
		return
	}
	o.verifiedCommits[commit] = true
	directory := o.t.TempDir()
	// A local clone includes unreachable objects, such as the commits of a deleted branch.
	cmd := exec.Command("sh", "-c", `git clone --quiet --no-checkout --template= "$1" clone && cd clone && git checkout --quiet --detach "$2" || exit 99
`+propertySetupCommand+" && "+propertyCheckCommand, "sh", o.origin, commit)
	cmd.Dir = directory
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "HOME=" + directory, "XDG_CACHE_HOME=" + filepath.Join(directory, "cache")}
	output, err := cmd.CombinedOutput()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != 99 {
		o.t.Errorf("false pass: %.10s (%s) fails in a fresh clone: %s", commit, reason, output)
	} else if err != nil {
		o.t.Fatalf("cannot clone %s: %v\n%s", commit, err, output)
	}
}

var claimVerdictPattern = regexp.MustCompile(`"checks":\{[^{}]*"passed":"([0-9a-f]{40})"`)

// listClaimedPasses returns the pushed commits that any version of any claim records as passed.
func (o *propertyOracle) listClaimedPasses() []string {
	objects := o.runGit("cat-file", "--batch-all-objects", "--batch")
	commits := map[string]bool{}
	for _, match := range claimVerdictPattern.FindAllStringSubmatch(objects, -1) {
		if strings.Contains(objects, match[1]+" commit ") {
			commits[match[1]] = true
		}
	}
	return slices.Sorted(maps.Keys(commits))
}

// assertBaseContent compares every file on main with expected. A difference in a path of baseChange means that the merge undid that change.
func (o *propertyOracle) assertBaseContent(expected, baseChange fileSet) {
	o.t.Helper()
	actual := fileSet{}
	for line := range strings.Lines(o.runGit("grep", "--null", "--text", "-e", "", "main")) {
		path, text, _ := strings.Cut(strings.TrimPrefix(line, "main:"), "\x00")
		actual[path] += text
	}
	for _, path := range slices.Sorted(maps.Keys(mergeFileSets(expected, actual))) {
		violation := "wrong content"
		if _, changedByBase := baseChange[path]; changedByBase {
			violation = "base change undone"
		}
		if actual[path] != expected[path] {
			o.t.Errorf("%s: %s on main = %q, expected %q", violation, path, actual[path], expected[path])
		}
	}
}
