package registry

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// ecosystem describes where one family of package managers configures its registries.
type ecosystem struct {
	// manifests are patterns for the files, in any directory, that show the ecosystem to be in use.
	manifests []string
	programs  []string
	// query is a shell script that prints the toolchain's registries, and parseQuery reads its output.
	query      string
	parseQuery urlParser
	// variables matches the names of the environment variables that hold registry URLs.
	variables     func() *regexp.Regexp
	settingsFiles []*settingsFile
	// defaultHosts are the public hosts that the toolchain cannot report.
	defaultHosts    []string
	repositoryFiles []repositoryFile
}

// repositoryFile is a kind of file in which a repository names registries.
type repositoryFile struct {
	patterns  []string
	parseURLs urlParser
}

var ecosystems = []*ecosystem{&golang, &npm, &pnpm, &yarn, &python, &cargo, &maven, &gradle, &nuget, &rubyGems}

// isNamedIn reports whether a word of the shell commands is one of the ecosystem's programs.
func (e *ecosystem) isNamedIn(commands []string) bool {
	words := strings.FieldsFunc(strings.Join(commands, " "), func(r rune) bool { return strings.ContainsRune(" \t\n;&|()", r) })
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(e.programs, path.Base(word)) })
}

// matchesAny reports whether a pattern matches the last components of filePath.
func matchesAny(patterns []string, filePath string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		start := len(filePath)
		for range strings.Count(pattern, "/") + 1 {
			start = strings.LastIndexByte(filePath[:max(start, 0)], '/')
		}
		matched, _ := path.Match(pattern, filePath[start+1:]) // the patterns are valid
		return matched
	})
}

// isVendored reports whether filePath belongs to a committed copy of a dependency.
func isVendored(filePath string) bool {
	return strings.Contains("/"+filePath, "/node_modules/") || strings.Contains("/"+filePath, "/vendor/")
}
