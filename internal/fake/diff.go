package fake

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/sergi/go-diff/diffmatchpatch"

	"github.com/drover/drover/internal/git"
)

// ListChangedPaths lists the sorted paths that differ between two trees.
func (o *Objects) ListChangedPaths(from, to string) (paths []string) {
	before, after := o.readTree(from), o.readTree(to)
	for path, entry := range before {
		if after[path] != entry {
			paths = append(paths, path)
		}
	}
	for path := range after {
		if _, existed := before[path]; !existed {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// listDeltas lists the files that differ between two trees. It detects a rename only if the content is unchanged.
func (o *Objects) listDeltas(from, to string) (deltas []git.Delta) {
	before, after := o.readTree(from), o.readTree(to)
	for _, path := range o.ListChangedPaths(from, to) {
		deltas = append(deltas, git.Delta{Old: before[path], New: after[path]})
	}
	for i, added := range deltas {
		source := slices.IndexFunc(deltas, func(d git.Delta) bool { return d.New.ID == "" && d.Old.ID == added.New.ID })
		if added.Old.ID == "" && source >= 0 {
			deltas[i].Old, deltas[source] = deltas[source].Old, git.Delta{}
		}
	}
	return slices.DeleteFunc(deltas, func(d git.Delta) bool { return d == git.Delta{} })
}

// FormatDiff returns the list of changed files and the unified diff between two trees.
func (o *Objects) FormatDiff(from, to string) string {
	var stat, patch strings.Builder
	for _, d := range o.listDeltas(from, to) {
		oldPath, newPath := cmp.Or(d.Old.Path, d.New.Path), cmp.Or(d.New.Path, d.Old.Path)
		oldName, newName := "a/"+oldPath, "b/"+newPath
		fmt.Fprintf(&stat, " %s | %d\n", newPath, o.countChangedLines(d.Old, d.New))
		fmt.Fprintf(&patch, "diff --git %s %s\n", oldName, newName)
		switch {
		case d.Old.ID == "":
			fmt.Fprintf(&patch, "new file mode %s\n", d.New.Mode)
			oldName = "/dev/null"
		case d.New.ID == "":
			fmt.Fprintf(&patch, "deleted file mode %s\n", d.Old.Mode)
			newName = "/dev/null"
		case oldPath != newPath:
			fmt.Fprintf(&patch, "rename from %s\nrename to %s\n", oldPath, newPath)
		}
		_, hunks, _ := strings.Cut(string(diff.Diff(oldName, []byte(o.readBlob(d.Old.ID)), newName, []byte(o.readBlob(d.New.ID)))), "\n")
		patch.WriteString(hunks)
	}
	if stat.Len() == 0 {
		return ""
	}
	return stat.String() + "\n" + patch.String()
}

func (o *Objects) countChangedLines(before, after git.Entry) (lineCount int) {
	for _, h := range computeHunks(splitLines(o.readBlob(before.ID)), splitLines(o.readBlob(after.ID))) {
		lineCount += h.end - h.start + len(h.lines)
	}
	return lineCount
}

// hunk replaces the original lines from the index start up to the index end.
type hunk struct {
	start, end int
	lines      []string
}

func splitLines(text string) []string { return slices.Collect(strings.Lines(text)) }

// computeHunks returns the hunks that turn before into after.
func computeHunks(before, after []string) (hunks []hunk) {
	const firstCode = 0xe000 // above the surrogates, which a string cannot hold
	codes := map[string]rune{}
	encode := func(lines []string) (encoded []rune) {
		for _, line := range lines {
			codes[line] = cmp.Or(codes[line], firstCode+rune(len(codes)))
			encoded = append(encoded, codes[line])
		}
		return encoded
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0
	beforeIndex, afterIndex := 0, 0
	for _, edit := range differ.DiffMainRunes(encode(before), encode(after), false) {
		lineCount := len([]rune(edit.Text))
		if edit.Type == diffmatchpatch.DiffEqual {
			beforeIndex, afterIndex = beforeIndex+lineCount, afterIndex+lineCount
			continue
		}
		if len(hunks) == 0 || hunks[len(hunks)-1].end != beforeIndex {
			hunks = append(hunks, hunk{start: beforeIndex, end: beforeIndex})
		}
		if last := &hunks[len(hunks)-1]; edit.Type == diffmatchpatch.DiffDelete {
			beforeIndex += lineCount
			last.end = beforeIndex
		} else {
			last.lines = append(last.lines, after[afterIndex:afterIndex+lineCount]...)
			afterIndex += lineCount
		}
	}
	return hunks
}
