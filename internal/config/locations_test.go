package config

import (
	"os"
	"path/filepath"
	"testing"
)

func TestDefaultStateDir_AvoidsApplicationSupportUnlessInUse(t *testing.T) {
	home := t.TempDir()
	stateHome := filepath.Join(home, "Library", "Application Support")
	if actual, expected := defaultStateDir(stateHome, home), filepath.Join(home, ".local", "state", "drover"); actual != expected {
		t.Errorf("with no state: got %q, expected %q", actual, expected)
	}
	existing := filepath.Join(stateHome, "drover")
	if err := os.MkdirAll(existing, 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(existing, "machine"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if actual := defaultStateDir(stateHome, home); actual != existing {
		t.Errorf("with existing state: got %q, expected %q", actual, existing)
	}
}
