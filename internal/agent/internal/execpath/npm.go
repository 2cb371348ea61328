package execpath

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/drover/drover/internal/agent"
)

// Product is a native program, which npm installs behind a wrapper.
type Product struct {
	Name    string
	Command string // the executable name on PATH
	Package string // "@scope/name"
	// NativeGlob matches the executable in a platform package, relative to the scope directory. %s is replaced by the
	// platform, such as linux-x64.
	NativeGlob string
}

// Locate resolves argv to a program, with the paths that it must read to start. It bypasses npm's wrapper, which
// requires node and a completed install script.
func (p Product) Locate(argv []string) (agent.Program, error) {
	if len(argv) == 0 {
		argv = []string{p.Command}
	}
	program, err := lookUpProgram(argv)
	if err != nil {
		return agent.Program{}, fmt.Errorf("cannot run %s as %q (%w): install the program with `npm install -g %s`, or set agent.command to the program's path", p.Name, argv[0], err, p.Package)
	}
	target, err := filepath.EvalSymlinks(program.Argv[0])
	if err != nil {
		return agent.Program{}, err
	}
	packageDir := "/node_modules/" + p.Package + "/"
	if prefix, _, fromNPM := strings.Cut(target, packageDir); fromNPM {
		target = filepath.Clean(prefix + packageDir)
		if native := p.findNativeBinary(target); native != "" {
			program.Argv[0], target = native, native
		}
	}
	program.ReadPaths = append(program.ReadPaths, target)
	return program, nil
}

func (p Product) findNativeBinary(pkg string) string {
	pattern := fmt.Sprintf(p.NativeGlob, runtime.GOOS+"-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1))
	// A global install nests the platform's package; a local one puts it alongside.
	for _, scope := range []string{filepath.Join(pkg, "node_modules", filepath.Dir(p.Package)), filepath.Dir(pkg)} {
		if found, _ := fs.Glob(os.DirFS(scope), pattern); len(found) > 0 {
			return filepath.Join(scope, found[0])
		}
	}
	return ""
}

// IsWrapper reports whether argv is a user command that starts the product, and so may provide its own login. It
// returns false for the product's own executable, given by path or by name.
func (p Product) IsWrapper(argv []string) bool {
	program, err := p.Locate(argv)
	if len(argv) == 0 || err != nil {
		return false
	}
	return filepath.Base(program.Argv[0]) != p.Command || isScript(program.Argv[0])
}

func isScript(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	var start [2]byte
	_, _ = f.Read(start[:]) // an unreadable file is not treated as a script
	return string(start[:]) == "#!"
}
