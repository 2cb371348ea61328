//go:build unix

package sandbox

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// firstProxyPort is the proxy's port inside a network namespace. It is below the range of ephemeral ports.
const firstProxyPort = 31280

// Gateway connects a command to hosts outside its network. Each method serves listener until ctx is canceled, and
// then closes it.
type Gateway interface {
	ServeProxy(ctx context.Context, listener net.Listener)
	// ForwardPort relays connections to port on this machine's loopback.
	ForwardPort(ctx context.Context, listener net.Listener, port int)
}

// closedGateway refuses every connection.
type closedGateway struct{}

func (closedGateway) ServeProxy(_ context.Context, listener net.Listener)         { listener.Close() }
func (closedGateway) ForwardPort(_ context.Context, listener net.Listener, _ int) { listener.Close() }

// Network is what a command may reach while the network is restricted. It serves one Run.
type Network struct {
	Gateway Gateway
	// Ports are ports of this machine's loopback, which keep their numbers inside.
	Ports []int

	control atomic.Pointer[controlSocket] // set while the command has a network namespace
}

// Dial connects to a port of the running command's loopback.
func (n *Network) Dial(ctx context.Context, port int) (net.Conn, error) {
	if control := n.control.Load(); control != nil {
		return control.dial(port)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
}

// networkSpec is the part of a spec that restricts the network.
type networkSpec struct {
	// Private is set for a network namespace, in which the supervisor listens on ProxyPort and Ports.
	Private   bool
	ProxyPort int
	Ports     []int
}

// networkServer is drover's end of one command's restricted network.
type networkServer struct {
	network *Network
	spec    networkSpec
	// supervisorEnd is the supervisor's end of the control socket, or nil without a namespace.
	supervisorEnd *os.File

	ctx     context.Context
	cancel  context.CancelFunc
	serving sync.WaitGroup
}

// serveNetwork starts to serve a command's network. Without a namespace, the proxy listens on this machine's loopback.
func serveNetwork(network *Network, private bool) (*networkServer, error) {
	s := &networkServer{network: network, spec: networkSpec{Private: private, Ports: slices.Compact(slices.Sorted(slices.Values(network.Ports)))}}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	if !private {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			s.cancel()
			return nil, fmt.Errorf("start the sandbox's proxy: %w", err)
		}
		s.spec.ProxyPort = listener.Addr().(*net.TCPAddr).Port
		s.serving.Go(func() { network.Gateway.ServeProxy(s.ctx, listener) })
		return s, nil
	}
	for s.spec.ProxyPort = firstProxyPort; slices.Contains(s.spec.Ports, s.spec.ProxyPort); {
		s.spec.ProxyPort++
	}
	control, supervisorEnd, err := newControlSocket()
	if err != nil {
		s.cancel()
		return nil, err
	}
	s.supervisorEnd = supervisorEnd
	context.AfterFunc(s.ctx, func() { control.conn.Close() })
	control.mu.Lock() // the listeners are sent before any dial response
	network.control.Store(control)
	s.serving.Go(func() {
		defer control.mu.Unlock()
		s.serveListeners(control)
	})
	return s, nil
}

// serveListeners accepts on the sockets that the supervisor opened inside the namespace, so no bytes pass through it.
func (s *networkServer) serveListeners(control *controlSocket) {
	for _, port := range append([]int{s.spec.ProxyPort}, s.spec.Ports...) {
		listener, err := control.receiveListener()
		if err != nil {
			return // the supervisor reports why it sent none
		}
		if port == s.spec.ProxyPort {
			s.serving.Go(func() { s.network.Gateway.ServeProxy(s.ctx, listener) })
		} else {
			s.serving.Go(func() { s.network.Gateway.ForwardPort(s.ctx, listener, port) })
		}
	}
}

func (s *networkServer) close() {
	s.cancel()
	if s.supervisorEnd != nil {
		s.supervisorEnd.Close()
	}
	s.serving.Wait()
}

// useProxy points programs at the proxy on port, in place of any proxy of the user's, whose URL may hold a password.
func (e environment) useProxy(port int) {
	address := fmt.Sprint("http://127.0.0.1:", port)
	for name, value := range map[string]string{"HTTP_PROXY": address, "HTTPS_PROXY": address, "ALL_PROXY": address, "NO_PROXY": "localhost,127.0.0.1,::1"} {
		e[name], e[strings.ToLower(name)] = value, value
	}
}
