package claudetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent/internal/proxytest"
)

// AccessToken returns the fake login's access token after n refreshes.
func AccessToken(n int) string { return fmt.Sprintf("made-up-access-token-%d", n) }

// RefreshToken returns the fake login's refresh token after n refreshes.
func RefreshToken(n int) string { return fmt.Sprintf("made-up-refresh-token-%d", n) }

// FormatCredentials returns the .credentials.json content of the login after n refreshes.
func FormatCredentials(n int, expires time.Time) string {
	return fmt.Sprintf(`{"claudeAiOauth":{"accessToken":%q,"refreshToken":%q,"expiresAt":%d,"scopes":["user:inference","user:profile"],"subscriptionType":"max"}}`,
		AccessToken(n), RefreshToken(n), expires.UnixMilli())
}

// OAuthServer is a fake of the service that refreshes a subscription login. Each refresh token is single-use.
type OAuthServer struct {
	env []string

	mu                sync.Mutex
	granted, rejected int
}

// NewOAuthServer starts an OAuthServer on loopback, which stops when the test ends.
func NewOAuthServer(t testing.TB) *OAuthServer {
	t.Helper()
	o, mux := &OAuthServer{}, http.NewServeMux()
	mux.HandleFunc("POST /v1/oauth/token", o.handleRefresh)
	o.env = proxytest.Serve(t, mux, "platform.claude.com", "api.anthropic.com")
	return o
}

// Env returns the variables, as NAME=value, that send Claude Code's refreshes here.
func (o *OAuthServer) Env() []string { return slices.Clone(o.env) }

// RefreshCounts returns the numbers of granted and rejected refresh requests.
func (o *OAuthServer) RefreshCounts() (granted, rejected int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.granted, o.rejected
}

func (o *OAuthServer) handleRefresh(w http.ResponseWriter, r *http.Request) {
	var body struct {
		RefreshToken string `json:"refresh_token"`
	}
	err := json.NewDecoder(r.Body).Decode(&body)
	// Simulate network latency, so that unsynchronized refreshes overlap.
	time.Sleep(300 * time.Millisecond)
	o.mu.Lock()
	defer o.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	if err != nil || body.RefreshToken != RefreshToken(o.granted) {
		o.rejected++
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error":"invalid_grant"}`)
		return
	}
	o.granted++
	fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"expires_in":28800,"scope":"user:inference user:profile"}`,
		AccessToken(o.granted), RefreshToken(o.granted))
}
