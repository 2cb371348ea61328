package egress

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/drover/drover/internal/testenv"
)

// testProxy is a Proxy for which every name resolves to loopback.
type testProxy struct {
	url         *url.URL
	refusals    chan string
	lookupCount atomic.Int32
}

func startProxy(t *testing.T, upstream *url.URL, rules ...string) *testProxy {
	p := &testProxy{refusals: make(chan string, 8)}
	proxy := NewProxy(Options{
		Rules: ParseRules(rules...), Upstream: func(*url.URL) (*url.URL, error) { return upstream, nil },
		OnRefusal: func(destination string) { p.refusals <- destination },
	})
	proxy.lookup = func(context.Context, string, string) ([]netip.Addr, error) {
		p.lookupCount.Add(1)
		return []netip.Addr{netip.MustParseAddr("127.0.0.1")}, nil
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go proxy.ServeProxy(t.Context(), listener)
	t.Cleanup(proxy.Close)
	p.url = &url.URL{Scheme: "http", Host: listener.Addr().String()}
	return p
}

// sendRequest sends a GET for server through the proxy, under another host name.
func (p *testProxy) sendRequest(server *httptest.Server, host string) (*http.Response, error) {
	transport := server.Client().Transport.(*http.Transport).Clone()
	transport.Proxy, transport.DisableKeepAlives, transport.DialContext = http.ProxyURL(p.url), true, nil
	return (&http.Client{Transport: transport}).Get(strings.Replace(server.URL, "127.0.0.1", host, 1))
}

func (p *testProxy) readBody(server *httptest.Server, host string) string {
	response, err := p.sendRequest(server, host)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// forEachScheme tests a forwarded request and a tunnel.
func forEachScheme(t *testing.T, handler http.HandlerFunc, test func(t *testing.T, server *httptest.Server)) {
	for scheme, start := range map[string]func(http.Handler) *httptest.Server{"http": httptest.NewServer, "https": httptest.NewTLSServer} {
		t.Run(scheme, func(t *testing.T) {
			server := start(handler)
			defer server.Close()
			test(t, server)
		})
	}
}

func writeGreeting(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }

func TestProxy_ConnectsOnlyToAllowedDestinations(t *testing.T) {
	if !testenv.RunInLoopbackNamespace(t) {
		return
	}
	forEachScheme(t, writeGreeting, func(t *testing.T, server *httptest.Server) {
		_, port, _ := net.SplitHostPort(server.Listener.Addr().String())
		for _, c := range []struct {
			rule, host  string
			lookupCount int32
		}{
			{"other.example.com", "a.example.com", 0}, // a DNS lookup would leak the name
			{"a.example.com:1", "a.example.com", 0},
			{"*.example.com", "a.example.com", 1}, // it resolves to a private address
		} {
			p := startProxy(t, nil, c.rule)
			if body := p.readBody(server, c.host); body == "hello" || len(p.refusals) != 1 || <-p.refusals != c.host+":"+port || p.lookupCount.Load() != c.lookupCount {
				t.Errorf("rule %s: got %q after %d lookups, expected one refusal after %d", c.rule, body, p.lookupCount.Load(), c.lookupCount)
			}
		}
		if p := startProxy(t, nil, "a.example.com"); p.readBody(server, "a.example.com") != "hello" || p.lookupCount.Load() != 1 {
			t.Errorf("an allowed host was not reached with one lookup")
		}
	})
}

func TestProxy_UsesTheUpstreamProxy(t *testing.T) {
	forEachScheme(t, writeGreeting, func(t *testing.T, server *httptest.Server) {
		next, credentials := startProxy(t, nil, "a.example.com"), make(chan string, 1)
		front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			credentials <- r.Header.Get("Proxy-Authorization")
			conn, err := net.Dial("tcp", next.url.Host)
			if err != nil {
				t.Error(err)
				return
			}
			client, _, _ := http.NewResponseController(w).Hijack()
			defer client.Close()
			defer conn.Close()
			_ = r.WriteProxy(conn)
			relay(t.Context(), client, conn)
		}))
		defer front.Close()
		p := startProxy(t, &url.URL{Scheme: "http", Host: front.Listener.Addr().String(), User: url.UserPassword("user", "pass")}, "a.example.com")
		if body := p.readBody(server, "a.example.com"); body != "hello" {
			t.Fatalf("got %q", body)
		}
		if actual := <-credentials; actual != "Basic dXNlcjpwYXNz" || p.lookupCount.Load() != 0 {
			t.Errorf("the upstream proxy got the credentials %q, after %d lookups", actual, p.lookupCount.Load())
		}
	})
}

func TestProxy_DoesNotBufferAStream(t *testing.T) {
	// The response never ends, so its first line arrives only if nothing waits for the rest.
	stream := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(w, "first")
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	}
	forEachScheme(t, stream, func(t *testing.T, server *httptest.Server) {
		response, err := startProxy(t, nil, "a.example.com").sendRequest(server, "a.example.com")
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if line, err := bufio.NewReader(response.Body).ReadString('\n'); line != "first\n" {
			t.Errorf("got %q, %v", line, err)
		}
	})
}
