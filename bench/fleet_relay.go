package main

import (
	"io"
	"net"
	"sync/atomic"
)

// relay is a TCP proxy to target, a free port. It cannot decrypt TLS, so it counts one request each time the client
// writes after the server has written.
type relay struct {
	net.Listener
	target       string
	requestCount atomic.Int64
}

func (b *bench) newRelay() *relay {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.requireNoError(err)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	b.requireNoError(err)
	b.requireNoError(free.Close())
	r := &relay{Listener: listener, target: free.Addr().String()}
	go func() {
		for client, err := r.Accept(); err == nil; client, err = r.Accept() {
			go r.forwardConnection(client)
		}
	}()
	return r
}

func (r *relay) forwardConnection(client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", r.target)
	if err != nil {
		return
	}
	var answered atomic.Bool
	go func() {
		defer server.Close()
		_, _ = io.Copy(notifyingWriter{server, func() {
			if answered.Swap(false) {
				r.requestCount.Add(1)
			}
		}}, client)
	}()
	_, _ = io.Copy(notifyingWriter{client, func() { answered.Store(true) }}, server)
}

type notifyingWriter struct {
	writer  io.Writer
	onWrite func()
}

func (n notifyingWriter) Write(p []byte) (int, error) {
	n.onWrite()
	return n.writer.Write(p)
}
