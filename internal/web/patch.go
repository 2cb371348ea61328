package web

import (
	"strconv"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/textutil"
)

// contextRowCount is the number of rows on each side of a patchWindow that are
// also searched for secrets, so that the window's edge cannot hide one.
const contextRowCount = 150

var hunkHeader = lazyregexp.Regexp(`^@@ -\S+ \+(\d+)`)

// diffRow is a line of a patch, or a fragment of a long line.
type diffRow struct {
	Kind   string // add, del, hunk, remark or same
	Number int    // the line number in the new file, or 0
	Text   string
}

// patchWindow parses one file's patch, and keeps the rows with an index in [start, end).
type patchWindow struct {
	start, end int

	rowCount   int
	rows       []diffRow // the window and its context
	last       diffRow
	nextNumber int
	isInHunk   bool
}

// isInLine reports whether the next fragment continues a long line.
func (w *patchWindow) isInLine() bool {
	return w.last.Text != "" && !strings.HasSuffix(w.last.Text, "\n")
}

// addFragment takes the next fragment from git.Mirror.ScanPatch.
func (w *patchWindow) addFragment(text string) {
	row := diffRow{Kind: "remark", Text: text}
	switch {
	case w.isInLine():
		row.Kind = w.last.Kind
	case hunkHeader().MatchString(text):
		w.nextNumber, _ = strconv.Atoi(hunkHeader().FindStringSubmatch(text)[1]) // the submatch contains only digits
		row.Kind, w.isInHunk = "hunk", true
	case strings.HasPrefix(text, "index "), !w.isInHunk && (strings.HasPrefix(text, "--- ") || strings.HasPrefix(text, "+++ ")):
		w.isInHunk = false
		return
	case text[0] == '-':
		row.Kind = "del"
	case text[0] == '+':
		row.Kind, row.Number = "add", w.nextNumber
		w.nextNumber++
	case text[0] == ' ':
		row.Kind, row.Number = "same", w.nextNumber
		w.nextNumber++
	}
	if w.rowCount >= w.start-contextRowCount && w.rowCount < w.end+contextRowCount {
		w.rows = append(w.rows, row)
	}
	w.last = row
	w.rowCount++
}

// redactRows returns the window's rows with secrets redacted. In a row without secrets, invisible characters are shown
// as code points.
func (w *patchWindow) redactRows(secrets *secret.Finder) []diffRow {
	texts := make([]string, len(w.rows))
	for i, row := range w.rows {
		texts[i] = strings.ToValidUTF8(row.Text, "\uFFFD")
	}
	redacted := secrets.RedactParts(texts)
	var rows []diffRow
	offset := min(w.start, contextRowCount)
	for i := offset; i < min(len(w.rows), offset+w.end-w.start); i++ {
		row := w.rows[i]
		if row.Text = redacted[i]; row.Text == textutil.StripInvisible(texts[i]) {
			row.Text = textutil.EscapeInvisible(texts[i])
		}
		row.Text = strings.TrimSuffix(row.Text, "\n")
		rows = append(rows, row)
	}
	return rows
}
