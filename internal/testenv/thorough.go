package testenv

import (
	"os"
	"testing"
)

// IsThorough reports whether DROVER_TEST_THOROUGH is set, which enables tests that are too slow for CI.
func IsThorough() bool { return os.Getenv("DROVER_TEST_THOROUGH") != "" }

// SkipUnlessThorough skips a slow test, which faster tests mostly cover, unless IsThorough returns true.
func SkipUnlessThorough(t testing.TB) {
	t.Helper()
	if !IsThorough() {
		t.Skip("DROVER_TEST_THOROUGH is not set")
	}
}
