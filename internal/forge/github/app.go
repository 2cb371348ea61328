package github

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/textutil"
)

// App is a GitHub App to log in as.
type App struct {
	ID             int64
	PrivateKeyFile string
}

// installation is the App's installation on the repository, with a token for it.
type installation struct {
	ID          int64
	Slug        string            `json:"app_slug"`
	SettingsURL string            `json:"html_url"`
	Permissions map[string]string // "read" or "write", by name

	token     string
	expiresAt time.Time
	// previousToken is kept for redaction, since it stays valid for up to renewalMargin.
	previousToken string
}

// renewalMargin is the minimum remaining lifetime of a token that GetToken returns without attempting a renewal. A git
// command uses one token for all its requests.
const renewalMargin = 10 * time.Minute

// GetToken returns the token for the API and for git. An App's token is replaced if it
// expires soon or equals rejected, which is a token that the server has refused, or "".
func (f *Forge) GetToken(ctx context.Context, rejected string) (string, error) {
	if f.app.ID == 0 {
		if f.token == "" {
			return "", fmt.Errorf("%w: no token was found for %s: %s", forge.ErrDenied, f.webURL.Host, f.formatLoginHint())
		}
		return f.token, nil
	}
	if err := f.tokenLock.Acquire(ctx, 1); err != nil {
		return "", err
	}
	defer f.tokenLock.Release(1)
	current := f.getInstallation()
	// Round(0) selects the wall clock, which keeps running while the machine is suspended.
	lifetime := current.expiresAt.Sub(time.Now().Round(0))
	isUsable := current.token != rejected && lifetime > 0
	if isUsable && lifetime > renewalMargin {
		return current.token, nil
	}
	renewed, err := f.logInAsApp(ctx)
	if isUsable && errors.Is(err, forge.ErrUnavailable) {
		return current.token, nil
	} else if err != nil {
		return "", err
	}
	renewed.previousToken = current.token
	f.installation.Store(&renewed)
	return renewed.token, nil
}

// getInstallation returns the result of the latest login as an App, or the zero value.
func (f *Forge) getInstallation() installation {
	if current := f.installation.Load(); current != nil {
		return *current
	}
	return installation{}
}

// ListTokens returns the tokens that may still be valid, for redaction.
func (f *Forge) ListTokens() []string {
	current := f.getInstallation()
	return slices.DeleteFunc([]string{f.token, current.token, current.previousToken}, func(token string) bool { return token == "" })
}

// logInAsApp reads the key and finds the installation each time, so that a running process survives the replacement of either.
func (f *Forge) logInAsApp(ctx context.Context) (found installation, err error) {
	key, err := os.ReadFile(f.app.PrivateKeyFile)
	if err != nil {
		return found, fmt.Errorf("%w: cannot read forge.private_key_file: %w", forge.ErrNoAccess, err)
	}
	signer, err := ghinstallation.NewAppsTransport(roundTripFunc(f.sendAuthorized), f.app.ID, key)
	if err != nil {
		return found, fmt.Errorf("%w: forge.private_key_file (%s) contains no RSA private key in PEM format: generate a key in the App's settings",
			forge.ErrNoAccess, f.app.PrivateKeyFile)
	}
	signer.BaseURL = f.restBaseURL
	ctx = httpclient.AsRead(ctx) // a token request is safe to retry
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, f.restURL("/installation"), nil)
	if err != nil {
		return found, err
	}
	resp, err := signer.RoundTrip(req)
	if err != nil {
		return found, f.translateAppLoginError(err)
	}
	defer resp.Body.Close()
	if json.NewDecoder(resp.Body).Decode(&found) != nil || found.ID == 0 {
		return found, errIncomplete
	}
	tokens := ghinstallation.NewFromAppsTransport(signer, found.ID)
	if found.token, err = tokens.Token(ctx); err != nil {
		return found, f.translateAppLoginError(err)
	}
	found.expiresAt, _, err = tokens.Expiry()
	return found, err
}

type roundTripFunc func(*http.Request) (*http.Response, error)

func (send roundTripFunc) RoundTrip(req *http.Request) (*http.Response, error) { return send(req) }

// translateAppLoginError replaces a StatusError of the login, which callers would mistake for the status of their own
// request.
func (f *Forge) translateAppLoginError(err error) error {
	failure, ok := errors.AsType[*httpclient.StatusError](err)
	switch {
	case !ok:
		return err
	case failure.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("%w: %s rejected the private key of the App %d (%s): check forge.app_id, that forge.private_key_file is a current key of that App, and this machine's clock",
			forge.ErrNoAccess, f.webURL.Host, f.app.ID, failure.FormatResponse())
	case failure.StatusCode == http.StatusNotFound:
		return fmt.Errorf("%w: the App %d is not installed on %s (%s): install the App for that repository, and check forge.app_id and forge.repo",
			forge.ErrNoAccess, f.app.ID, f.repo(), failure.FormatResponse())
	case failure.StatusCode == http.StatusForbidden:
		return fmt.Errorf("%w: %s denied the App %d a token (%s): check that the App's installation on %s is not suspended",
			forge.ErrNoAccess, f.webURL.Host, f.app.ID, failure.FormatResponse(), f.repo())
	}
	return failure.Err
}

// appPermission is a repository permission of an App.
type appPermission struct{ name, title, level string }

var (
	requiredPermissions = []appPermission{{"contents", "Contents", "write"}, {"issues", "Issues", "write"}, {"pull_requests", "Pull requests", "write"}}
	ciPermissions       = []appPermission{{"checks", "Checks", "read"}, {"statuses", "Commit statuses", "read"}, {"actions", "Actions", "write"}}
)

// describeMissingPermissions says which of the permissions the installation lacks and how to grant them, or returns "".
func (i installation) describeMissingPermissions(permissions []appPermission) string {
	var missing []string
	for _, p := range permissions {
		if granted := i.Permissions[p.name]; granted != p.level && granted != "write" {
			missing = append(missing, fmt.Sprintf(`"%s: %s"`, p.title, p.level))
		}
	}
	if i.ID == 0 || missing == nil {
		return ""
	}
	return fmt.Sprintf("the App lacks %s: add that in the App's settings, and accept the change at %s", strings.Join(missing, ", "), textutil.TruncateLine(i.SettingsURL, 200))
}
