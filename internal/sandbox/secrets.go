package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

func listSystemSecrets() []string {
	secrets := slices.DeleteFunc([]string{
		"/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/security/opasswd",
		"/etc/ssh", "/etc/ssl/private", "/etc/pki/tls/private", "/etc/letsencrypt", "/etc/krb5.keytab",
		"/etc/apt/auth.conf", "/etc/apt/auth.conf.d", "/etc/NetworkManager/system-connections",
		"/etc/kubernetes", "/etc/rancher", "/etc/gitlab-runner", "/etc/environment",
		"/etc/secrets", "/run/secrets", "/var/run/secrets", "/run/credentials",
		"/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig",
	}, func(path string) bool { return !exists(path) })

	// Root owns the entries of /etc that are not world-readable, and could read them even without capabilities.
	entries, _ := os.ReadDir("/etc")
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode()&(fs.ModeSymlink|0o004) == 0 {
			secrets = append(secrets, filepath.Join("/etc", entry.Name()))
		}
	}
	return secrets
}

// listUserSecrets returns credential paths that must stay hidden even inside a toolchain or writable directory.
// Nonexistent paths are included, so that no program can create them.
func (h host) listUserSecrets() []string {
	secrets := h.joinHome(".ssh", ".gnupg", ".gitconfig", ".git-credentials", ".netrc", ".npmrc", ".pypirc",
		".aws", ".azure", ".kube", ".docker", ".local/share/keyrings")
	join := func(dirs []string, names ...string) {
		for _, dir := range dirs {
			for _, name := range names {
				secrets = append(secrets, filepath.Join(dir, name))
			}
		}
	}
	join(append(h.joinHome(".config"), getEnvPaths("XDG_CONFIG_HOME")...), "gh", "git", "glab-cli", "tea", "drover")
	join(append(h.joinHome(".cargo"), getEnvPaths("CARGO_HOME")...), "credentials", "credentials.toml")
	return append(secrets, getEnvPaths("GH_CONFIG_DIR", "GLAB_CONFIG_DIR", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM",
		"SSH_AUTH_SOCK", "CREDENTIALS_DIRECTORY")...)
}

// listAgentLogins returns the paths that contain agents' refresh tokens, which calls must not read. A directory that
// the user lists in sandbox.writable, for example for a custom agent, is not hidden.
func (h host) listAgentLogins() (files []string) {
	hide := func(name string, dirs ...[]string) {
		for _, dir := range slices.Concat(dirs...) {
			file := filepath.Join(dir, name)
			if resolved, _ := resolvePath(dir); exists(file) && !slices.ContainsFunc(resolvePaths(h.writable), func(w string) bool { return isWithin(w, resolved) }) {
				files = append(files, file)
			}
		}
	}
	joinEnvPaths := func(variable, name string) (paths []string) {
		for _, path := range getEnvPaths(variable) {
			paths = append(paths, filepath.Join(path, name))
		}
		return paths
	}
	hide(".credentials.json", h.joinHome(".claude"), getEnvPaths("CLAUDE_CONFIG_DIR", "CLAUDE_SECURESTORAGE_CONFIG_DIR"))
	hide("auth.json", h.joinHome(".codex", ".local/share/opencode"), getEnvPaths("CODEX_HOME"), joinEnvPaths("XDG_DATA_HOME", "opencode"))
	hide(".", h.joinHome(".gemini", ".config/gcloud"), getEnvPaths("CLOUDSDK_CONFIG"), joinEnvPaths("GEMINI_CLI_HOME", ".gemini"))
	return files
}
