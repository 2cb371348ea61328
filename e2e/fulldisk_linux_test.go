package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/drover/drover/internal/testenv"
)

// isolateMountTest reruns the test in a new mount namespace, and returns true only inside that namespace.
func isolateMountTest(t *testing.T) bool {
	const namespaceEnvVar = "DROVER_TEST_OWN_MOUNTS"
	if os.Getenv(namespaceEnvVar) != "" {
		return true
	}
	t.Parallel()
	cmd := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
	cmd.Env, cmd.SysProcAttr = append(os.Environ(), namespaceEnvVar+"=1"), &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
	if attr, uid, gid := cmd.SysProcAttr, os.Geteuid(), os.Getegid(); uid != 0 {
		attr.Cloneflags, attr.AmbientCaps = unix.CLONE_NEWUSER, []uintptr{unix.CAP_SYS_ADMIN}
		attr.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attr.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
	}
	out, err := cmd.CombinedOutput()
	if _, isExitError := errors.AsType[*exec.ExitError](err); isExitError {
		t.Errorf("in the mount namespace: %v\n%s", err, out)
	} else if err != nil {
		testenv.SkipMissing(t, "mount namespaces: %v", err)
	}
	return false
}

// mountSmallStateDisk mounts a 40 MiB tmpfs on the state directory. fillDisk fills it until freeBytes remain, and
// freeDisk undoes fillDisk.
func (fx *fixture) mountSmallStateDisk() (fillDisk func(freeBytes int64), freeDisk func()) {
	fx.requireNoError(os.Mkdir(fx.stateDir, 0o700))
	fx.requireNoError(unix.Mount("tmpfs", fx.stateDir, "tmpfs", 0, "size=40m"))
	fx.t.Cleanup(func() { _ = unix.Unmount(fx.stateDir, unix.MNT_DETACH) })
	fillerPath := filepath.Join(fx.stateDir, "filler")
	return func(freeBytes int64) {
		if err := os.WriteFile(fillerPath, make([]byte, 40<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			fx.t.Fatalf("got %v, expected ENOSPC", err)
		}
		info, err := os.Stat(fillerPath)
		fx.requireNoError(err)
		fx.requireNoError(os.Truncate(fillerPath, info.Size()-freeBytes))
	}, func() { fx.requireNoError(os.Remove(fillerPath)) }
}

func TestFullDisk_IsReportedWithoutFailingIssue(t *testing.T) {
	if !isolateMountTest(t) {
		return
	}
	const diskFullMessage = "no space left on device"
	fx := newLocalFixture(t)
	fillDisk, freeDisk := fx.mountSmallStateDisk()
	n := fx.addReadyIssue("Task", "")
	fx.setAgentScript("reviewer", `test -e fixed.txt || finding "It needs a fix."`)
	fx.setAgentScript("fixer", "echo fixed >fixed.txt; "+fx.buildBlockOnceScript("fixer", 1))
	fx.setConfig("workspace.checks", fmt.Sprintf("[%q]", "test -e fixed.txt || exit 0; "+fx.buildBlockOnceScript("check", 1)))
	fillDiskDuring := func(checkpoint string, freeBytes int64) {
		pickup := fx.startDrover("pickup")
		fx.waitForCheckpoint(checkpoint)
		fillDisk(freeBytes)
		fx.signalCheckpoint(checkpoint + "-resumed")
		pickup.assertExitCode(1).assertOutput(diskFullMessage, fx.stateDir)
		fx.assertLabels(n, "in-progress")
	}

	fillDiskDuring("fixer", 0)
	fx.runDrover(1, "pickup").assertOutput(diskFullMessage, fx.stateDir)
	freeDisk()
	fillDiskDuring("check", 1<<20)
	freeDisk()
	fx.runDrover(0, "pickup")

	fx.assertReadyPullRequest(n, "main", "fixed.txt", "issue-1.txt")
	fx.assertCallCount("implementer", 1)
	fx.assertCallCount("fixer", 2)
}
