package acp

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/drover/drover/internal/agent/internal/tokenrefresh"
	"github.com/drover/drover/internal/agent/internal/tokenset"
	"github.com/drover/drover/internal/agent/internal/userconfig"
)

// openCodeLogins is the user's auth.json, which holds a login for each provider.
type openCodeLogins struct {
	file         string
	knownSecrets tokenset.Set
}

type providerLogin struct {
	Type, Key, Token string
	oauthTokens
}

// oauthTokens are the fields that a refresh changes. No other field is ever copied back from a call.
type oauthTokens struct {
	Access  string              `json:"access"`
	Refresh string              `json:"refresh"`
	Expires tokenrefresh.Expiry `json:"expires"`
}

// parseLogin returns the zero value if entry is missing or invalid.
func parseLogin(entry json.RawMessage) (l providerLogin) {
	if json.Unmarshal(entry, &l) != nil {
		return providerLogin{}
	}
	return l
}

// isRefreshOf reports whether l could be the result of refreshing old.
func (l providerLogin) isRefreshOf(old providerLogin) bool {
	return l.Type == "oauth" && old.Type == "oauth" && l.Access != "" && l.Refresh != "" &&
		old.Expires > 0 && l.Expires > old.Expires && l.Expires.IsWithin(2*365*24*time.Hour)
}

func (s *openCodeLogins) readEntries() (entries map[string]json.RawMessage, err error) {
	err = userconfig.ReadJSON(s.file, &entries)
	for _, entry := range entries {
		s.recordSecrets(parseLogin(entry))
	}
	return entries, err
}

func (s *openCodeLogins) recordSecrets(l providerLogin) {
	s.knownSecrets.Add(l.Key, l.Token, l.Access, l.Refresh)
}

func (s *openCodeLogins) writeEntries(entries map[string]json.RawMessage) error {
	data, err := json.MarshalIndent(entries, "", "  ")
	if err != nil {
		return err
	}
	path, err := filepath.EvalSymlinks(s.file)
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// withTokens returns entry with its tokens replaced by o and all other fields preserved.
func withTokens(entry json.RawMessage, o oauthTokens) (json.RawMessage, error) {
	tokens, err := json.Marshal(o)
	var merged map[string]json.RawMessage
	if err := errors.Join(err, json.Unmarshal(entry, &merged), json.Unmarshal(tokens, &merged)); err != nil {
		return nil, err
	}
	return json.Marshal(merged)
}
