package workspace

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// opaqueAttribute marks a directory of an overlay's upper layer that hides the lower layer's.
const opaqueAttribute = "user.overlay.opaque"

func isOpaque(dir string) bool {
	value := make([]byte, 1)
	_, err := unix.Getxattr(dir, opaqueAttribute, value)
	return err == nil && value[0] == 'y'
}

// isWhiteout reports whether an upper layer entry marks the removal of the lower layer's entry. Sandboxed programs
// cannot create devices, so every character device is a whiteout.
func isWhiteout(info fs.FileInfo) bool { return info.Mode()&fs.ModeCharDevice != 0 }

// transferFunc creates destination from the regular file source.
type transferFunc func(source, destination string, info fs.FileInfo) error

// mergeDir adds the content of lower to upper, so that upper alone holds what an overlay of the two would show.
// It follows no symlink, and skips the entries of lower that their owner cannot read.
func mergeDir(lower, upper string, transfer transferFunc) error {
	entries, err := os.ReadDir(lower)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		err := mergeEntry(filepath.Join(lower, entry.Name()), filepath.Join(upper, entry.Name()), transfer)
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return err
		}
	}
	return nil
}

func mergeEntry(source, destination string, transfer transferFunc) error {
	info, err := os.Lstat(source)
	if err != nil {
		return err
	}
	existing, err := os.Lstat(destination)
	switch {
	case err == nil && isWhiteout(existing):
		return os.Remove(destination)
	case err == nil && (!existing.IsDir() || !info.IsDir() || isOpaque(destination)):
		return nil
	case err == nil:
		return errors.Join(os.Chmod(destination, 0o700), mergeDir(source, destination, transfer), os.Chmod(destination, existing.Mode()))
	case info.IsDir():
		if err := os.Mkdir(destination, 0o700); err != nil {
			return err
		}
		return errors.Join(mergeDir(source, destination, transfer), copyMetadata(destination, info))
	case info.Mode().IsRegular():
		return transfer(source, destination, info)
	case info.Mode().Type() == fs.ModeSymlink:
		target, err := os.Readlink(source)
		if err != nil {
			return err
		}
		return os.Symlink(target, destination)
	}
	return nil // a socket or a pipe is useless without its process
}

// linkFile shares the file between two layers, neither of which is ever modified.
func linkFile(source, destination string, info fs.FileInfo) error {
	if os.Link(source, destination) == nil {
		return nil
	}
	return duplicateFile(source, destination, info)
}

// duplicateFile copies the file. io.Copy shares its blocks where the file system has reflinks.
func duplicateFile(source, destination string, info fs.FileInfo) error {
	input, err := os.Open(source)
	if err != nil {
		return err
	}
	defer input.Close()
	output, err := os.OpenFile(destination, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(output, input)
	return errors.Join(err, output.Close(), copyMetadata(destination, info))
}

func copyMetadata(destination string, info fs.FileInfo) error {
	return errors.Join(os.Chmod(destination, info.Mode().Perm()), os.Chtimes(destination, info.ModTime(), info.ModTime()))
}
