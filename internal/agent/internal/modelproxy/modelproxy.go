// Package modelproxy keeps model credentials outside the sandbox.
//
// For the duration of one call, a reverse proxy listens on loopback. The agent gets its URL
// and a random token. The proxy replaces the token with the real credentials, forwards only
// model requests, counts their cost from the replies, and enforces the call's budget.
package modelproxy

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"slices"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/exitreason"
	"github.com/drover/drover/internal/agent/internal/jsonl"
)

// Access is what a program gets in place of the upstream's base URL and key.
type Access struct {
	BaseURL string
	Token   string
}

// RunFunc makes a call on host. access is nil if the call has no proxy.
type RunFunc func(ctx context.Context, host agent.Host, access *Access) (agent.Reply, error)

// Run calls run with a proxy to upstream, or without one if upstream is nil. Programs that
// run starts on its host can reach the proxy. The usage in the reply, and in each report to
// host, is the higher of the proxy's count and the program's own.
func Run(ctx context.Context, call agent.Call, host agent.Host, upstream *Upstream, run RunFunc) (agent.Reply, error) {
	if upstream == nil {
		return run(ctx, host, nil)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	tracker := newUsageTracker(call, host)
	// A shell command may ignore the refusal. The delay lets a result that is already paid for arrive.
	h, err := newHandler(*upstream, "drover-"+rand.Text(), tracker, func() { time.AfterFunc(jsonl.GracePeriod, cancel) })
	if err != nil {
		return exitreason.NewAuthOutageReply(err), nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return agent.Reply{}, fmt.Errorf("cannot listen on loopback for the model proxy: %w", err)
	}
	server := &http.Server{Handler: h, ReadHeaderTimeout: time.Minute, ErrorLog: discardLog}
	go func() { _ = server.Serve(listener) }() // it returns ErrServerClosed

	proxied := proxiedHost{Host: host, tracker: tracker, port: listener.Addr().(*net.TCPAddr).Port, getenv: upstream.Getenv}
	reply, err := run(ctx, proxied, &Access{BaseURL: "http://" + listener.Addr().String(), Token: h.token})
	_ = server.Close() // it can fail only to close the listener
	h.close()

	tracker.setProgramUsage(reply.Usage)
	reply.Usage = tracker.getTotal()
	reply.Unmetered = reply.Unmetered && !tracker.hasReplies()
	if h.hasRefusedBudget.Load() && reply.Result == nil {
		return agent.Reply{Usage: reply.Usage}, exitreason.NewBudgetError(reply.Usage)
	}
	return reply, err
}

// discardLog keeps net/http from writing to drover's standard error. Clients get each error as a response.
var discardLog = log.New(io.Discard, "", 0)

// proxiedHost is the Host of a call that has a proxy.
type proxiedHost struct {
	agent.Host
	tracker *usageTracker
	port    int
	getenv  func(string) string
}

func (h proxiedHost) ReportUsage(usage agent.Usage) { h.tracker.setProgramUsage(usage) }

func (h proxiedHost) Exec(ctx context.Context, program agent.Program) error {
	program.Ports = append(slices.Clip(program.Ports), h.port)
	program.Env = slices.Concat(program.Env, environ.ExemptLoopback(h.getenv))
	return h.Host.Exec(ctx, program)
}

// DescribeExposure extends a login's description, for credentials that cannot be proxied for the given reason.
func DescribeExposure(description, reason string) string {
	return description + "; the agent's commands can read this credential, because " + reason
}
