package sandbox

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// passthroughVariables are passed to commands unchanged, as is every LC_ variable.
var passthroughVariables = []string{
	"PATH", "LANG", "LANGUAGE", "TZ", "TERM", "NO_COLOR", "USER", "LOGNAME", "SHELL", "CI",
	"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy", "no_proxy",
	"GOFLAGS", "GOTOOLCHAIN", "GOPRIVATE", "GONOPROXY", "GONOSUMDB", "GOINSECURE", "GOEXPERIMENT", "CGO_ENABLED",
	"CC", "CXX", "PYENV_VERSION", "RBENV_VERSION", "NODENV_VERSION", "RUSTUP_TOOLCHAIN",
}

// pathVariables are passed to commands, and the paths in their values are readable.
var pathVariables = []string{
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE",
	"NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "PIP_CERT", "CARGO_HTTP_CAINFO",
	"GOROOT", "JAVA_HOME", "DOTNET_ROOT", "CONDA_PREFIX", "ASDF_DIR", "DEVELOPER_DIR", "SDKROOT", "LOCALE_ARCHIVE",
}

// registryVariables are passed on without credentials.
var registryVariables = []string{
	"GOPROXY", "GOSUMDB", "NPM_CONFIG_REGISTRY", "npm_config_registry", "YARN_REGISTRY", "YARN_NPM_REGISTRY_SERVER",
	"COREPACK_NPM_REGISTRY", "PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "UV_INDEX_URL",
	"UV_DEFAULT_INDEX", "UV_INDEX", "UV_EXTRA_INDEX_URL", "RUSTUP_DIST_SERVER",
}

// cacheDirs maps each tool's cache variable to a subdirectory of Command.Cache.
var cacheDirs = []struct{ variable, subdir string }{
	{"XDG_CACHE_HOME", "xdg"},
	{"GOCACHE", "go-build"},
	{"GOPATH", "go"},
	{"GOMODCACHE", "go/pkg/mod"},
	{"npm_config_cache", "npm"},
	{"YARN_CACHE_FOLDER", "yarn"},
	{"YARN_GLOBAL_FOLDER", "yarn-global"},
	{"PNPM_HOME", "pnpm"},
	{"COREPACK_HOME", "corepack"},
	{"BUN_INSTALL_CACHE_DIR", "bun"},
	{"PIP_CACHE_DIR", "pip"},
	{"UV_CACHE_DIR", "uv"},
	{"UV_PYTHON_INSTALL_DIR", "uv-python"},
	{"POETRY_CACHE_DIR", "poetry"},
	{"CARGO_HOME", "cargo"},
	{"GRADLE_USER_HOME", "gradle"},
	{"MAVEN_USER_HOME", "maven"},
	{"NUGET_PACKAGES", "nuget"},
}

type environment map[string]string

// inheritEnv returns the variables of drover's environment that commands inherit: the allow-list and extraNames.
func (h host) inheritEnv(extraNames []string) environment {
	env := environment{"PATH": "/usr/local/bin:/usr/bin:/bin"}
	for _, tool := range homeTools {
		if path := h.joinHome(tool.path); tool.variable != "" && path != nil && exists(path[0]) {
			env[tool.variable] = path[0]
		}
	}
	candidates := readGoSettings()
	candidates.setEntries(os.Environ())
	for name, value := range candidates {
		switch {
		case slices.Contains(extraNames, name) || isAllowedVariable(name):
			env[name] = value
		case isRegistryVariable(name):
			// Dropping the variable would make the tool query the public registry for private package names.
			if value = RemoveUserInfo(value); !strings.ContainsAny(value, "@?$") {
				env[name] = value
			}
		}
	}
	return env
}

var userInfoPattern = lazyregexp.Regexp(`://[^/\s]*@`)

// RemoveUserInfo removes the user name and password from every URL in text.
func RemoveUserInfo(text string) string { return userInfoPattern().ReplaceAllString(text, "://") }

func isRegistryVariable(name string) bool {
	return slices.Contains(registryVariables, name) || strings.HasPrefix(name, "CARGO_REGISTRIES_") && strings.HasSuffix(name, "_INDEX")
}

func isAllowedVariable(name string) bool {
	return strings.HasPrefix(name, "LC_") || slices.Contains(passthroughVariables, name) ||
		slices.Contains(pathVariables, name) ||
		name != "" && slices.ContainsFunc(homeTools, func(t homeTool) bool { return t.variable == name })
}

