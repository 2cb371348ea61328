package registry

import (
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/drover/drover/internal/lazyregexp"
)

var (
	// parseRegistryKeys reads the registry and @scope:registry keys of .npmrc, .yarnrc and npm's JSON output.
	parseRegistryKeys = newPatternParser(`(?m)^[ \t]*"?(@[^\s:]+:)?registry"?[ \t:=].*`)
	// parseTarballURLs reads the lock files' URLs that have a registry's layout. Git dependencies do not.
	parseTarballURLs = newPatternParser(`https?://[^\s"]+/-/`)
)

var npm = ecosystem{
	manifests: []string{"package.json"},
	programs:  []string{"npm", "npx", "pnpm", "yarn", "bun", "bunx", "corepack"},
	// node-gyp downloads Node's headers to build a native addon.
	query:      `node -p '"registry=" + process.release.headersUrl' & npm config list --json | grep 'registry"'; wait`,
	parseQuery: parseRegistryKeys,
	variables:  lazyregexp.Regexp(`(?i)^(npm_config_(.*:)?registry|corepack_npm_registry)$`),
	settingsFiles: []*settingsFile{
		{sources: []string{"$NPM_CONFIG_USERCONFIG", "$npm_config_userconfig", "$HOME/.npmrc"}, target: ".npmrc", filter: filterNpmrc},
	},
	repositoryFiles: []repositoryFile{
		{[]string{".npmrc", ".yarnrc", "pnpm-workspace.yaml"}, parseRegistryKeys},
		{[]string{"package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock"}, parseTarballURLs},
	},
}

var pnpm = ecosystem{
	manifests:  []string{"pnpm-lock.yaml", "pnpm-workspace.yaml"},
	programs:   []string{"pnpm"},
	query:      "pnpm config get registry",
	parseQuery: findURLs,
}

var yarn = ecosystem{
	manifests:     []string{"yarn.lock", ".yarnrc.yml"},
	programs:      []string{"yarn"},
	query:         "yarn config get registry",
	parseQuery:    findURLs,
	variables:     lazyregexp.Regexp(`^YARN_(REGISTRY|NPM_REGISTRY_SERVER)$`),
	settingsFiles: []*settingsFile{{sources: []string{"$HOME/.yarnrc.yml"}, target: ".yarnrc.yml", filter: filterYarnrc}},
	// Yarn 2 and later is installed by the project, so there is no copy of it to query.
	defaultHosts:    []string{"*.yarnpkg.com"},
	repositoryFiles: []repositoryFile{{[]string{".yarnrc.yml"}, newPatternParser(`(?m)^[ \t]*npmRegistryServer:.*`)}},
}

var (
	npmRegistryKey   = lazyregexp.Regexp(`^(@[^\s:]+:)?registry$`)
	npmCredentialKey = lazyregexp.Regexp(`^//[^\s@]+:(_authToken|_auth|_password|username)$`)
)

func filterNpmrc(text string, env []string) (filtered string) {
	for line := range strings.Lines(text) {
		key, value, _ := strings.Cut(line, "=")
		fields := strings.Fields(value) // a comment may follow the value
		if len(fields) == 0 {
			continue
		}
		key, value = strings.Trim(key, " \t\"'"), strings.Trim(fields[0], `"'`)
		isReference := isDefinedReference(value, "${", env)
		switch {
		case npmRegistryKey().MatchString(key) && (isReference || !strings.Contains(value, "${")):
			filtered += key + "=" + sanitizeURL(value) + "\n"
		case npmCredentialKey().MatchString(key) && (isReference || strings.HasSuffix(key, ":username") && !strings.Contains(value, "${")):
			filtered += key + "=" + value + "\n"
		}
	}
	return filtered
}

// yarnRegistry holds the registry settings of .yarnrc.yml, or of one of its scopes.
type yarnRegistry struct {
	Server string                   `yaml:"npmRegistryServer,omitempty"`
	Token  string                   `yaml:"npmAuthToken,omitempty"`
	Scopes map[string]*yarnRegistry `yaml:"npmScopes,omitempty"`
}

func (r *yarnRegistry) removeCredentials(env []string) {
	if r == nil {
		return
	}
	if r.Server = sanitizeURL(r.Server); !isDefinedReference(r.Token, "${", env) {
		r.Token = ""
	}
	for _, scope := range r.Scopes {
		scope.removeCredentials(env)
	}
}

func filterYarnrc(text string, env []string) string {
	var settings yarnRegistry
	if yaml.Unmarshal([]byte(text), &settings) != nil {
		return ""
	}
	settings.removeCredentials(env)
	filtered, _ := yaml.Marshal(settings) // the type can always be encoded
	return string(filtered)
}
