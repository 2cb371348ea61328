package modelproxy

import (
	"bytes"
	"crypto/subtle"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// maxConcurrentRequests bounds the number of replies by which a call can exceed its budget.
const maxConcurrentRequests = 4

// keyHeaders are the headers in which the APIs take a key.
var keyHeaders = []string{"Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key"}

// handler serves one call's requests.
type handler struct {
	upstream  Upstream
	target    *url.URL
	transport *http.Transport
	token     string
	tracker   *usageTracker
	semaphore chan struct{}

	onBudgetRefusal  func() // called at the first refusal
	hasRefusedBudget atomic.Bool
}

func newHandler(upstream Upstream, token string, tracker *usageTracker, onBudgetRefusal func()) (*handler, error) {
	target, err := upstream.parseBaseURL()
	if err != nil {
		return nil, err
	}
	transport, err := upstream.newTransport()
	return &handler{
		upstream: upstream, target: target, transport: transport, token: token, tracker: tracker,
		semaphore: make(chan struct{}, maxConcurrentRequests), onBudgetRefusal: sync.OnceFunc(onBudgetRefusal),
	}, err
}

// close waits until the requests in progress have been counted. No later request is forwarded.
func (h *handler) close() {
	for range maxConcurrentRequests {
		h.semaphore <- struct{}{}
	}
	h.transport.CloseIdleConnections()
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !slices.ContainsFunc(keyHeaders, func(name string) bool { return h.isToken(r.Header.Get(name)) }) {
		writeError(w, http.StatusUnauthorized, "the request does not have this call's token")
		return
	}
	select {
	case h.semaphore <- struct{}{}:
		defer func() { <-h.semaphore }()
	case <-r.Context().Done():
		return
	}
	request, refused := parseRequest(w, r)
	if refused != nil {
		writeError(w, refused.status, refused.message)
		return
	}
	if h.tracker.isBudgetSpent() {
		h.hasRefusedBudget.Store(true)
		h.onBudgetRefusal()
		writeError(w, http.StatusPaymentRequired, "the call's budget is spent")
		return
	}
	key, err := h.upstream.GetKey(r.Context())
	if err != nil {
		writeError(w, http.StatusUnauthorized, err.Error())
		return
	}
	h.forward(w, r, request, key)
}

func (h *handler) isToken(headerValue string) bool {
	return subtle.ConstantTimeCompare([]byte(strings.TrimPrefix(headerValue, "Bearer ")), []byte(h.token)) == 1
}

func (h *handler) forward(w http.ResponseWriter, r *http.Request, request modelRequest, key string) {
	meter := &replyMeter{tracker: h.tracker, request: request}
	// ReverseProxy panics with http.ErrAbortHandler when a stream is aborted.
	defer func() { meter.finish(r.Context().Err() != nil) }()
	proxy := httputil.ReverseProxy{
		Transport: h.transport, FlushInterval: -1, ErrorLog: discardLog,
		Rewrite: func(pr *httputil.ProxyRequest) {
			pr.Out.Body, pr.Out.ContentLength, pr.Out.TransferEncoding = nil, int64(len(request.body)), nil
			if len(request.body) > 0 {
				pr.Out.Body = io.NopCloser(bytes.NewReader(request.body))
			}
			pr.SetURL(h.target)
			h.addCredentials(pr.Out, key)
			// Without the first two, the transport negotiates gzip and decodes it for the meter.
			for _, name := range []string{"Accept-Encoding", "Range", "X-Http-Method-Override"} {
				pr.Out.Header.Del(name)
			}
		},
		ModifyResponse: func(response *http.Response) error {
			return filterResponse(response, meter, append(h.upstream.listSecrets(), key))
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			writeError(w, http.StatusBadGateway, "the request to "+h.target.Host+" failed: "+err.Error())
		},
	}
	proxy.ServeHTTP(w, r)
}

func (h *handler) addCredentials(out *http.Request, key string) {
	for _, name := range keyHeaders {
		value := out.Header.Get(name)
		out.Header.Del(name)
		if key != "" && h.isToken(value) {
			out.Header.Set(name, strings.Replace(value, h.token, key, 1))
		}
	}
	for name, value := range h.upstream.Header {
		out.Header.Set(name, value)
	}
	if user := h.target.User; user != nil && out.Header.Get("Authorization") == "" {
		password, _ := user.Password()
		out.SetBasicAuth(user.Username(), password)
	}
	query := out.URL.Query()
	for name, value := range h.upstream.Query {
		query.Set(name, value)
	}
	out.URL.RawQuery = query.Encode()
}

// writeError responds in a format that the clients of every supported API can decode.
func writeError(w http.ResponseWriter, status int, message string) {
	type detail struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	// A write fails only if the client has disconnected.
	_ = json.NewEncoder(w).Encode(struct {
		Type  string `json:"type"`
		Error detail `json:"error"`
	}{"error", detail{"api_error", "drover's model proxy: " + message}})
}
