// Package claudetest is a scripted fake of the Messages API, for tests that run the real Claude Code program. Such a
// test starts with testenv.RunInLoopbackNamespace.
package claudetest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// APIKey is the fake API key in Server.Env.
const APIKey = "sk-ant-made-up-key-for-tests"

// Script chooses the model's next reply. Parallel calls run it concurrently.
type Script func(Conversation) Reply

// NewSequence returns a Script that sends replies in order in each conversation, followed by a final text reply.
func NewSequence(replies ...Reply) Script {
	return func(c Conversation) Reply {
		if c.Turn < len(replies) {
			return replies[c.Turn]
		}
		return TextReply("That is all.")
	}
}

// Server answers POST /v1/messages from a Script.
type Server struct {
	URL string

	script   Script
	mu       sync.Mutex
	requests []Conversation
}

// NewServer starts a Server on loopback, which stops when the test ends.
func NewServer(t testing.TB, script Script) *Server {
	s := &Server{script: script}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.handleMessages)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// Env returns the NAME=value variables that point Claude Code at the server with a fake key and disable retries.
func (s *Server) Env() []string {
	return []string{
		"ANTHROPIC_BASE_URL=" + s.URL,
		"ANTHROPIC_API_KEY=" + APIKey,
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_MAX_RETRIES=0",
	}
}

// Requests returns the conversation of each request so far.
func (s *Server) Requests() []Conversation {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) handleMessages(w http.ResponseWriter, r *http.Request) {
	var body request
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		HTTPError(http.StatusBadRequest, "invalid_request_error", err.Error()).writeResponse(w, "", "")
		return
	}
	if body.MaxTokens == 1 { // Claude Code's validation of a model name, which is not streamed
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"type":"message","role":"assistant","content":[],"usage":{"input_tokens":0,"output_tokens":0}}`)
		return
	}
	c := body.toConversation(r.Header)
	s.mu.Lock()
	s.requests = append(s.requests, c)
	id := fmt.Sprintf("%06d", len(s.requests))
	s.mu.Unlock()
	s.script(c).writeResponse(w, id, c.Model)
}
