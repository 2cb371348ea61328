package claude

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/drover/drover/internal/agent/internal/tokenset"
	"github.com/drover/drover/internal/agent/internal/userconfig"
)

// configDirName is Claude Code's directory, in both the user's home and a call's home.
const configDirName = ".claude"

// configDirVariables select the directory of the user's login, in priority order.
var configDirVariables = []string{"CLAUDE_SECURESTORAGE_CONFIG_DIR", "CLAUDE_CONFIG_DIR"}

// subscription is the login that the user's own Claude Code has saved.
type subscription struct {
	dir      string // empty when the user has no home
	keychain keychain
	tokens   tokenset.Set
}

func newSubscription(getenv func(string) string) *subscription {
	configuredDir := cmp.Or(getenv(configDirVariables[0]), getenv(configDirVariables[1]))
	return &subscription{dir: userconfig.ResolveDir(configuredDir, getenv("HOME"), configDirName), keychain: newKeychain(configuredDir, getenv("HOME"))}
}

func (s *subscription) credentialsPath() string { return filepath.Join(s.dir, credentialsFile) }

// readCredentials reads the user's credentials file. It returns the zero value if the user is logged out.
func (s *subscription) readCredentials() (credentials, error) {
	text, err := userconfig.Read(s.credentialsPath())
	if text == "" {
		return credentials{}, err
	}
	c, err := parseCredentials([]byte(text))
	if err != nil {
		return credentials{}, fmt.Errorf("%s is invalid (%w): run `claude auth login`", s.credentialsPath(), err)
	}
	return s.recordSecrets(c), nil
}

func (s *subscription) readKeychain() credentials {
	return s.recordSecrets(s.keychain.readCredentials())
}

func (s *subscription) recordSecrets(c credentials) credentials {
	s.tokens.Add(c.AccessToken, c.RefreshToken)
	return c
}
