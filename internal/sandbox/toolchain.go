package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// homeTool is a path in the user's home directory that shims and wrappers use.
type homeTool struct {
	path     string
	variable string // the variable that holds the tool's path, if any
}

var homeTools = []homeTool{
	{".pyenv", "PYENV_ROOT"},
	{".rbenv", "RBENV_ROOT"},
	{".nodenv", "NODENV_ROOT"},
	{".goenv", "GOENV_ROOT"},
	{".nvm", "NVM_DIR"},
	{".volta", "VOLTA_HOME"},
	{".rustup", "RUSTUP_HOME"},
	{".sdkman", "SDKMAN_DIR"},
	{".asdf", "ASDF_DATA_DIR"},
	{".local/share/mise", "MISE_DATA_DIR"},
	{".tool-versions", ""},
	{".local/lib", ""},
}

// listToolchainPaths returns the non-system paths that the programs on PATH need to read.
func (h host) listToolchainPaths() []string {
	var paths []string
	for _, tool := range homeTools {
		paths = append(paths, h.joinHome(tool.path)...)
		paths = append(paths, h.env[tool.variable])
	}
	paths = append(paths, h.joinHome(".local/share/uv/python")...)
	for _, name := range pathVariables {
		paths = append(paths, filepath.SplitList(h.env[name])...)
	}
	system := resolvePaths(listSystemDirs())
	for _, dir := range filepath.SplitList(h.env["PATH"]) {
		if filepath.IsAbs(dir) && !isSharedDir(dir) {
			paths = append(paths, dir)
			resolved, _ := resolvePath(dir)
			paths = append(paths, h.listPrefixPaths(resolved)...)
			paths = append(paths, h.listSymlinkTargets(resolved, system)...)
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !filepath.IsAbs(path) || !exists(path) })
	slices.Sort(paths)
	return slices.Compact(paths)
}

// listSymlinkTargets returns the symlinks in dir that point to executables, and their installation paths.
func (h host) listSymlinkTargets(dir string, system []string) []string {
	if slices.Contains([]string{"/usr/bin", "/usr/sbin", "/bin", "/sbin"}, dir) {
		return nil // these contain many symlinks, all to system paths
	}
	var paths []string
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() != fs.ModeSymlink {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		target, _ := resolvePath(path)
		if isWithinAny(target, system) || isWithin(target, dir) {
			continue
		}
		if info, err := os.Stat(target); err == nil && isExecutable(info) {
			paths = append(append(paths, path), h.listInstallationPaths(path)...)
		}
	}
	return paths
}

// listInstallationPaths returns the paths of the installation that program belongs to.
func (h host) listInstallationPaths(program string) []string {
	target, _ := resolvePath(program)
	if before, _, ok := strings.Cut(target, "/node_modules/"); ok {
		return []string{before + "/node_modules"}
	}
	// A virtual environment's python is a link to another installation, and needs both.
	dir, _ := resolvePath(filepath.Dir(program))
	return append(h.listPrefixPaths(dir), h.listPrefixPaths(filepath.Dir(target))...)
}

// listPrefixPaths returns the installation paths for dir, a directory of executables. The parent directory may be a
// user's project, so it is granted entirely only if it contains a toolchain marker.
func (h host) listPrefixPaths(dir string) []string {
	prefix := filepath.Dir(dir)
	if !slices.Contains([]string{"bin", "sbin", "shims", "condabin"}, filepath.Base(dir)) ||
		isSharedDir(prefix) || slices.Contains(h.joinHome(".", ".local"), prefix) {
		return nil
	}
	if exists(filepath.Join(prefix, "pyvenv.cfg")) {
		python, _ := resolvePath(filepath.Join(dir, "python"))
		if base := filepath.Dir(python); !exists(filepath.Join(base, "../pyvenv.cfg")) {
			return append(h.listPrefixPaths(base), prefix, filepath.Join(dir, "python"))
		}
		return []string{prefix}
	}
	for _, marker := range []string{"shims", "conda-meta", "pkg/tool", "lib/modules", "lib/rustlib", "bin/m2.conf"} {
		if exists(filepath.Join(prefix, marker)) {
			return []string{prefix}
		}
	}
	paths := []string{dir}
	for _, name := range []string{"lib", "lib64", "libexec", "include", "share"} {
		paths = append(paths, filepath.Join(prefix, name))
	}
	return paths
}

// isSharedDir reports whether dir contains files of all users, and so is not a toolchain.
func isSharedDir(dir string) bool {
	dir, _ = resolvePath(dir)
	return slices.Contains([]string{"/", "/home", "/Users", "/tmp", "/private/tmp", "/var/tmp"}, dir)
}
