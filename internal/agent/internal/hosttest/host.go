// Package hosttest is a small agent.Host on the real sandbox, for the adapters'
// tests.
package hosttest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/http/httpproxy"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/egress"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/testenv"
)

var getSandbox = sync.OnceValue(func() *sandbox.Sandbox { return sandbox.New(sandbox.Options{}) })

// Host serves one call and records its log lines and usage reports.
type Host struct {
	Workspace string

	sandbox *sandbox.Sandbox
	home    string
	done    chan struct{}

	mu           sync.Mutex
	log, details strings.Builder
	usageReports []agent.Usage

	network sandbox.Network
}

// New returns a Host with an empty workspace and home.
func New(t testing.TB) *Host {
	t.Helper()
	if _, err := getSandbox().Probe(t.Context()); err != nil {
		testenv.SkipMissing(t, "a sandbox: %v", err)
	}
	return newHost(t, getSandbox())
}

// NewUnconfined is New with the sandbox off.
func NewUnconfined(t testing.TB) *Host { return newHost(t, sandbox.New(sandbox.Options{Off: true})) }

func newHost(t testing.TB, s *sandbox.Sandbox) *Host {
	return &Host{Workspace: t.TempDir(), sandbox: s, home: t.TempDir(), done: make(chan struct{})}
}

// Dir implements agent.Host.
func (h *Host) Dir() string { return h.Workspace }

// WorkingDir implements agent.Host.
func (h *Host) WorkingDir() string { return h.Workspace }

// Home implements agent.Host.
func (h *Host) Home() string { return h.home }

// Exec implements agent.Host.
func (h *Host) Exec(ctx context.Context, p agent.Program) error {
	defer close(h.done)
	var stderr strings.Builder
	proxy := egress.NewProxy(egress.Options{
		Rules: egress.ParseRules(p.Hosts...), Upstream: httpproxy.FromEnvironment().ProxyFunc(),
		OnRefusal: func(destination string) { h.LogLine("[refused: " + destination + "]") },
	})
	defer proxy.Close()
	h.network.Gateway, h.network.Ports = proxy, p.Ports
	err := h.sandbox.Run(ctx, sandbox.Command{
		Network: &h.network,
		Argv:    p.Argv, Dir: h.Workspace, Home: h.home, Env: p.Env, ReadPaths: p.ReadPaths,
		Stdin: p.Stdin, Stdout: cmp.Or[io.Writer](p.Stdout, h), Stderr: &stderr,
	})
	h.LogDetail(stderr.String())
	if err != nil {
		return fmt.Errorf("%w: %s", err, stderr.String())
	}
	return nil
}

// DialLoopback implements agent.Host.
func (h *Host) DialLoopback(ctx context.Context, port int) (net.Conn, error) {
	return h.network.Dial(ctx, port)
}

// Done returns a channel that is closed when the program has exited.
func (h *Host) Done() <-chan struct{} { return h.done }

// Write adds to the log.
func (h *Host) Write(p []byte) (int, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.log.Write(p)
}

// LogLine implements agent.Host.
func (h *Host) LogLine(line string) { fmt.Fprintln(h, line) }

// LogDetail implements agent.Host.
func (h *Host) LogDetail(text string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	fmt.Fprintln(&h.details, text)
}

// Details returns the texts that LogDetail received, and the standard error of the program.
func (h *Host) Details() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.details.String()
}

// Log returns the logged lines and the output that no adapter consumed.
func (h *Host) Log() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.log.String()
}

// ReportUsage implements agent.Host.
func (h *Host) ReportUsage(u agent.Usage) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.usageReports = append(h.usageReports, u)
}

// UsageReports returns every usage value reported so far.
func (h *Host) UsageReports() []agent.Usage {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clone(h.usageReports)
}
