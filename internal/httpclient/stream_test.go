package httpclient_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// openStream returns the response body of storage, reached through a redirect from another server.
func openStream(t *testing.T, o httpclient.Options, storage http.HandlerFunc) io.Reader {
	t.Helper()
	other := httptest.NewServer(storage)
	t.Cleanup(other.Close)
	api := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusFound))
	t.Cleanup(api.Close)
	req, err := http.NewRequestWithContext(httpclient.AsStream(t.Context()), http.MethodGet, api.URL, nil)
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Authorization", "Bearer made-up")
	resp, err := httpclient.NewClient(o).Do(req)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = resp.Body.Close() })
	return resp.Body
}

func TestStream_IsUnbufferedAndOmitsTokenOnRedirect(t *testing.T) {
	t.Parallel()
	const size = 80 << 20
	opened := make(chan struct{})
	body := openStream(t, httpclient.Options{}, func(w http.ResponseWriter, r *http.Request) {
		if token := r.Header.Get("Authorization"); token != "" {
			t.Errorf("the other server got %q", token)
		}
		w.Header().Set("Etag", `"1"`)
		w.(http.Flusher).Flush()
		select {
		case <-opened:
		case <-r.Context().Done():
		}
		chunk := make([]byte, 1<<20)
		for range size / len(chunk) {
			_, _ = w.Write(chunk)
		}
	})
	close(opened)
	if n, err := io.Copy(io.Discard, body); n != size || err != nil {
		t.Errorf("got %d bytes, %v", n, err)
	}
}

func TestStream_TimesOutWhenStalled(t *testing.T) {
	t.Parallel()
	body := openStream(t, httpclient.Options{Timeout: time.Second}, func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	if _, err := io.ReadAll(body); !errors.Is(err, forge.ErrUnavailable) || !strings.Contains(err.Error(), "no response within 1s") {
		t.Errorf("got %v", err)
	}
}
