package acp

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/execpath"
)

// locateProgram resolves argv to a program, with the paths that it must read to start.
func locateProgram(argv []string) (agent.Program, error) {
	program, err := execpath.Find(argv)
	if err != nil {
		return agent.Program{}, err
	}
	program.ReadPaths, err = execpath.AddPackageDirs(program.ReadPaths)
	return program, err
}

// invokesProgram reports whether argv starts one of programs, directly or through a launcher, as in `node gemini.js`
// and `npx -y @google/gemini-cli@latest`.
func invokesProgram(argv []string, programs ...string) bool {
	words := slices.DeleteFunc(slices.Clone(argv), func(word string) bool { return strings.HasPrefix(word, "-") })
	if len(words) > 1 && slices.Contains([]string{"node", "npx", "bun", "bunx", "pnpx"}, filepath.Base(words[0])) {
		words = words[1:]
	}
	if len(words) == 0 {
		return false
	}
	name, _, _ := strings.Cut(filepath.Base(words[0]), "@")
	return slices.Contains(programs, strings.TrimSuffix(name, filepath.Ext(name)))
}
