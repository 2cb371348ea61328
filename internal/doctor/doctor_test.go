package doctor_test

import (
	"context"
	"errors"
	"testing"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/core"
	"github.com/drover/drover/internal/core/coretest"
	"github.com/drover/drover/internal/doctor"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/workspace"
)

type fakeFleet struct{ err error }

func (f fakeFleet) CountWorkers(context.Context) (int, error) { return 2, f.err }

// newDoctor returns a Doctor whose checks run on a fake fleet.
func newDoctor(w *coretest.Fixture) *doctor.Doctor {
	client := w.NewClient(w.Send)
	services := core.NewServices(w.Config, core.Adapters{
		Tracker: client, Host: client, Git: w.Mirror.NewClient(w.Send), Store: w.Store, Redactor: sanitize.Redactor{Secrets: secret.NewFinder()}, Events: func(event.Event) {},
	})
	services.Checks.Executor = fakeExecutor{}
	return &doctor.Doctor{
		Config: w.Config, Forge: client, BaseResolver: services.BaseResolver, Checks: services.Checks, Fleet: fakeFleet{},
		Mirror: &git.Mirror{}, LocalRunner: &runner.LocalRunner{Pools: &workspace.Pools{}, Sandbox: &sandbox.Sandbox{}},
		DetectLabels: func(context.Context) (board.Labels, error) {
			return core.ResolveLabels(w.Config.Labels, client.Info()), nil
		},
	}
}

// fakeExecutor returns its result for every run.
type fakeExecutor struct{ result runner.CheckResult }

func (e fakeExecutor) RunChecks(context.Context, runner.CheckSpec, runner.Progress) (runner.CheckResult, error) {
	return e.result, nil
}

// assertDiagnostic runs the diagnostic name, and asserts that its summary or its error contains substrings.
func assertDiagnostic(t *testing.T, d *doctor.Doctor, name string, expectsError bool, substrings ...string) {
	t.Helper()
	for _, diagnostic := range d.ListDiagnostics() {
		if diagnostic.Name != name {
			continue
		}
		text, err := diagnostic.Run(t.Context())
		if (err != nil) != expectsError {
			t.Fatalf("%s: got the summary %q and the error %v, expected an error = %t", name, text, err, expectsError)
		} else if err != nil {
			text = err.Error()
		}
		coretest.AssertContains(t, "the result of "+name, text, substrings...)
		return
	}
	t.Fatalf("got no diagnostic %q, expected one", name)
}

func TestListDiagnostics_ReplacesAgentAndSandboxWithFleet(t *testing.T) {
	listNames := func(d *doctor.Doctor) (names []string) {
		for _, diagnostic := range d.ListDiagnostics() {
			names = append(names, diagnostic.Name)
		}
		return names
	}
	coretest.AssertElements(t, "without a fleet", listNames(&doctor.Doctor{}), "forge", "git", "agent", "sandbox", "instructions", "checks", "notification")
	coretest.AssertElements(t, "with a fleet", listNames(&doctor.Doctor{Fleet: fakeFleet{}}), "forge", "git", "fleet", "instructions", "checks", "notification")
}

func TestForgeDiagnostic_WarnsWithoutWritingAndRequiresCIAccess(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		w.Config.Forge.Kind, w.Config.Forge.URL = "gitea", "http://forge.example"

		assertDiagnostic(t, newDoctor(w), "forge", false, "as drover", "`drover init` would create", "sent unencrypted")
		if writes := w.ListWrites(); len(writes) > 0 {
			t.Errorf("got the writes %+v, expected none", writes)
		}

		w.InjectFault(fake.Fault{Method: "ListChecks", Err: errors.New("missing permission")})
		assertDiagnostic(t, newDoctor(w), "forge", true, "missing permission")
	})
}

func TestChecksDiagnostic_NamesFailedPrerequisite(t *testing.T) {
	coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
		assertDiagnostic(t, newDoctor(w), "checks", false, "no checks are configured")
		w.Config.Workspace.Checks = []string{"test"}
		d := newDoctor(w)
		assertDiagnostic(t, d, "checks", false, "pass on main")
		assertDiagnostic(t, d, "fleet", false, "2 workers")

		d.Fleet = fakeFleet{err: errors.New("no worker")}
		assertDiagnostic(t, d, "checks", true, "fix the fleet first")
		w.InjectFault(fake.Fault{Method: "Fetch", Times: -1})
		assertDiagnostic(t, d, "checks", true, "fix the git failure first")
	})
}

func TestChecksDiagnostic_NamesFixForFailure(t *testing.T) {
	for name, test := range map[string]struct {
		log                    string
		refusedHosts, setupEnv []string
		expected               string
	}{
		"refused host":    {log: "npm error E401", refusedHosts: []string{"registry.example"}, expected: `allow_hosts = ["allowed.example", "registry.example"]`},
		"git login":       {log: "fatal: could not read Username", expected: "git has no valid credentials"},
		"registry login":  {log: "npm error E401", expected: "a package registry needs credentials"},
		"unset variable":  {log: "npm error E401", setupEnv: []string{"DROVER_TEST_UNSET_TOKEN"}, expected: "not set here: DROVER_TEST_UNSET_TOKEN"},
		"missing program": {log: "/bin/sh: 1: npm: not found\n[exit status 127]\n", expected: "workspace.setup needs `npm`"},
		"other failure":   {log: "syntax error", expected: "fix the branch"},
	} {
		t.Run(name, func(t *testing.T) {
			coretest.Run(t, func(t *testing.T, w *coretest.Fixture) {
				w.Config.Workspace.Setup, w.Config.Workspace.SetupEnv, w.Config.Sandbox.AllowHosts = "npm ci", test.setupEnv, []string{"allowed.example"}
				d := newDoctor(w)
				d.Checks.Executor = fakeExecutor{runner.CheckResult{CommandError: &runner.CommandError{Command: "npm ci", Log: test.log}, RefusedHosts: test.refusedHosts}}

				assertDiagnostic(t, d, "checks", true, test.expected, test.log)
			})
		})
	}
}
