package guard

import (
	"fmt"
	"path"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/drover/drover/internal/lazyregexp"
)

const maxBinaryBytes, maxFileBytes = 5 << 20, 10 << 20

// commentPattern matches block comments and whole-line comments. "#include" and "#[derive]" are code.
var commentPattern = lazyregexp.Regexp(`(?m)^[ \t]*(?:(?s:/\*.*?\*/)|//.*|#(?:[ \t#!].*)?$)`)

// inspectContent applies the guards for large files, emptied files and symlinks to f.
func (d Diff) inspectContent(f File) []Violation {
	_, oldBlob, _ := strings.Cut(f.OldID, " ")
	isSameBlob := oldBlob != "" && strings.HasSuffix(f.ID, " "+oldBlob)
	switch {
	case isSymlink(f.ID):
		if target, _ := d.Head.resolveSymlinks(f.Path); target == "" || strings.HasPrefix(strings.ToLower(target)+"/", ".git/") {
			return []Violation{f.NewViolation(ExternalSymlink, "")}
		}
	case f.Path == "" || isSameBlob || isSubmodule(f.ID):
	case d.isLarge(f):
		return []Violation{f.NewViolation(LargeFile, fmt.Sprintf("%d MiB", f.Size>>20))}
	case d.isEmptied(f):
		return []Violation{f.NewViolation(EmptiedFile, "")}
	}
	return nil
}

// isLarge exempts an edit to a text file that was already large, such as a generated parser.
func (d Diff) isLarge(f File) bool {
	if strings.Contains(f.New, "\x00") {
		return f.Size > maxBinaryBytes
	}
	return f.Size > maxFileBytes && len(d.Base.readFile(f.OldPath)) < MaxTextBytes/2
}

// isEmptied reports whether f had content and now contains only white space, or only comments if it is source code.
func (d Diff) isEmptied(f File) bool {
	isEmpty := func(text string) bool {
		if isSource(f.Path) {
			text = commentPattern().ReplaceAllString(text, "")
		}
		return strings.TrimSpace(text) == ""
	}
	return (f.Size <= PrefixBytes || f.NeedsText() && !f.Truncated) && isEmpty(f.New) && !isEmpty(d.Base.readFile(f.OldPath))
}

// findCaseConflicts finds new paths that collide with another file or directory on a case-insensitive file system.
func (d Diff) findCaseConflicts() []Violation {
	var violations []Violation
	var spellingCounts map[string]int
	var basePaths map[string]bool
	caser := cases.Fold()
	foldCase := func(name string) string { return caser.String(norm.NFD.String(name)) }
	for _, f := range d.Files {
		if f.Path == "" || f.Path == f.OldPath {
			continue
		}
		if spellingCounts == nil {
			spellingCounts, basePaths = map[string]int{}, d.Base.collectPaths()
			for name := range d.Head.collectPaths() {
				spellingCounts[foldCase(name)]++
			}
		}
		for name := f.Path; name != "." && !basePaths[name]; name = path.Dir(name) {
			if spellingCounts[foldCase(name)] > 1 {
				violations = append(violations, f.NewViolation(CaseConflict, ""))
				break
			}
		}
	}
	return violations
}

// collectPaths returns the set of the tree's files and directories.
func (t Tree) collectPaths() map[string]bool {
	paths := map[string]bool{}
	for name := range t.Versions {
		for ; name != "." && !paths[name]; name = path.Dir(name) {
			paths[name] = true
		}
	}
	return paths
}
