package codextest

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// RefreshToken returns the fake login's single-use refresh token after n refreshes.
func RefreshToken(n int) string { return fmt.Sprintf("made-up-refresh-token-%d", n) }

// Signature returns the suffix of the access token that is paired with RefreshToken(n).
func Signature(n int) string { return fmt.Sprintf("made-up-signature-%d", n) }

// FormatLogin returns the auth.json content of a ChatGPT login after n refreshes, last refreshed a week ago.
func FormatLogin(n int, expires time.Time) string {
	return fmt.Sprintf(`{"auth_mode":"chatgpt","OPENAI_API_KEY":null,"tokens":{%s,"account_id":"account"},"last_refresh":%q}`,
		formatTokens(n, expires), time.Now().AddDate(0, 0, -7).Format(time.RFC3339))
}

func formatTokens(n int, expires time.Time) string {
	encode := func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) + "." }
	unsigned := encode(`{"alg":"none"}`) + encode(fmt.Sprintf(
		`{"exp":%d,"https://api.openai.com/auth":{"chatgpt_account_id":"account","chatgpt_user_id":"user","chatgpt_plan_type":"pro"}}`, expires.Unix()))
	return fmt.Sprintf(`"id_token":%q,"access_token":%q,"refresh_token":%q`, unsigned+"id", unsigned+Signature(n), RefreshToken(n))
}

// RefreshVariable is the NAME=value that has Codex refresh its login at the server.
func (s *Server) RefreshVariable() string {
	return "CODEX_REFRESH_TOKEN_URL_OVERRIDE=" + s.URL + "/oauth/token"
}

// RefreshCounts counts the requests to refresh the login.
func (s *Server) RefreshCounts() (granted, rejected int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.granted, s.rejected
}

func (s *Server) handleRefresh(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Token string `json:"refresh_token"`
	}
	err := json.NewDecoder(r.Body).Decode(&body)
	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil || body.Token != RefreshToken(s.granted) {
		s.rejected++
		HTTPError(http.StatusUnauthorized, "refresh_token_reused", "that token is used up").writeResponse(w, 0)
		return
	}
	s.granted++
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, "{%s}", formatTokens(s.granted, time.Now().AddDate(0, 0, 10)))
}
