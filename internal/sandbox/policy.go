package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// access is the permission level of a grant, in increasing order.
type access int

const (
	accessList    access = iota // list directory entries
	accessRead                  // also read and execute files
	accessConnect               // also connect to sockets
	accessDevice                // read, write and control devices
	accessWrite                 // all operations except creating devices
)

// grant allows Access to Path and everything under it. Path contains no symlink.
type grant struct {
	Path   string
	Access access
}

// policy lists the paths that a command may access, independent of the enforcement method.
type policy struct {
	Grants []grant   // a directory precedes its descendants
	Links  []symlink // the symlinks that lead to the granted paths
	Mounts []Mount   // with resolved paths; each Target is writable
}

// policyBuilder builds a policy that excludes hidden paths. Landlock has no deny rule, so a directory that contains
// a hidden path is granted entry by entry.
type policyBuilder struct {
	policy
	home   string
	hidden []string
	// An earlier command may have created a symlink in a writable directory, so a path that traverses such a symlink is
	// not granted.
	writable []string
}

func (h host) buildPolicy(c Command, s spec) policy {
	b := policyBuilder{home: h.home, hidden: resolvePaths(h.hidden)}
	commandDirs := []string{c.Dir, c.Home}
	if c.Cache != "" {
		commandDirs = append(commandDirs, c.Cache)
	}
	b.grantAlways(accessWrite, commandDirs...)
	for _, m := range c.Mounts {
		m.Source, _ = resolvePath(m.Source)
		m.Target, _ = resolvePath(m.Target)
		b.Mounts = append(b.Mounts, m)
		b.Grants = slices.DeleteFunc(b.Grants, func(g grant) bool { return g.Path == m.Source })
	}

	b.writable = resolvePaths(slices.Concat(commandDirs, c.WritePaths, h.writable))
	b.grantAlways(accessWrite, c.WritePaths...)
	b.grantAlways(accessRead, c.ReadPaths...)
	b.grantUnlessHidden(accessWrite, h.writable...)
	b.grantUnlessHidden(accessRead, h.readable...)
	b.grantUnlessHidden(accessConnect, listNameServicePaths()...)
	b.grantUnlessHidden(accessDevice, "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty")
	if s.Method == landlockOnly {
		b.grantUnlessHidden(accessWrite, "/dev/shm") // POSIX semaphores require /dev/shm
	}
	if s.Temp != "" {
		b.Grants = append(b.Grants, grant{s.Temp, accessWrite})
	}

	program, links := resolvePath(s.Program)
	if info, err := os.Stat(program); err == nil && isExecutable(info) && !b.hasUntrustedSymlink(links) && !isWithinAny(program, b.writable) {
		b.grantAlways(accessRead, s.Program)
		b.grantUnlessHidden(accessRead, h.listInstallationPaths(s.Program)...)
	}
	b.Grants = minimizeGrants(b.Grants)
	return b.policy
}

func (b *policyBuilder) hasUntrustedSymlink(links []symlink) bool {
	return slices.ContainsFunc(links, func(l symlink) bool { return isWithinAny(l.Path, b.writable) })
}

// grantUnlessHidden grants a on the paths that are not hidden.
func (b *policyBuilder) grantUnlessHidden(a access, paths ...string) { b.addGrants(a, paths, b.hidden) }

// grantAlways grants a on paths, even inside a hidden directory.
func (b *policyBuilder) grantAlways(a access, paths ...string) { b.addGrants(a, paths, nil) }

func (b *policyBuilder) addGrants(a access, paths, except []string) {
	for _, path := range paths {
		if !exists(path) {
			continue
		}
		if resolved, links := resolvePath(path); !isWithinAny(resolved, except) && !b.hasUntrustedSymlink(links) {
			b.Links = append(b.Links, links...)
			b.grantExcludingHidden(resolved, a)
		}
	}
}

// grantExcludingHidden grants a on path, excluding the hidden paths and the user's home directory under it.
func (b *policyBuilder) grantExcludingHidden(path string, a access) {
	isDescendant := func(hidden string) bool { return hidden != path && isWithin(hidden, path) }
	if !isWithin(b.home, path) && !slices.ContainsFunc(b.hidden, isDescendant) {
		b.Grants = append(b.Grants, grant{path, a})
		return
	}
	entries, _ := os.ReadDir(path) // an unreadable directory is not granted
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name())
		switch {
		case child == b.home || slices.Contains(b.hidden, child):
		case path == b.home && strings.HasPrefix(entry.Name(), "."):
			// Dotfiles in the home directory may contain credentials, and no list of them is complete.
		case entry.Type() == fs.ModeSymlink:
			if target, err := os.Readlink(child); err == nil {
				b.Links = append(b.Links, symlink{child, target})
			}
		default:
			b.grantExcludingHidden(child, a)
		}
	}
}

// minimizeGrants sorts grants and removes each grant that another grant implies.
func minimizeGrants(grants []grant) []grant {
	slices.SortFunc(grants, func(a, b grant) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(b.Access, a.Access))
	})
	var minimized []grant
	for _, g := range grants {
		implies := func(k grant) bool { return k.Access >= g.Access && isWithin(g.Path, k.Path) }
		if !slices.ContainsFunc(minimized, implies) {
			minimized = append(minimized, g)
		}
	}
	return minimized
}

func isExecutable(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && info.Mode()&0o111 != 0
}
