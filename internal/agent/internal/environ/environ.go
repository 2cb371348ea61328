// Package environ selects the user's environment variables that are passed to an agent's program.
package environ

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/execpath"
	"github.com/drover/drover/internal/lazyregexp"
)

// List is a whitespace-separated list of variable names and of prefixes that end in "*".
type List string

// Has reports whether name matches an entry of l.
func (l List) Has(name string) bool {
	for entry := range strings.FieldsSeq(string(l)) {
		if prefix, isPrefix := strings.CutSuffix(entry, "*"); name == entry || isPrefix && strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// fileVariables contain the path of a file that the program must read.
const fileVariables List = `NODE_EXTRA_CA_CERTS CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_CLIENT_KEY CODEX_CA_CERTIFICATE
	ANTHROPIC_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS AWS_CONFIG_FILE AWS_SHARED_CREDENTIALS_FILE
	AWS_WEB_IDENTITY_TOKEN_FILE AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE AWS_CA_BUNDLE`

var (
	secretVariable = lazyregexp.Regexp(`_(KEY|TOKEN|TOKEN_BEDROCK|SECRET|PASSPHRASE)$`)
	secretHeader   = lazyregexp.Regexp(`(?i)auth|key|token|secret|cookie`)
	headerPattern  = lazyregexp.Regexp(`([\w-]+):\s*([^,\r\n]+)`)
)

// Variables maps variable names to non-empty values.
type Variables map[string]string

// Select returns the variables that match l and are set in getenv.
func Select(getenv func(string) string, l List) Variables {
	// getenv cannot enumerate names, so the candidates for a prefix come from os.Environ.
	names := strings.Fields(string(l))
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		names = append(names, name)
	}
	v := Variables{}
	for _, name := range names {
		if value := getenv(name); value != "" && l.Has(name) {
			v[name] = value
		}
	}
	return v
}

// Get returns the value of name. It can be used as a getenv function.
func (v Variables) Get(name string) string { return v[name] }

// Delete removes the listed variables.
func (v Variables) Delete(l List) {
	maps.DeleteFunc(v, func(name, _ string) bool { return l.Has(name) })
}

// Entries returns the variables as NAME=value entries, sorted by name.
func (v Variables) Entries() (entries []string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		entries = append(entries, name+"="+v[name])
	}
	return entries
}

// ApplyTo adds v to the environment of p, and grants read access to the files that the variables refer to.
func (v Variables) ApplyTo(p *agent.Program) {
	p.Env = append(p.Env, v.Entries()...)
	for name, value := range v {
		if fileVariables.Has(name) && execpath.IsFile(value) {
			p.ReadPaths = append(p.ReadPaths, value)
		}
	}
}

// ListSecrets returns the keys and tokens in v.
func (v Variables) ListSecrets() (secrets []string) {
	for name, value := range v {
		switch {
		case strings.HasSuffix(name, "_CUSTOM_HEADERS"):
			for _, h := range headerPattern().FindAllStringSubmatch(value, -1) {
				secrets = append(secrets, ExtractHeaderSecret(h[1], h[2]))
			}
		case secretVariable().MatchString(name) && !fileVariables.Has(name):
			secrets = append(secrets, value)
		}
	}
	return slices.DeleteFunc(secrets, func(s string) bool { return s == "" })
}

// WithoutSecrets returns a copy without the keys, the tokens and the custom headers.
func (v Variables) WithoutSecrets() Variables {
	filtered := maps.Clone(v)
	maps.DeleteFunc(filtered, func(name, _ string) bool {
		return strings.HasSuffix(name, "_CUSTOM_HEADERS") || secretVariable().MatchString(name)
	})
	return filtered
}

// ExtractHeaderSecret returns the credential in a request's header or parameter, or "" if its name suggests none.
func ExtractHeaderSecret(name, value string) string {
	if !secretHeader().MatchString(name) {
		return ""
	}
	return strings.TrimPrefix(strings.TrimSpace(value), "Bearer ")
}
