package acp

import (
	"encoding/json"
	"os"
	"path/filepath"
)

// writeJSON writes value to path, in a call's home directory. It must be called before the program starts.
func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
