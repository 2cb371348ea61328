package detect_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/detect"
)

func TestAgent_SelectsFirstInstalledAgent(t *testing.T) {
	for installed, expected := range map[string]string{"": "claude", "codex claude": "claude", "gemini codex": "codex", "gemini": "acp gemini --acp"} {
		dir := t.TempDir()
		t.Setenv("PATH", dir)
		for name := range strings.FieldsSeq(installed) {
			if err := os.WriteFile(filepath.Join(dir, name), nil, 0o755); err != nil {
				t.Fatal(err)
			}
		}
		if kind, command := detect.Agent(); strings.Join(append([]string{kind}, command...), " ") != expected {
			t.Errorf("with %q: got %s %q, expected %s", installed, kind, command, expected)
		}
	}
}
