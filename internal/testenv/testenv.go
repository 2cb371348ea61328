// Package testenv finds the programs that tests need, and skips a test whose
// program is absent. With DROVER_TEST_STRICT set, such a skip is a failure.
package testenv

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// SkipMissing skips the test because the dependency that format describes is missing. If DROVER_TEST_STRICT is set, it
// fails the test instead.
func SkipMissing(t testing.TB, format string, args ...any) {
	t.Helper()
	if os.Getenv("DROVER_TEST_STRICT") != "" {
		t.Fatalf("missing test dependency: "+format, args...)
	}
	t.Skipf("missing test dependency: "+format, args...)
}

// RequireProgram returns the path of the named program from DROVER_TEST_<NAME> or else PATH, and calls SkipMissing if
// there is none. Use RequireSetting for coding agents, so that a test never runs the user's installation.
func RequireProgram(t testing.TB, name string) string {
	t.Helper()
	if path := os.Getenv(envVarName(name)); path != "" {
		return path
	}
	path, err := exec.LookPath(name)
	if err != nil {
		SkipMissing(t, "%s: put it on PATH or set %s", name, envVarName(name))
	}
	return path
}

// RequireSetting returns the value of DROVER_TEST_<NAME>, and calls SkipMissing if the value is empty.
func RequireSetting(t testing.TB, name string) string {
	t.Helper()
	value := os.Getenv(envVarName(name))
	if value == "" {
		SkipMissing(t, "%s: set %s", name, envVarName(name))
	}
	return value
}

func envVarName(name string) string {
	return "DROVER_TEST_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

// SkipIfShort skips a test that starts servers or many processes when `go test` runs with -short.
func SkipIfShort(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("skipped by -short: the test starts servers or many processes")
	}
}
