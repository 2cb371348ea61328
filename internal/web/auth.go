package web

import (
	"crypto/subtle"
	"net/http"
	"net/url"
	"strings"
)

const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// newAuthHandler returns a handler that forwards a request to pages only if its Host is loopback, its Origin is absent
// or matches Host, and its path starts with the token.
//
// The token is the first path segment, and every link is relative. A cookie would also be sent to every other loopback
// port.
func newAuthHandler(readToken func() string, pages, monitor http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentSecurityPolicy)
		h.Set("Referrer-Policy", "same-origin") // with no-referrer, the dashboard's forms would send the Origin "null"
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cache-Control", "no-store")

		// Any port is accepted, because the local end of an SSH tunnel may use a different port.
		_, isLoopback := parseLoopback((&url.URL{Host: r.Host}).Hostname())
		origin, token := r.Header.Get("Origin"), readToken()
		firstSegment, _, hasSlash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		switch {
		case !isLoopback:
			http.Error(w, "The dashboard accepts only localhost or a loopback address as the host.", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "The dashboard rejects requests from other origins.", http.StatusForbidden)
		case monitor != nil && (r.URL.Path == "/metrics" || r.URL.Path == "/healthz"):
			monitor.ServeHTTP(w, r)
		case token == "" || subtle.ConstantTimeCompare([]byte(firstSegment), []byte(token)) != 1:
			http.Error(w, "Open the full URL that drover printed. The URL contains a token, which `drover web --rotate-token` replaces.", http.StatusForbidden)
		case !hasSlash:
			http.Redirect(w, r, "/"+token+"/", http.StatusFound)
		default:
			http.StripPrefix("/"+token, pages).ServeHTTP(w, r)
		}
	})
}
