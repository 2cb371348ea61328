package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"github.com/drover/drover/internal/testenv"
)

func (f *fixture) hasABI(version int) bool {
	abi, err := ll.LandlockGetABIVersion()
	f.requireNoError(err)
	return abi >= version
}

func TestRun_DropsPrivileges(t *testing.T) {
	forEachMethod(t, func(f *fixture) {
		const none = "0000000000000000"
		f.assertOutput(`echo $(grep -E '^(Cap(Inh|Prm|Eff|Amb)|NoNewPrivs)' /proc/self/status | cut -f2)`,
			fmt.Sprint(none, " ", none, " ", none, " ", none, " 1"))
		f.assertFails(fmt.Sprintf("grep -q PATH /proc/%d/environ", os.Getpid()))
		f.assertFails("cat /proc/$PPID/environ")
		f.assertOutput(`echo $(ls /proc/self/fd)`, "0 1 2 3")
	})
}

func TestRun_DeniesSignalingOtherProcesses(t *testing.T) {
	forEachMethod(t, func(f *fixture) {
		if f.method != namespaces && !f.hasABI(6) {
			f.Skip("this kernel's Landlock does not limit signals")
		}
		other := exec.CommandContext(f.Context(), "sleep", "3600")
		f.requireNoError(other.Start())
		f.Cleanup(func() { _ = other.Wait() })
		f.assertFails(fmt.Sprintf("kill -0 %d", other.Process.Pid))
	})
}

func TestRun_RestrictsUnixSockets(t *testing.T) {
	forEachMethod(t, func(f *fixture) {
		listen := func(network, address string) string {
			listener, err := net.Listen(network, address)
			f.requireNoError(err)
			f.Cleanup(func() { listener.Close() })
			return fmt.Sprintf(`"$SELF" act dial %s '%s'`, network, listener.Addr())
		}
		if f.method == namespaces || findExposedSocket() == "" {
			f.assertSucceeds(listen("unix", f.path("state/work/s")))
		}
		if f.method == namespaces || f.hasABI(9) {
			f.assertFails(listen("unix", f.path("s")))
		}
		if f.hasABI(6) {
			f.assertFails(listen("unix", "@"+f.root))
		}
	})
}

func TestLandlockOnly_BlocksUnixSocketsIfOneIsExposed(t *testing.T) {
	forMethods(t, []method{landlockOnly}, func(f *fixture) {
		dial := func(s *Sandbox, network, address string) error {
			listener, err := net.Listen(network, address)
			f.requireNoError(err)
			defer listener.Close()
			if network == "unix" && findWritableSocket([]string{f.path("state/*"), f.path("state/work/*")}) != address {
				f.Error("the socket was not found")
			}
			c := f.command
			c.Argv[2] = fmt.Sprintf(`"$SELF" act dial %s '%s'`, network, listener.Addr())
			return s.Run(f.Context(), c)
		}
		for _, exposed := range []string{"", f.path("s")} {
			s := f.newSandbox(func(h *host) { h.exposedSocket = exposed })
			f.requireNoError(dial(s, "tcp", "127.0.0.1:0"))
			description, _ := s.Probe(f.Context())
			if err := dial(s, "unix", f.path("state/work/s")); (err != nil) != (exposed != "") || (err != nil) != strings.Contains(description, "Unix sockets") {
				f.Errorf("with %q exposed: %v, and the sandbox is %q", exposed, err, description)
			}
		}
	})
}

func TestNamespaces_ProtectModesAndTimestamps(t *testing.T) {
	forMethods(t, []method{namespaces}, func(f *fixture) {
		f.command.ReadPaths = []string{f.createFile("readable", "")}
		f.createFile("outside", "")
		f.assertFails(`chmod 600 "$ROOT/readable"`)
		f.assertFails(`touch -t 200001010000 "$ROOT/readable"`)
		f.assertFails(`chmod 600 "$ROOT/outside"`)
		f.assertOutput(`ls -A /dev/shm; echo x >/dev/shm/private; : </dev/ptmx`, "")
	})
}

func TestNamespaces_MaskSystemGitConfig(t *testing.T) {
	forMethods(t, []method{namespaces}, func(f *fixture) {
		f.assertOutput(`test ! -e /etc/gitconfig || wc -c </etc/gitconfig | sed /^0$/d`, "")
	})
}

func TestNamespaces_CleanUpWhenSupervisorIsKilled(t *testing.T) {
	forMethods(t, []method{namespaces}, func(f *fixture) {
		drover := f.startDrover(startDaemonScript + "sleep 3600")
		f.requireNoError(drover.Process.Signal(syscall.SIGSTOP))
		f.requireNoError(syscall.Kill(f.findSupervisor(drover), syscall.SIGKILL))
		f.requireNoError(drover.Process.Kill())
		testenv.WaitUntil(f.T, "the daemon has exited", f.isCleanedUp)
	})
}

func (f *fixture) findSupervisor(drover *exec.Cmd) int {
	for _, p := range listProcesses(spec{}) {
		if p.parent == drover.Process.Pid && p.session == p.pid {
			return p.pid
		}
	}
	f.Fatal("drover has no child that leads a session")
	return 0
}
