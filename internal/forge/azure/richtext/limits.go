package richtext

import (
	"strconv"

	"github.com/JohannesKaufmann/dom"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The converter takes quadratic time or memory on deep nesting and on tables that are mostly empty.
const (
	maxNestingDepth = 20 // nested lists, block quotes and tables
	maxCells        = 100_000
)

// UnreadablePlaceholder replaces HTML that exceeds maxNestingDepth or maxCells. It declares a blocker, because the
// original text may declare one, so the work item is not ready.
const UnreadablePlaceholder = "Blocked by a description that drover cannot read: it nests too deeply or has too large a table, so simplify it."

func isWithinLimits(node *html.Node, depth int) bool {
	switch node.DataAtom {
	case atom.Table:
		if estimateCellCount(node) > maxCells {
			return false
		}
		depth++
	case atom.Ul, atom.Ol, atom.Blockquote:
		depth++
	}
	for child := range node.ChildNodes() {
		if depth > maxNestingDepth || !isWithinLimits(child, depth) {
			return false
		}
	}
	return true
}

// estimateCellCount returns an upper bound on the cells of table after spans and short rows are expanded.
func estimateCellCount(table *html.Node) int {
	span := func(cell *html.Node, name string) int {
		n, _ := strconv.Atoi(dom.GetAttributeOr(cell, name, "1")) // a non-numeric span counts as 1
		return min(max(n, 1), maxCells+1)
	}
	rows, maxWidth, maxRowSpan, shiftedColumns := 0, 0, 1, 0
	for row := range table.Descendants() {
		if row.DataAtom != atom.Tr {
			continue
		}
		width := 0
		for cell := range row.ChildNodes() {
			if width += span(cell, "colspan"); span(cell, "rowspan") > 1 {
				maxRowSpan, shiftedColumns = max(maxRowSpan, span(cell, "rowspan")), shiftedColumns+span(cell, "colspan")
			}
		}
		rows, maxWidth = rows+1, max(maxWidth, width)
	}
	return min(rows+maxRowSpan, maxCells+1) * min(maxWidth+shiftedColumns, maxCells+1)
}
