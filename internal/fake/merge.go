package fake

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/drover/drover/internal/git"
)

// MergeCommits merges two commits. A conflicting file contains conflict markers that are labeled with the two IDs.
// Renames are not followed.
func (o *Objects) MergeCommits(ours, theirs string) (treeID string, conflicts []string) {
	base := ""
	for i, other := range o.listMergeBases(ours, theirs) {
		if i > 0 { // like git, merge several merge bases into one
			merged, _ := o.MergeCommits(base, other)
			other = o.WriteCommit(Commit{Tree: merged, Parents: []string{base, other}})
		}
		base = other
	}
	return o.MergeTrees(base, ours, theirs)
}

// MergeTrees applies the changes between base and theirs to ours.
func (o *Objects) MergeTrees(base, ours, theirs string) (treeID string, conflicts []string) {
	baseTree, ourTree, theirTree := o.readTree(base), o.readTree(ours), o.readTree(theirs)
	var edits []git.Entry
	for _, path := range o.ListChangedPaths(base, theirs) {
		original, our, their := baseTree[path], ourTree[path], theirTree[path]
		merged, isClean := their, true
		switch {
		case our == original || our == their:
		case our.ID == "" || their.ID == "" || strings.Contains(o.readBlob(our.ID)+o.readBlob(their.ID), "\x00"):
			merged, isClean = cmp.Or(our, their), false
		default:
			var text string
			text, isClean = mergeText(o.readBlob(original.ID), o.readBlob(our.ID), o.readBlob(their.ID), ours, theirs)
			if merged.ID = o.writeBlob(text); our.Mode != original.Mode {
				merged.Mode = our.Mode
			}
		}
		merged.Path = path
		if edits = append(edits, merged); !isClean {
			conflicts = append(conflicts, path)
		}
	}
	return o.editTree(ours, edits...), conflicts
}

// mergeText performs a three-way merge by line. As in git, different changes conflict if they overlap or are adjacent.
func mergeText(base, ours, theirs, ourLabel, theirLabel string) (merged string, isClean bool) {
	original := splitLines(base)
	ourHunks, theirHunks := computeHunks(original, splitLines(ours)), computeHunks(original, splitLines(theirs))
	var lines []string
	end, isClean := 0, true
	for len(ourHunks)+len(theirHunks) > 0 {
		start := min(getFirstStart(ourHunks), getFirstStart(theirHunks))
		lines = append(lines, original[end:start]...)
		ourCount, theirCount := 0, 0
		for end = start; min(getFirstStart(ourHunks[ourCount:]), getFirstStart(theirHunks[theirCount:])) <= end; {
			if getFirstStart(ourHunks[ourCount:]) <= end {
				end, ourCount = max(end, ourHunks[ourCount].end), ourCount+1
			} else {
				end, theirCount = max(end, theirHunks[theirCount].end), theirCount+1
			}
		}
		ourLines, theirLines := applyHunks(original[:end], start, ourHunks[:ourCount]), applyHunks(original[:end], start, theirHunks[:theirCount])
		switch {
		case ourCount == 0:
			lines = append(lines, theirLines...)
		case theirCount == 0 || slices.Equal(ourLines, theirLines):
			lines = append(lines, ourLines...)
		default:
			lines, isClean = append(lines, formatConflict(ourLines, theirLines, ourLabel, theirLabel)), false
		}
		ourHunks, theirHunks = ourHunks[ourCount:], theirHunks[theirCount:]
	}
	return strings.Join(append(lines, original[end:]...), ""), isClean
}

func getFirstStart(hunks []hunk) int {
	if len(hunks) == 0 {
		return math.MaxInt
	}
	return hunks[0].start
}

// applyHunks returns original[start:] with hunks applied.
func applyHunks(original []string, start int, hunks []hunk) (lines []string) {
	for _, h := range hunks {
		lines, start = slices.Concat(lines, original[start:h.start], h.lines), h.end
	}
	return append(lines, original[start:]...)
}

// formatConflict returns a conflict block. The lines with which both sides start or end stay outside the markers.
func formatConflict(ours, theirs []string, ourLabel, theirLabel string) string {
	var prefix, suffix string
	for len(ours) > 0 && len(theirs) > 0 && ours[0] == theirs[0] {
		prefix, ours, theirs = prefix+ours[0], ours[1:], theirs[1:]
	}
	for len(ours) > 0 && len(theirs) > 0 && ours[len(ours)-1] == theirs[len(theirs)-1] {
		suffix, ours, theirs = ours[len(ours)-1]+suffix, ours[:len(ours)-1], theirs[:len(theirs)-1]
	}
	join := func(lines []string) string {
		if len(lines) == 0 {
			return ""
		}
		return strings.TrimSuffix(strings.Join(lines, ""), "\n") + "\n"
	}
	return prefix + "<<<<<<< " + ourLabel + "\n" + join(ours) + "=======\n" + join(theirs) + ">>>>>>> " + theirLabel + "\n" + suffix
}

// RebaseCommits replays the commits in from..head on onto. It skips merge commits and stops at the first conflict.
func (o *Objects) RebaseCommits(head, from, onto string) (newHead string, conflicts []string) {
	for _, c := range o.ListCommits(head, from) {
		if len(c.Parents) != 1 {
			continue
		}
		treeID, conflicts := o.MergeTrees(c.Parents[0], onto, c.ID)
		if len(conflicts) > 0 {
			return "", conflicts
		}
		onto = o.rewriteCommit(c, treeID, onto)
	}
	return onto, nil
}
