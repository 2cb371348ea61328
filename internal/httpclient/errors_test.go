package httpclient_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

func TestNewStatusError_ClassifiesByStatusCode(t *testing.T) {
	unavailable, denied := []error{forge.ErrUnavailable}, []error{forge.ErrDenied}
	for statusCode, c := range map[int]struct {
		expectedKinds []error
		expectedHint  string
	}{
		400: {},
		401: {[]error{forge.ErrDenied, forge.ErrNoAccess}, "renew the token"},
		403: {denied, "add a scope"},
		404: {},
		408: {expectedKinds: unavailable},
		423: {denied, "add a scope"},
		429: {expectedKinds: unavailable},
		500: {expectedKinds: unavailable},
		503: {expectedKinds: unavailable},
	} {
		err := fmt.Errorf("reading: %w", httpclient.NewStatusError(statusCode, "No", httpclient.AccessHints{Unauthorized: "renew the token", Forbidden: "add a scope"}))
		for _, kind := range []error{forge.ErrDenied, forge.ErrNoAccess, forge.ErrUnavailable, forge.ErrNotFound} {
			if actual, expected := errors.Is(err, kind), slices.Contains(c.expectedKinds, kind); actual != expected {
				t.Errorf("errors.Is(%q, %q): got %t, expected %t", err, kind, actual, expected)
			}
		}
		if response := fmt.Sprintf("HTTP %d: No", statusCode); !strings.Contains(err.Error(), response) || !strings.Contains(err.Error(), c.expectedHint) {
			t.Errorf("got %q, expected %q and %q in it", err, response, c.expectedHint)
		}
		if !httpclient.HasStatus(err, 418, statusCode) || httpclient.HasStatus(err, 418) {
			t.Errorf("HasStatus(%q): expected a match for %d only", err, statusCode)
		}
	}
}

func TestWrapNetworkError_MarksAllButCancellationAsUnavailable(t *testing.T) {
	for cause, expected := range map[error]bool{nil: false, context.Canceled: false, io.ErrUnexpectedEOF: true, forge.ErrUnavailable: true} {
		if err := httpclient.WrapNetworkError(cause); errors.Is(err, forge.ErrUnavailable) != expected || !errors.Is(err, cause) {
			t.Errorf("got %v for %v, expected ErrUnavailable: %t", err, cause, expected)
		}
	}
}

func TestSanitizeMessage_RedactsTokensBeforeTruncating(t *testing.T) {
	if actual, expected := httpclient.SanitizeMessage(" old-key or new-key ", "old-key", "", "new-key"), "[token] or [token]"; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
	token := strings.Repeat("s3cret", 100)
	if actual := httpclient.SanitizeMessage(token+"\n"+strings.Repeat("x", 1000), token); strings.Contains(actual, "s3cret") || strings.Contains(actual, "\n") || len(actual) > 410 {
		t.Errorf("got %q, expected one short line without the token", actual)
	}
}
