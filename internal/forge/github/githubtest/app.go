package githubtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

// The App of WithApp.
const (
	AppID    = 4711
	AppLogin = appSlug + "[bot]"
	// InstallationTokenPrefix starts each token that the App is issued.
	InstallationTokenPrefix = "ghs_made-up-installation-token-"
)

const (
	appSlug          = "shop-drover"
	installationID   = 77
	installationPath = "/repos/{owner}/{repo}/installation"
	accessTokensPath = "/app/installations/{installation_id}/access_tokens"
)

// InstallationState is how the App is installed on the repository.
type InstallationState int

// The states of an installation.
const (
	Installed InstallationState = iota
	Suspended
	NotInstalled
)

// app is the state of the GitHub App. It has its own mutex, because git requests are served without Server.mu.
type app struct {
	keyFile string

	mu            sync.Mutex
	state         InstallationState
	tokenLifetime time.Duration
	expiries      map[string]time.Time // by token
}

// getAppKey generates one key for the process, since that is slow.
var getAppKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

// WithApp makes Options, Config and Env those of a GitHub App with all that it needs, except the missing permissions, such as "issues".
func WithApp(missing ...string) Option {
	return func(s *Server) {
		key, err := getAppKey()
		s.requireNoError(err)
		s.app = &app{keyFile: filepath.Join(s.t.TempDir(), "app.pem"), tokenLifetime: time.Hour, expiries: map[string]time.Time{}}
		s.requireNoError(os.WriteFile(s.app.keyFile, pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}), 0o600))
		s.token, s.tokenPermissions = "", listPermissions(missing)
	}
}

// PrivateKeyFile is the path of the App's key.
func (s *Server) PrivateKeyFile() string { return s.app.keyFile }

// SetInstallation changes how the App is installed.
func (s *Server) SetInstallation(state InstallationState) {
	defer s.app.lock()()
	s.app.state = state
}

// SetTokenLifetime sets the lifetime of subsequently issued tokens. The default is one hour.
func (s *Server) SetTokenLifetime(lifetime time.Duration) {
	defer s.app.lock()()
	s.app.tokenLifetime = lifetime
}

// ExpireTokens invalidates the App's tokens, as if the server's clock had advanced by an hour.
func (s *Server) ExpireTokens() {
	defer s.app.lock()()
	for token := range s.app.expiries {
		s.app.expiries[token] = time.Time{}
	}
}

// CountTokens returns how many tokens the App has been issued.
func (s *Server) CountTokens() int {
	defer s.app.lock()()
	return len(s.app.expiries)
}

func (a *app) lock() (unlock func()) {
	a.mu.Lock()
	return a.mu.Unlock
}

func (a *app) isValidToken(token string) bool {
	defer a.lock()()
	return time.Now().Before(a.expiries[token])
}

// isAppEndpoint reports whether r is authenticated with the App's JWT instead of a token.
func isAppEndpoint(r *http.Request) bool {
	return strings.HasSuffix(r.Pattern, installationPath) || strings.HasSuffix(r.Pattern, accessTokensPath)
}

func isValidJWT(token string) bool {
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) {
		key, err := getAppKey()
		return key.Public(), err
	}, jwt.WithValidMethods([]string{"RS256"}))
	return err == nil && claims.Issuer == fmt.Sprint(AppID) && claims.ExpiresAt != nil && time.Until(claims.ExpiresAt.Time) <= 10*time.Minute
}

func (s *Server) getInstallation(w http.ResponseWriter, _ *http.Request, _ string) {
	defer s.app.lock()()
	if s.app.state == NotInstalled {
		writeMessage(w, http.StatusNotFound, "Not Found")
		return
	}
	writeJSON(w, http.StatusOK, restObject{
		"id": installationID, "app_id": AppID, "app_slug": appSlug, "permissions": s.tokenPermissions,
		"html_url": fmt.Sprint(s.url, "/organizations/acme/settings/installations/", installationID),
	})
}

func (s *Server) issueToken(w http.ResponseWriter, r *http.Request, _ string) {
	defer s.app.lock()()
	switch {
	case r.PathValue("installation_id") != fmt.Sprint(installationID):
		writeMessage(w, http.StatusNotFound, "Not Found")
	case s.app.state == Suspended:
		writeMessage(w, http.StatusForbidden, "This installation has been suspended")
	default:
		token, expiresAt := fmt.Sprint(InstallationTokenPrefix, len(s.app.expiries)), time.Now().Add(s.app.tokenLifetime)
		s.app.expiries[token] = expiresAt
		writeJSON(w, http.StatusCreated, restObject{"token": token, "expires_at": formatTimestamp(expiresAt), "permissions": s.tokenPermissions})
	}
}
