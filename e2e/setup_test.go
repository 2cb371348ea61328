package e2e

import (
	"os"
	"path/filepath"
)

// moveConfigToUserDir moves the checkout's config, with the agent and forge settings, to the user's config directory,
// and returns its former path.
func (fx *fixture) moveConfigToUserDir() string {
	fx.env = append(fx.env, "XDG_CONFIG_HOME="+filepath.Join(fx.homeDir, ".config"))
	path := filepath.Join(fx.CheckoutDir(), ".drover", "config.toml")
	writeFile(fx.t, filepath.Join(fx.homeDir, ".config", "drover", "config.toml"), fx.readConfig(path))
	if err := os.Remove(path); err != nil {
		fx.t.Fatal(err)
	}
	return path
}

func (fx *fixture) readConfig(path string) string {
	fx.t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		fx.t.Fatal(err)
	}
	return string(text)
}
