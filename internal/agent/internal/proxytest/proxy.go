// Package proxytest fakes services whose addresses are hardcoded in a program. It provides a loopback HTTPS proxy
// that handles every request itself.
package proxytest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Serve serves handler for hosts until the test ends. It returns the NAME=value variables that point a program at
// the proxy.
func Serve(t testing.TB, handler http.Handler, hosts ...string) []string {
	t.Helper()
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	service := httptest.NewUnstartedServer(handler)
	service.TLS = &tls.Config{Certificates: []tls.Certificate{generateCertificate(t, caFile, hosts)}}
	service.StartTLS()
	t.Cleanup(service.Close)
	proxy := httptest.NewServer(newTunnelHandler(service.Listener.Addr().String()))
	t.Cleanup(proxy.Close)
	return []string{"HTTPS_PROXY=" + proxy.URL, "NO_PROXY=127.0.0.1", "NODE_EXTRA_CA_CERTS=" + caFile}
}

// newTunnelHandler returns a handler that tunnels every CONNECT request to address, regardless of the requested
// host.
func newTunnelHandler(address string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		service, err := net.Dial("tcp", address)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		defer service.Close()
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		// The tunnel normally ends when either side disconnects, so errors are ignored.
		go func() { _, _ = io.Copy(client, service) }()
		_, _ = io.Copy(service, client)
	}
}

// generateCertificate generates a self-signed certificate for hosts and writes it to caFile.
func generateCertificate(t testing.TB, caFile string, hosts []string) tls.Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{
		DNSNames:  hosts,
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
		IsCA: true, BasicConstraintsValid: true,
	}
	template.Subject.CommonName = "proxytest"
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600); err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}
}
