package git

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
)

// Credentials authenticates git to a forge over HTTP.
type Credentials struct {
	URL            string // any address on the forge
	User, Password string
	CAFile         string // CA certificate of the forge, if git does not already trust it
	// RenewPassword, if set, replaces Password. It returns a current password other than rejected, which may be "".
	RenewPassword func(ctx context.Context, rejected string) (string, error)
}

// inheritedSettingPrefixes selects the user's git settings that also apply in the mirror.
var inheritedSettingPrefixes = []string{
	"user.", "author.", "committer.", "commit.gpgsign", "gpg.",
	"credential.", "http.", "url.", "ssh.", "protocol.", "safe.directory", "core.sshcommand", "core.askpass", "core.gitproxy",
	"remote.origin.proxy", "remote.origin.lfs", "lfs.url", "lfs.pushurl",
}

// The user's settings override defaultSettings; enforcedSettings override both.
var (
	defaultSettings = []setting{
		{"user.name", "drover"}, {"user.email", FallbackEmail},
		{"http.lowSpeedLimit", "1"}, {"http.lowSpeedTime", "120"},
	}
	enforcedSettings = []setting{
		// Job records refer to commits and trees that are unreachable from any ref.
		{"gc.auto", "0"}, {"maintenance.auto", "false"},
		{"core.attributesFile", os.DevNull}, {"core.quotePath", "false"},
		{"filter.lfs.process", "git-lfs filter-process"}, {"filter.lfs.required", "true"},
		{"lfs.locksverify", "false"},
	}
)

// inheritedEnvPrefixes selects the GIT_* variables that are inherited. None redirects git to another repository.
var inheritedEnvPrefixes = []string{"GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_PROXY", "GIT_HTTP", "GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_EXEC_PATH"}

const caFileEnvVar = "GIT_SSL_CAINFO"

func hasAnyPrefix(s string, prefixes []string) bool {
	return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s, p) })
}

// buildEnvironment passes the entire git configuration in environment variables, so that the mirror, which agents can
// read, stores no URL or credential.
func buildEnvironment(c Checkout, credentials Credentials, mirrorDir string) []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") && !hasAnyPrefix(v, inheritedEnvPrefixes)
	})
	env = append(env, "GIT_DIR="+mirrorDir, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+os.DevNull,
		"GIT_TERMINAL_PROMPT=0", "GIT_NO_REPLACE_OBJECTS=1", "LC_ALL=C")

	baseURL := credentials.baseURL()
	settings := slices.Clone(defaultSettings)
	for _, s := range c.settings {
		// A CI checkout stores its own less privileged token in a header, which would override credentials.
		isConflictingHeader := baseURL != "" && strings.HasPrefix(s.key, "http."+baseURL) && strings.HasPrefix(strings.ToLower(s.value), "authorization:")
		if hasAnyPrefix(s.key, inheritedSettingPrefixes) && !isConflictingHeader {
			settings = append(settings, s)
		}
	}
	settings = append(append(settings, enforcedSettings...), setting{"remote.origin.url", c.Remote()})
	if pushURL := c.selectPushURL(); pushURL != "" {
		settings = append(settings, setting{"remote.origin.pushurl", pushURL})
	}
	if baseURL != "" && credentials.CAFile != "" {
		// GIT_SSL_CAINFO would override any setting, so convert it to the default setting for other hosts.
		if file := os.Getenv(caFileEnvVar); file != "" {
			settings = append(settings, setting{"http.sslCAInfo", file})
		}
		env = slices.DeleteFunc(env, func(v string) bool { return strings.HasPrefix(v, caFileEnvVar+"=") })
		settings = append(settings, setting{"http." + baseURL + ".sslCAInfo", credentials.CAFile})
	}
	if baseURL != "" {
		// The empty value drops the user's helpers for this host, so that none of them stores the token.
		helper := "credential." + baseURL + ".helper"
		settings = append(settings, setting{helper, ""},
			setting{helper, `!f() { printf 'username=%s\npassword=%s\n' "$DROVER_GIT_USER" "$DROVER_GIT_PASSWORD"; }; f`})
		env = append(env, credentials.listVariables(false)...)
	}

	env = append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(settings)))
	for i, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	return env
}

// buildPreemptiveAuthEnv returns the environment variable that makes git send the credentials in its first request
// instead of after a 401, which saves a round trip per fetch and push. Use it only for drover's own commands to origin:
// Git LFS would send the header in addition to its own. It also disables redirects, because git would forward the
// header to the redirect target.
func (c Credentials) buildPreemptiveAuthEnv() string {
	header := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(c.User+":"+c.Password))
	return "GIT_CONFIG_PARAMETERS=" + formatConfigParameter("http."+c.baseURL()+".extraHeader", header) + " " + formatConfigParameter("http."+c.baseURL()+".followRedirects", "false")
}

func formatConfigParameter(key, value string) string {
	quote := strings.NewReplacer("'", `'\''`).Replace
	return "'" + quote(key) + "'='" + quote(value) + "'"
}

func (c Credentials) baseURL() string {
	u, err := url.Parse(c.URL)
	if err != nil || u.Host == "" || c.Password == "" && c.RenewPassword == nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}
