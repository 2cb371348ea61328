package runner_test

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/job"
)

// formatScript collapses spaces in the text files, generates a file from schema.txt, and leaves a cache.
const formatScript = `for file in $(git ls-files --cached --others --exclude-standard '*.txt'); do sed -i 's/  */ /g' "$file"; done
tr a-z A-Z < schema.txt > generated.out; date +%N > formatter.state`

func TestFormat_KeepsChangesThatTheAgentCaused(t *testing.T) {
	f := newSandboxedFixture(t, `echo "old   drift" > untouched.txt; echo id > schema.txt; echo ID > generated.out; echo "*.lock" > .gitignore`)
	f.local.Format = formatScript

	commit := f.commitChangeset(f.requireCall(job.Implementer, `echo "id    name" > schema.txt; echo "a   b" > new.txt; echo pinned > deps.lock; git add -f deps.lock`))

	f.assertLogContains("2 other files")
	f.requireChecks(commit, `test "$(git ls-files | xargs)" = ".gitignore deps.lock generated.out new.txt schema.txt untouched.txt"`,
		`test "$(cat schema.txt new.txt generated.out untouched.txt | tr '\n' ,)" = "id name,a b,ID NAME,old   drift,"`)
	f.local.Format = "git checkout -q HEAD schema.txt"
	if outcome := f.requireCall(job.Implementer, `echo "id   " > schema.txt`); outcome.Changeset != (job.Changeset{}) {
		t.Errorf("got the changeset %+v, expected none if the formatter reverts every change", outcome.Changeset)
	}
}

func TestFormat_FailureKeepsTheAgentsChange(t *testing.T) {
	f := newSandboxedFixture(t, "echo old > a.txt")
	f.local.Format = "echo truncated > a.txt; exit 1"
	var warnings []string
	f.local.Events = func(e event.Event) { warnings = append(warnings, e.Text) }

	commit := f.commitChangeset(f.requireCall(job.Implementer, "echo new > a.txt"))

	if len(warnings) != 1 || !strings.Contains(warnings[0], "workspace.format failed") {
		t.Errorf("got the warnings %q, expected one for the formatter", warnings)
	}
	f.requireChecks(commit, "grep -x new a.txt")
}

func TestReviewer_GetsSetupAndItsWritesAreDiscarded(t *testing.T) {
	f := newSandboxedFixture(t, "echo old > a.txt")
	f.local.Pools.Setup.Command = "touch installed"

	if outcome := f.requireCall(job.Reviewer, "test -e installed; echo new > a.txt; touch stray"); outcome.Changeset != (job.Changeset{}) {
		t.Errorf("got the changeset %+v, expected none", outcome.Changeset)
	}
	f.requireCall(job.Implementer, "grep -x old a.txt; test ! -e stray")
}
