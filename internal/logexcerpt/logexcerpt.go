// Package logexcerpt reduces a log of any size to the parts needed to fix a failure: its head, the lines around its
// first errors, and its tail.
package logexcerpt

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/textutil"
)

const (
	maxLineBytes = 500
	// Byte limits for the head, the error context and the tail.
	maxHeadBytes, maxErrorBytes, maxTailBytes = 2 << 10, 14 << 10, 8 << 10
	// Number of lines retained before and after an error line.
	contextLinesBefore, contextLinesAfter = 3, 8
)

// errorKeywords are lower-case words that test runners and compilers use to report errors.
var errorKeywords = []string{"fail", "error", "panic", "exception", "traceback", "assert", "expected", "not ok", "fatal", "undefined", "✗", "✘", "✖", "●"}

// successPrefixes start lines that report success, even if the test's name contains an error keyword.
var successPrefixes = []string{"ok ", "pass", "--- pass", "=== run", "=== pause", "=== cont", "# subtest", "✓", "✔"}

type line struct {
	number int
	text   string
}

// Log is an io.Writer that builds the excerpt in bounded memory. The zero Log is ready to use.
type Log struct {
	partialLine []byte
	truncated   bool // the current line is longer than partialLine
	lineCount   int

	retained            []line // the head and the context of errors
	headBytes           int
	errorBytes          int
	pendingContextLines int // lines still to be retained after an error

	tail      []line
	tailBytes int
}

func (l *Log) Write(p []byte) (int, error) {
	for chunk := range bytes.Lines(p) {
		text, isComplete := bytes.CutSuffix(chunk, []byte("\n"))
		l.truncated = l.truncated || len(l.partialLine)+len(text) > maxLineBytes
		l.partialLine = append(l.partialLine, text[:min(len(text), maxLineBytes-len(l.partialLine))]...)
		if isComplete {
			l.endLine()
		}
	}
	return len(p), nil
}

func (l *Log) endLine() {
	l.lineCount++
	// Strip color escapes first, because they would hide the line's prefix.
	next := line{l.lineCount, textutil.StripInvisible(strings.ToValidUTF8(string(l.partialLine), ""))}
	if l.truncated {
		next.text = strings.TrimRightFunc(next.text, isTokenRune) + "…"
	}
	l.partialLine, l.truncated = l.partialLine[:0], false

	l.tail, l.tailBytes = append(l.tail, next), l.tailBytes+len(next.text)+1
	for l.tailBytes > maxTailBytes {
		l.tail, l.tailBytes = l.tail[1:], l.tailBytes-len(l.tail[0].text)-1
	}
	switch {
	case l.errorBytes < maxErrorBytes && isErrorLine(next.text):
		l.errorBytes += l.retainLines(l.tail[max(len(l.tail)-1-contextLinesBefore, 0):])
		l.pendingContextLines = contextLinesAfter
	case l.pendingContextLines > 0:
		l.errorBytes += l.retainLines([]line{next})
		l.pendingContextLines--
	case l.headBytes < maxHeadBytes:
		l.headBytes += l.retainLines([]line{next})
	}
}

// isTokenRune reports whether r can be part of a credential. A token that truncation would split is dropped entirely,
// because a partial secret would no longer be detected.
func isTokenRune(r rune) bool {
	return r > ' ' && r <= '~' && !strings.ContainsRune(`"',:;()[]{}<>`, r)
}

// retainLines appends the lines that are not yet in l.retained, and returns their size in bytes.
func (l *Log) retainLines(lines []line) (size int) {
	for _, next := range lines {
		if len(l.retained) == 0 || next.number > l.retained[len(l.retained)-1].number {
			l.retained = append(l.retained, next)
			size += len(next.text) + 1
		}
	}
	return size
}

func isErrorLine(text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	return slices.ContainsFunc(errorKeywords, func(word string) bool { return strings.Contains(text, word) }) &&
		!slices.ContainsFunc(successPrefixes, func(start string) bool { return strings.HasPrefix(text, start) }) &&
		!strings.HasSuffix(text, " ok") && !strings.Contains(text, " passed  ")
}

// String flushes the last line and returns the excerpt, with a notice wherever lines are omitted.
func (l *Log) String() string {
	if len(l.partialLine) > 0 {
		l.endLine()
	}
	start := l.retained
	if len(l.tail) > 0 {
		start = slices.DeleteFunc(slices.Clone(start), func(k line) bool { return k.number >= l.tail[0].number })
	}
	var out strings.Builder
	last := 0
	for _, next := range slices.Concat(start, l.tail) {
		if gap := next.number - last - 1; gap > 0 {
			fmt.Fprintf(&out, "[… %d lines left out …]\n", gap)
		}
		out.WriteString(next.text + "\n")
		last = next.number
	}
	return out.String()
}
