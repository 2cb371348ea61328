package git

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Checkout is the user's clone. drover modifies it only for `drover checkout`, and for a merge without an origin.
type Checkout struct {
	Root string
	// Origin is the URL that the remote named origin is fetched from, or "".
	Origin   string
	settings []setting
}

type setting struct{ key, value string }

// FindCheckout finds the checkout that contains dir and reads its git settings.
func FindCheckout(ctx context.Context, dir string) (Checkout, error) {
	g := runner{dir: dir, env: append(os.Environ(), "LC_ALL=C")}
	root, err := g.run(ctx, "rev-parse", "--show-toplevel")
	if hasCause(err, causeNotRepository) {
		return Checkout{}, fmt.Errorf("%s is not in a git repository: run drover in your checkout, or try `drover demo`", dir)
	} else if err != nil {
		return Checkout{}, err
	}
	c := Checkout{Root: root}
	if c.settings, err = readSettings(ctx, g); err != nil {
		return Checkout{}, err
	}
	c.Origin = c.findOrigin()
	return c, nil
}

func readSettings(ctx context.Context, g runner) (settings []setting, err error) {
	list, err := g.run(ctx, "config", "-z", "--list")
	for _, entry := range splitNUL(list) {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		settings = append(settings, setting{key, value})
	}
	return settings, err
}

func (c Checkout) getSetting(key string) string {
	for _, s := range slices.Backward(c.settings) {
		if s.key == key {
			return s.value
		}
	}
	return ""
}

// newRunner returns a runner for the checkout that treats pathspecs literally.
func (c Checkout) newRunner() runner {
	return runner{dir: c.Root, env: append(os.Environ(), "LC_ALL=C", "GIT_LITERAL_PATHSPECS=1")}
}

// FindUnmergedChanges returns a branch at HEAD that matchBranch accepts, and the subset of paths changed by commits
// that are only on matching branches. base is the base branch, or "" if unknown.
func (c Checkout) FindUnmergedChanges(ctx context.Context, base string, matchBranch func(branch string) bool, paths []string) (branch string, changed []string, err error) {
	g := c.newRunner()
	listBranches := func(options ...string) (matching, exclusions []string, err error) {
		out, err := g.run(ctx, slices.Concat([]string{"for-each-ref", "--format=%(refname)"}, options, []string{"refs/heads/", trackingRefPrefix})...)
		for ref := range strings.FieldsSeq(out) {
			if name := strings.TrimPrefix(strings.TrimPrefix(ref, trackingRefPrefix), "refs/heads/"); matchBranch(name) {
				matching = append(matching, name)
			} else if strings.HasPrefix(ref, trackingRefPrefix) || name == base || slices.Contains(c.defaultBranchCandidates(), name) { // skips other local branches, which may have been created to inspect the matching branch
				exclusions = append(exclusions, "^"+ref+"\n")
			}
		}
		return matching, exclusions, err
	}
	branchesAtHead, _, _ := listBranches("--points-at=HEAD") // fails in a repository without commits
	if len(branchesAtHead) == 0 {
		return "", nil, nil
	}
	_, exclusions, err := listBranches()
	if err != nil {
		return "", nil, err
	}
	out, err := g.runWithInput(ctx, strings.Join(exclusions, ""), append([]string{"log", "--no-show-signature", "--format=", "--name-only", "-z", "--stdin", "HEAD", "--"}, paths...)...)
	return branchesAtHead[0], splitNUL(out), err
}

// TrackedFileContains reports whether file is tracked and its working copy contains text.
func (c Checkout) TrackedFileContains(ctx context.Context, file, text string) (bool, error) {
	_, err := c.newRunner().runWithInput(ctx, text, "grep", "--quiet", "--fixed-strings", "-f", "-", "--", file)
	if hasExitCode(err, 1) {
		return false, nil
	}
	return err == nil, err
}

func (c Checkout) defaultBranchCandidates() []string {
	return []string{c.getSetting("init.defaultbranch"), "main", "master", "trunk"}
}

// FindCAFile returns the CA bundle that the user's git configuration specifies for address, or "".
func (c Checkout) FindCAFile(ctx context.Context, address string) string {
	file := os.Getenv(caFileEnvVar)
	if file == "" && slices.ContainsFunc(c.settings, func(s setting) bool { return strings.HasSuffix(s.key, ".sslcainfo") }) {
		file, _ = runner{dir: c.Root, env: os.Environ()}.run(ctx, "config", "--type=path", "--get-urlmatch", "http.sslCAInfo", address) // fails if no setting matches
	}
	return file
}

// Remote returns the push target for branches and claims: c.Origin, or c.Root if there is no origin.
func (c Checkout) Remote() string {
	if c.Origin == "" {
		return c.Root
	}
	return c.Origin
}

// readGlobalIgnoreRules returns the user's global gitignore rules, which also apply in workspaces.
func (c Checkout) readGlobalIgnoreRules() string {
	home, _ := os.UserHomeDir()
	path := c.getSetting("core.excludesfile")
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		path = filepath.Join(home, rest)
	} else if path == "" {
		path = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
	}
	rules, _ := os.ReadFile(path) // like git, treat a missing file as empty
	return string(rules)
}

// CreateRepository initializes a repository in dir and commits all files to the branch main. It ignores the user's git
// settings.
func CreateRepository(ctx context.Context, dir, message string) error {
	g := runner{dir: dir, env: buildEnvironment(Checkout{Root: dir}, Credentials{}, filepath.Join(dir, ".git"))}.withEnv("GIT_WORK_TREE=" + dir)
	for _, args := range [][]string{{"init", "--quiet", "--initial-branch=main"}, {"add", "--all"}, {"commit", "--quiet", "--message", message}} {
		if _, err := g.run(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}
