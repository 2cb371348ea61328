package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/proxy"
)

const (
	connectTimeout = 30 * time.Second
	// fallbackDelay is the delay before the next address is dialed concurrently.
	fallbackDelay = 300 * time.Millisecond
)

var dialer = &net.Dialer{Timeout: connectTimeout}

// route is how one allowed destination is reached.
type route struct {
	target    string   // host:port
	addresses []string // the resolved addresses of target, as ip:port
	upstream  *url.URL // the user's own proxy, or nil
}

func (r route) dial(ctx context.Context) (net.Conn, error) {
	switch {
	case r.upstream == nil:
		return dialFirst(ctx, r.addresses)
	case r.upstream.Scheme == "http" || r.upstream.Scheme == "https":
		return r.connectUpstream(ctx)
	}
	socks, err := proxy.FromURL(r.upstream, dialer)
	if err != nil {
		return nil, err
	}
	return socks.Dial("tcp", r.target)
}

// dialFirst returns the first connection to succeed, so that an unreachable address family costs only fallbackDelay.
func dialFirst(ctx context.Context, addresses []string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	connections, failures := make(chan net.Conn), make(chan error, len(addresses))
	err := error(&net.DNSError{Err: "no address"})
	for started, failed := 0, 0; failed < len(addresses); {
		var next <-chan time.Time
		if started < len(addresses) {
			go dialInto(ctx, addresses[started], connections, failures)
			started, next = started+1, time.After(fallbackDelay)
		}
		select {
		case conn := <-connections:
			return conn, nil
		case err = <-failures:
			failed++
		case <-next:
		}
	}
	return nil, err
}

func dialInto(ctx context.Context, address string, connections chan<- net.Conn, failures chan<- error) {
	conn, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		failures <- err
		return
	}
	select {
	case connections <- conn:
	case <-ctx.Done():
		conn.Close()
		failures <- ctx.Err()
	}
}

// connectUpstream opens a tunnel to the target through the user's own HTTP proxy.
func (r route) connectUpstream(ctx context.Context) (net.Conn, error) {
	dial, defaultPort := dialer.DialContext, "80"
	if r.upstream.Scheme == "https" {
		dial, defaultPort = (&tls.Dialer{NetDialer: dialer}).DialContext, "443"
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(r.upstream.Hostname(), cmp.Or(r.upstream.Port(), defaultPort)))
	if err != nil {
		return nil, err
	}
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: r.target}, Host: r.target, Header: http.Header{}}
	if user := r.upstream.User; user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	_ = conn.SetDeadline(time.Now().Add(connectTimeout)) // a TCP connection always supports deadlines
	reader := bufio.NewReader(conn)
	var response *http.Response
	if err = request.Write(conn); err == nil {
		response, err = http.ReadResponse(reader, request) //nolint:bodyclose // its body is the tunnel
	}
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("the proxy in HTTPS_PROXY responded with %s", response.Status)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	_ = conn.SetDeadline(time.Time{})
	if reader.Buffered() > 0 { // the server sent data first, as an SSH server does
		return bufferedConn{conn, reader}, nil
	}
	return conn, nil
}

type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
