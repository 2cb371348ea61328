// Package geminitest is a scripted fake of the Gemini API, for tests that run the real Gemini CLI. Such a test
// starts with testenv.RunInLoopbackNamespace.
package geminitest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// APIKey is the fake API key in the environment that Serve returns.
const APIKey = "made-up-gemini-key-for-tests"

// The usage that every reply reports.
const (
	InputTokens  = 1000
	OutputTokens = 100
)

// Conversation is the content of one model request.
type Conversation struct {
	Model      string
	Credential string // the API key
	Body       string // the complete request body
	Turn       int    // the number of previous model replies
}

// Reply is the model's next message, or an HTTP error.
type Reply struct {
	status int
	json   string
}

// TextReply returns a reply that contains text and ends the turn.
func TextReply(text string) Reply {
	quoted, _ := json.Marshal(text) // a string always encodes
	return Reply{json: fmt.Sprintf(`{"text":%s}`, quoted)}
}

// ToolReply returns a reply that calls the tool name. args is JSON.
func ToolReply(name, args string) Reply {
	return Reply{json: fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, name, args)}
}

// HTTPError returns an API error response, such as 400 with "API_KEY_INVALID".
func HTTPError(status int, reason, message string) Reply {
	return Reply{status, fmt.Sprintf(`{"error":{"code":%d,"message":%q,"details":[`+
		`{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":%q,"domain":"googleapis.com"}]}}`, status, message, reason)}
}

// Serve responds with the replies of script on loopback until the test ends. It returns the NAME=value variables
// that point Gemini CLI at the server with a fake key.
func Serve(t testing.TB, script func(Conversation) Reply) []string {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1beta/models/{call}", func(w http.ResponseWriter, r *http.Request) {
		var body json.RawMessage
		var request struct{ Contents []struct{ Role string } }
		if json.NewDecoder(r.Body).Decode(&body) != nil || json.Unmarshal(body, &request) != nil {
			http.Error(w, "malformed request", http.StatusBadRequest)
			return
		}
		model, _, _ := strings.Cut(r.PathValue("call"), ":")
		c := Conversation{Model: model, Credential: r.Header.Get("X-Goog-Api-Key"), Body: string(body)}
		for _, content := range request.Contents {
			if content.Role == "model" {
				c.Turn++
			}
		}
		script(c).writeResponse(w)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return []string{"GOOGLE_GEMINI_BASE_URL=" + server.URL, "GEMINI_API_KEY=" + APIKey}
}

func (r Reply) writeResponse(w http.ResponseWriter) {
	if r.status != 0 {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(r.status)
		fmt.Fprint(w, r.json)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, `data: {"candidates":[{"content":{"role":"model","parts":[%s]},"finishReason":"STOP"}],`+
		`"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d}}`+"\n\n", r.json, InputTokens, OutputTokens)
}
