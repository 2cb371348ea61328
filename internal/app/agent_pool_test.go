package app

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/config"
)

func TestNewAgent_RejectsForgeTokenAsAPIKey(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CODEX_HOME", dir)
	t.Setenv("GITHUB_TOKEN", "made-up")
	settings := "model_provider = 'p'\nmodel_providers.p.env_key = 'GITHUB_TOKEN'"
	if err := os.WriteFile(filepath.Join(dir, "config.toml"), []byte(settings), 0o600); err != nil {
		t.Fatal(err)
	}
	login, err := newAgent(config.Role{Kind: config.AgentCodex, Command: []string{"true"}}).CheckSetup("")
	if err == nil || !strings.Contains(err.Error(), "forge token") {
		t.Errorf("the login is %q: %v", login, err)
	}
}
