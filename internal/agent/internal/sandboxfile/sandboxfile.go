// Package sandboxfile reads and writes files in a sandboxed program's home directory. drover is not sandboxed, so
// the program must not be able to redirect it with a symlink, block it or exhaust its memory.
package sandboxfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
)

// Open opens a regular file for reading.
func Open(home *os.Root, name string) (*os.File, error) {
	// Without O_NONBLOCK, opening a FIFO waits for a writer.
	f, err := home.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	info, err := f.Stat()
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("the path is not a regular file")
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// Read returns a regular file of at most limit bytes, without its byte order mark.
func Read(home *os.Root, name string, limit int) ([]byte, error) {
	f, err := Open(home, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, fmt.Errorf("the file is larger than %d bytes", limit)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

// Write creates the parent directory and replaces the file atomically, because the program may be reading it.
func Write(home *os.Root, name string, data []byte) error {
	if err := home.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(name, data, 0o600, renameio.WithRoot(home))
}
