package term

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/drover/drover/internal/textutil"
)

// Column is a table column's heading and cell format.
type Column struct {
	Name string
	Kind ColumnKind
}

// ColumnKind determines how a column's cells are formatted.
type ColumnKind int

// The kinds of column.
const (
	Text   ColumnKind = iota
	Number            // right-aligned
	Title             // truncated in a narrow window
	State             // colored by state
	Detail            // the last column, wrapped onto further lines
)

const (
	columnGap      = "  "
	maxCellLength  = 160
	minTitleWidth  = 16
	minDetailWidth = 28
)

// PrintTable writes rows to standard output in aligned columns: on a terminal in color and within the window width,
// otherwise one line per row.
func (t *Terminal) PrintTable(columns []Column, rows [][]string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	fmt.Fprint(colorprofile.NewWriter(t.out, os.Environ()), renderTable(columns, rows, queryWidth(t.out)))
}

func renderTable(columns []Column, rows [][]string, windowWidth int) string {
	heading := make([]string, len(columns))
	for i, c := range columns {
		heading[i] = strings.ToUpper(c.Name)
	}
	rows = append([][]string{heading}, rows...)
	widths := make([]int, len(columns))
	for _, row := range rows {
		for i := range row {
			row[i] = textutil.TruncateLine(row[i], maxCellLength)
			widths[i] = max(widths[i], lipgloss.Width(row[i]))
		}
	}
	indent := shrinkTitleColumn(columns, widths, windowWidth)

	var out strings.Builder
	for n, row := range rows {
		var line string
		for i, cell := range row {
			switch kind := columns[i].Kind; {
			case kind == Detail && windowWidth > 0:
				if windowWidth-indent >= minDetailWidth || indent+lipgloss.Width(cell) <= windowWidth {
					cell = wrapLine(cell, indent, windowWidth)
				} else { // the cell does not fit beside the row, so it goes on the next line
					cell = "\n" + columnGap + columnGap + wrapLine(cell, 2*len(columnGap), windowWidth)
				}
			case kind == State && n > 0 && windowWidth > 0:
				style, _ := selectStateStyle(cell)
				cell = style.Render(padCell(cell, widths[i], false))
			default:
				cell = padCell(cell, widths[i], kind == Number)
			}
			if strings.HasPrefix(cell, "\n") {
				line = strings.TrimRight(line, " ")
			}
			line += cell + columnGap
		}
		line = strings.TrimRight(line, " ")
		if n == 0 && windowWidth > 0 {
			line, _, _ = strings.Cut(line, "\n")
			line = bold.Render(line)
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}

// shrinkTitleColumn reduces the Title column in widths until the row fits windowWidth, and returns the offset of the
// Detail column.
func shrinkTitleColumn(columns []Column, widths []int, windowWidth int) (indent int) {
	detailWidth := 0
	for i, c := range columns {
		if c.Kind == Detail {
			detailWidth = min(widths[i], max(minDetailWidth, windowWidth*2/5))
		} else {
			indent += widths[i] + len(columnGap)
		}
	}
	if i := slices.IndexFunc(columns, func(c Column) bool { return c.Kind == Title }); i >= 0 && windowWidth > 0 {
		maxReduction := max(widths[i]-minTitleWidth, 0)
		if windowWidth-(indent-maxReduction) < min(detailWidth, minDetailWidth) { // the Detail cell goes on the next line at any title width
			detailWidth = -len(columnGap)
		}
		reduction := min(max(indent+detailWidth-windowWidth, 0), maxReduction)
		widths[i], indent = widths[i]-reduction, indent-reduction
	}
	return indent
}

// PrintMarkdownTable writes rows as a Markdown table, and escapes Markdown syntax in the cells.
func (t *Terminal) PrintMarkdownTable(columns []Column, rows [][]string) {
	var heading, separators []string
	for _, c := range columns {
		heading, separators = append(heading, c.Name), append(separators, map[bool]string{false: "---", true: "--:"}[c.Kind == Number])
	}
	t.Printf("| %s |\n| %s |", strings.Join(heading, " | "), strings.Join(separators, " | "))
	for _, row := range rows {
		for i := range row {
			row[i] = textutil.EscapeMarkdown(textutil.TruncateLine(row[i], maxCellLength))
		}
		t.Printf("| %s |", strings.Join(row, " | "))
	}
}
