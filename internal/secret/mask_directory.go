package secret

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

const fileChunkBytes = 1 << 20

// MaskDirectory masks the values in every file under directory, and removes each entry whose name or symlink target
// contains a value. It returns the changed relative paths, also masked. No other process may be writing to directory.
func (m Masker) MaskDirectory(directory string) (changed []string, err error) {
	if len(m.patterns) == 0 {
		return nil, nil
	}
	buffer := make([]byte, fileChunkBytes+m.maxLength)
	var removals []string
	err = filepath.WalkDir(directory, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		found := m.mask([]byte(entry.Name()))
		if !found && entry.Type() == fs.ModeSymlink {
			target, _ := os.Readlink(path) // it has just been listed
			found = m.mask([]byte(target))
		}
		if found {
			removals = append(removals, path)
		}
		switch {
		case entry.IsDir():
			err = addPermissions(path, 0o500)
		case entry.Type().IsRegular() && !found:
			found, err = m.maskFile(path, buffer)
		}
		if found {
			name := []byte(path[min(len(directory)+1, len(path)):])
			m.mask(name)
			changed = append(changed, string(name))
		}
		return err
	})
	for _, path := range slices.Backward(removals) {
		err = errors.Join(err, addPermissions(filepath.Dir(path), 0o700), os.RemoveAll(path))
	}
	return changed, err
}

// maskFile reads path in chunks of the size of buffer, which overlap by the length of the longest value.
func (m Masker) maskFile(path string, buffer []byte) (found bool, err error) {
	file, err := openFile(path, os.O_RDONLY, 0o400)
	if err != nil {
		return false, err
	}
	defer file.Close()
	for offset := int64(0); ; offset += fileChunkBytes {
		count, readErr := file.ReadAt(buffer, offset)
		if m.mask(buffer[:count]) {
			if found, err = true, writeAt(path, buffer[:count], offset); err != nil {
				return found, err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return found, nil
		} else if readErr != nil {
			return found, readErr
		}
	}
}

func writeAt(path string, data []byte, offset int64) error {
	file, err := openFile(path, os.O_WRONLY, 0o200)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data, offset)
	return errors.Join(err, file.Close())
}

// openFile adds permissions to the file's mode if it cannot be opened without them.
func openFile(path string, flag int, permissions fs.FileMode) (*os.File, error) {
	file, err := os.OpenFile(path, flag, 0)
	if errors.Is(err, fs.ErrPermission) && addPermissions(path, permissions) == nil {
		return os.OpenFile(path, flag, 0)
	}
	return file, err
}

func addPermissions(path string, permissions fs.FileMode) error {
	info, err := os.Lstat(path)
	if err != nil || info.Mode()&permissions == permissions {
		return err
	}
	return os.Chmod(path, info.Mode()|permissions)
}
