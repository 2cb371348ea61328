package sandbox

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/testenv"
)

// listenTCP starts a server outside the sandbox, and returns a script that connects to it.
func (f *fixture) listenTCP(address string) (dialScript string) {
	listener, err := net.Listen("tcp", address)
	f.requireNoError(err)
	f.Cleanup(func() { listener.Close() })
	return fmt.Sprintf(`"$SELF" act dial tcp %s`, listener.Addr())
}

func TestNetwork_IsPrivateUnlessOpen(t *testing.T) {
	if !testenv.RunInLoopbackNamespace(t) {
		return
	}
	forMethods(t, []method{namespaces}, func(f *fixture) {
		dial := f.listenTCP("127.0.0.1:0")
		f.Setenv("HTTPS_PROXY", "http://user:password@127.0.0.1:1")
		f.assertFails(dial)
		f.assertOutput(`echo $HTTPS_PROXY $https_proxy`, "http://127.0.0.1:31280 http://127.0.0.1:31280")
		f.options.OpenNetwork = true
		f.assertSucceeds(dial)
	})
}

func TestNetwork_LandlockOnlyBlocksPrivilegedPorts(t *testing.T) {
	testenv.SkipIfShort(t)
	if !testenv.RunInLoopbackNamespace(t) {
		return
	}
	forMethods(t, []method{landlockOnly}, func(f *fixture) {
		listener, err := net.Listen("tcp", "127.0.0.1:443")
		if err != nil || !f.hasABI(4) {
			f.Skipf("it needs root and Landlock's ABI 4: %v", err)
		}
		defer listener.Close()
		f.options.OpenNetwork = false
		f.assertFails(`"$SELF" act dial tcp 127.0.0.1:443`)
		f.assertSucceeds(f.listenTCP("127.0.0.1:0"))
	})
}

func TestNetwork_ConcurrentCommandsListenOnTheSamePort(t *testing.T) {
	forMethods(t, []method{namespaces}, func(f *fixture) {
		s := newSandboxWithMethod(f.method, f.options)
		group, ctx := errgroup.WithContext(f.Context())
		for _, name := range []string{"first", "second", "third"} {
			// No command exits before all three services listen.
			c := newShellCommand(f.command.Dir, f.command.Home, `until test -e first -a -e second -a -e third; do sleep 0.01; done; "$SELF" act dial tcp 127.0.0.1:5432`)
			c.Services = []Service{{Name: "db", Command: `"$SELF" act listen 127.0.0.1:5432 ` + name, ReadyCommand: "test -e " + name, ReadyTimeout: unreachedTimeout}}
			group.Go(func() error { return s.Run(ctx, c) })
		}
		f.requireNoError(group.Wait())
	})
}

func TestTempLimit_BoundsTmpAndSharedMemory(t *testing.T) {
	forMethods(t, []method{namespaces}, func(f *fixture) {
		f.options.TempLimit = 8 << 20
		f.assertSucceeds(`head -c 7M /dev/zero >/tmp/a; head -c 1M /dev/zero >/dev/shm/a`)
		for dir, size := range map[string]string{"/tmp": "9M", "/dev/shm": "3M"} {
			if _, err := f.runScript("head -c " + size + " /dev/zero >" + dir + "/a"); !strings.Contains(fmt.Sprint(err), dir+" full (sandbox.max_temp_mb)") {
				f.Errorf("writing %s to %s: got %v", size, dir, err)
			}
		}
	})
}

func TestServices_AreReadyInOrderBeforeTheProgram(t *testing.T) {
	forEachMethodAndOff(t, func(f *fixture) {
		var output strings.Builder
		f.command.ServiceOutput, f.command.Services = &output, []Service{
			{Name: "foreground", Command: "echo starting; sleep 0.05; touch first; exec sleep 3600", ReadyCommand: "test -e first", ReadyTimeout: unreachedTimeout},
			{Name: "daemon", Command: `test -e first && { "$SELF" act linger & }`, ReadyCommand: "test -e ready", ReadyTimeout: unreachedTimeout},
		}
		f.assertOutput(`ls first ready | xargs`, "first ready")
		if output.String() != "starting\n" {
			f.Errorf("the services printed %q", output.String())
		}
		f.command.Services = nil
		f.assertSucceeds(`flock --nonblock lock true`) // the daemon has ended
	})
}

func TestServices_CrashIsReportedWhenProgramFails(t *testing.T) {
	forEachMethod(t, func(f *fixture) {
		f.command.Services = []Service{{Name: "db", Command: `cd "$TMPDIR"; echo $$ >pid; until test -e crash; do sleep 0.01; done; exit 3`, ReadyCommand: `test -s "$TMPDIR/pid"`, ReadyTimeout: unreachedTimeout}}
		const crashService = `pid=$(cat "$TMPDIR/pid"); touch "$TMPDIR/crash"; while test -e /proc/$pid; do sleep 0.01; done; `
		f.assertSucceeds(crashService + "true")
		f.assertFails("false")
		if _, err := f.runScript(crashService + "false"); fmt.Sprint(err) != "the service db failed: exit status 3" {
			f.Errorf("got %v", err)
		}
	})
}

func TestServices_StartupFailurePreventsProgramStart(t *testing.T) {
	testenv.SkipIfShort(t)
	forEachMethod(t, func(f *fixture) {
		for expected, service := range map[string]Service{
			"exit status 7":             {Name: "db", Command: "exit 7", ReadyCommand: "false", ReadyTimeout: unreachedTimeout},
			"services.db.ready_timeout": {Name: "db", Command: "sleep 3600", ReadyCommand: "false", ReadyTimeout: 50 * time.Millisecond},
			"succeeds without it":       {Name: "db", Command: "sleep 3600", ReadyCommand: "true", ReadyTimeout: unreachedTimeout},
			"exit status 127":           {Name: "db", Command: "sleep 3600", ReadyCommand: "absent-program", ReadyTimeout: unreachedTimeout},
			"within 100ms":              {Name: "db", Command: "sleep 3600", ReadyCommand: "sleep 3600", ReadyTimeout: 100 * time.Millisecond},
		} {
			f.command.Services = []Service{service}
			output, err := f.runScript("echo started")
			if failure, ok := errors.AsType[*ServiceError](err); !ok || !strings.Contains(failure.Error(), expected) || output != "" {
				f.Errorf("got %v and the output %q, expected a ServiceError with %q", err, output, expected)
			}
		}
	})
}
