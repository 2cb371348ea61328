package httpclient

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/drover/drover/internal/forge"
)

// NewTransportWithCA returns an Options.Base that trusts the system's CAs and the CAs in the PEM file caFile.
func NewTransportWithCA(caFile string) (http.RoundTripper, error) {
	roots, err := LoadCertPool(caFile)
	if err != nil {
		return nil, fmt.Errorf("read forge.ca_file: %w", err)
	}
	base := http.DefaultTransport.(*http.Transport).Clone()
	base.TLSClientConfig = &tls.Config{RootCAs: roots}
	return base, nil
}

// LoadCertPool returns the system certificate pool with the certificates of the PEM file added.
func LoadCertPool(file string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err == nil && !roots.AppendCertsFromPEM(pem) {
		err = fmt.Errorf("%s contains no certificate in PEM format; `openssl x509 -inform der -in FILE` converts a DER certificate", file)
	}
	return roots, err
}

// wrapCertificateError converts a certificate verification error, which is not transient, to forge.ErrDenied. It
// returns nil for any other error.
func wrapCertificateError(err error) error {
	certErr, ok := errors.AsType[*tls.CertificateVerificationError](err)
	if !ok {
		return nil
	}
	return fmt.Errorf("%w: the forge's certificate is not trusted (%w); if a private authority signed the certificate, name that authority's PEM file in forge.ca_file", forge.ErrDenied, certErr.Err)
}
