package secret

import (
	"slices"
	"testing"
)

func TestRedactParts_PreservesPartsAndNewlines(t *testing.T) {
	actual := NewFinder("two-line\nvalue").RedactParts([]string{"a " + testToken[:9], testToken[9:] + " b\n", "two-line\nvalue\n", "redis://app:q7Z@db.corp q7Z\u200b"})

	expected := []string{"a [redacted]", "[redacted] b\n", "[redacted]\n[redacted]\n", "redis://app:[redacted]@db.corp q7Z"}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}
