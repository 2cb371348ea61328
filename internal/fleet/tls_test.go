package fleet

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/config"
)

func TestEndpoint_AcceptsOnlyWorkersWithTheSameSecret(t *testing.T) {
	engineSecret := strings.Repeat("a", minSecretLength)
	t.Setenv(SecretVariable, engineSecret)
	server, err := (&Dispatcher{Config: config.Fleet{Listen: "127.0.0.1:0"}}).startEndpoint()
	if err != nil {
		t.Fatal(err)
	}
	defer server.close()
	for secret, expected := range map[string]error{engineSecret: errUnknownRequest, strings.Repeat("b", minSecretLength): errUnreachable} {
		t.Setenv(SecretVariable, secret)
		tlsConfig, err := newMutualTLSConfig()
		if err != nil {
			t.Fatal(err)
		}
		client := &engineClient{
			http: &http.Client{Transport: &http.Transport{TLSClientConfig: tlsConfig, DisableKeepAlives: true}}, requestID: "id", address: server.address,
			lastQueryAt: time.Now(), queryInterval: time.Hour, // there is no Temporal to query
		}
		err = client.sendRequest(t.Context(), http.MethodGet, "", nil, nil)
		if !errors.Is(err, expected) || errors.Is(err, errUnreachable) && !strings.Contains(err.Error(), SecretVariable) {
			t.Errorf("with the secret %s: got %v, expected %v", secret, err, expected)
		}
	}
}

func TestNewMutualTLSConfig_RejectsShortSecret(t *testing.T) {
	t.Setenv(SecretVariable, strings.Repeat("a", minSecretLength-1)+"\n")
	if _, err := newMutualTLSConfig(); err == nil || !strings.Contains(err.Error(), SecretVariable) {
		t.Errorf("got %v, expected an error that names %s", err, SecretVariable)
	}
}
