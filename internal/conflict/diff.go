package conflict

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// hunk replaces the lines [start, end) of one version with the lines [newStart, newEnd) of another.
type hunk struct{ start, end, newStart, newEnd int }

// firstLineCode is the rune that encodes the first distinct line. It is above the surrogate range, which contains no
// valid runes.
const firstLineCode = 0xE000

func diffLines(before, after []string) (hunks []hunk) {
	codes := map[string]rune{}
	encode := func(lines []string) []rune {
		encoded := make([]rune, len(lines))
		for i, line := range lines {
			if codes[line] == 0 {
				codes[line] = firstLineCode + rune(len(codes))
			}
			encoded[i] = codes[line]
		}
		return encoded
	}
	var current hunk
	for _, diff := range append(diffmatchpatch.New().DiffMainRunes(encode(before), encode(after), false), diffmatchpatch.Diff{Type: diffmatchpatch.DiffEqual}) {
		switch lineCount := utf8.RuneCountInString(diff.Text); diff.Type {
		case diffmatchpatch.DiffDelete:
			current.end += lineCount
		case diffmatchpatch.DiffInsert:
			current.newEnd += lineCount
		case diffmatchpatch.DiffEqual:
			if current.start < current.end || current.newStart < current.newEnd {
				hunks = append(hunks, current)
			}
			current = hunk{current.end + lineCount, current.end + lineCount, current.newEnd + lineCount, current.newEnd + lineCount}
		}
	}
	return hunks
}

// alignLines returns the index in after of each line of before, or -1 for one that was changed or removed.
func alignLines(before, after []string) []int {
	indexes, offset := make([]int, 0, len(before)), 0
	for _, h := range append(diffLines(before, after), hunk{start: len(before), end: len(before)}) {
		for len(indexes) < h.start {
			indexes = append(indexes, len(indexes)+offset)
		}
		for len(indexes) < h.end {
			indexes = append(indexes, -1)
		}
		offset = h.newEnd - h.end
	}
	return indexes
}

func splitLines(text string) []string { return slices.Collect(strings.Lines(text)) }

// joinLines concatenates lines, adding a missing newline to every line except the last.
func joinLines(lines []string) string {
	var text strings.Builder
	for i, line := range lines {
		if text.WriteString(line); i < len(lines)-1 && !strings.HasSuffix(line, "\n") {
			text.WriteString("\n")
		}
	}
	return text.String()
}
