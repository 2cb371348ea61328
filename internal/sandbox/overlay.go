package sandbox

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Mount shows a command's Dir or Cache at another path, optionally as a copy-on-write overlay.
// It requires SupportsOverlays.
type Mount struct {
	// Source is Command.Dir or Command.Cache. It receives every write.
	Source string
	// Target is the path at which the program sees Source. It need not exist on the host.
	Target string
	// Lower, if set, is a directory whose content shows beneath Source's and is never modified.
	Lower string
}

// workDir is overlayfs's scratch directory, which must be on Source's file system.
func (m Mount) workDir() string { return m.Source + ".overlay" }

// visiblePath returns the path at which the program sees c.Dir or c.Cache.
func (c Command) visiblePath(source string) string {
	if i := slices.IndexFunc(c.Mounts, func(m Mount) bool { return m.Source == source }); i >= 0 {
		return c.Mounts[i].Target
	}
	return source
}

// prepareMounts gives each overlay an empty work directory, as a volatile mount refuses a used one.
func prepareMounts(m method, mounts []Mount) error {
	if len(mounts) > 0 && m != namespaces {
		return errors.New("cannot mount a workspace without namespaces")
	}
	for _, mount := range mounts {
		if mount.Lower == "" {
			continue
		}
		if err := errors.Join(RemoveAll(mount.workDir()), os.Mkdir(mount.workDir(), 0o700)); err != nil {
			return err
		}
	}
	return nil
}

// overlayProbeScript replaces a lower directory, which needs whiteouts and extended attributes.
const overlayProbeScript = `test -e dir/file && rm -r dir && mkdir dir && test ! -e dir/file`

// SupportsOverlays reports whether commands can have Mounts whose directories are under parent.
// That needs namespaces and a file system that overlayfs accepts as an upper layer.
func (s *Sandbox) SupportsOverlays(parent string) bool {
	if m, err := s.method(); err != nil || m != namespaces {
		return false
	}
	root, err := os.MkdirTemp(parent, "probe-")
	if err != nil {
		return false
	}
	defer func() { _ = RemoveAll(root) }()
	mount := Mount{Source: filepath.Join(root, "upper"), Target: filepath.Join(root, "merged"), Lower: filepath.Join(root, "lower")}
	lowerFile := filepath.Join(mount.Lower, "dir", "file")
	if errors.Join(os.Mkdir(mount.Source, 0o700), os.MkdirAll(filepath.Dir(lowerFile), 0o700), os.WriteFile(lowerFile, nil, 0o600)) != nil {
		return false
	}
	// Callers cache the result, so no caller's context may end the probe.
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	h, err := s.host()
	return err == nil &&
		h.runCommand(ctx, namespaces, Command{Argv: []string{"/bin/sh", "-c", overlayProbeScript}, Dir: mount.Source, Home: mount.Source, Mounts: []Mount{mount}}) == nil
}
