package runner

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/secret"
)

func TestFormatTail_RedactsBeforeTruncating(t *testing.T) {
	const token = "a-token-that-this-machine-knows"
	redact := RedactFunc(secret.NewFinder(token).Redact)
	if actual := redact.formatTail("login with "+token+" failed", 20); !strings.HasSuffix(actual, "[redacted] failed") {
		t.Errorf("got %q, expected the redacted end of the text", actual)
	}
}
