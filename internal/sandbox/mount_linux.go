package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// stagingRoot is the mount point at which the new root is assembled. It always exists, and mounting over it hides no
// path that must be bind-mounted.
const stagingRoot = "/proc"

// listPrivateGrants returns the grants for the mounts that enterRoot creates. Listing the new root is harmless, and
// tools that search upward from the workspace require it.
func listPrivateGrants(p policy) []grant {
	grants := []grant{{"/", accessList}, {"/tmp", accessWrite}, {"/dev/shm", accessWrite}, {"/dev/pts", accessDevice}}
	for _, m := range p.Mounts {
		grants = append(grants, grant{m.Target, accessWrite})
	}
	return grants
}

// enterRoot moves the supervisor to a root that holds only the granted paths, each
// under its usual name. That covers what Landlock does not: a read-only mount
// refuses chmod and utimes, and an absent socket cannot be reached on any kernel.
func enterRoot(p policy, tempLimit int64) error {
	tempOptions := func(limit int64) string {
		if limit == 0 {
			return "mode=1777"
		}
		return fmt.Sprint("mode=1777,size=", limit)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make mounts private: %w", err)
	}
	for _, m := range []struct {
		path, kind, options string
		flags               uintptr
	}{
		{"/", "tmpfs", "mode=755", unix.MS_NODEV},
		{"/tmp", "tmpfs", tempOptions(tempLimit), unix.MS_NODEV},
		{"/dev/shm", "tmpfs", tempOptions(tempLimit / 4), unix.MS_NODEV},
		{"/dev/pts", "devpts", "newinstance,ptmxmode=666", unix.MS_NOEXEC},
		{"/proc", "proc", "", unix.MS_NODEV | unix.MS_NOEXEC | unix.MS_RDONLY},
	} {
		if err := os.MkdirAll(stagingRoot+m.path, 0o755); err != nil {
			return err
		}
		if err := unix.Mount(m.kind, stagingRoot+m.path, m.kind, m.flags|unix.MS_NOSUID, m.options); err != nil {
			return fmt.Errorf("mount %s: %w", m.path, err)
		}
	}
	if err := populateRoot(p); err != nil {
		return err
	}
	// libgit2, and therefore cargo, ignores GIT_CONFIG_NOSYSTEM and fails on an unreadable config, so mount an empty
	// file over it.
	if config, _ := resolvePath("/etc/gitconfig"); exists(stagingRoot + config) {
		if err := unix.Mount(stagingRoot+os.DevNull, stagingRoot+config, "", unix.MS_BIND, ""); err != nil {
			return fmt.Errorf("mask %s: %w", config, err)
		}
	}
	if err := unix.MountSetattr(unix.AT_FDCWD, stagingRoot, 0, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}); err != nil {
		return fmt.Errorf("make the root read-only: %w", err)
	}
	if err := unix.Chdir(stagingRoot); err != nil {
		return err
	}
	if err := unix.PivotRoot(".", "."); err != nil {
		return fmt.Errorf("change the root mount with pivot_root: %w", err)
	}
	return unix.Unmount(".", unix.MNT_DETACH)
}

func populateRoot(p policy) error {
	var mounts []grant
	var mounted []string
	for _, g := range p.Grants {
		if isWithin(g.Path, "/etc") && g.Access == accessRead {
			g.Path = "/etc" // one mount instead of hundreds; Landlock still restricts the individual entries
		}
		if !isWithin(g.Path, "/proc") {
			mounts = append(mounts, g)
		}
	}
	mounts = minimizeGrants(mounts)
	for _, g := range mounts {
		mounted = append(mounted, g.Path)
	}

	links := append([]symlink{
		{"/dev/ptmx", "pts/ptmx"}, {"/dev/fd", "/proc/self/fd"},
		{"/dev/stdin", "fd/0"}, {"/dev/stdout", "fd/1"}, {"/dev/stderr", "fd/2"},
	}, p.Links...)
	for _, l := range links {
		if isWithinAny(l.Path, mounted) || isWithin(l.Path, "/proc") {
			continue
		}
		err := errors.Join(os.MkdirAll(stagingRoot+filepath.Dir(l.Path), 0o755), os.Symlink(l.Target, stagingRoot+l.Path))
		if err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	for _, g := range mounts {
		if err := bindMount(g); err != nil && !errors.Is(err, os.ErrNotExist) {
			return fmt.Errorf("mount %s: %w", g.Path, err)
		}
	}
	for _, m := range p.Mounts {
		if err := m.apply(); err != nil {
			return fmt.Errorf("mount %s at %s: %w", m.Source, m.Target, err)
		}
	}
	return nil
}

// apply mounts m in the new root.
func (m Mount) apply() error {
	if err := os.MkdirAll(stagingRoot+m.Target, 0o755); err != nil {
		return err
	}
	if m.Lower == "" {
		return unix.Mount(m.Source, stagingRoot+m.Target, "", unix.MS_BIND|unix.MS_REC, "")
	}
	escape := strings.NewReplacer(`\`, `\\`, `,`, `\,`, `:`, `\:`).Replace
	// Without volatile, unmounting would sync the whole underlying file system.
	options := fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr,volatile", escape(m.Lower), escape(m.Source), escape(m.workDir()))
	return unix.Mount("overlay", stagingRoot+m.Target, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options)
}

// bindMount bind-mounts g.Path into the new root.
func bindMount(g grant) error {
	tree, err := unix.OpenTree(unix.AT_FDCWD, g.Path,
		unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_SYMLINK_NOFOLLOW)
	if err != nil {
		return err
	}
	defer unix.Close(tree)
	if g.Access != accessWrite {
		readOnly := &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}
		if err := unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, readOnly); err != nil {
			return err
		}
	}
	var stat unix.Stat_t
	if err := unix.Fstat(tree, &stat); err != nil {
		return err
	}
	if err := makeMountPoint(stagingRoot+g.Path, stat.Mode&unix.S_IFMT == unix.S_IFDIR); err != nil {
		return err
	}
	return unix.MoveMount(tree, "", unix.AT_FDCWD, stagingRoot+g.Path, unix.MOVE_MOUNT_F_EMPTY_PATH)
}

func makeMountPoint(path string, isDir bool) error {
	if isDir {
		return os.MkdirAll(path, 0o755)
	}
	if exists(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return unix.Mknod(path, unix.S_IFREG|0o600, 0)
}
