package web

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"testing"
)

func TestPort_KeepsItsAddressUntilTheTokenIsRotated(t *testing.T) {
	directory := t.TempDir()
	openPort := func(rotateToken bool) *Port {
		port, err := Listen(netip.MustParseAddrPort(AnyPort))
		requireNoError(t, err)
		t.Cleanup(func() { port.Close() })
		requireNoError(t, port.LoadAddress(directory, rotateToken))
		return port
	}
	first := openPort(false)
	address := first.URL()
	requireNoError(t, first.Close())

	second := openPort(false)
	assertStatus := func(url string, expected int) {
		t.Helper()
		response := httptest.NewRecorder()
		newAuthHandler(second.readToken, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}), nil).ServeHTTP(response, httptest.NewRequest(http.MethodGet, url, nil))
		if response.Code != expected {
			t.Errorf("GET %s: got status %d, expected %d", url, response.Code, expected)
		}
	}
	if second.URL() != address {
		t.Errorf("got the address %s, expected %s", second.URL(), address)
	}
	assertStatus(address, http.StatusOK)

	rotated := openPort(true).URL()
	assertStatus(address, http.StatusForbidden)
	assertStatus(rotated, http.StatusOK)
	if info, err := os.Stat(second.tokenPath); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got the token file %v and %v, expected mode 0600", info, err)
	}

	writeFile(t, second.tokenPath, "")
	assertStatus("http://127.0.0.1//", http.StatusForbidden)
}
