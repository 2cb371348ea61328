package app

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/lazyregexp"
)

var secretNamePattern = lazyregexp.Regexp(`(?i)token|key|secret|pass|pwd|auth|cred|dsn|cookie|_pat$`)

// listCredentials lists the secrets of this process other than the agents' logins: the values of variables with
// secret-like names, and the passwords in URLs.
func listCredentials(s Settings) []string {
	values := slices.Concat(listEnvSecrets(slices.Concat(config.ListCredentialVariables(), s.Config.Agent.Env)), s.listSetupSecrets(), []string{extractPassword(s.Checkout.Origin)})
	if n, err := s.NewNotifier(); err == nil {
		values = append(values, n.ListSecrets()...)
	}
	return values
}

func listEnvSecrets(variables []string) (values []string) {
	for _, name := range variables {
		value := strings.TrimSpace(os.Getenv(name))
		values = append(values, extractPassword(value))
		if secretNamePattern().MatchString(name) && !isPath(value) {
			values = append(values, value)
		}
	}
	return values
}

func extractPassword(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	// Ignore a placeholder password, as in postgres://postgres:postgres@localhost.
	if password, _ := u.User.Password(); !slices.Contains([]string{u.User.Username(), u.Scheme, strings.Trim(u.Path, "/"), "password"}, password) {
		return password
	}
	return ""
}

func isPath(value string) bool {
	_, err := os.Stat(value)
	return filepath.IsAbs(value) && err == nil
}