// readGoSettings returns what "go env -w" has saved. Commands cannot read that file, since it may hold tokens too.
func readGoSettings() environment {
	config, err := os.UserConfigDir()
	if err != nil {
		return environment{}
	}
	return readSettings(cmp.Or(os.Getenv("GOENV"), filepath.Join(config, "go", "env")))
}

// ListInheritedEnv returns the NAME=value entries of drover's environment that every command gets.
func (s *Sandbox) ListInheritedEnv() []string {
	h, _ := s.host() // Run reports the error
	return h.env.toEntries()
}

// ListEnvNames returns the sorted names of the variables that a command can get. entries holds the NAME=value entries of
// Command.Env.
func (s *Sandbox) ListEnvNames(entries []string) []string {
	h, _ := s.host() // Run reports the error
	env := h.buildEnv(Command{Cache: "/", Env: entries}, "/")
	env.useToolProxies(0)
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Clone(passthroughVariables), maps.Keys(env)))))
}

// readSettings reads the key=value lines of a file, if there is one.
func readSettings(path string) environment {
	settings := environment{}
	text, _ := os.ReadFile(path)
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		if key, value, ok := strings.Cut(line, "="); ok {
			settings[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return settings
}

func (h host) buildEnv(c Command, temp string) environment {
	env := environment{}
	maps.Copy(env, h.env)
	env.setEntries([]string{"HOME=" + c.Home, "PWD=" + c.visiblePath(c.Dir), "TMPDIR=" + temp, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"})
	// zsh and Apple's tool shims ignore TMPDIR.
	env["TMPPREFIX"] = filepath.Join(temp, "zsh")
	if runtime.GOOS == "darwin" {
		env["xcrun_db"] = filepath.Join(temp, "xcrun_db")
		env["SSL_CERT_FILE"] = cmp.Or(env["SSL_CERT_FILE"], "/private/etc/ssl/cert.pem") // the keychain's root certificates are inaccessible
		// Cargo's built-in git client needs the keychain's service for TLS. The git program does not.
		env["CARGO_NET_GIT_FETCH_WITH_CLI"] = cmp.Or(env["CARGO_NET_GIT_FETCH_WITH_CLI"], "true")
	}
	// Poetry would keep a project's installed packages in its cache, where they would outlive their lock file.
	env["POETRY_VIRTUALENVS_IN_PROJECT"] = "true"
	env["GOFLAGS"] = strings.TrimSpace(env["GOFLAGS"] + " -modcacherw")
	if c.Cache != "" {
		for _, cache := range cacheDirs {
			// The variable is already set only if the user listed it in Options.PassEnv.
			env[cache.variable] = cmp.Or(env[cache.variable], filepath.Join(c.visiblePath(c.Cache), cache.subdir))
		}
	}
	env.setEntries(c.Env)
	env.addJavaProperty("user.home", c.Home) // a JVM takes it from the user database, and not from HOME
	if directory := env["MAVEN_USER_HOME"]; directory != "" {
		env.addJavaProperty("maven.repo.local", filepath.Join(directory, "repository"))
	}
	return env
}

// useToolProxies points the tools that ignore HTTP_PROXY and HTTPS_PROXY at the proxy on port.
func (e environment) useToolProxies(port int) {
	e["NODE_USE_ENV_PROXY"] = "1"
	e["YARN_HTTP_PROXY"], e["YARN_HTTPS_PROXY"] = e["HTTP_PROXY"], e["HTTPS_PROXY"]
	for _, scheme := range []string{"http", "https"} {
		e.addJavaProperty(scheme+".proxyHost", "127.0.0.1")
		e.addJavaProperty(scheme+".proxyPort", strconv.Itoa(port))
	}
	// Maven 3.9 and Maven 4 ignore those properties without these.
	e.addJavaProperty("aether.connector.http.useSystemProperties", "true")
	e.addJavaProperty("aether.transport.apache.useSystemProperties", "true")
}

// addJavaProperty sets a system property in every JVM.
func (e environment) addJavaProperty(name, value string) {
	const variable = "JAVA_TOOL_OPTIONS"
	if strings.ContainsAny(value, " \t'") {
		value = `"` + value + `"`
	}
	e[variable] = strings.TrimSpace(e[variable] + " -D" + name + "=" + value)
}

func (e environment) setEntries(entries []string) {
	for _, entry := range entries {
		if name, value, ok := strings.Cut(entry, "="); ok {
			e[name] = value
		}
	}
}

func (e environment) toEntries() []string {
	entries := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		entries = append(entries, name+"="+e[name])
	}
	return entries
}
