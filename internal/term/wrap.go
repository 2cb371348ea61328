package term

import (
	"os"
	"strings"

	"charm.land/lipgloss/v2"
	"golang.org/x/term"
)

// queryWidth returns the window width of stream in columns, or 0 if stream is not a terminal.
func queryWidth(stream *os.File) int {
	columns, _, _ := term.GetSize(int(stream.Fd()))
	return columns
}

// wrapLine wraps line, which starts at column indent, to windowWidth. It breaks only between words, so that URLs stay
// clickable.
func wrapLine(line string, indent, windowWidth int) string {
	var out strings.Builder
	column := indent
	for n, word := range strings.Split(line, " ") {
		size := lipgloss.Width(word)
		if n > 0 && column+1+size > windowWidth && word != "" {
			out.WriteString("\n" + strings.Repeat(" ", indent))
			column = indent
		} else if n > 0 {
			out.WriteByte(' ')
			column++
		}
		out.WriteString(word)
		column += size
	}
	return out.String()
}

// wrapText wraps text to windowWidth, preserving each line's indentation. If windowWidth is 0, it returns text
// unchanged.
func wrapText(text string, windowWidth int) string {
	if windowWidth == 0 {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		rest := strings.TrimLeft(line, " ")
		indent := len(line) - len(rest)
		lines[i] = line[:indent] + wrapLine(rest, indent, windowWidth)
	}
	return strings.Join(lines, "\n")
}
