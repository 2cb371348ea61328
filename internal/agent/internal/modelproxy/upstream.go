package modelproxy

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpproxy"

	"github.com/drover/drover/internal/agent/internal/environ"
)

// Upstream is a model provider or a gateway.
type Upstream struct {
	BaseURL string
	// GetKey is called for each request. The key replaces the call's token in the header that held the token.
	// If the key is empty, that header is removed.
	GetKey func(context.Context) (string, error)
	// Header and Query are added to each request.
	Header map[string]string
	Query  map[string]string
	// Getenv looks up the user's proxy and certificate authority settings.
	Getenv func(string) string
}

// StaticKey returns an Upstream.GetKey for a key that does not change.
func StaticKey(key string) func(context.Context) (string, error) {
	return func(context.Context) (string, error) { return strings.TrimSpace(key), nil }
}

func (u Upstream) parseBaseURL() (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(u.BaseURL))
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		// The value may contain a password, so it is not quoted.
		return nil, errors.New("the model provider's base URL is not an http:// or https:// URL: correct the URL in the agent's own settings")
	}
	return parsed, nil
}

// listSecrets returns the values in u, other than the key, that must not reach the agent.
func (u Upstream) listSecrets() (secrets []string) {
	for _, table := range []map[string]string{u.Header, u.Query} {
		for name, value := range table {
			secrets = append(secrets, environ.ExtractHeaderSecret(name, value))
		}
	}
	return secrets
}

// newTransport returns a transport that uses the user's proxy and certificate authorities.
func (u Upstream) newTransport() (*http.Transport, error) {
	lookup := func(name string) string { return cmp.Or(u.Getenv(strings.ToLower(name)), u.Getenv(name)) }
	selectProxy := (&httpproxy.Config{
		HTTPProxy:  cmp.Or(lookup("HTTP_PROXY"), lookup("ALL_PROXY")),
		HTTPSProxy: cmp.Or(lookup("HTTPS_PROXY"), lookup("ALL_PROXY"), lookup("HTTP_PROXY")),
		NoProxy:    strings.Join(strings.Fields(lookup("NO_PROXY")), ","),
	}).ProxyFunc()
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = func(r *http.Request) (*url.URL, error) { return selectProxy(r.URL) }

	var roots *x509.CertPool // nil selects the system's
	for _, name := range []string{"NODE_EXTRA_CA_CERTS", "CODEX_CA_CERTIFICATE", "SSL_CERT_FILE"} {
		// The agent programs also continue without a file that they cannot read.
		certificates, err := os.ReadFile(u.Getenv(name))
		if err != nil {
			continue
		}
		if roots == nil {
			if roots, err = x509.SystemCertPool(); err != nil {
				return nil, fmt.Errorf("cannot add %s to the system's certificate authorities: %w", name, err)
			}
		}
		roots.AppendCertsFromPEM(certificates)
	}
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	return transport, nil
}
