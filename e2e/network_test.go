package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/testenv"
)

// countingServer is an HTTP server outside the sandbox. It rejects requests for the git repository private.git.
type countingServer struct {
	*httptest.Server
	address      string
	requestCount atomic.Int32
}

// startCountingServer listens on ip. Sandboxed programs use the proxy for every address except 127.0.0.1.
func startCountingServer(t *testing.T, ip string) *countingServer {
	listener, err := net.Listen("tcp", ip+":0")
	if err != nil {
		t.Fatal(err)
	}
	s := &countingServer{address: listener.Addr().String()}
	s.Server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/private.git/") {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		s.requestCount.Add(1)
		fmt.Fprint(w, "reached")
	})}}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

func requirePrivateNetwork(t *testing.T) {
	if !sandbox.New(sandbox.Options{}).HasPrivateNetwork() {
		testenv.SkipMissing(t, "a sandbox with a network namespace")
	}
}

// usePostgres configures the service that docs/network.md shows.
func (fx *fixture) usePostgres() {
	requirePrivateNetwork(fx.t)
	servers, _ := filepath.Glob("/usr/lib/postgresql/*/bin/postgres")
	if len(servers) == 0 {
		testenv.SkipMissing(fx.t, "PostgreSQL, from Debian's package")
	}
	fx.env = append(fx.env, "PATH="+filepath.Dir(servers[0])+":"+buildSystemPath(fx.t))
	fx.setConfig("services.postgres.command", `'initdb -D "$TMPDIR/pg" -U postgres -A trust --no-sync && exec postgres -D "$TMPDIR/pg" -k "$TMPDIR" -F'`)
	fx.setConfig("services.postgres.ready_command", `"pg_isready -q -h localhost -U postgres"`)
	fx.setConfig("services.postgres.ready_timeout", `"1h"`)
	fx.setConfig("services.postgres.env", `{ DATABASE_URL = "postgres://postgres@localhost:5432/postgres" }`)
}

func TestNetwork_RunsReachOnlyAllowedHostsRegistriesAndServices(t *testing.T) {
	testenv.RequireProgram(t, "curl")
	t.Parallel()
	if !testenv.RunInLoopbackNamespace(t) {
		return
	}
	fx := newFixture(t, localtest.NewTestForge(t))
	remote, local, denied := startCountingServer(t, "127.0.0.2"), startCountingServer(t, "127.0.0.1"), startCountingServer(t, "127.0.0.3")
	// The script tries a direct connection, a proxied request and a tunnel to each remote server.
	script := fmt.Sprintf(`set -f; for route in "--noproxy *" "" --proxytunnel; do curl -fs $route %s %s; done
		curl -fs %s; curl -fs --noproxy "" %[3]s`, remote.URL, denied.URL, local.URL)

	fx.setConfig("workspace.setup", fmt.Sprintf("%q", "curl -fs "+denied.URL+" || true"))
	fx.setConfig("workspace.checks", fmt.Sprintf("[%q]", "curl -fs "+local.URL+" || curl -fs "+remote.URL))
	assertContains(t, "doctor's output", fx.runDrover(1, "doctor").stdout(), denied.address, remote.address, "sandbox.allow_hosts")
	if count := remote.requestCount.Load() + local.requestCount.Load(); count != 0 {
		t.Fatalf("got %d requests before any host was allowed, expected none", count)
	}

	fx.setConfig("sandbox.allow_hosts", fmt.Sprintf("[%q]", remote.address))
	fx.setConfig("workspace.setup", fmt.Sprintf("%q", "git clone "+remote.URL+"/private.git"))
	advice := fx.runDrover(1, "doctor").stdout()
	assertContains(t, "doctor's output", advice, "could not read Username", "workspace.setup_env", "insteadOf")
	assertNotContains(t, "doctor's output", advice, "sandbox.writable")

	const token = "m4deUp7okenForSetup"
	registry := startCountingServer(t, "127.0.0.4")
	fx.env = append(fx.env, "PIP_INDEX_URL="+registry.URL, "ACME_LOGIN="+token)
	fx.commitFiles("requirements.txt", "shop\n")
	fx.setConfig("sandbox.allow_ports", "["+strings.TrimPrefix(local.address, "127.0.0.1:")+"]")
	fx.setConfig("workspace.setup_env", `["ACME_LOGIN"]`)
	fx.setConfig("workspace.setup", `'echo "token $ACME_LOGIN" && curl -fs "$PIP_INDEX_URL"'`)
	fx.setConfig("services.postgres.command", `"echo disk is full; exit 3"`)
	fx.setConfig("services.postgres.ready_command", `"false"`)
	assertContains(t, "doctor's output", fx.runDrover(1, "doctor").stdout(), "the service postgres failed: exit status 3", "disk is full")
	assertContains(t, "the log", fx.runDrover(0, "logs", "base").stdout(), "token ****")

	remote.requestCount.Store(0)
	local.requestCount.Store(0)
	fx.usePostgres()
	// initdb costs more than the rest of a run, so later runs copy the first run's empty cluster.
	fx.setConfig("services.postgres.command", fmt.Sprintf(`'''cd "$TMPDIR"
		cp -a %[1]s pg || { initdb -D pg -U postgres -A trust --no-sync --wal-segsize=1 && copy=$(mktemp -d %[1]s.XXXX) && cp -aT pg $copy && mv -T $copy %[1]s; }
		exec postgres -D pg -k "$TMPDIR" -F'''`, fx.sharedPath("cluster")))
	fx.setScriptForAllStages(script)
	fx.setConfig("workspace.checks", fmt.Sprintf(`['psql -v ON_ERROR_STOP=1 "$DATABASE_URL" -c "create table jobs ()"', 'psql "$DATABASE_URL" -c "table jobs"', %q]`, "sh "+fx.sharedPath("everywhere.sh")))
	issueKey := fx.addReadyIssue("Use the network", "")
	fx.runDrover(0, "run", issueKey).assertOutput(denied.address, "sandbox.allow_hosts")

	assertContains(t, "the pull request", fx.requireSinglePullRequest().Body, denied.address, "sandbox.allow_hosts")
	assertContains(t, "the log", fx.runDrover(0, "logs", issueKey).stdout(), denied.address, "sandbox.allow_hosts")
	remoteCount, localCount := remote.requestCount.Load(), local.requestCount.Load()
	if deniedCount := denied.requestCount.Load(); localCount < 4 || remoteCount != 2*localCount || deniedCount != 0 {
		t.Errorf("got %d, %d and %d requests, expected 2, 1 and 0 from each of 4 runs or more", remoteCount, localCount, deniedCount)
	}
	fx.assertNotInStateDir(token)

	for _, key := range []string{"command", "ready_command", "ready_timeout", "env"} {
		fx.setConfig("services.postgres."+key, "")
	}
	fx.setConfig("sandbox.network", `"open"`)
	fx.setConfig("workspace.checks", fmt.Sprintf("[%q]", "curl -fs "+denied.URL))
	fx.runDrover(0, "doctor")
}
