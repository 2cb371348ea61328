package config

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/adrg/xdg"
)

// FilePath returns the path of a checkout's config file.
func FilePath(checkout string) string { return filepath.Join(checkout, ".drover", "config.toml") }

func userFilePath() string { return filepath.Join(xdg.ConfigHome, "drover", "config.toml") }

// StateDir returns the absolute path of this machine's state directory, which may not exist yet.
func StateDir() (string, error) {
	dir := os.Getenv("DROVER_STATE_DIR")
	if dir == "" {
		return defaultStateDir(xdg.StateHome, xdg.Home), nil
	}
	dir, err := filepath.Abs(expandHome(dir))
	if err != nil {
		return "", fmt.Errorf("DROVER_STATE_DIR: %w", err)
	}
	return dir, nil
}

// defaultStateDir returns the state directory under stateHome. It avoids macOS's "Application Support" unless drover's
// state is already there: the directory contains the workspaces, and node-gyp and many Makefiles fail on a path with a
// space.
func defaultStateDir(stateHome, home string) string {
	dir := filepath.Join(stateHome, "drover")
	if _, err := os.Stat(filepath.Join(dir, "machine")); err == nil || stateHome != filepath.Join(home, "Library", "Application Support") {
		return dir
	}
	return filepath.Join(home, ".local", "state", "drover")
}
