package lazyregexp_test

import (
	"testing"

	"github.com/drover/drover/internal/lazyregexp"
)

func TestRegexp_CompilesOnce(t *testing.T) {
	pattern := lazyregexp.Regexp(`#\d+`)
	if actual := pattern().FindString("see #42"); actual != "#42" {
		t.Errorf("got %q, expected #42", actual)
	}
	if first, second := pattern(), pattern(); first != second {
		t.Error("got two compiled patterns, expected one")
	}
}

func TestRegexp_DefersCompilationUntilFirstUse(t *testing.T) {
	invalid := lazyregexp.Regexp(`(`)
	defer func() {
		if recover() == nil {
			t.Error("got no panic on the first use of an invalid pattern, expected one")
		}
	}()
	invalid()
}
