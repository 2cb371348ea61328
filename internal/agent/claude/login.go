package claude

import (
	"errors"

	"github.com/drover/drover/internal/agent/internal/environ"
)

const (
	tokenVariable        = "CLAUDE_CODE_OAUTH_TOKEN"
	gatewayTokenVariable = "ANTHROPIC_AUTH_TOKEN"
)

var errNoLogin = errors.New("found no login for Claude Code: run `claude auth login` with a subscription, or set ANTHROPIC_API_KEY or " + tokenVariable)

// login is the account that is billed for a call. An empty description means that no login was found.
type login struct {
	description string
	variables   environ.Variables // the user's variables, including credentials
	// keyVariable is the variable from which Claude Code reads this login's key or token, if there is one.
	keyVariable string
	// exposureReason says why the credentials must enter the sandbox. It is empty if they can be proxied.
	exposureReason string
	// readSubscription is set for a subscription that the user's Claude Code has saved.
	readSubscription func() (credentials, error)
}

// loadLogin returns the user's login. Its exposureReason is set if the model proxy cannot be used.
func (a *Agent) loadLogin() (login, error) {
	managed := a.readManagedSettings()
	v, err := a.loadVariables(managed)
	if err != nil {
		return login{variables: v}, err
	}
	l, err := a.selectLogin(v)
	switch {
	case l.description == "":
	case l.keyVariable == "":
		l.exposureReason = "Claude Code authenticates to this provider itself"
	case v["CLAUDE_CODE_CLIENT_CERT"] != "":
		l.exposureReason = "CLAUDE_CODE_CLIENT_CERT is set"
	case managed.controlsLogin():
		l.exposureReason = "Claude Code's managed settings control the login"
	}
	if l.keyVariable != tokenVariable {
		delete(v, tokenVariable) // the token is valid for a year, and this call does not need it
	}
	return l, err
}

// selectLogin selects the login with Claude Code's precedence.
func (a *Agent) selectLogin(v environ.Variables) (l login, err error) {
	l.variables = v
	switch p := selectProvider(v.Get); {
	case p.enableVariable == foundryToggle && v[foundryKeyVariable] != "":
		l.description, l.keyVariable = p.describeLogin(v), foundryKeyVariable
	case p.name != "":
		l.description = p.describeLogin(v)
	case v[gatewayTokenVariable] != "":
		l.description, l.keyVariable = "the token in "+gatewayTokenVariable, gatewayTokenVariable
	case v[apiKeyVariable] != "":
		l.description, l.keyVariable = "the API key in "+apiKeyVariable+", billed by use and not to a subscription", apiKeyVariable
	case v[tokenVariable] != "":
		l.description, l.keyVariable = "the subscription token in "+tokenVariable, tokenVariable
	case v["ANTHROPIC_FEDERATION_RULE_ID"] != "" && v["ANTHROPIC_ORGANIZATION_ID"] != "":
		l.description = "the workload identity in ANTHROPIC_FEDERATION_RULE_ID, billed by use"
	case a.subscription.readKeychain().AccessToken != "":
		l.description, l.keyVariable = "the subscription in the keychain", tokenVariable
		l.readSubscription = func() (credentials, error) { return a.subscription.readKeychain(), nil }
	default:
		var c credentials
		if c, err = a.subscription.readCredentials(); c.AccessToken != "" {
			l.description, l.keyVariable = "the subscription in "+a.subscription.credentialsPath(), tokenVariable
			l.readSubscription = a.subscription.readCredentials
		}
	}
	return l, err
}
