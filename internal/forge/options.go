package forge

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
)

// NormalizeServerURL validates address, the value of forge.url, and returns it without a trailing slash. description
// and example describe a valid value in the error message.
//
// The token is sent only to this address. Plain http is allowed because it occurs only if the user configured it, in
// forge.url or in origin: detection never infers http, and httpclient follows no redirect to it.
func NormalizeServerURL(address, description, example string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || strings.ContainsAny(address, "?#") {
		// The error omits address, which may contain a password.
		return "", fmt.Errorf("forge.url must be %s with no login, such as %s", description, example)
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// ValidateToken rejects a token that is empty or contains control characters. variable names the token's source, and
// hint explains how to obtain a token.
func ValidateToken(token, variable, hint string) error {
	if token == "" || strings.ContainsFunc(token, unicode.IsControl) {
		return fmt.Errorf("%w: %s is empty or contains control characters: %s", ErrDenied, variable, hint)
	}
	return nil
}
