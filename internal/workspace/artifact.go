package workspace

import (
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/git"
)

// Build artifacts, by the name of a directory or of a file. Names such as dist and build are absent, since projects also commit those.
var (
	artifactDirs = []string{
		"__pycache__", "*.egg-info", ".eggs", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv", ".ipynb_checkpoints", "htmlcov",
		"node_modules", ".nyc_output", ".parcel-cache", ".turbo", ".next", ".nuxt", ".svelte-kit", ".gradle", ".terraform", ".dart_tool", ".zig-cache", "CMakeFiles",
	}
	artifactFiles = []string{
		"*.pyc", "*.pyo", ".coverage", "*.o", "*.class", "*.gcda", "*.gcno", "*.profraw", "coverage.out", "CMakeCache.txt",
		"*.tsbuildinfo", ".eslintcache", "npm-debug.log", "yarn-error.log", ".phpunit.result.cache", "nohup.out", ".DS_Store", ".*.swp",
	}
	// artifactMarkers are files by which a tool marks a directory of any name as its output.
	artifactMarkers = []string{"CACHEDIR.TAG", "pyvenv.cfg", "maven-status"}
	// executableMagics start ELF and 64-bit Mach-O files.
	executableMagics = []string{"\x7fELF", "\xcf\xfa\xed\xfe"}
	fixtureDirs      = []string{"testdata", "fixtures", "__fixtures__"}
)

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are valid
		return matched
	})
}

// artifactIgnoreRules returns gitignore rules for build artifacts, except for the directories that the repository tracks.
func (m *manifest) artifactIgnoreRules() []string {
	rules := slices.Clone(artifactFiles)
	for _, dir := range artifactDirs {
		rules = append(rules, dir+"/")
	}
	tracked := slices.DeleteFunc(slices.Collect(maps.Keys(m.dirs)), func(dir string) bool { return !matchesAny(artifactDirs, path.Base(dir)) })
	for _, rule := range git.LiteralIgnoreRules(tracked) {
		rules = append(rules, "!"+rule+"/")
	}
	return rules
}

// hasArtifactName reports whether artifactIgnoreRules match a file.
func (m *manifest) hasArtifactName(file string) bool {
	for dir := path.Dir(file); !m.dirs[dir]; dir = path.Dir(dir) {
		if matchesAny(artifactDirs, path.Base(dir)) {
			return true
		}
	}
	return matchesAny(artifactFiles, path.Base(file))
}

// hasArtifactContent reports whether a new file is a compiled program or lies in a tool's output directory. Test fixtures are exempt.
func (m *manifest) hasArtifactContent(root *os.Root, file string) bool {
	if slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool { return slices.Contains(fixtureDirs, name) }) {
		return false
	}
	for dir := path.Dir(file); !m.dirs[dir]; dir = path.Dir(dir) {
		for _, marker := range artifactMarkers {
			if _, err := root.Lstat(path.Join(dir, marker)); err == nil {
				return true
			}
		}
	}
	if info, err := root.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Mode()&0o100 == 0 {
		return false
	}
	content, err := root.Open(file)
	if err != nil {
		return false
	}
	defer content.Close()
	magic, _ := io.ReadAll(io.LimitReader(content, 4))
	return slices.Contains(executableMagics, string(magic))
}
