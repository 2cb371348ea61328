package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/gofrs/flock"
)

// withLock calls write while holding the board's exclusive lock. It locks the directory itself, so no lock file
// appears in git status.
func (f *Forge) withLock(ctx context.Context, write func() error) error {
	if err := os.Mkdir(f.dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("creating the local board: %w", err)
	}
	lock := flock.New(f.dir, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", f.dir, err)
	}
	return write()
}

// allocateFile returns a file in dir with the next unused issue or pull request number. The caller must hold the lock.
func (f *Forge) allocateFile(dir string) (file, error) {
	issues, issuesErr := listNumberedFiles(f.issuesDir)
	pullRequests, pullRequestsErr := listNumberedFiles(f.pullRequestsDir)
	number := max(issues.maxNumber(), pullRequests.maxNumber()) + 1
	return file{path: filepath.Join(dir, strconv.Itoa(number)+".md"), number: number, isRegular: true}, cmp.Or(issuesErr, pullRequestsErr)
}

// editFile applies change to the file of an issue or a pull request. The file is written only if its content changes
// and it decodes both before and after the change.
func editFile[T any](ctx context.Context, f *Forge, dir string, number int, decode func(file, *document) (T, error), change func(T, *document) error) (after T, err error) {
	err = f.withLock(ctx, func() error {
		after, err = editFileLocked(dir, number, decode, change)
		return err
	})
	return after, err
}

// editFileLocked is editFile for a caller that holds the lock.
func editFileLocked[T any](dir string, number int, decode func(file, *document) (T, error), change func(T, *document) error) (after T, err error) {
	target, err := findFile(dir, number)
	if err != nil {
		return after, err
	}
	before, doc, err := loadFile(target, decode)
	if err != nil {
		return after, err
	}
	original := doc.String()
	if err := change(before, doc); err != nil {
		return after, target.wrapError(err)
	}
	if after, err = decode(target, doc); err != nil || doc.String() == original {
		return after, err
	}
	return after, target.write(doc.String())
}
