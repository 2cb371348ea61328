package conflict

import (
	"slices"
	"strings"
	"unicode"
)

// Restore returns resolved with every cleanly merged change that the resolution reverted reapplied. ours is the file
// before the merge, and clean is ours with the other side's non-conflicting changes.
//
// A change is reverted if resolved has the lines of ours at its position. A change that was edited or moved is left as
// resolved: a resolution often has to adapt the other side's lines.
func Restore(ours, clean, resolved string) string {
	exact := compareVersions(splitLines(ours), splitLines(clean), splitLines(resolved))
	trimmed := compareVersions(trimLines(exact.ours), trimLines(exact.clean), trimLines(exact.resolved))

	removed, inserted := map[int]bool{}, map[int][]string{}
	for _, h := range diffLines(exact.ours, exact.clean) {
		// The resolution may have changed the indentation or line endings of the whole file.
		v := trimmed
		if slices.Equal(v.ours[h.start:h.end], v.clean[h.newStart:h.newEnd]) {
			v = exact
		}
		if !v.isReverted(h) {
			continue
		}
		start, _ := v.findGapBefore(h.start)
		for _, index := range v.fromOurs[h.start:h.end] {
			removed[index], start = true, index
		}
		inserted[start] = append(inserted[start], exact.clean[h.newStart:h.newEnd]...)
	}
	var restored []string
	for i, line := range exact.resolved {
		if restored = append(restored, inserted[i]...); !removed[i] {
			restored = append(restored, line)
		}
	}
	return joinLines(append(restored, inserted[len(exact.resolved)]...))
}

type versions struct {
	ours, clean, resolved []string
	fromOurs              []int  // the index in resolved of each line of ours, or -1
	differences           []hunk // from clean to resolved
	inOurs, inResolved    map[string]bool
}

func compareVersions(ours, clean, resolved []string) versions {
	return versions{
		ours: ours, clean: clean, resolved: resolved, fromOurs: alignLines(ours, resolved), differences: diffLines(clean, resolved),
		inOurs: collectContent(ours), inResolved: collectContent(resolved),
	}
}

func trimLines(lines []string) (trimmed []string) {
	for _, line := range lines {
		trimmed = append(trimmed, strings.TrimSpace(line))
	}
	return trimmed
}

// collectContent returns the set of lines, without their indentation.
func collectContent(lines []string) map[string]bool {
	content := map[string]bool{}
	for _, line := range lines {
		content[strings.TrimSpace(line)] = true
	}
	return content
}

// findGapBefore returns the range of resolved that lies between the surviving lines of ours around the start of ours[index].
func (v versions) findGapBefore(index int) (start, end int) {
	end = len(v.resolved)
	for _, resolvedIndex := range slices.Backward(v.fromOurs[:index]) {
		if resolvedIndex >= 0 {
			start = resolvedIndex + 1
			break
		}
	}
	if i := slices.IndexFunc(v.fromOurs[index:], func(resolvedIndex int) bool { return resolvedIndex >= 0 }); i >= 0 {
		end = v.fromOurs[index+i]
	}
	return start, end
}

// isReverted reports whether resolved contains the lines that h removed from ours and lacks the lines that h added.
func (v versions) isReverted(h hunk) bool {
	old, added := v.fromOurs[h.start:h.end], v.clean[h.newStart:h.newEnd]
	if slices.Contains(old, -1) {
		return false
	}
	// Lines such as a closing brace align by chance, so only lines that occur nowhere in ours are evidence.
	novel := slices.DeleteFunc(slices.Clone(added), func(line string) bool { return v.inOurs[strings.TrimSpace(line)] })
	missing := slices.DeleteFunc(slices.Clone(novel), func(line string) bool { return v.inResolved[strings.TrimSpace(line)] })
	if len(novel) > 0 && 2*len(missing) <= len(novel) || len(novel) == 0 && !v.differsAt(h, old) {
		return false
	}
	start, end := v.findGapBefore(h.start)
	return len(old) > 0 || !isRewriteOf(v.resolved[start:end], novel)
}

// differsAt reports whether resolved differs from clean in the lines that h added or, if h added none, by containing
// the removed lines old.
func (v versions) differsAt(h hunk, old []int) bool {
	return slices.ContainsFunc(v.differences, func(d hunk) bool {
		if h.newStart == h.newEnd {
			return slices.ContainsFunc(old, func(index int) bool { return d.newStart <= index && index < d.newEnd })
		}
		return d.start < h.newEnd && h.newStart < d.end
	})
}

func listWords(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// isRewriteOf reports whether written has at least half of the distinct words of original.
func isRewriteOf(written, original []string) bool {
	present := listWords(strings.Join(written, " "))
	words := slices.Compact(slices.Sorted(slices.Values(listWords(strings.Join(original, " ")))))
	missing := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(present, word) })
	return len(words) > 0 && 2*len(missing) <= len(words)
}
