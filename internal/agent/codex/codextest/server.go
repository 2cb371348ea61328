// Package codextest is a scripted fake of the Responses API and the ChatGPT token refresh service, for tests that
// run the real Codex program. Such a test starts with testenv.RunInLoopbackNamespace.
package codextest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
)

// APIKey is a fake API key.
const APIKey = "sk-made-up-key-for-tests"

// Conversation is the content of one model request.
type Conversation struct {
	Model      string
	Credential string   // the bearer token
	Prompt     string   // all text except model replies and tool output
	Outputs    []string // tool outputs, as JSON
	Schema     json.RawMessage
}

// Script chooses the model's next reply. Parallel calls run it concurrently.
type Script func(Conversation) Reply

// NewSequence returns a Script that sends replies in order in each conversation, followed by a final text reply.
func NewSequence(replies ...Reply) Script {
	return func(c Conversation) Reply {
		if turn := len(c.Outputs); turn < len(replies) {
			return replies[turn]
		}
		return TextReply("That is all.")
	}
}

// Server answers POST /v1/responses from a Script.
type Server struct {
	URL string

	script Script

	mu                sync.Mutex
	requests          []Conversation
	granted, rejected int
}

// NewServer starts a Server on loopback, which stops when the test ends.
func NewServer(t testing.TB, script Script) *Server {
	s := &Server{script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/responses", s.handleResponses)
	// Status 426 makes Codex fall back from WebSocket to HTTP.
	mux.HandleFunc("GET /v1/responses", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUpgradeRequired) })
	mux.HandleFunc("POST /oauth/token", s.handleRefresh)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Config returns a config.toml that sends the user's OpenAI login to the server and disables retries.
func (s *Server) Config() string {
	return fmt.Sprintf(`model_provider = "scripted"
openai_base_url = "%[1]s/v1"
chatgpt_base_url = "%[1]s/backend-api"
analytics.enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "%[1]s/v1"
requires_openai_auth = true
request_max_retries = 0
stream_max_retries = 0
`, s.URL)
}

// Requests returns the conversation of each request so far.
func (s *Server) Requests() []Conversation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) handleResponses(w http.ResponseWriter, r *http.Request) {
	var body struct {
		Model string
		Input []struct {
			Role    string
			Content []struct{ Text string }
			Output  json.RawMessage
		}
		Text struct {
			Format struct {
				Strict bool
				Schema json.RawMessage
			}
		}
	}
	err := json.NewDecoder(r.Body).Decode(&body)
	if err == nil && body.Text.Format.Strict {
		err = CheckSchema(body.Text.Format.Schema)
	}
	if err != nil {
		HTTPError(http.StatusBadRequest, "invalid_request_error", err.Error()).writeResponse(w, 0)
		return
	}
	c := Conversation{Model: body.Model, Credential: strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), Schema: body.Text.Format.Schema}
	for _, item := range body.Input {
		if item.Output != nil {
			c.Outputs = append(c.Outputs, string(item.Output))
		}
		for _, part := range item.Content {
			if item.Role != "assistant" {
				c.Prompt += part.Text + "\n"
			}
		}
	}
	s.mu.Lock()
	s.requests = append(s.requests, c)
	id := len(s.requests)
	s.mu.Unlock()
	s.script(c).writeResponse(w, id)
}
