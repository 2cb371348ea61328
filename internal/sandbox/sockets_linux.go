package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"unsafe"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// findExposedSocket returns a Unix socket that landlockOnly cannot block on this kernel, and whose server would run
// operations outside the sandbox, or "". It does not connect to any socket.
func findExposedSocket() string {
	if abi, _ := ll.LandlockGetABIVersion(); abi >= 9 {
		return ""
	}
	patterns := append(getEnvPaths("SSH_AUTH_SOCK"),
		"/run/*.sock", "/var/run/*.sock", "/run/containerd/*.sock", "/run/podman/*.sock", "/run/libvirt/*-sock", "/run/systemd/private",
		"/var/snap/lxd/common/lxd/unix.socket", "/var/lib/incus/unix.socket", fmt.Sprintf("/tmp/tmux-%d/*", os.Geteuid()))
	for _, dir := range append(getEnvPaths("XDG_RUNTIME_DIR"), fmt.Sprint("/run/user/", os.Geteuid())) {
		patterns = append(patterns, dir+"/*", dir+"/*/*")
	}
	return findWritableSocket(patterns)
}

func findWritableSocket(patterns []string) string {
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern) // a bad pattern matches nothing
		if i := slices.IndexFunc(paths, func(path string) bool { return isSocket(path) && unix.Access(path, unix.W_OK) == nil }); i >= 0 {
			return paths[i]
		}
	}
	return ""
}

// blockUnixSockets prevents the calling thread and its child processes from creating Unix sockets, except socket
// pairs. A seccomp filter cannot inspect the path of a connection.
func blockUnixSockets() error {
	arch, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return fmt.Errorf("cannot block Unix sockets on %s", runtime.GOARCH)
	}
	// The offsets in struct seccomp_data, and the first x32 syscall number.
	const number, architecture, firstArgument, x32 = 0, 4, 16, 1 << 30
	code, err := bpf.Assemble([]bpf.Instruction{
		// Other syscall ABIs and io_uring can create sockets without SYS_SOCKET.
		bpf.LoadAbsolute{Off: architecture, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: arch, SkipTrue: 8},
		bpf.LoadAbsolute{Off: number, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpGreaterOrEqual, Val: x32, SkipTrue: 6},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.SYS_IO_URING_SETUP, SkipTrue: 5},
		bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: unix.SYS_SOCKET, SkipTrue: 2},
		bpf.LoadAbsolute{Off: firstArgument, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.AF_UNIX, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW},
		bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.EACCES)},
		bpf.RetConstant{Val: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
	})
	if err != nil {
		return err
	}
	filter := make([]unix.SockFilter, len(code))
	for i, c := range code {
		filter[i] = unix.SockFilter{Code: c.Op, Jt: c.Jt, Jf: c.Jf, K: c.K}
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return fmt.Errorf("block Unix sockets with seccomp: %w", errno)
	}
	return nil
}
