package guard

import (
	"maps"
	"slices"
	"strings"
)

// fileTexts maps paths to content. A text that starts with symlinkPrefix is a symlink to the rest.
type fileTexts map[string]string

const symlinkPrefix = "-> "

// formatVersion uses the text as its own object ID.
func formatVersion(text string) string {
	if target, isLink := strings.CutPrefix(text, symlinkPrefix); isLink {
		return "120000 " + target
	}
	return "100644 " + text
}

// buildDiff returns the diff that applies files to base. The old content of files is part of the base.
func buildDiff(base fileTexts, files []File) Diff {
	tree := Tree{Versions: map[string]string{}, ReadTexts: func(versions []string) (texts []string) {
		for _, version := range versions {
			_, text, _ := strings.Cut(version, " ")
			texts = append(texts, text)
		}
		return texts
	}}
	for file, text := range base {
		tree.Versions[file] = formatVersion(text)
	}
	versioned := slices.Clone(files)
	for i, f := range files {
		if versioned[i].ID = formatVersion(f.New); f.OldPath != "" {
			tree.Versions[f.OldPath] = formatVersion(f.Old)
		}
	}
	return Diff{Files: files, Base: tree, Head: tree.ApplyFiles(versioned)}
}

func inspectFiles(files []File, commands []string, reviewerFlags []Violation) []Violation {
	return Inspect(buildDiff(nil, files), commands, reviewerFlags)
}

// inspectEdits applies edits to base and returns the kinds of the resulting violations.
func inspectEdits(base, edits fileTexts, commands ...string) []Kind {
	var files []File
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		f := File{Path: name, New: edits[name], ID: formatVersion(edits[name]), Size: int64(len(edits[name]))}
		if old, exists := base[name]; exists {
			f.OldPath, f.Old, f.OldID = name, old, formatVersion(old)
		}
		files = append(files, f)
	}
	return slices.Compact(listKinds(Inspect(buildDiff(base, files), commands, nil)))
}
