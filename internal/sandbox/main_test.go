//go:build unix

package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gofrs/flock"

	"github.com/drover/drover/internal/testenv"
)

// unreachedTimeout is longer than any test.
const unreachedTimeout = time.Hour

func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "act" {
		if err := runHelperProcess(os.Args[2], os.Args[3:]); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		os.Exit(0)
	}
	os.Exit(m.Run())
}

// runHelperProcess makes the test binary act as a helper program inside or outside the sandbox.
func runHelperProcess(role string, args []string) error {
	switch role {
	case "linger": // a daemon that locks the file "lock" until it exits
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP)
		if _, err := syscall.Setsid(); err != nil {
			return err
		}
		lock := flock.New("lock")
		defer lock.Close()
		if err := lock.Lock(); err != nil {
			return err
		}
		if err := os.WriteFile("ready", []byte(os.TempDir()), 0o600); err != nil {
			return err
		}
		time.Sleep(unreachedTimeout)
	case "await-sigterm":
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGTERM)
		if err := os.WriteFile("ready", []byte(os.TempDir()), 0o600); err != nil {
			return err
		}
		<-signals
		return os.WriteFile("terminated", nil, 0o600)
	case "listen": // creates the file args[1] once it has the port
		listener, err := net.Listen("tcp", args[0])
		if err != nil {
			return err
		}
		defer listener.Close()
		if err := os.WriteFile(args[1], nil, 0o600); err != nil {
			return err
		}
		time.Sleep(unreachedTimeout)
	case "dial":
		conn, err := net.Dial(args[0], args[1])
		if err != nil {
			return err
		}
		return conn.Close()
	case "drover":
		m, _ := strconv.Atoi(args[0])
		c := newShellCommand(args[1], args[2], args[3])
		for _, command := range args[4:] {
			c.Services = append(c.Services, Service{Name: "daemon", Command: command})
		}
		return newSandboxWithMethod(method(m), newOptions(method(m))).Run(context.Background(), c)
	}
	return nil
}

// newOptions leaves the network open under landlockOnly, where restricting it costs twenty times the rest of a run.
func newOptions(m method) Options { return Options{OpenNetwork: m == landlockOnly} }

func newSandboxWithMethod(m method, o Options) *Sandbox {
	o.Off = m == unconfined
	s := New(o)
	s.method = func() (method, error) { return m, nil }
	return s
}

// newShellCommand returns a Command that runs script with $SELF set to the test binary.
func newShellCommand(dir, home, script string) Command {
	self, _ := os.Executable()
	return Command{
		Argv: []string{"sh", "-c", script}, Dir: dir, Home: home,
		Env: []string{"SELF=" + self}, ReadPaths: []string{self},
	}
}

// fixture is a temporary directory with a workspace, a home, a cache and the test's files.
type fixture struct {
	*testing.T
	method      method
	root        string
	options     Options
	command     Command
	gracePeriod time.Duration
}

func forEachMethod(t *testing.T, test func(*fixture)) { forMethods(t, listMethods(), test) }

func forEachMethodAndOff(t *testing.T, test func(*fixture)) {
	forMethods(t, append(listMethods(), unconfined), test)
}

// selfTestErrors caches the result of runSelfTest for each method.
var selfTestErrors = sync.OnceValue(func() map[method]error {
	results := map[method]error{}
	for _, m := range listMethods() {
		results[m] = runSelfTest(m)
	}
	return results
})

func forMethods(t *testing.T, all []method, test func(*fixture)) {
	for _, m := range all {
		t.Run([]string{"off", "namespaces", "landlock", "seatbelt"}[m], func(t *testing.T) {
			if m != all[0] {
				testenv.SkipIfShort(t)
			}
			if err := selfTestErrors()[m]; err != nil {
				testenv.SkipMissing(t, "%s: %v", m.describe(), err)
			}
			root, _ := resolvePath(t.TempDir())
			f := &fixture{T: t, method: m, root: root, options: newOptions(m), gracePeriod: gracePeriod}
			f.command = newShellCommand(f.createDir("state/work"), f.createDir("state/home"), "")
			f.command.Cache = f.path("state/cache")
			f.options.HiddenPaths = []string{f.path("state")}
			test(f)
		})
	}
}

func (f *fixture) requireNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f *fixture) createDir(name string) string {
	f.requireNoError(os.MkdirAll(f.path(name), 0o755))
	return f.path(name)
}

func (f *fixture) createFile(name, content string) string {
	f.createDir(filepath.Dir(name))
	f.requireNoError(os.WriteFile(f.path(name), []byte(content), 0o755))
	return f.path(name)
}

func (f *fixture) createSymlink(name, target string) string {
	f.createDir(filepath.Dir(name))
	f.requireNoError(os.Symlink(target, f.path(name)))
	return f.path(name)
}

func (f *fixture) prependToPath(names ...string) {
	for _, name := range names {
		f.Setenv("PATH", f.path(name)+":"+os.Getenv("PATH"))
	}
}

func (f *fixture) runCommand(ctx context.Context, argv ...string) (string, error) {
	var output strings.Builder
	c := f.command
	c.Argv, c.Stdout, c.Stderr = argv, &output, &output
	err := f.newSandbox(func(h *host) { h.gracePeriod = f.gracePeriod }).Run(ctx, c)
	return output.String(), err
}

// newSandbox returns a Sandbox whose detected host is changed by modify.
func (f *fixture) newSandbox(modify func(*host)) *Sandbox {
	s := newSandboxWithMethod(f.method, f.options)
	h, err := s.host()
	modify(&h)
	s.host = func() (host, error) { return h, err }
	return s
}

// assertSucceeds runs script with $ROOT set to f.root, asserts that it succeeds, and returns its output.
func (f *fixture) assertSucceeds(script string) string {
	f.Helper()
	output, err := f.runScript(script)
	if err != nil {
		f.Fatalf("%s: %v\n%s", script, err, output)
	}
	return strings.TrimSpace(output)
}

func (f *fixture) assertFails(script string) {
	f.Helper()
	output, err := f.runScript(script)
	if _, exited := err.(*ExitError); !exited { //nolint:errorlint // Run returns it unwrapped
		f.Errorf("%s: got %v, expected an ExitError\n%s", script, err, output)
	}
}

func (f *fixture) runScript(script string) (string, error) {
	return f.runCommand(f.Context(), "sh", "-ec", "ROOT=$0\n"+script, f.root)
}

func (f *fixture) assertOutput(script, expected string) {
	f.Helper()
	if actual := f.assertSucceeds(script); actual != expected {
		f.Errorf("%s: got the output %q, expected %q", script, actual, expected)
	}
}
