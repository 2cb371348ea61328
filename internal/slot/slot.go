// Package slot limits the number of concurrent agent calls and check runs.
package slot

import "context"

// Pool holds the slots that all jobs share. A slot is acquired by sending to its channel and released by receiving
// from it. Channels, unlike a semaphore type, let an event loop wait for a slot in a select statement.
type Pool struct{ Calls, Checks chan struct{} }

// NewPool returns a Pool for maxCalls agent calls and maxChecks check runs.
func NewPool(maxCalls, maxChecks int) *Pool {
	return &Pool{Calls: make(chan struct{}, maxCalls), Checks: make(chan struct{}, maxChecks)}
}

// WithCheckSlot runs f while holding a check slot. It returns ctx.Err() if ctx is done before a slot is free.
func (p *Pool) WithCheckSlot(ctx context.Context, f func() error) error {
	select {
	case p.Checks <- struct{}{}:
		defer func() { <-p.Checks }()
		return f()
	case <-ctx.Done():
		return ctx.Err()
	}
}
