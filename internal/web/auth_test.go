package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func newTextHandler(text string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = w.Write([]byte(text + " " + r.URL.Path)) })
}

func TestAuthHandler_RequiresTokenHostAndOrigin(t *testing.T) {
	const root = "http://127.0.0.1:8080"
	for name, c := range map[string]struct {
		method, url, origin string
		hasMonitor          bool
		expected            string // the body, or "" for status 403
	}{
		"the token":                  {url: root + "/TOKEN/inbox", expected: "page /inbox"},
		"an answer from the page":    {method: http.MethodPost, url: root + "/TOKEN/answer", origin: root, expected: "page /answer"},
		"an SSH tunnel":              {url: "http://localhost:9000/TOKEN/", origin: "http://localhost:9000", expected: "page /"},
		"no token":                   {url: root + "/"},
		"no token for the stream":    {url: root + "/events"},
		"no token for an answer":     {method: http.MethodPost, url: root + "/answer"},
		"a wrong token":              {url: root + "/WRONG/inbox"},
		"a foreign host":             {url: "http://shop.example:8080/TOKEN/"},
		"a foreign origin":           {method: http.MethodPost, url: root + "/TOKEN/answer", origin: "https://shop.example"},
		"the origin of another port": {method: http.MethodPost, url: root + "/TOKEN/answer", origin: "http://127.0.0.1:1"},
		"metrics without a monitor":  {url: root + "/metrics"},
		"metrics":                    {url: root + "/metrics", hasMonitor: true, expected: "monitor /metrics"},
		"health":                     {url: root + "/healthz", hasMonitor: true, expected: "monitor /healthz"},
		"metrics on a foreign host":  {url: "http://shop.example/metrics", hasMonitor: true},
	} {
		var monitor http.Handler
		if c.hasMonitor {
			monitor = newTextHandler("monitor")
		}
		request, response := httptest.NewRequest(c.method, c.url, nil), httptest.NewRecorder()
		request.Header.Set("Origin", c.origin)

		newAuthHandler(func() string { return "TOKEN" }, newTextHandler("page"), monitor).ServeHTTP(response, request)

		body := response.Body.String()
		if c.expected == "" && (response.Code != http.StatusForbidden || strings.Contains(body, "page /")) || c.expected != "" && body != c.expected {
			t.Errorf("%s: got %d %q, expected %q", name, response.Code, body, c.expected)
		}
	}
}

func TestAuthHandler_DoesNotLeakToken(t *testing.T) {
	handler := newAuthHandler(func() string { return "TOKEN" }, http.NotFoundHandler(), nil)
	for _, path := range []string{"/", "/TOKEN", "/TOKEN/"} {
		response := httptest.NewRecorder()
		handler.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "http://[::1]:80"+path, nil))
		h := response.Header()
		if h.Get("Referrer-Policy") != "same-origin" || h.Get("Set-Cookie") != "" || !strings.HasPrefix(h.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s: got the headers %v, expected a same-origin referrer policy, a CSP and no cookie", path, h)
		}
		if rejected := response.Code == http.StatusForbidden; rejected != (path == "/") || rejected && strings.Contains(response.Body.String(), "TOKEN") {
			t.Errorf("%s: got %d %q, expected 403 only for / and no token in its body", path, response.Code, response.Body)
		}
	}
}
