package egress

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"time"
)

// ServeProxy answers proxy requests on listener until ctx ends, which also ends their connections.
func (p *Proxy) ServeProxy(ctx context.Context, listener net.Listener) {
	server := &http.Server{
		Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	context.AfterFunc(ctx, func() { server.Close() })
	_ = server.Serve(listener) // Serve returns only when the server is closed
}

// ForwardPort relays the connections on listener to port on this machine's loopback, until ctx ends.
func (*Proxy) ForwardPort(ctx context.Context, listener net.Listener, port int) {
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer inside.Close()
			if outside, err := dialFirst(ctx, []string{fmt.Sprint("127.0.0.1:", port), fmt.Sprint("[::1]:", port)}); err == nil {
				relay(ctx, inside, outside)
			}
		}()
	}
}

// relay copies between two connections until both directions have ended, or ctx has.
func relay(ctx context.Context, a, b net.Conn) {
	closeBoth := func() { _, _ = a.Close(), b.Close() }
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	var directions sync.WaitGroup
	for _, pair := range [][2]net.Conn{{a, b}, {b, a}} {
		directions.Go(func() {
			_, err := io.Copy(pair[0], pair[1])
			if half, ok := pair[0].(interface{ CloseWrite() error }); !ok || err != nil || half.CloseWrite() != nil {
				closeBoth()
			}
		})
	}
	directions.Wait()
}
