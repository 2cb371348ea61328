// Package panichook runs a hook, which restores the terminal, before a panic terminates the process. A panic runs
// only the deferred calls of its own goroutine, not those of main.
package panichook

import "sync/atomic"

var panicHook atomic.Pointer[func()]

// SetHook sets f as the function to run when a goroutine started by Go panics.
func SetHook(f func()) { panicHook.Store(&f) }

// Go runs f in a goroutine. If f panics, it runs the hook and panics again.
func Go(f func()) {
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				if hook := panicHook.Load(); hook != nil {
					(*hook)()
				}
				panic(cause) // the stack trace still includes the original panic
			}
		}()
		f()
	}()
}
