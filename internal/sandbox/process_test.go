//go:build unix

package sandbox

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/egress"
	"github.com/drover/drover/internal/testenv"
)

const startDaemonScript = `(nohup "$SELF" act linger &); until test -s ready; do sleep 0.01; done; `

func (f *fixture) isDaemonReady() bool {
	text, _ := os.ReadFile(f.path("state/work/ready"))
	return len(text) > 0
}

func (f *fixture) isCleanedUp() bool {
	lock := flock.New(f.path("state/work/lock"))
	defer lock.Close()
	free, err := lock.TryLock()
	f.requireNoError(err)
	temp, err := os.ReadFile(f.path("state/work/ready"))
	f.requireNoError(err)
	return free && (f.method == namespaces || !exists(string(temp)))
}

// startDrover starts a process that runs script and the service commands in the sandbox, and waits for a daemon to be ready.
func (f *fixture) startDrover(script string, services ...string) *exec.Cmd {
	self, err := os.Executable()
	f.requireNoError(err)
	drover := exec.CommandContext(f.Context(), self, "act", "drover", strconv.Itoa(int(f.method)), f.command.Dir, f.command.Home, script)
	drover.Args = append(drover.Args, services...)
	f.requireNoError(drover.Start())
	f.Cleanup(func() { _ = drover.Wait() })
	testenv.WaitUntil(f.T, "the daemon is ready", f.isDaemonReady)
	return drover
}

func TestRun_KillsDescendantsOnProgramExit(t *testing.T) {
	forEachMethodAndOff(t, func(f *fixture) {
		f.assertSucceeds(`mkdir -p "$TMPDIR/a/b"; chmod 0 "$TMPDIR/a"; ` + startDaemonScript)
		if !f.isCleanedUp() {
			f.Error("the daemon or the temporary directory still exists")
		}
	})
}

// cancelWhenReady runs script, cancels it once a helper process is ready, and waits for Run to return.
func (f *fixture) cancelWhenReady(script string) {
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	result := make(chan error, 1)
	go func() {
		_, err := f.runCommand(ctx, "sh", "-c", script)
		result <- err
	}()
	testenv.WaitUntil(f.T, "the helper process is ready", func() bool { return f.isDaemonReady() || len(result) > 0 })
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		f.Errorf("got %v, expected context.Canceled", err)
	}
}

func TestRun_SendsSIGTERMToDescendantsOnCancel(t *testing.T) {
	forEachMethodAndOff(t, func(f *fixture) {
		f.gracePeriod = unreachedTimeout
		f.cancelWhenReady(`"$SELF" act await-sigterm; true`)
		if !exists(f.path("state/work/terminated")) {
			f.Error("the descendant did not handle a SIGTERM")
		}
	})
}

func TestRun_SendsSIGKILLAfterGracePeriod(t *testing.T) {
	forEachMethodAndOff(t, func(f *fixture) {
		f.gracePeriod = time.Millisecond
		f.cancelWhenReady(`trap '' TERM; ` + startDaemonScript + `sleep 3600`)
		if !f.isCleanedUp() {
			f.Error("the daemon or the temporary directory still exists")
		}
	})
}

func TestRun_KillsServicesWhenDroverIsKilled(t *testing.T) {
	forEachMethod(t, func(f *fixture) {
		f.requireNoError(f.startDrover("sleep 3600", `"$SELF" act linger &`).Process.Kill())
		testenv.WaitUntil(f.T, "the service has exited", f.isCleanedUp)
	})
}

func TestOutputPipe_ReturnsBufferedDataAfterDeadline(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer closeAll([]*os.File{reader, writer})
	_, err = writer.WriteString("result")
	if err := errors.Join(err, reader.SetReadDeadline(time.Unix(1, 0))); err != nil {
		t.Fatal(err)
	}
	if actual, err := io.ReadAll(outputPipe{reader, new(atomic.Bool)}); string(actual) != "result" || err != nil {
		t.Errorf("got %q and %v, expected the buffered data", actual, err)
	}
}

