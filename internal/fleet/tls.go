package fleet

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math/big"
	"os"
	"strings"
	"time"
)

const (
	// SecretVariable is the environment variable with the shared secret that authenticates engines and workers.
	SecretVariable  = "DROVER_FLEET_SECRET"
	minSecretLength = 32
	peerName        = "fleet.drover.invalid"
)

// newMutualTLSConfig returns the TLS config of both engines and workers. Each derives the same key from the secret
// and trusts no other key. The secret is never sent, so a forged engine address gains an attacker nothing.
func newMutualTLSConfig() (*tls.Config, error) {
	secret := strings.TrimSpace(os.Getenv(SecretVariable))
	if len(secret) < minSecretLength {
		return nil, fmt.Errorf("a fleet needs %s, the same for the engine and every worker and of %d characters or more: generate a secret with `openssl rand -hex 32`", SecretVariable, minSecretLength)
	}
	seed, err := hkdf.Key(sha256.New, []byte(secret), nil, peerName, ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	key := ed25519.NewKeyFromSeed(seed)
	// Ed25519 signatures are deterministic and the template is constant, so every machine creates an identical
	// certificate.
	template := &x509.Certificate{SerialNumber: big.NewInt(1), DNSNames: []string{peerName}, NotAfter: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(certificate)
	return &tls.Config{
		MinVersion: tls.VersionTLS13, ServerName: peerName, Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		RootCAs: trusted, ClientCAs: trusted, ClientAuth: tls.RequireAndVerifyClientCert,
	}, nil
}
