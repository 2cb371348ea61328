package workspace

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/testenv"
)

// fixture is a real repository, its mirror and pools of workspaces.
type fixture struct {
	*testing.T
	origin     string
	pools      *Pools
	base       string // the commit that counts as the base
	setupCount int
	log        string
}

// withAndWithoutOverlays runs a test with each way of attaching layers.
func withAndWithoutOverlays(t *testing.T, test func(f *fixture)) {
	t.Parallel()
	for name, overlays := range map[string]bool{"overlays": true, "copies": false} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, sandbox.Options{Off: !overlays})
			if f.pools.supportsOverlays() != overlays {
				testenv.SkipMissing(t, "overlayfs in a user namespace")
			}
			test(f)
		})
	}
}

func newFixture(t *testing.T, options sandbox.Options) *fixture {
	testenv.SkipIfShort(t)
	t.Parallel()
	root := t.TempDir()
	t.Cleanup(func() { _ = sandbox.RemoveAll(root) })
	f := &fixture{T: t, origin: filepath.Join(root, "origin")}
	f.requireNoError(os.Mkdir(f.origin, 0o755))
	f.runInOrigin("git init -q --template= -b main")
	mirror, err := git.OpenMirror(t.Context(), filepath.Join(root, "mirror.git"), git.Checkout{Root: f.origin, Origin: f.origin}, git.Credentials{})
	f.requireNoError(err)
	// The comma and the colon are special in overlayfs's options.
	f.pools = &Pools{Dir: filepath.Join(root, "work,a:b"), Mirror: mirror, Checkout: f.origin, Sandbox: sandbox.New(options)}
	return f
}

func (f *fixture) requireNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) runInOrigin(script string) string {
	f.Helper()
	command := exec.Command("sh", "-ec", script)
	command.Dir = f.origin
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=t", "GIT_COMMITTER_NAME=t", "EMAIL=t@example.invalid"}
	output, err := command.CombinedOutput()
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(string(output))
}

// createCommit runs script in the origin, commits the result and fetches it. The first commit is the base.
func (f *fixture) createCommit(script string) string {
	f.Helper()
	id := f.runInOrigin(script + "\ngit add -A; git commit -qm change --allow-empty; git rev-parse HEAD")
	id = id[strings.LastIndex(id, "\n")+1:]
	_, err := f.pools.Mirror.Fetch(f.Context())
	f.requireNoError(err)
	if f.base == "" {
		f.base = id
	}
	return id
}

// shellRunner runs commands in one workspace.
type shellRunner struct {
	fixture   *fixture
	workspace *Workspace
	output    strings.Builder
}

func (r *shellRunner) LogLine(line string) { r.fixture.log += line + "\n" }

func (r *shellRunner) RunShell(ctx context.Context, script string) error {
	if script == r.fixture.pools.Setup.Command {
		r.fixture.setupCount++
	}
	home, err := r.workspace.NewHome()
	r.fixture.requireNoError(err)
	command := sandbox.Command{Argv: []string{"sh", "-ec", script}, Home: home, ReadPaths: []string{r.fixture.pools.Mirror.ObjectsDir()}, Stdout: &r.output, Stderr: &r.output}
	r.workspace.ConfigureCommand(&command)
	if err := r.fixture.pools.Sandbox.Run(ctx, command); err != nil {
		return fmt.Errorf("%s: %w\n%s", script, err, &r.output)
	}
	return nil
}

func (f *fixture) prepareWorkspace(purpose Purpose, job issue.Key, commit string) (*shellRunner, Content) {
	f.Helper()
	w, err := f.pools.Acquire(purpose, "")
	f.requireNoError(err)
	runner, content := &shellRunner{fixture: f, workspace: w}, Content{Commit: commit, TrustedCommit: f.base, Job: job, Refs: f.pools.Mirror.CloneRefs("main")}
	f.requireNoError(w.Prepare(f.Context(), content, runner))
	return runner, content
}

// assertPrepareFails asserts that preparing a workspace for commit fails with an error that contains expected.
func (f *fixture) assertPrepareFails(commit, expected string) {
	f.Helper()
	w, err := f.pools.Acquire(Edit, "")
	f.requireNoError(err)
	defer w.Release()
	if err := w.Prepare(f.Context(), Content{Commit: commit, TrustedCommit: commit}, nil); !strings.Contains(fmt.Sprint(err), expected) {
		f.Errorf("got the error %v, expected %q", err, expected)
	}
}

// runCheck runs script as a passing check of a job's commit, and returns its output with single spaces.
func (f *fixture) runCheck(job issue.Key, commit, script string) string {
	f.Helper()
	runner, content := f.prepareWorkspace(Check, job, commit)
	defer runner.workspace.Release()
	f.requireNoError(runner.RunShell(f.Context(), script))
	f.requireNoError(runner.workspace.SaveBaseCache(content))
	return strings.Join(strings.Fields(runner.output.String()), " ")
}

// runEdit runs script as a job's agent on commit.
func (f *fixture) runEdit(job issue.Key, commit, script string) Snapshot {
	f.Helper()
	runner, _ := f.prepareWorkspace(Edit, job, commit)
	defer runner.workspace.Release()
	f.requireNoError(runner.workspace.SetOwner("call", commit))
	f.requireNoError(runner.RunShell(f.Context(), script))
	snapshot, err := runner.workspace.Snapshot(f.Context())
	f.requireNoError(err)
	return snapshot
}

// readSnapshot runs script with git pointed at the mirror, and $TREE set to the snapshot's tree.
func (f *fixture) readSnapshot(s Snapshot, script string) string {
	f.Helper()
	return f.runInOrigin(fmt.Sprintf("export GIT_DIR=%q TREE=%s BASE=%s; %s", filepath.Dir(f.pools.Mirror.ObjectsDir()), s.Tree, f.base, script))
}

func (f *fixture) assertEqual(description, actual, expected string) {
	f.Helper()
	if actual != expected {
		f.Errorf("%s: got %q, expected %q", description, actual, expected)
	}
}
