package httpclient_test

import (
	"fmt"
	"github.com/drover/drover/internal/httpclient"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestOpenDownload_SendsTokenOnlyWithFirstRequest(t *testing.T) {
	echoCredentials := http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		_, _ = io.WriteString(w, "["+req.Header.Get("Authorization")+req.Referer()+"]")
	})
	storage := httptest.NewServer(echoCredentials)
	defer storage.Close()
	mux := http.NewServeMux()
	mux.Handle("/file", echoCredentials)
	mux.Handle("/same-host", http.RedirectHandler("/file", http.StatusFound))
	mux.Handle("/other-host", http.RedirectHandler(storage.URL, http.StatusFound))
	mux.Handle("/loop", http.RedirectHandler("/loop?signature=secret", http.StatusFound))
	mux.HandleFunc("/sign-in", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Sign in") })
	server := httptest.NewServer(mux)
	defer server.Close()

	for path, expected := range map[string]string{
		"/file": "[token made-up]", "/same-host": "[]", "/other-host": "[]",
		"/loop": "10 redirects", "/sign-in": "sign-in page", "/missing": "HTTP 404",
	} {
		body, err := httpclient.OpenDownload(t.Context(), httpclient.OrDefault(nil), server.URL+path, "token made-up")
		actual := fmt.Append(nil, err)
		if err == nil {
			actual, _ = io.ReadAll(body)
			_ = body.Close()
		}
		if !strings.Contains(string(actual), expected) || strings.Contains(string(actual), "secret") {
			t.Errorf("%s: got %q, expected %q and no query", path, actual, expected)
		}
	}
}
