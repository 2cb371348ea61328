package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
)

// method is a mechanism for sandboxing a program.
type method int

const (
	unconfined   method = iota
	namespaces          // Landlock inside user, PID, IPC, mount and network namespaces
	landlockOnly        // used if the kernel denies those namespaces
	seatbelt
)

func (m method) describe() string {
	switch m {
	case namespaces:
		return describeMechanism() + " with namespaces"
	case landlockOnly:
		return describeMechanism() + " without namespaces"
	case seatbelt:
		return describeMechanism()
	default:
		return "off"
	}
}

var detectMethod = sync.OnceValues(func() (method, error) { return findWorkingMethod(listMethods()) })

func findWorkingMethod(candidates []method) (method, error) {
	err := fmt.Errorf("the sandbox supports only Linux and macOS, and GOOS is %s", runtime.GOOS)
	for _, m := range candidates {
		if err = runSelfTest(m); err == nil {
			return m, nil
		}
	}
	// err is not wrapped, so that the self-test's ExitError is not mistaken for an exit of the caller's program.
	return unconfined, fmt.Errorf(`no sandbox is available: %s; set sandbox.mode = "off" to run without a sandbox`, err.Error())
}

// selfTestScript uses only shell builtins, so it starts a single process.
const selfTestScript = `read -r text <"$1/hidden"; echo x >"$1/outside"; echo "ran$text" >result`

// runSelfTest verifies that a shell sandboxed with m cannot read a hidden file or write outside its workspace.
func runSelfTest(m method) error {
	root := generateTempPath()
	if err := os.Mkdir(root, 0o700); err != nil {
		return err
	}
	defer os.RemoveAll(root)
	dir, hidden := filepath.Join(root, "work"), filepath.Join(root, "hidden")
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(hidden, []byte(" and read\n"), 0o600)); err != nil {
		return err
	}

	// The result is cached for the process, so the test must not depend on a caller's context.
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var stderr strings.Builder
	h := host{readable: listSystemDirs(), hidden: []string{hidden}, restrictsNetwork: m == namespaces}
	c := Command{Argv: []string{"/bin/sh", "-c", selfTestScript, "sh", root}, Dir: dir, Home: dir, Stderr: &stderr}
	if err := h.runCommand(ctx, m, c); err != nil {
		return errors.New(strings.TrimSpace(err.Error() + " " + stderr.String()))
	}

	result, err := os.ReadFile(filepath.Join(dir, "result"))
	switch {
	case err != nil:
		return fmt.Errorf("the sandbox self-test could not write to the workspace %s: %w", dir, err)
	case string(result) != "ran\n":
		return fmt.Errorf("the sandbox self-test read the hidden file %s", hidden)
	case exists(filepath.Join(root, "outside")):
		return fmt.Errorf("the sandbox self-test created %s, which is outside the workspace %s", filepath.Join(root, "outside"), dir)
	}
	return nil
}
