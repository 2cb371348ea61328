package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"
)

// host holds the paths, environment and limits that a Sandbox has detected on this machine.
type host struct {
	home     string // the user's resolved home directory; empty if there is none
	readable []string
	writable []string
	hidden   []string
	env      environment
	// restrictsNetwork and the limits come from the Options.
	restrictsNetwork       bool
	tempLimit, memoryLimit int64
	gracePeriod            time.Duration // between SIGTERM and SIGKILL
	// exposedSocket is a Unix socket that would allow a sandbox escape under landlockOnly. If it is set, that method
	// blocks all Unix sockets.
	exposedSocket string
}

func inspectHost(o Options) (host, error) {
	h := host{
		readable: listSystemDirs(), hidden: listSystemSecrets(), restrictsNetwork: !o.Off && !o.OpenNetwork,
		tempLimit: o.TempLimit, memoryLimit: o.MemoryLimit, gracePeriod: gracePeriod,
	}
	if home, err := os.UserHomeDir(); err == nil && filepath.IsAbs(home) {
		h.home, _ = resolvePath(home)
	}
	var err error
	if h.writable, err = expandWritablePaths(o); err != nil {
		return host{}, err
	}
	h.hidden = slices.Concat(h.hidden, h.listUserSecrets(), h.listAgentLogins())
	// Unix sockets can only be allowed or blocked as a whole, and a socket in sandbox.writable must stay usable.
	if !slices.ContainsFunc(h.writable, isSocket) {
		h.exposedSocket = findExposedSocket()
	}
	for _, path := range o.HiddenPaths {
		if path == "" {
			continue
		}
		if path, err = filepath.Abs(path); err != nil {
			return host{}, err
		}
		h.hidden = append(h.hidden, path)
	}

	h.env = h.inheritEnv(o.PassEnv)
	if !o.Off {
		h.env["PATH"] = filterSearchPath(h.env["PATH"], resolvePaths(h.hidden))
		h.readable = append(h.readable, h.listToolchainPaths()...)
	}
	return h, nil
}

func expandWritablePaths(o Options) ([]string, error) {
	if o.Off {
		return nil, nil
	}
	paths := slices.Clone(o.WritablePaths)
	for i, path := range paths {
		if path == "~" || strings.HasPrefix(path, "~/") {
			home, err := os.UserHomeDir()
			if err != nil {
				return nil, fmt.Errorf("sandbox.writable: cannot expand %q: %w", path, err)
			}
			paths[i] = filepath.Join(home, path[1:])
		}
		if !filepath.IsAbs(paths[i]) {
			return nil, fmt.Errorf("sandbox.writable: %q must start with / or ~/", path)
		}
		if _, err := os.Stat(paths[i]); err != nil {
			return nil, fmt.Errorf("sandbox.writable: %w; create the path, or remove the path from the list", err)
		}
	}
	return paths, nil
}

// filterSearchPath removes the hidden directories from path, a PATH value. Programs in such a directory, like a
// virtual environment in the user's checkout, would be found and then denied.
func filterSearchPath(path string, hidden []string) string {
	dirs := slices.DeleteFunc(filepath.SplitList(path), func(dir string) bool {
		resolved, _ := resolvePath(dir)
		return filepath.IsAbs(dir) && isWithinAny(resolved, hidden)
	})
	return strings.Join(dirs, string(filepath.ListSeparator))
}

func listSystemDirs() []string {
	common := []string{"/usr", "/bin", "/sbin", "/etc", "/opt", "/nix/store", "/run/current-system"}
	if runtime.GOOS == "darwin" {
		return append(common,
			"/System/Library", "/System/Cryptexes", "/System/Volumes/Preboot/Cryptexes",
			"/Library/Apple", "/Library/Developer", "/Library/Frameworks", "/Library/Java",
			"/Library/Preferences/com.apple.dt.Xcode.plist", "/Applications/Xcode.app",
			"/var/db/timezone", "/var/db/xcode_select_link", "/var/select", "/etc/resolv.conf")
	}
	return append(common,
		"/lib", "/lib32", "/lib64", "/libx32", "/sys", "/proc", "/gnu/store", "/snap",
		"/home/linuxbrew/.linuxbrew", "/var/lib/ca-certificates", "/var/cache/fontconfig",
		// These are often symlinks to other directories.
		"/etc/resolv.conf", "/etc/hosts", "/etc/localtime")
}

// listNameServicePaths returns the sockets through which the C library resolves hosts and users.
func listNameServicePaths() []string {
	return []string{
		"/run/systemd/resolve", "/run/systemd/userdb", "/var/run/nscd", "/run/avahi-daemon/socket",
		"/var/lib/sss/pipes/nss", "/var/run/mDNSResponder",
	}
}

func (h host) joinHome(names ...string) []string {
	if h.home == "" {
		return nil
	}
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(h.home, name)
	}
	return paths
}

// getEnvPaths returns the values of variables that are absolute paths. It skips /dev/null, which users set to
// disable a variable.
func getEnvPaths(variables ...string) []string {
	var paths []string
	for _, name := range variables {
		if path := os.Getenv(name); filepath.IsAbs(path) && path != os.DevNull {
			paths = append(paths, path)
		}
	}
	return paths
}
