package runner_test

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/runner/runnertest"
)

// sandboxedFixture is a LocalRunner on a repository with the commit base.
type sandboxedFixture struct {
	*testing.T
	repository *runnertest.Repository
	local      *runner.LocalRunner
	layers     runner.Runner // wraps local
	base       string
	log        strings.Builder // of the latest request
}

// newSandboxedFixture returns a fixture whose base commit has the files that script creates.
func newSandboxedFixture(t *testing.T, script string) *sandboxedFixture {
	f := &sandboxedFixture{T: t, repository: runnertest.NewRepository(t)}
	f.base = f.repository.CreateCommit(script)
	f.createRunner()
	return f
}

func (f *sandboxedFixture) createRunner() {
	f.local = runnertest.NewLocalRunner(f.T, f.repository.OpenMirror())
	f.layers, _ = runnertest.NewRunner(f.T, f.local, runnertest.RunPromptInShell)
}

func (f *sandboxedFixture) runRequest(request runner.Request) runner.Response {
	f.Helper()
	f.log.Reset()
	response, err := request.Execute(f.Context(), f.layers, runner.Progress{Output: &f.log})
	if err != nil {
		f.Fatalf("%v\n%s", err, &f.log)
	}
	return response
}

// runCall runs script as the agent of role, on the base.
func (f *sandboxedFixture) runCall(role job.Role, script string) runner.Outcome {
	f.Helper()
	return f.runRequest(runner.Request{Call: new(runnertest.NewSpec(role, f.base, script))}).Outcome
}

// requireCall is runCall for a call that must succeed.
func (f *sandboxedFixture) requireCall(role job.Role, script string) runner.Outcome {
	f.Helper()
	outcome := f.runCall(role, script)
	if outcome.String() != "done" {
		f.Fatalf("got the outcome %q, expected done:\n%s", outcome, &f.log)
	}
	return outcome
}

func (f *sandboxedFixture) runChecks(commit string, commands ...string) runner.CheckResult {
	f.Helper()
	return f.runRequest(runner.Request{Checks: &runner.CheckSpec{Job: "1", Base: f.base, Commit: commit, Commands: commands}}).CheckResult
}

// requireChecks is runChecks for checks that must pass.
func (f *sandboxedFixture) requireChecks(commit string, commands ...string) {
	f.Helper()
	result := f.runChecks(commit, commands...)
	if result.String() != "passed" {
		f.Fatalf("got the result %q, expected passed:\n%s", result, &f.log)
	}
}

func (f *sandboxedFixture) commitChangeset(outcome runner.Outcome) string {
	f.Helper()
	commit, err := f.local.Mirror.CreateCommit(f.Context(), outcome.Changeset.Tree, []string{outcome.Changeset.ParentCommit}, "Change")
	if err != nil {
		f.Fatal(err)
	}
	return commit
}

func (f *sandboxedFixture) assertLogContains(parts ...string) {
	f.Helper()
	for _, part := range parts {
		if !strings.Contains(f.log.String(), part) {
			f.Errorf("expected %q in the log:\n%s", part, &f.log)
		}
	}
}

// assertNotStored fails if a file in the state directory contains value.
func (f *sandboxedFixture) assertNotStored(value string) {
	f.Helper()
	_ = filepath.WalkDir(filepath.Dir(f.local.Pools.Dir), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() { // an overlay's work directory is not readable
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(value)) {
				f.Errorf("%s contains %q", path, value)
			}
		}
		return nil
	})
}
