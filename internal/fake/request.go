// Package fake provides in-memory fakes of the git remote, a machine's mirror, a forge, and the agents and checks.
// They start no process and open no socket, so they work under testing/synctest. All methods are safe for concurrent
// use.
//
// Remote and Forge hold the state, and their methods are the actions of users. Git and ForgeClient are the clients
// of one drover process, and send each Request through an Interceptor.
package fake

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
)

// Target is the component that receives a Request.
type Target string

// The targets. A request to TargetMirror is a local git operation.
const (
	TargetForge  Target = "forge"
	TargetRemote Target = "remote"
	TargetMirror Target = "mirror"
)

// Request describes one call of a client's method.
type Request struct {
	Target  Target
	Method  string    // the name of the Go method, such as "CreateComment" or "Push"
	Key     issue.Key // the issue or pull request, if the method has one
	IsWrite bool
	Updates []git.RefUpdate // for Push
	Machine string          // set by an Interceptor that knows the sender
}

// Interceptor wraps a request. It calls apply to execute the request, and may block, skip apply or replace its error.
type Interceptor func(ctx context.Context, request Request, apply func() error) error

func (i Interceptor) send(ctx context.Context, request Request, apply func() error) error {
	if i == nil {
		return apply()
	}
	return i(ctx, request, apply)
}

// Fault makes some requests fail.
type Fault struct {
	Method string             // default: every method of Target
	Target Target             // default: TargetForge; ignored if Method is set
	Match  func(Request) bool // an optional additional condition
	Nth    int                // the 1-based index of the first matching request to fail; default 1
	Times  int                // the number of requests that fail; default 1, unlimited if negative
	Err    error              // default: forge.ErrUnavailable or git.ErrUnreachable
	// Applied executes the request before it fails, as when the response is lost.
	Applied bool

	matchCount int
}

// countRequest reports whether request must fail.
func (f *Fault) countRequest(request Request) bool {
	selected := request.Method == f.Method || f.Method == "" && request.Target == cmp.Or(f.Target, TargetForge)
	if !selected || f.Match != nil && !f.Match(request) {
		return false
	}
	f.matchCount++
	index := f.matchCount - max(f.Nth, 1)
	return index >= 0 && (f.Times < 0 || index < max(f.Times, 1))
}

// Transport logs requests, injects faults and runs hooks. Its Send method is an Interceptor.
type Transport struct {
	mu           sync.Mutex
	requests     []Request
	faults       []*Fault
	interceptors []Interceptor
}

// InjectFault adds fault. Its requests are counted from now.
func (t *Transport) InjectFault(fault Fault) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.faults = append(t.faults, &fault)
}

// ClearFaults removes all faults.
func (t *Transport) ClearFaults() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.faults = nil
}

// Intercept wraps all later requests in interceptor. No lock is held while it runs, so it may perform user actions.
func (t *Transport) Intercept(interceptor Interceptor) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.interceptors = append(t.interceptors, interceptor)
}

// BeforeNext runs hook once, before the next request of method is executed.
func (t *Transport) BeforeNext(method string, hook func()) {
	var mu sync.Mutex
	t.Intercept(func(_ context.Context, request Request, apply func() error) error {
		if request.Method == method && mu.TryLock() { // never unlocked
			hook()
		}
		return apply()
	})
}

// ListRequests lists the logged requests to the forge and the remote. If methods is not empty, it lists only those.
func (t *Transport) ListRequests(methods ...string) []Request {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.requests), func(r Request) bool { return len(methods) > 0 && !slices.Contains(methods, r.Method) })
}

// ListWrites lists the logged requests that can change the forge or the remote.
func (t *Transport) ListWrites() []Request {
	return slices.DeleteFunc(t.ListRequests(), func(r Request) bool { return !r.IsWrite })
}

// ResetRequests empties the log.
func (t *Transport) ResetRequests() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.requests = nil
}

// Send executes request through the interceptors, unless a fault applies.
func (t *Transport) Send(ctx context.Context, request Request, apply func() error) error {
	fault, interceptors := t.recordRequest(request)
	for _, interceptor := range interceptors {
		next := apply
		apply = func() error { return interceptor(ctx, request, next) }
	}
	if fault == nil {
		return apply()
	}
	if fault.Applied {
		_ = apply() // the response is lost
	}
	if request.Target == TargetForge {
		return cmp.Or(fault.Err, forge.ErrUnavailable)
	}
	return cmp.Or(fault.Err, git.ErrUnreachable)
}

func (t *Transport) recordRequest(request Request) (fault *Fault, interceptors []Interceptor) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if request.Target != TargetMirror {
		t.requests = append(t.requests, request)
	}
	for _, f := range t.faults {
		if f.countRequest(request) {
			fault = cmp.Or(fault, f)
		}
	}
	return fault, t.interceptors
}