func TestRun_KillsDescendantsWhenDroverIsKilled(t *testing.T) {
	forEachMethodAndOff(t, func(f *fixture) {
		f.requireNoError(f.startDrover(startDaemonScript + "sleep 3600").Process.Kill())
		testenv.WaitUntil(f.T, "the daemon has exited", f.isCleanedUp)
	})
}

func TestRun_ReportsExitAndStartErrors(t *testing.T) {
	forEachMethodAndOff(t, func(f *fixture) {
		for script, expected := range map[string]ExitError{
			"exit 7":        {Code: 7},
			"kill -KILL $$": {Code: 137, Signal: "SIGKILL"},
			"kill -TERM 0":  {Code: 143, Signal: "SIGTERM"},
		} {
			_, err := f.runScript(script)
			if actual, ok := errors.AsType[*ExitError](err); !ok || *actual != expected {
				f.Errorf("%s: got %v, expected %v", script, err, expected)
			}
		}
		f.requireNoError(os.WriteFile(f.path("state/work/text"), nil, 0o600))
		for program, expected := range map[string]error{
			"no-such-program": exec.ErrNotFound, "./missing": fs.ErrNotExist, "./text": fs.ErrPermission,
		} {
			if _, err := f.runCommand(f.Context(), program); !errors.Is(err, expected) || !strings.Contains(err.Error(), program) {
				f.Errorf("%s: got %v, expected %v", program, err, expected)
			}
		}
	})
}

func TestRun_ForwardsStandardStreams(t *testing.T) {
	forEachMethodAndOff(t, func(f *fixture) {
		s := newSandboxWithMethod(f.method, f.options)
		input := strings.Repeat("0123456789", 100_000)
		var stdout, stderr strings.Builder
		c := newShellCommand(f.command.Dir, f.command.Home, "cat; echo done >&2")
		c.Stdin, c.Stdout, c.Stderr = strings.NewReader(input), &stdout, &stderr
		f.requireNoError(s.Run(f.Context(), c))
		if stdout.String() != input || stderr.String() != "done\n" {
			f.Errorf("got %d bytes and %q", stdout.Len(), stderr.String())
		}

		blockedReader, closed := io.Pipe()
		defer blockedReader.Close()
		c.Argv, c.Stdin = []string{"true"}, blockedReader
		f.requireNoError(s.Run(f.Context(), c))

		closed.Close()
		c.Argv, c.Stdout = []string{"yes"}, closed
		if err := s.Run(f.Context(), c); !errors.Is(err, io.ErrClosedPipe) {
			f.Errorf("got %v, expected the writer's error", err)
		}
	})
}

func TestRun_SupportsConcurrentCommands(t *testing.T) {
	testenv.SkipIfShort(t)
	forEachMethod(t, func(f *fixture) {
		s := newSandboxWithMethod(f.method, f.options)
		var group errgroup.Group
		for range 16 {
			group.Go(func() error {
				return s.Run(f.Context(), newShellCommand(f.command.Dir, f.command.Home, `mkdir "$TMPDIR/mine" && echo >>count`))
			})
		}
		f.requireNoError(group.Wait())
		f.assertOutput("echo $(wc -l <count)", "16")
	})
}

func BenchmarkRun(b *testing.B) {
	for _, m := range append(listMethods(), unconfined) {
		for network, options := range map[string]Options{"open": {OpenNetwork: true}, "restricted": {}} {
			b.Run(m.describe()+"/"+network, func(b *testing.B) {
				s, c := newSandboxWithMethod(m, options), Command{Argv: []string{"true"}, Dir: b.TempDir(), Home: b.TempDir()}
				proxy := egress.NewProxy(egress.Options{})
				defer proxy.Close()
				for b.Loop() {
					c.Network = &Network{Gateway: proxy}
					if err := s.Run(b.Context(), c); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func BenchmarkProbe(b *testing.B) {
	for b.Loop() {
		if _, err := findWorkingMethod(listMethods()); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkInspectHost(b *testing.B) {
	for b.Loop() {
		if _, err := inspectHost(Options{}); err != nil {
			b.Fatal(err)
		}
	}
}
