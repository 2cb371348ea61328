package textutil

import (
	"iter"
	"strings"
)

// NormalizeNewlines converts CRLF and CR line endings to LF.
func NormalizeNewlines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// Lines is like strings.Lines, but splits at LF, CRLF and CR. Each line keeps its original ending.
func Lines(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			end := strings.IndexAny(rest, "\r\n") + 1
			if end == 0 {
				end = len(rest)
			} else if strings.HasPrefix(rest[end-1:], "\r\n") {
				end++
			}
			if !yield(rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

// LineEnding returns the terminator of line, or "" if line is unterminated.
func LineEnding(line string) string { return line[len(strings.TrimRight(line, "\r\n")):] }
