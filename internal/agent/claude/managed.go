package claude

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/execpath"
	"github.com/drover/drover/internal/agent/internal/userconfig"
)

// managedDirectories contain an organization's Claude Code settings, which also apply to calls.
var managedDirectories = []string{"/etc/claude-code", "/Library/Application Support/ClaudeCode"}

// managedPreferences holds the settings of every application on a managed Mac.
const managedPreferences = "/Library/Managed Preferences"

// loginVariables select the server or the credentials.
const loginVariables environ.List = baseURLVariable + " " + apiKeyVariable + " " + gatewayTokenVariable + " " + tokenVariable + " " + headersVariable + " CLAUDE_CODE_USE_*"

// managedSettings is the login-related part of an organization's settings.
type managedSettings struct {
	Env               map[string]envValue
	APIKeyHelper      string
	ForceLoginOrgUUID envValue
}

// listManagedPaths returns the paths of managed settings that exist on this machine.
func (a *Agent) listManagedPaths() []string {
	return slices.DeleteFunc(append(slices.Clone(a.managedDirectories), managedPreferences), func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
}

// hasManagedSettings reports whether managed settings exist, which may provide a login.
func (a *Agent) hasManagedSettings() bool {
	return slices.ContainsFunc(a.listManagedPaths(), func(path string) bool {
		return path != managedPreferences || execpath.IsFile(filepath.Join(path, "com.anthropic.claudecode.plist"))
	})
}

func (a *Agent) readManagedSettings() (managed managedSettings) {
	for _, directory := range a.managedDirectories {
		fragments, _ := filepath.Glob(filepath.Join(directory, "managed-settings.d", "*.json"))
		for _, file := range append([]string{filepath.Join(directory, "managed-settings.json")}, fragments...) {
			_ = userconfig.ReadJSON(file, &managed) // Claude Code reports an invalid file as managed_settings_invalid
		}
	}
	return managed
}

// controlsLogin reports whether the settings would override the model proxy's URL or token, or verify the token.
func (m managedSettings) controlsLogin() bool {
	for name := range m.Env {
		if loginVariables.Has(name) {
			return true
		}
	}
	return m.APIKeyHelper != "" || m.ForceLoginOrgUUID != ""
}
