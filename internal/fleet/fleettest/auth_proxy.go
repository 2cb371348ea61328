package fleettest

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"sync"
)

// AuthProxy is a reverse proxy that, like a hosted Temporal service, requires TLS, a client certificate and an API
// key.
type AuthProxy struct {
	Address string
	// One certificate serves as the server certificate, the CA and the client certificate.
	CertFile, KeyFile string

	server        *httptest.Server
	mu            sync.Mutex
	requestCounts map[string]int
}

// StartAuthProxy starts an AuthProxy for s that requires apiKey, and writes its certificate and key to dir.
func (s *Server) StartAuthProxy(dir, apiKey string) (*AuthProxy, error) {
	f := &AuthProxy{CertFile: filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem"), requestCounts: map[string]int{}}
	var plain http.Protocols
	plain.SetUnencryptedHTTP2(true)
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: s.Address})
	proxy.Transport, proxy.ErrorLog = &http.Transport{Protocols: &plain}, log.New(io.Discard, "", 0)
	// A gRPC error response has only headers, which must not be flushed early as if a body followed.
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.Header.Get("Grpc-Status") != "" {
			r.ContentLength = 0
		}
		return nil
	}
	f.server = httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+apiKey {
			maps.Copy(w.Header(), http.Header{"Content-Type": {"application/grpc"}, "Grpc-Status": {"16"}, "Grpc-Message": {"no such API key"}})
			return
		}
		f.mu.Lock()
		f.requestCounts[path.Base(r.URL.Path)]++
		f.mu.Unlock()
		proxy.ServeHTTP(w, r)
	}))
	f.server.EnableHTTP2, f.server.TLS, f.server.Config.ErrorLog = true, &tls.Config{ClientAuth: tls.RequireAnyClientCert}, proxy.ErrorLog
	f.server.StartTLS()
	f.Address = f.server.Listener.Addr().String()
	key, err := x509.MarshalPKCS8PrivateKey(f.server.TLS.Certificates[0].PrivateKey)
	return f, errors.Join(err,
		os.WriteFile(f.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: f.server.Certificate().Raw}), 0o600),
		os.WriteFile(f.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
}

// RequestCounts returns the number of forwarded requests per gRPC method.
func (f *AuthProxy) RequestCounts() map[string]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.requestCounts)
}

// Close stops the proxy.
func (f *AuthProxy) Close() {
	f.server.CloseClientConnections()
	f.server.Close()
}
