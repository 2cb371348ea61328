// Package execpath resolves a configured command line to a program that can start inside the sandbox.
package execpath

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/agent"
)

// Find resolves argv[0]. The program gets read access to its executable and to each argument that is an absolute
// file path, such as an interpreter's script.
func Find(argv []string) (agent.Program, error) {
	program, err := lookUpProgram(argv)
	if err != nil {
		err = fmt.Errorf("cannot run the agent %q (%w): install the program, or correct agent.command", argv[0], err)
	}
	return program, err
}

// lookUpProgram is Find without context added to the error.
func lookUpProgram(argv []string) (agent.Program, error) {
	path, err := exec.LookPath(argv[0])
	if err != nil {
		return agent.Program{}, errors.Unwrap(err)
	}
	if path, err = filepath.Abs(path); err != nil {
		return agent.Program{}, err
	}
	program := agent.Program{Argv: append([]string{path}, argv[1:]...)}
	for _, arg := range program.Argv {
		if IsFile(arg) {
			program.ReadPaths = append(program.ReadPaths, arg)
		}
	}
	return program, nil
}

// IsFile reports whether s is the absolute path of a regular file.
func IsFile(s string) bool {
	info, err := os.Stat(s)
	return err == nil && filepath.IsAbs(s) && info.Mode().IsRegular()
}

// AddPackageDirs returns files, followed by the node_modules directory of each file that npm installed: such a script
// loads other files of its package, and sibling packages.
func AddPackageDirs(files []string) ([]string, error) {
	paths := slices.Clone(files)
	for _, file := range files {
		target, err := filepath.EvalSymlinks(file)
		if err != nil {
			return nil, err
		}
		if prefix, _, fromNPM := strings.Cut(target, "/node_modules/"); fromNPM {
			paths = append(paths, prefix+"/node_modules")
		}
	}
	return paths, nil
}
