// Package sandbox runs programs with restrictions: they can write only to granted paths, read only the system and
// its toolchains, get an allow-listed environment, reach the network only through a proxy, and leave no process
// behind.
//
// For each command, Run builds a policy and sends it to a supervisor, which is a new process of this binary. The
// supervisor sandboxes and starts the program. It kills all descendants when the program exits, on a stop request,
// or when its pipe from drover closes because drover has exited.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Options are the settings that apply to every command.
type Options struct {
	// Off disables the file system restrictions. The environment is still allow-listed, and descendants are still
	// killed.
	Off bool
	// WritablePaths is the user's sandbox.writable. A leading ~ expands to the user's home directory.
	WritablePaths []string
	// HiddenPaths are unreadable, except for the paths under them that a Command lists.
	HiddenPaths []string
	// PassEnv lists additional variables that commands inherit.
	PassEnv []string
	// OpenNetwork leaves commands on this machine's network, as Off does.
	OpenNetwork bool
	// TempLimit is the size limit in bytes of an in-memory /tmp. /dev/shm is limited to a quarter of it. 0 selects the
	// kernel's default.
	TempLimit int64
	// MemoryLimit is a command's memory limit in bytes, if LimitsMemory is true. 0 selects three quarters of physical
	// memory.
	MemoryLimit int64
}

// Command is a program with its directories and streams. Paths are absolute.
type Command struct {
	// Argv[0] is a name on PATH, an absolute path, or a path relative to Dir.
	Argv []string
	// Dir is the workspace: writable, and the working directory.
	Dir string
	// Home is an existing directory that becomes HOME. Run adds a git identity and symlinks to the user's version
	// managers.
	Home string
	// Cache is the directory for tools' caches. Without one, caches go to Home.
	Cache string
	// Mounts relocate Dir and Cache inside the sandbox.
	Mounts []Mount
	// Network defines the reachable destinations if the network is restricted. nil allows none.
	Network *Network
	// Services are started, in order, before the program. ServiceOutput receives what they print.
	Services      []Service
	ServiceOutput io.Writer
	// Env holds NAME=value entries, on top of the allow-listed environment.
	Env []string
	// ReadPaths and WritePaths are additional files or directories. Nonexistent paths are skipped.
	ReadPaths, WritePaths []string

	// Run does not wait for a read of Stdin that is blocked when the program ends.
	Stdin io.Reader
	// A failed write to Stdout or Stderr stops the program.
	Stdout, Stderr io.Writer
}

// ExitError reports that a program started and did not exit with status 0.
type ExitError struct {
	Code   int    // 128 plus the signal's number, if there was one
	Signal string // such as "SIGKILL"; empty if the program exited by itself
	// FullDirectory is /tmp or /dev/shm, if that had reached its limit.
	FullDirectory string
}

func (e *ExitError) Error() string {
	text := fmt.Sprintf("exit status %d", e.Code)
	if e.Signal != "" {
		text = "killed by " + e.Signal
	}
	if e.FullDirectory != "" {
		text += ", with " + e.FullDirectory + " full (sandbox.max_temp_mb)"
	}
	return text
}

// Sandbox runs commands. It is safe for concurrent use.
type Sandbox struct {
	options Options
	host    func() (host, error)
	method  func() (method, error)
}

// New returns a Sandbox. It inspects the host lazily, on first use.
func New(o Options) *Sandbox {
	s := &Sandbox{options: o, method: detectMethod}
	s.host = sync.OnceValues(func() (host, error) { return inspectHost(o) })
	if o.Off {
		s.method = func() (method, error) { return unconfined, nil }
	}
	return s
}

// IsOff reports whether programs run without file system restrictions.
func (s *Sandbox) IsOff() bool { return s.options.Off }

// LimitsMemory reports whether this machine lets drover enforce Options.MemoryLimit.
func (*Sandbox) LimitsMemory() bool { return findRunCgroups() != "" }

// Probe validates the options, verifies once per process that sandboxing works on this machine, and returns a short
// description of the method.
func (s *Sandbox) Probe(ctx context.Context) (description string, err error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	m, err := s.method()
	if err != nil {
		return "", err
	}
	if _, err := expandWritablePaths(s.options); err != nil {
		return "", err
	}
	if m == landlockOnly {
		if h, err := s.host(); err == nil && h.blocksUnixSockets(m) {
			return fmt.Sprintf("%s, with Unix sockets blocked because %s would allow a sandbox escape: if a check needs them, allow user namespaces", m.describe(), h.exposedSocket), nil
		}
	}
	return m.describe(), nil
}

// Run runs c and returns when the program and all its descendants have exited. The error is an *ExitError, a
// *ServiceError, ctx.Err(), or the reason that c could not be run.
func (s *Sandbox) Run(ctx context.Context, c Command) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := c.validate(); err != nil {
		return err
	}
	m, err := s.method()
	if err != nil {
		return err
	}
	h, err := s.host()
	if err != nil {
		return err
	}
	if c.Cache != "" {
		if err := os.MkdirAll(c.Cache, 0o700); err != nil {
			return fmt.Errorf("create the cache directory: %w", err)
		}
	}
	if err := h.populateHome(c.Home); err != nil {
		return fmt.Errorf("prepare the home directory: %w", err)
	}
	return h.runCommand(ctx, m, c)
}

func (c Command) validate() error {
	if len(c.Argv) == 0 || c.Argv[0] == "" {
		return errors.New("the command's Argv is empty")
	}
	paths := slices.Concat([]string{c.Dir, c.Home}, c.ReadPaths, c.WritePaths)
	if c.Cache != "" {
		paths = append(paths, c.Cache)
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			return fmt.Errorf("cannot run %s: %q is not an absolute path", c.Argv[0], path)
		}
	}
	if _, err := os.Stat(c.Dir); err != nil {
		return fmt.Errorf("cannot run %s in the workspace: %w", c.Argv[0], err)
	}
	return nil
}
