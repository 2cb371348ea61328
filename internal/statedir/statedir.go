// Package statedir manages a repository's directory on this machine: its path, the machine's identity and the process
// locks.
package statedir

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/drover/drover/internal/claim"
)

// Dir is one repository's subdirectory of the state directory.
type Dir struct {
	Path    string
	Process claim.Process
	Salt    string
	// livenessLock is held for the lifetime of this process. The kernel releases it on any exit, which lets other
	// processes detect the exit.
	livenessLock *flock.Flock
}

// Open creates the directory for remote under stateDir if necessary, and registers this process in it.
func Open(stateDir, remote string) (*Dir, error) {
	d := &Dir{Path: ResolvePath(stateDir, remote)}
	err := os.MkdirAll(d.JoinPath("processes"), 0o700)
	if err == nil {
		d.Salt, err = loadMachineKey(stateDir)
	}
	if err == nil {
		// Claims are public, so the machine ID is a hash from which the machine key cannot be recovered.
		d.Process = claim.Process{Machine: fmt.Sprintf("%.8x", sha256.Sum256([]byte(d.Salt+d.Path))), ID: rand.Text()}
		d.livenessLock = flock.New(d.JoinPath("processes", d.Process.ID))
		err = d.acquireLivenessLock()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the state directory: %w (set DROVER_STATE_DIR to use a different directory)", err)
	}
	return d, nil
}

// acquireLivenessLock locks the process's lock file. It retries if pruning deleted the file as stale between
// creation and locking.
func (d *Dir) acquireLivenessLock() error {
	for {
		if err := d.livenessLock.Lock(); err != nil {
			return err
		}
		if _, err := os.Stat(d.livenessLock.Path()); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_ = d.livenessLock.Close()
	}
}

// formatDirName returns the state subdirectory name for remote. Credentials in the URL do not affect the name.
func formatDirName(remote string) string {
	if u, err := url.Parse(remote); err == nil && u.Host != "" {
		remote = u.Host + u.Path
	}
	remote = strings.TrimSuffix(strings.TrimRight(remote, "/"), ".git")
	name := remote[strings.LastIndexAny(remote, "/:")+1:]
	return fmt.Sprintf("%.40s-%.5x", name, sha256.Sum256([]byte(remote)))
}

// loadMachineKey returns the random key that identifies stateDir as one machine, creating it on first use.
func loadMachineKey(stateDir string) (string, error) {
	path := filepath.Join(stateDir, "machine")
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	key, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(key) == 0 {
		key = []byte(rand.Text())
		err = os.WriteFile(path, key, 0o600)
	}
	return string(key), err
}

// JoinPath returns the path of names in the directory.
func (d *Dir) JoinPath(names ...string) string {
	return filepath.Join(d.Path, filepath.Join(names...))
}

// IsProcessAlive reports whether the process id holds its lock file. It removes the file of a dead process.
func (d *Dir) IsProcessAlive(id string) bool {
	lock := flock.New(d.JoinPath("processes", filepath.Base(id)), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	unlocked, err := lock.TryRLock()
	if unlocked {
		_ = os.Remove(lock.Path()) // the dead process could not remove its own file
	}
	return !unlocked && !errors.Is(err, fs.ErrNotExist)
}

// Close unregisters this process.
func (d *Dir) Close() error {
	return errors.Join(os.Remove(d.livenessLock.Path()), d.livenessLock.Close())
}

// ResolvePath returns the path of the directory for remote under stateDir.
func ResolvePath(stateDir, remote string) string {
	return filepath.Join(stateDir, "repos", formatDirName(remote))
}

// RemoveDeadProcesses removes the lock files of the processes that have exited.
func (d *Dir) RemoveDeadProcesses() {
	processes, _ := os.ReadDir(d.JoinPath("processes"))
	for _, process := range processes {
		d.IsProcessAlive(process.Name())
	}
}

// TryLockCycle acquires this machine's cycle lock for the repository. locked is false if another process holds it.
func (d *Dir) TryLockCycle() (unlock func(), locked bool, err error) {
	lock := flock.New(d.JoinPath("pass.lock"))
	locked, err = lock.TryLock()
	return func() { _ = lock.Close() }, locked, err
}

// DashboardDir is the directory for the dashboard's token and port. The sandbox hides it, as it does all state.
func (d *Dir) DashboardDir() string { return d.JoinPath("dashboard") }
