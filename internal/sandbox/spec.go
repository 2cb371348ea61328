package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// supervisorName is the argv[0] that marks a process as a supervisor.
const supervisorName = "drover-supervisor"

// Every call and check re-executes this binary as its supervisor. Running the supervisor in init instead of main
// skips the initialization of all later packages.
func init() { //nolint:gochecknoinits // as explained above
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		os.Exit(supervise())
	}
}

// spec is what drover sends to a supervisor.
type spec struct {
	Method  method
	Program string
	Argv    []string
	Env     []string
	Dir     string
	Temp    string // a directory that the supervisor creates and removes; empty for none
	Policy  policy
	// NoUnixSockets applies only to landlockOnly: see host.exposedSocket.
	NoUnixSockets bool
	Network       *networkSpec // nil if the network is unrestricted
	Services      []Service
	TempLimit     int64
	MemoryLimit   int64
	GracePeriod   time.Duration // between SIGTERM and SIGKILL
}

// A supervisor's descriptors 3 to 5 are the program's streams. The following descriptors come next.
const (
	serviceOutputDescriptor = 6
	controlDescriptor       = 7
)

// exitReport is the result that a supervisor sends after every descendant has exited.
type exitReport struct {
	Exit    ExitError
	Stopped bool   // the program was stopped on request
	Failure string // why the program did not start
	Errno   syscall.Errno
	Service *ServiceError
}

func (r exitReport) toError() error {
	switch {
	case r.Service != nil:
		return r.Service
	case r.Failure != "":
		return startError{r}
	case r.Exit != ExitError{}:
		return &r.Exit
	}
	return nil
}

type startError struct{ exitReport }

func (e startError) Error() string { return e.Failure }
func (e startError) Unwrap() error { return e.Errno }

func (h host) runCommand(ctx context.Context, m method, c Command) error {
	s := spec{
		Method: m, Argv: c.Argv, Dir: c.visiblePath(c.Dir), NoUnixSockets: h.blocksUnixSockets(m), Services: c.Services,
		TempLimit: h.tempLimit, MemoryLimit: h.memoryLimit, GracePeriod: h.gracePeriod,
	}
	if err := prepareMounts(m, c.Mounts); err != nil {
		return err
	}
	temp := "/tmp"
	if m != namespaces {
		temp = generateTempPath()
		s.Temp = temp
	}
	env := h.buildEnv(c, temp)
	var control *os.File
	if h.restrictsNetwork {
		server, err := serveNetwork(cmp.Or(c.Network, &Network{Gateway: closedGateway{}}), m == namespaces)
		if err != nil {
			return err
		}
		defer server.close()
		s.Network, control = &server.spec, server.supervisorEnd
		env.useProxy(server.spec.ProxyPort)
		env.useToolProxies(server.spec.ProxyPort)
	}
	s.Env = env.toEntries()
	var err error
	if s.Program, err = findProgram(c.Argv[0], c.Dir, env["PATH"]); err != nil {
		return err
	}
	if m != unconfined {
		s.Policy = h.buildPolicy(c, s)
	}
	if relative, ok := strings.CutPrefix(s.Program, c.Dir+"/"); ok {
		s.Program = filepath.Join(s.Dir, relative)
	}
	return launchSupervisor(ctx, s, c, control)
}

func (h host) blocksUnixSockets(m method) bool { return m == landlockOnly && h.exposedSocket != "" }

// generateTempPath returns a random path for a private temporary directory. The path is short because programs
// create sockets under it, and socket paths are limited to about 100 bytes.
func generateTempPath() string {
	base := os.TempDir()
	if len(base) > 32 || !filepath.IsAbs(base) {
		base = "/tmp"
	}
	base, _ = resolvePath(base)
	return filepath.Join(base, "drover-"+rand.Text()[:10])
}

// findProgram searches the command's PATH, where exec.LookPath would search drover's.
func findProgram(name, dir, path string) (string, error) {
	if filepath.IsAbs(name) {
		return name, nil
	}
	if strings.Contains(name, "/") {
		return filepath.Join(dir, name), nil
	}
	for _, searchDir := range filepath.SplitList(path) {
		if !filepath.IsAbs(searchDir) {
			searchDir = filepath.Join(dir, searchDir)
		}
		if program, err := exec.LookPath(filepath.Join(searchDir, name)); err == nil {
			return program, nil
		}
	}
	return "", fmt.Errorf("cannot start %s: %w", name, exec.ErrNotFound)
}
