package runner_test

import (
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/runner/runnertest"
	"github.com/drover/drover/internal/sandbox"
)

func TestRunAgent_DiscardsEditsOfReadOnlyRole(t *testing.T) {
	f := newSandboxedFixture(t, `echo shop >README.md; echo '*.log' >.gitignore`)
	const assertClean = `test "$(cat README.md)" = shop; test ! -e note.txt -a ! -e note.log; `

	review := f.requireCall(job.Reviewer, `echo edit | tee -a README.md note.txt note.log; git add --all; git commit -qm Edit`)

	if review.Changeset != (job.Changeset{}) {
		t.Errorf("got the changeset %+v, expected none", review.Changeset)
	}
	f.requireCall(job.Reviewer, assertClean)
	f.requireCall(job.Fixer, assertClean)
}

func TestRunChecks_SeesNoUncommittedFileOfAgent(t *testing.T) {
	f := newSandboxedFixture(t, `echo '*.out' >.gitignore`)
	const writeFiles = `mkdir -p "${GOCACHE:-.}"; touch work left.out "$HOME/left" "$TMPDIR/left" "${GOCACHE:-.}/left"`
	head := f.commitChangeset(f.requireCall(job.Implementer, writeFiles))
	f.requireCall(job.Reviewer, writeFiles)

	f.requireChecks(head, `test -e work -a ! -e left.out -a ! -e "$HOME/left" -a ! -e "$TMPDIR/left" -a ! -e "${GOCACHE:?}/left"`)
}

func TestRunAgent_FailsIfAgentEditsSubmodule(t *testing.T) {
	f := newSandboxedFixture(t, `git init -q lib; echo a >lib/a; git -C lib add a; git -C lib commit -qm a
		printf '[submodule "lib"]\npath = lib\nurl = %s\n' "$PWD/lib" >.gitmodules`)

	if outcome := f.runCall(job.Implementer, `echo b >>lib/a`); !strings.Contains(outcome.Failure, "submodule lib,") {
		t.Errorf("got the outcome %q, expected a failure that names the submodule", outcome)
	}
}

func TestRunAgent_ReportsSetupFailureOnBaseAsOutage(t *testing.T) {
	f := newSandboxedFixture(t, "true")
	f.local.Pools.Setup.Command = "echo no such package; exit 1"

	outage := f.runCall(job.Implementer, "echo agent started").Outage

	if outage == nil || outage.Kind != runner.OutageSetup || !strings.Contains(outage.Detail, "no such package") || strings.Contains(f.log.String(), "agent started") {
		t.Errorf("got the outage %+v, expected one of setup before the agent starts:\n%s", outage, &f.log)
	}
}

func TestServiceFailure_IsNeitherFailedCallNorFailedCheck(t *testing.T) {
	f := newSandboxedFixture(t, "true")
	f.local.Services.List = []sandbox.Service{{Name: "db", Command: "echo disk is full; exit 3", ReadyCommand: "false", ReadyTimeout: time.Hour}}
	const expected = "the service db failed: exit status 3"

	if outage := f.runCall(job.Implementer, "true").Outage; outage == nil || outage.Kind != runner.OutageService || outage.Detail != expected {
		t.Errorf("got the outage %+v, expected %q", outage, expected)
	}
	if result := f.runChecks(f.base, "true"); result.ServiceFailure != expected || result.CommandError != nil || !strings.Contains(result.ServiceLog, "disk is full") {
		t.Errorf("got %+v, expected %q with the service's output", result, expected)
	}
}

func TestRunChecks_SharesServicesBetweenCommandsOfOneRun(t *testing.T) {
	f := newSandboxedFixture(t, "true")
	f.local.Services = runner.Services{
		List: []sandbox.Service{{Name: "db", Command: `mkdir "$TMPDIR/$DATABASE"`, ReadyCommand: `test -d "$TMPDIR/$DATABASE"`, ReadyTimeout: time.Hour}},
		Env:  []string{"DATABASE=db"},
	}
	const createTable = `mkdir "$TMPDIR/$DATABASE/table"`

	f.requireCall(job.Implementer, createTable)
	f.requireChecks(f.base, createTable, `test -d "$TMPDIR/$DATABASE/table"`)
}

func TestRunAgent_ProducesPushableCommitForShallowOrOriginlessCheckout(t *testing.T) {
	const truncateHistory = `git fetch -q --depth=1 origin; git reflog expire --expire=now --all; git gc -q --prune=now; `
	for name, c := range map[string]struct{ script, remote string }{
		"no origin":             {"git remote remove origin", "."},
		"shallow":               {truncateHistory, "origin"},
		"shallow and no origin": {truncateHistory + "git remote remove origin", "."},
	} {
		t.Run(name, func(t *testing.T) {
			f := &sandboxedFixture{T: t, repository: runnertest.NewRepository(t)}
			f.repository.CreateCommit(`echo 1 >README.md`)
			f.base = f.repository.CreateCommit(`echo 2 >README.md`)
			f.repository.RunShell(c.script + "\ngit switch -qc mine; echo unsaved >README.md")
			f.createRunner()

			head := f.commitChangeset(f.requireCall(job.Implementer, `git log --format=%H >log.txt`))
			if err := f.local.Mirror.Push(t.Context(), []git.RefUpdate{{Ref: "refs/heads/topic", New: head}}); err != nil {
				t.Fatal(err)
			}

			actual := f.repository.RunShell(`git fetch -q "$1" topic; git diff --name-only main FETCH_HEAD; git show FETCH_HEAD:log.txt | sed -n 1p; git status -sb`, c.remote)
			if expected := "log.txt\n" + f.base + "\n## mine\n M README.md"; actual != expected {
				t.Errorf("got %q, expected %q", actual, expected)
			}
		})
	}
}
