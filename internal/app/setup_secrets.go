package app

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

var (
	urlUserInfoPattern = lazyregexp.Regexp(`://([^/\s:@]*)(?::([^/\s]*))?@`)
	// settingValuePattern matches values that cannot be tokens: words, options, and lists of hosts or module paths.
	settingValuePattern = lazyregexp.Regexp(`^([a-z_-]+|--.*|([*a-z0-9-]+(\.[a-z0-9-]+)+(/[^,]*)?,?)+)$`)
)

// listSetupSecrets returns the secrets in the variables of workspace.setup_env.
func (s Settings) listSetupSecrets() (secrets []string) {
	for _, entry := range lookUpVariables(s.Config.Workspace.SetupEnv) {
		name, value, _ := strings.Cut(entry, "=")
		secrets = append(secrets, extractSecrets(name, strings.TrimSpace(value))...)
	}
	return secrets
}

// extractSecrets returns the credentials of the URLs in value. With no URL it returns value, unless that
// is a path, or neither it nor name suggests a secret.
func extractSecrets(name, value string) (secrets []string) {
	for _, match := range urlUserInfoPattern().FindAllStringSubmatch(value, -1) {
		credential := cmp.Or(match[2], match[1]) // a token may be given as the user name
		decoded, _ := url.PathUnescape(credential)
		secrets = append(secrets, credential, decoded)
	}
	isSecretName := secretNamePattern().MatchString(name) && !strings.HasPrefix(name, "GIT_CONFIG_KEY_")
	if !isPath(value) && (isSecretName || !strings.Contains(value, "://") && !settingValuePattern().MatchString(value)) {
		secrets = append(secrets, value)
	}
	return secrets
}
