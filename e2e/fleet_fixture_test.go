package e2e

import (
	"fmt"
	"io"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/fleet/fleettest"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
)

const fleetSecret = "made-up-secret-of-the-tests-own-fleet"

// startTemporal reruns the test in a network namespace, where no other process can take the server's ports. It returns
// nil outside that namespace.
func startTemporal(t *testing.T) *fleettest.Server {
	t.Parallel()
	program := testenv.RequireProgram(t, "temporal")
	if !testenv.RunInLoopbackNamespace(t) {
		return nil
	}
	server, err := fleettest.StartServer(program, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Stop)
	return server
}

// fleetFixture is a fixture whose agent calls run on workers of a dedicated Temporal task queue.
type fleetFixture struct {
	*fixture
	temporal *fleettest.Server
	// These fields apply to the next worker that is started.
	workerAddress string // of Temporal
	workerConfig  string
	workerSlots   int
}

func newFleetFixture(t *testing.T, temporal *fleettest.Server, testForge forgetest.TestForge) fleetFixture {
	fx := fleetFixture{fixture: newFixture(t, testForge), temporal: temporal, workerAddress: temporal.Address, workerSlots: 2}
	fx.setConfig("fleet.address", fmt.Sprintf("%q", temporal.Address))
	fx.setConfig("fleet.task_queue", fmt.Sprintf("%q", t.Name()))
	fx.env = append(fx.env, "DROVER_FLEET_SECRET="+fleetSecret)
	return fx
}

// startWorker starts a worker with its own state directory, outside the checkout and without a forge token.
func (fx fleetFixture) startWorker() *process {
	return fx.startWorkerOn(fx.newMachine())
}

func (fx fleetFixture) startWorkerOn(m *machine, env ...string) *process {
	m.workDir, m.env = m.homeDir, slices.Concat(m.env[:3], []string{"DROVER_FLEET_SECRET=" + fleetSecret}, env)
	writeFile(fx.t, filepath.Join(m.homeDir, ".config", "drover", "config.toml"), fmt.Sprintf("sandbox.writable = [%q]\nfleet.address = %q\n%s", fx.agentDir, fx.workerAddress, fx.workerConfig))
	worker := m.startDrover("worker", "--task-queue", fx.t.Name(), "--parallel", fx.workerSlots)
	waitUntil(fx.t, "the worker polls Temporal", func() bool {
		return strings.Contains(worker.stderr(), "concurrent calls") && fx.temporal.HasWorker(fx.t.Context(), fx.t.Name())
	})
	return worker
}

func (fx fleetFixture) listHistories() []fleettest.History {
	histories, err := fx.temporal.ListHistories(fx.t.Context(), fx.t.Name())
	if err != nil {
		fx.t.Fatal(err)
	}
	return histories
}

// waitForWorkflow waits for a running workflow whose ID contains text, and returns the ID.
func (fx fleetFixture) waitForWorkflow(text string) (id string) {
	waitUntil(fx.t, "Temporal lists "+text, func() bool {
		for _, h := range fx.listHistories() {
			if id = h.ID; !h.Ended && strings.Contains(id, text) {
				return true
			}
		}
		time.Sleep(500 * time.Millisecond) // listing histories is expensive for the server
		return false
	})
	return id
}

// setStreamingImplementer sets the implementer to a script in the checkout that emits Claude Code events. The script
// can use `spend N`, which emits a message that costs N dollars, and `finish N`, which emits a result with total cost N.
func (fx fleetFixture) setStreamingImplementer(script string) {
	path := filepath.Join(fx.CheckoutDir(), ".drover", "stream.sh")
	writeFile(fx.t, path, fmt.Sprintf(`#!/bin/sh
SHARED=%q
cat >/dev/null
echo "implementer 1" >>"$SHARED/calls"
await() { until [ -e "$SHARED/$1" ]; do sleep 0.1; done; }
spend() {
	m=$((m + 1))
	echo '{"type": "assistant", "message": {"id": "m'$m'", "model": "costly", "usage": {"output_tokens": '$1'000000}, "content": [{"type": "text", "text": "message '$m'"}]}}'
}
finish() { echo '{"type": "result", "subtype": "success", "total_cost_usd": '$1', "structured_output": {"status": "done"}}'; }
%s
`, fx.agentDir, script))
	fx.setConfig("agent.roles.implementer.kind", `"claude"`)
	fx.setConfig("agent.roles.implementer.command", fmt.Sprintf("[%q]", path))
	fx.setConfig("prices.costly", "{input = 1, output = 1}")
}

func (fx fleetFixture) waitForCost(key issue.Key, usd float64) {
	fx.t.Helper()
	waitUntil(fx.t, fmt.Sprintf("status shows $%v", usd), func() bool { return fx.getJobStatus(key).CostUSD == usd })
}

// useAuthProxy makes the engine and later workers connect to Temporal with TLS, a client certificate and the API key.
func (fx *fleetFixture) useAuthProxy(key string) {
	proxy, err := fx.temporal.StartAuthProxy(fx.t.TempDir(), key)
	if err != nil {
		fx.t.Fatal(err)
	}
	fx.t.Cleanup(proxy.Close)
	fx.setConfig("fleet.address", fmt.Sprintf("%q", proxy.Address))
	fx.workerAddress = proxy.Address
	for name, path := range map[string]string{"fleet.ca_file": proxy.CertFile, "fleet.cert_file": proxy.CertFile, "fleet.key_file": proxy.KeyFile} {
		fx.setConfig(name, fmt.Sprintf("%q", path))
		fx.workerConfig += fmt.Sprintf("%s = %q\n", name, path)
	}
	fx.env = append(fx.env, "TEMPORAL_API_KEY="+key)
}

// startTCPForwarder forwards each connection that the returned listener accepts to address.
func startTCPForwarder(t *testing.T, address string) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	failOnError(t, err)
	t.Cleanup(func() { listener.Close() })
	copyAndClose := func(destination, source net.Conn) {
		_, _ = io.Copy(destination, source)
		destination.Close()
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server, err := net.Dial("tcp", address)
			if err != nil {
				client.Close()
				continue
			}
			go copyAndClose(client, server)
			go copyAndClose(server, client)
		}
	}()
	return listener
}
