// Package codeowners finds the owners of paths in a CODEOWNERS file, in the syntax of GitHub and GitLab.
package codeowners

import (
	"github.com/bmatcuk/doublestar/v4"
	"github.com/drover/drover/internal/lazyregexp"
	"slices"
	"strings"
)

// rule assigns owners to the paths that match one of globs.
type rule struct {
	globs       []string
	owners      []string
	isExclusion bool
}

// File is a parsed CODEOWNERS file.
type File struct {
	// sections holds the rules of each section. Each section assigns owners independently.
	sections [][]rule
}

// sectionPattern captures the name and the default owners of a GitLab section, such as "^[Docs][2] @writers".
var sectionPattern = lazyregexp.Regexp(`^\^?\[([^\]]+)\](?:\[\d+\])?(\s.*)?$`)

// rulePattern captures a rule's pattern, in which a backslash escapes a space, and its owners.
var rulePattern = lazyregexp.Regexp(`^((?:\\.|[^\s\\])+)(.*)$`)

// Parse parses text, which has LF line endings. It ignores invalid lines, as the forges do.
func Parse(text string) File {
	file, indexByName := File{sections: [][]rule{nil}}, map[string]int{}
	var sectionIndex int
	var defaultOwners []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if match := sectionPattern().FindStringSubmatch(line); match != nil {
			name := strings.ToLower(match[1])
			if indexByName[name] == 0 {
				indexByName[name], file.sections = len(file.sections), append(file.sections, nil)
			}
			sectionIndex, defaultOwners = indexByName[name], parseOwners(match[2])
		} else if match := rulePattern().FindStringSubmatch(line); match != nil && line[0] != '#' {
			pattern, isExclusion := strings.CutPrefix(match[1], "!")
			owners := parseOwners(match[2])
			if len(owners) == 0 {
				owners = defaultOwners
			}
			file.sections[sectionIndex] = append(file.sections[sectionIndex], rule{convertPattern(pattern), owners, isExclusion})
		}
	}
	return file
}

// parseOwners returns the logins, teams and email addresses in text, without a leading "@". It omits GitLab's roles,
// such as "@@maintainer", which cannot be reviewers.
func parseOwners(text string) (owners []string) {
	text, _, _ = strings.Cut(text, "#")
	for word := range strings.FieldsSeq(text) {
		if strings.Contains(word, "@") && !strings.HasPrefix(word, "@@") && word != "@" {
			owners = append(owners, strings.TrimPrefix(word, "@"))
		}
	}
	return owners
}

// convertPattern returns the globs that are equivalent to pattern, whose syntax is that of .gitignore.
func convertPattern(pattern string) []string {
	glob, isDirectory := strings.CutSuffix(strings.NewReplacer("{", `\{`, "}", `\}`).Replace(pattern), "/")
	if glob == "" {
		return []string{"**"}
	}
	if !strings.Contains(glob, "/") {
		glob = "**/" + glob
	}
	switch glob = strings.TrimPrefix(glob, "/"); {
	case isDirectory:
		return []string{glob + "/**/*"}
	case strings.HasSuffix(glob, "/*"): // unlike in .gitignore, "docs/*" excludes subdirectories
		return []string{glob}
	}
	return []string{glob, glob + "/**/*"}
}

// ListOwners returns the owners of paths, each once, in order of appearance. In each section the last matching rule wins.
func (f File) ListOwners(paths []string) (owners []string) {
	for _, path := range paths {
		for _, rules := range f.sections {
			for _, owner := range findOwners(rules, path) {
				if !slices.Contains(owners, owner) {
					owners = append(owners, owner)
				}
			}
		}
	}
	return owners
}

func findOwners(rules []rule, path string) (owners []string) {
	for _, r := range rules {
		if !slices.ContainsFunc(r.globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) }) {
			continue
		}
		if r.isExclusion {
			return nil
		}
		owners = r.owners
	}
	return owners
}
