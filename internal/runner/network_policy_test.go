package runner_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/egress"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/registry"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/testenv"
)

// gitLoginCommand is the documented setup command for a private git dependency.
const gitLoginCommand = `git config --global url."http://git:$ACME_LOGIN@git.test/".insteadOf https://git.test/`

// isolateRegistryTest returns true only inside a loopback-only network namespace: see testenv.RunInLoopbackNamespace.
func isolateRegistryTest(t *testing.T, program string) bool {
	testenv.SkipIfShort(t)
	testenv.RequireProgram(t, program)
	return testenv.RunInLoopbackNamespace(t)
}

// startUserProxy makes a new packageServer the user's HTTP proxy, allows git.test, and gives setup registryToken as ACME_LOGIN.
func (f *sandboxedFixture) startUserProxy() *packageServer {
	server := startPackageServer(f.T, f.repository)
	f.local.SetupEnv, f.local.SetupSecrets = []string{"ACME_LOGIN=" + registryToken}, secret.NewMasker(registryToken)
	f.local.Network = runner.NetworkPolicy{
		Hosts:      egress.ParseRules("git.test"),
		Registries: registry.NewResolver(registry.Options{Repository: f.local.Mirror, Sandbox: f.local.Sandbox, SetupEnv: f.local.SetupEnv}),
		Upstream: func(destination *url.URL) (*url.URL, error) {
			if !strings.HasSuffix(destination.Hostname(), ".test") {
				return nil, nil
			}
			return url.Parse(server.URL)
		},
	}
	return server
}

func TestSetup_InstallsNpmPackagesFromUserMirrorAndPrivateSources(t *testing.T) {
	if !isolateRegistryTest(t, "npm") {
		return
	}
	f := newSandboxedFixture(t, `mkdir web; echo node_modules >.gitignore; printf 'audit=false\nupdate-notifier=false\npackage-lock=false\n' >web/.npmrc
		echo '{"dependencies": {"public": "1.0.0", "@acme/private": "1.0.0", "lib": "git+https://git.test/acme/lib.git#v1.0.0"}}' >web/package.json`)
	const literalToken = "literalT0kenInNpmrc"
	scopeURL := f.startUserProxy().URL + "/private/"
	npmrc := fmt.Sprintf("registry=http://mirror.test/npm/\n//mirror.test/npm/:_authToken=%s\n@acme:registry=%s\n%s:_authToken=${ACME_LOGIN}\n",
		literalToken, scopeURL, strings.TrimPrefix(scopeURL, "http:"))
	if err := os.WriteFile(filepath.Join(f.repository.HomeDir, ".npmrc"), []byte(npmrc), 0o600); err != nil {
		t.Fatal(err)
	}
	f.local.Pools.Setup.Command, f.local.Pools.Setup.Inputs = gitLoginCommand+" && cd web && npm install", []string{"web/package.json"}

	f.requireChecks(f.base, "cd web/node_modules && ls public/package.json @acme/private/package.json lib/lib.go")
	f.requireCall(job.Implementer, "env; cat ~/.npmrc")

	f.assertLogContains("@acme:registry=" + scopeURL)
	f.assertNotStored(registryToken)
	f.assertNotStored(literalToken)
}

func TestSetup_DownloadsGoModulesFromUserMirrorAndPrivateRepository(t *testing.T) {
	if !isolateRegistryTest(t, "go") {
		return
	}
	settingsFile := filepath.Join(t.TempDir(), "goenv")
	if err := os.WriteFile(settingsFile, []byte("GOPROXY=http://mirror.test/go\nGOSUMDB=off\nGOPRIVATE=git.test\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("GOENV", settingsFile)
	f := newSandboxedFixture(t, `printf 'module shop\ngo 1.21\nrequire example.test/public v1.0.0\nrequire `+privateModule+` v1.0.0\n' >go.mod`)
	f.startUserProxy()
	f.local.Pools.Setup.Command = gitLoginCommand + " && go mod download"

	f.requireChecks(f.base, "cd $GOMODCACHE && ls example.test/public@v1.0.0/go.mod "+privateModule+"@v1.0.0/lib.go")

	f.assertNotStored(registryToken)
}

func TestRunChecks_AllowsOnlyRegistriesOfBaseCommit(t *testing.T) {
	if !isolateRegistryTest(t, "git") {
		return
	}
	t.Setenv("GOPROXY", "http://unused-ecosystem.test/go")
	f := newSandboxedFixture(t, `mkdir tools; printf -- '--index-url http://base.test/simple\n--extra-index-url http://127.0.0.2/simple\n' >tools/requirements.txt`)
	server := f.startUserProxy()
	head := f.commitChangeset(f.requireCall(job.Implementer, `echo "--index-url http://agent.test/simple" >requirements.txt; echo "module shop" >go.mod`))

	f.requireChecks(head, "for host in base.test agent.test unused-ecosystem.test 127.0.0.2; do git ls-remote http://$host/; done; true")

	for host, expected := range map[string]bool{"base.test": true, "agent.test": false, "unused-ecosystem.test": false} {
		if served := server.hasServedHost(host); served != expected {
			t.Errorf("a request for %s was served: got %t, expected %t", host, served, expected)
		}
	}
	f.assertLogContains("127.0.0.2: it resolves to a private address")
}

func TestExecute_ReportsRefusedHostsOfSetupChecksAndAgent(t *testing.T) {
	if !isolateRegistryTest(t, "git") {
		return
	}
	f := newSandboxedFixture(t, "true")
	assertRefused := func(actual []string, expected ...string) {
		t.Helper()
		if !slices.Equal(actual, expected) {
			t.Errorf("got the refused hosts %q, expected %q", actual, expected)
		}
		f.assertLogContains(append(expected, "sandbox.allow_hosts")...)
	}

	assertRefused(f.requireCall(job.Implementer, "git ls-remote http://agent.test:81/ || true").RefusedHosts, "agent.test:81")

	f.local.Pools.Setup.Command = "git ls-remote http://setup.test:81/"
	checks := runner.CheckSpec{Base: f.base, Commit: f.base, Commands: []string{"git ls-remote http://check.test:81/"}}
	assertRefused(f.runRequest(runner.Request{Checks: &checks}).RefusedHosts, "setup.test:81")
	checks.IgnoresSetupFailure = true
	assertRefused(f.runRequest(runner.Request{Checks: &checks}).RefusedHosts, "check.test:81", "setup.test:81")
}

func TestSetup_DoesNotPersistCredentials(t *testing.T) {
	if !isolateRegistryTest(t, "git") {
		return
	}
	f := newSandboxedFixture(t, "true")
	f.startUserProxy()

	f.local.Pools.Setup.Command = "echo token $ACME_LOGIN; git clone http://git:$ACME_LOGIN@git.test/acme/lib.git deps/lib"
	f.requireChecks(f.base, `git -C deps/lib status && test -z "$ACME_LOGIN"`)
	f.assertLogContains("token ****", "deps/lib/.git/config")
	f.assertNotStored(registryToken)

	f.local.Pools.Setup.Command = "echo $ACME_LOGIN | tee login.txt >$XDG_CACHE_HOME.txt"
	const expected = "left a value of workspace.setup_env in login.txt, <cache>/xdg.txt"
	if failure := f.runChecks(f.base, "true").CommandError; failure == nil || !strings.Contains(failure.Log, expected) {
		t.Errorf("got %+v, expected a failure with %q", failure, expected)
	}
	f.assertNotStored(registryToken)
}
