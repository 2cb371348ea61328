package notifytest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"
)

// WebhookPath is the secret path of a Webhook.
const WebhookPath = "/services/T000/B000/hunter2hunter2"

// Webhook is a Slack-compatible incoming webhook on loopback that stops when the test ends.
type Webhook struct {
	URL   string      // the value for notify.webhook
	Posts chan string // the text of each post
}

// StartWebhook starts a Webhook that responds with status. A malformed request fails the test.
func StartWebhook(t testing.TB, status int) *Webhook {
	posts := make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var payload struct{ Text string }
		err := json.NewDecoder(r.Body).Decode(&payload)
		if err != nil || r.Method != http.MethodPost || r.URL.Path != WebhookPath || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("got the request %s %s (%v), expected a JSON post to %s", r.Method, r.URL, err, WebhookPath)
		}
		posts <- payload.Text
		w.WriteHeader(status)
	}))
	t.Cleanup(server.Close)
	return &Webhook{URL: server.URL + WebhookPath, Posts: posts}
}
