// Package userconfig reads the user's settings and login files for an agent's program.
package userconfig

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/drover/drover/internal/textutil"
)

// ResolveDir returns the absolute path of configured, or of defaultName under home if configured is empty. It
// returns "" if both configured and home are empty.
func ResolveDir(configured, home, defaultName string) string {
	if configured == "" && home == "" {
		return ""
	}
	if configured == "" {
		configured = filepath.Join(home, defaultName)
	}
	dir, _ := filepath.Abs(configured) // empty without a working directory
	return dir
}

// Read returns the text of the file at path, or "" if the file does not exist.
func Read(path string) (string, error) {
	// Without a home directory, path is relative and would resolve inside the checkout.
	if !filepath.IsAbs(path) {
		return "", nil
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(textutil.Decode(data)), err
}

// ReadJSON decodes the file at path, which may contain comments, into target. Fields absent from the file keep their
// values.
func ReadJSON(path string, target any) error {
	text, err := Read(path)
	if text == "" {
		return err
	}
	data, err := hujson.Standardize([]byte(text + "\n"))
	if err == nil {
		err = json.Unmarshal(data, target)
	}
	if err != nil {
		return fmt.Errorf("%s is invalid (%w): correct or remove the file", path, err)
	}
	return nil
}
