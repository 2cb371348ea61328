// Package e2e tests drover through its built binary, with real git and real servers.
package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	// The tests build the binary themselves. This import invalidates the `go test` cache when the binary's sources change.
	_ "github.com/drover/drover/internal/cli"
	"github.com/drover/drover/internal/forge/gitea/giteatest"
)

// binaryEnvVar passes the binary's path to tests that re-execute themselves in a namespace or as another user.
const binaryEnvVar = "DROVER_TEST_BINARY"

// binaryPath is the path of the drover binary under test.
var binaryPath = os.Getenv(binaryEnvVar)

func TestMain(m *testing.M) {
	// The tests are CPU-bound, but a second test for each core uses the time in which one waits for a timer. A -parallel
	// flag overrides this default.
	if err := flag.Set("test.parallel", fmt.Sprint(2*runtime.GOMAXPROCS(0))); err != nil {
		panic(err)
	}
	if flag.Parse(); testing.Short() {
		fmt.Println("-short skips all end-to-end tests")
		return
	}
	defer giteatest.StopSharedServer()
	// Under nohup, drover would inherit the ignored SIGHUP. With a handler installed here, child processes get the default
	// action.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	if binaryPath == "" {
		dir, err := os.MkdirTemp("", "drover-e2e-")
		if err == nil {
			defer os.RemoveAll(dir)
			binaryPath = filepath.Join(dir, "drover")
			err = buildBinary(dir)
		}
		if err != nil {
			panic(err)
		}
	}
	m.Run()
}

func buildBinary(dir string) error {
	if out, err := exec.Command("go", "build", "-ldflags=-w", "-o", binaryPath, "../cmd/drover").CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		return err
	}
	return os.Setenv(binaryEnvVar, binaryPath)
}
