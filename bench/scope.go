package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	"github.com/drover/drover/internal/sandbox"
)

// resourceScope owns the benchmark's directories and processes. It implements the subset of testing.TB that the fake
// forges use, and any failure exits the program.
type resourceScope struct {
	testing.TB
	ctx      context.Context
	cancel   context.CancelFunc
	root     string
	keep     bool
	children sync.WaitGroup
	failOnce sync.Once
}

func newResourceScope(keep bool) *resourceScope {
	s := &resourceScope{keep: keep}
	s.ctx, s.cancel = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	s.root, err = os.MkdirTemp("", "drover-bench-")
	s.requireNoError(err)
	return s
}

func (s *resourceScope) close() {
	s.cancel()
	s.children.Wait()
	if s.keep {
		fmt.Println("\nKept", s.root)
	} else if err := sandbox.RemoveAll(s.root); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
	}
}

func (s *resourceScope) Fatalf(format string, args ...any) {
	s.failOnce.Do(func() {
		if s.ctx.Err() != nil {
			format, args = "interrupted", nil
		}
		fmt.Fprintf(os.Stderr, "bench: "+format+"\n", args...)
		s.close()
		os.Exit(1)
	})
}

func (s *resourceScope) Fatal(args ...any)                 { s.Fatalf("%s", fmt.Sprint(args...)) }
func (s *resourceScope) Errorf(format string, args ...any) { s.Fatalf(format, args...) }
func (s *resourceScope) Skipf(format string, args ...any)  { s.Fatalf(format, args...) }
func (s *resourceScope) Context() context.Context          { return s.ctx }
func (s *resourceScope) Helper()                           {}

// Cleanup is a no-op: the fake forges' resources are released when the program exits.
func (s *resourceScope) Cleanup(func()) {}

func (s *resourceScope) TempDir() string {
	dir, err := os.MkdirTemp(s.root, "")
	s.requireNoError(err)
	return dir
}

func (s *resourceScope) requireNoError(err error) {
	if err != nil {
		s.Fatal(err)
	}
}

func (s *resourceScope) writeFile(path, text string) {
	s.requireNoError(os.MkdirAll(filepath.Dir(path), 0o755))
	s.requireNoError(os.WriteFile(path, []byte(text), 0o755))
}

func (s *resourceScope) readFile(path string) string {
	data, err := os.ReadFile(path)
	s.requireNoError(err)
	return string(data)
}
