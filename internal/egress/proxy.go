package egress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Options configure a Proxy's allow-list and upstream connection.
type Options struct {
	Rules []Rule
	// MoreRules, if set, is called when Rules do not allow a destination. It may be slow.
	MoreRules func() []Rule
	// Upstream returns the user's proxy for a URL, or nil.
	Upstream func(*url.URL) (*url.URL, error)
	// OnRefusal is called with each refused destination, formatted as the sandbox.allow_hosts entry that would allow it.
	OnRefusal func(destination string)
}

// Proxy is an HTTP proxy that connects only to the destinations that its rules allow.
type Proxy struct {
	options   Options
	lookup    func(ctx context.Context, network, host string) ([]netip.Addr, error)
	transport *http.Transport
}

// NewProxy returns a Proxy. Closing it drops its idle connections.
func NewProxy(options Options) *Proxy {
	return &Proxy{options: options, lookup: net.DefaultResolver.LookupNetIP, transport: &http.Transport{
		DisableCompression: true, MaxIdleConnsPerHost: 16,
		Proxy: func(r *http.Request) (*url.URL, error) { return routeFromContext(r.Context()).upstream, nil },
		DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
			if route := routeFromContext(ctx); route.upstream == nil {
				return route.dial(ctx)
			}
			return dialer.DialContext(ctx, "tcp", address)
		},
	}}
}

// Close drops the idle connections to servers.
func (p *Proxy) Close() { p.transport.CloseIdleConnections() }

type routeKey struct{}

func routeFromContext(ctx context.Context) route {
	r, _ := ctx.Value(routeKey{}).(route)
	return r
}

// refusalError is a destination that the rules do not allow.
type refusalError struct{ destination, reason string }

func (e *refusalError) Error() string {
	return fmt.Sprintf("drover's sandbox refused a connection to %s: %s. To allow it, add %[1]q to sandbox.allow_hosts", e.destination, e.reason)
}

// ServeHTTP tunnels a CONNECT request, and forwards a request for an http URL.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	scheme, defaultPort := "http", "80"
	if r.Method == http.MethodConnect {
		scheme, defaultPort = "https", "443"
	}
	host := normalizeHost(r.URL.Hostname())
	port, err := strconv.ParseUint(cmp.Or(r.URL.Port(), defaultPort), 10, 16)
	if host == "" || err != nil || r.Method != http.MethodConnect && r.URL.Scheme != scheme {
		http.Error(w, "drover's proxy accepts only CONNECT requests and absolute http URLs", http.StatusBadRequest)
		return
	}
	route, err := p.findRoute(r.Context(), scheme, host, int(port))
	if refusal, refused := errors.AsType[*refusalError](err); refused {
		p.options.OnRefusal(refusal.destination)
		http.Error(w, refusal.Error(), http.StatusForbidden)
		return
	}
	switch {
	case err != nil:
		reportFailure(w, r, err)
	case r.Method == http.MethodConnect:
		serveTunnel(w, r, route)
	default:
		forwarder := httputil.ReverseProxy{
			Rewrite: func(*httputil.ProxyRequest) {}, Transport: p.transport, FlushInterval: -1,
			ErrorHandler: reportFailure, ErrorLog: log.New(io.Discard, "", 0),
		}
		forwarder.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), routeKey{}, route)))
	}
}

func reportFailure(w http.ResponseWriter, r *http.Request, err error) {
	http.Error(w, fmt.Sprintf("drover's proxy cannot reach %s: %v", r.URL.Host, err), http.StatusBadGateway)
}

// findRoute resolves host only if it is allowed, because a DNS lookup leaks the name. host is resolved once, so that
// the validated addresses are the addresses that are dialed.
func (p *Proxy) findRoute(ctx context.Context, scheme, host string, port int) (r route, err error) {
	r.target = net.JoinHostPort(host, strconv.Itoa(port))
	refusal := &refusalError{destination: r.target, reason: "it is not on the allow-list"}
	if port == 80 || port == 443 {
		refusal.destination = host
	}
	granted := findPermission(p.options.Rules, host, port)
	if granted != anyAddress && p.options.MoreRules != nil {
		granted = max(granted, findPermission(p.options.MoreRules(), host, port))
	}
	if granted == denied {
		return r, refusal
	}
	if r.upstream, err = p.options.Upstream(&url.URL{Scheme: scheme, Host: r.target}); err != nil {
		return r, fmt.Errorf("%s_PROXY in drover's environment is not a valid proxy URL", strings.ToUpper(scheme)) // err may quote a password
	}
	if r.upstream != nil && granted == anyAddress {
		return r, nil
	}
	addresses, err := p.lookup(ctx, "ip", host)
	if granted == publicAddresses && slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !isPublic(a) }) {
		refusal.reason = "it resolves to a private address, and is not listed by its full name"
		return r, refusal
	}
	for _, address := range addresses {
		r.addresses = append(r.addresses, net.JoinHostPort(address.Unmap().String(), strconv.Itoa(port)))
	}
	if r.upstream != nil { // behind a proxy, public names often do not resolve on this machine
		return r, nil
	}
	return r, err
}

func serveTunnel(w http.ResponseWriter, r *http.Request, route route) {
	server, err := route.dial(r.Context())
	if err != nil {
		reportFailure(w, r, err)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, err = io.WriteString(client, "HTTP/1.1 200 Connection established\r\n\r\n")
	if early := buffered.Reader.Buffered(); err == nil && early > 0 {
		_, err = io.CopyN(server, buffered, int64(early))
	}
	if err == nil {
		relay(r.Context(), client, server)
	}
}
