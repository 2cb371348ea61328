package store

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/drover/drover/internal/disk"
)

// A corrupt database is renamed and recreated, because the claims on the remote are sufficient to resume jobs. The
// process that detects the corruption writes a marker file, which Open checks.

var errCorrupt = errors.New("the database is corrupt")

func (s *Store) corruptionMarkerPath() string { return s.path() + ".unsound" }

// wrapError replaces err with a specific error if its cause is a full disk or corruption. On corruption it writes
// the marker file.
func (s *Store) wrapError(err error) error {
	code := 0
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		code = e.Code() & 0xff // strip the extended result code
	}
	switch {
	case code == sqlite3.SQLITE_CORRUPT, code == sqlite3.SQLITE_NOTADB, errors.Is(err, errCorrupt),
		code == sqlite3.SQLITE_ERROR && strings.Contains(err.Error(), "malformed JSON"):
		_ = os.WriteFile(s.corruptionMarkerPath(), nil, 0o600) // if this fails, the next process detects the corruption again
		return fmt.Errorf("cannot use %s: %w. Start drover again: drover renames the database file, and resumes jobs from the claims on the remote", s.path(), errCorrupt)
	case code == sqlite3.SQLITE_FULL, code == sqlite3.SQLITE_IOERR, code == sqlite3.SQLITE_CANTOPEN:
		return cmp.Or(s.CheckDiskSpace(), err)
	}
	return err
}

// CheckDiskSpace returns an error if the store's disk is full.
func (s *Store) CheckDiskSpace() error { return disk.CheckSpace(s.dir) }

// quarantineIfMarked renames the database files if the corruption marker exists. The caller must hold the lock that
// Open acquires.
func (s *Store) quarantineIfMarked() error {
	if _, err := os.Stat(s.corruptionMarkerPath()); err != nil {
		return nil //nolint:nilerr // without the marker, no corruption is known
	}
	if locked, err := s.usageLock.TryLock(); err != nil || !locked {
		return cmp.Or(err, fmt.Errorf("%w, and another drover process has the database open: stop the other process, and restart drover", errCorrupt))
	}
	defer s.usageLock.Close()
	quarantinePath := s.path() + ".damaged"
	// Rename the database file last, so that a new database never uses the old write-ahead log.
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Rename(s.path()+suffix, quarantinePath+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	s.Warning = fmt.Sprintf("the database was corrupt, and was renamed to %s. Jobs resume from their claims on the remote; this machine's call history is lost", quarantinePath)
	return os.Remove(s.corruptionMarkerPath())
}
