package claude

import (
	"encoding/json"

	"github.com/drover/drover/internal/agent/internal/environ"
	"github.com/drover/drover/internal/agent/internal/tokenrefresh"
)

const credentialsFile = ".credentials.json"

// credentials is the subscription's part of Claude Code's credentials file, which
// also holds other services' logins.
type credentials struct {
	AccessToken      string              `json:"accessToken"`
	RefreshToken     string              `json:"refreshToken"`
	ExpiresAt        tokenrefresh.Expiry `json:"expiresAt"`
	SubscriptionType string              `json:"subscriptionType"`
	RateLimitTier    string              `json:"rateLimitTier"`
}

func parseCredentials(data []byte) (credentials, error) {
	var file struct {
		Login credentials `json:"claudeAiOauth"`
	}
	err := json.Unmarshal(data, &file)
	return file.Login, err
}

// toVariables returns the access token, and the plan from which Claude Code chooses its default model.
func (c credentials) toVariables() environ.Variables {
	v := environ.Variables{tokenVariable: c.AccessToken}
	for name, value := range map[string]string{"CLAUDE_CODE_SUBSCRIPTION_TYPE": c.SubscriptionType, "CLAUDE_CODE_RATE_LIMIT_TIER": c.RateLimitTier} {
		if value != "" {
			v[name] = value
		}
	}
	return v
}
