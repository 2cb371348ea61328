// Package conflict compares the resolution of a merge conflict with the merge that it started from. It does no I/O.
package conflict

import (
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

var (
	// conflictBlockPattern matches one conflict as drover's git writes it. Its labels are commit IDs, which
	// distinguishes it from an example marker in a document.
	conflictBlockPattern = lazyregexp.Regexp(`(?ms)^<{7,8} [0-9a-f]{40}[^\n]*\n(.*?)^={7,8}\r?\n(.*?)^>{7,8} [0-9a-f]{40}[^\n]*(?:\n|\z)`)
	// markerLabelsPattern matches the commit and any other file name in the first conflict's opening and closing markers.
	markerLabelsPattern = lazyregexp.Regexp(`(?ms)^<{7,8} ([0-9a-f]{40,64}):?([^\r\n]*).*?^>{7,8} ([0-9a-f]{40,64}):?([^\r\n]*)`)
	// boundaryMarkerPattern matches the opening, ancestor or closing marker of any tool. separatorMarkerPattern matches
	// the marker between the two sides.
	boundaryMarkerPattern  = lazyregexp.Regexp(`(?m)^(?:<{7,8}|\|{7,8}|>{7,8})(?:[ \r]|$)`)
	separatorMarkerPattern = lazyregexp.Regexp(`(?m)^={7,8}\r?$`)
	// displacedNamePattern matches the name that git gives a file that collides with a directory.
	displacedNamePattern = lazyregexp.Regexp(`~[0-9a-f]{40,64}(?:_\d+)?$`)
	// mergeToolFile matches the names of the copies that git mergetool and patch leave, or of one side.
	mergeToolFile = lazyregexp.Regexp(`\.(?:orig|rej)$|[._](?:BACKUP|BASE|LOCAL|REMOTE)[._]\d+|[_-](?:ours|theirs)(?:\.|$)`)
	// scratchSuffix matches what editors and scripts append to the name of a file, or of its stem, for a working copy.
	scratchSuffix = lazyregexp.Regexp(`(?i)^(?:~|[._-](?:bak|backup|tmp|temp|old|new|ours|theirs|mine|base|merged|resolved|save))$`)
)

// HasConflicts reports whether merged contains a conflict block.
func HasConflicts(merged string) bool { return conflictBlockPattern().MatchString(merged) }

// SelectSide resolves every conflict in merged to its first or its second side.
func SelectSide(merged string, first bool) string {
	if first {
		return conflictBlockPattern().ReplaceAllString(merged, "${1}")
	}
	return conflictBlockPattern().ReplaceAllString(merged, "${2}")
}

// FindSource returns the commit from which the first or the second side of merged's conflicts comes. file is set if it has another name there.
func FindSource(merged string, first bool) (commit, file string) {
	switch match := markerLabelsPattern().FindStringSubmatch(merged); {
	case match == nil:
		return "", ""
	case first:
		return match[1], match[2]
	default:
		return match[3], match[4]
	}
}

// HasMarkers reports whether resolved has more conflict markers than the sides of merged have as ordinary content.
// A lone separator counts only in a file that had conflicts, since it is also how headings are underlined.
func HasMarkers(merged, resolved string) bool {
	content := conflictBlockPattern().ReplaceAllString(merged, "${1}${2}")
	return len(boundaryMarkerPattern().FindAllString(resolved, -1)) > len(boundaryMarkerPattern().FindAllString(content, -1)) ||
		content != merged && len(separatorMarkerPattern().FindAllString(resolved, -1)) > len(separatorMarkerPattern().FindAllString(content, -1))
}

// IsDisplaced reports whether git generated the name file to store one side of a conflict.
func IsDisplaced(file string) bool { return displacedNamePattern().MatchString(file) }

// IsTemporary reports whether a file that the resolution added is a merge tool's leftover or a working copy of one of conflicts.
func IsTemporary(file string, conflicts []string) bool {
	return mergeToolFile().MatchString(path.Base(file)) || slices.ContainsFunc(conflicts, func(original string) bool {
		extension := path.Ext(original)
		suffix, extendsName := strings.CutPrefix(file, original)
		infix, extendsStem := strings.CutPrefix(strings.TrimSuffix(file, extension), strings.TrimSuffix(original, extension)+".")
		return extendsName && scratchSuffix().MatchString(suffix) || extendsStem && scratchSuffix().MatchString("."+infix)
	})
}
