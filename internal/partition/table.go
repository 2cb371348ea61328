package partition

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// The columns' headings.
const (
	partColumn        = "Part"
	scopeColumn       = "Slice"
	independentColumn = "Merges independently of"
	dependsColumn     = "Depends on"
	benefitColumn     = "What the cut buys"
)

const (
	emptyCell  = "—"
	shapeLabel = "Dependency shape: "
)

var (
	separatorPattern     = lazyregexp.Regexp(`^[\s|:—–-]+$`)
	numberPattern        = lazyregexp.Regexp(`(?i)^(?:part\s*)?([1-9]\d{0,2})\.?$`)
	rangePattern         = lazyregexp.Regexp(`([1-9]\d?\d?)(?:\s*(?:[—–-]|to)\s*(?:part\s*)?([1-9]\d?\d?))?\b`)
	parentheticalPattern = lazyregexp.Regexp(`\([^()]*\)`)
	fillerPattern        = lazyregexp.Regexp(`^(?:parts?|and|none|nothing|n/a|[\s,;&+.—–-])*$`)
)

// FormatTable formats a proposal as a Markdown table, a blank line and the dependency shape.
func FormatTable(parts []Part) string {
	columns := header{partColumn, scopeColumn, independentColumn, dependsColumn, benefitColumn}
	c := newPartSet(parts)
	lines := []string{joinCells(columns), joinCells(slices.Repeat([]string{"---"}, len(columns)))}
	for _, number := range c.numbers() {
		lines = append(lines, columns.formatRow(nil, c, number))
	}
	return strings.Join(append(lines, "", shapeLabel+c.dependencyShape()), "\n")
}

// header is a table's headings, in the order in which they are written.
type header []string

func (h header) index(column string) int {
	return slices.IndexFunc(h, func(heading string) bool { return strings.EqualFold(collapseWhitespace(heading), column) })
}

func (h header) cell(cells []string, column string) string {
	if i := h.index(column); i >= 0 && i < len(cells) {
		return cells[i]
	}
	return ""
}

// formatRow formats the table row of part number, preserving the cells of columns that users added.
func (h header) formatRow(cells []string, c partSet, number int) string {
	cells = append(cells, make([]string, max(len(h)-len(cells), 0))...)
	depends := formatPartList(c[number].DependsOn)
	if depends != emptyCell && c.dependencyShape() == shapeChain {
		depends += " (chain)"
	}
	for column, text := range map[string]string{
		partColumn: strconv.Itoa(number), scopeColumn: escapeMarkdown(c[number].Scope), independentColumn: formatPartList(c.listIndependentParts(number)),
		dependsColumn: depends, benefitColumn: cmp.Or(escapeMarkdown(c[number].Benefit), emptyCell),
	} {
		if i := h.index(column); i >= 0 {
			cells[i] = text
		}
	}
	return joinCells(cells)
}

func formatPartList(numbers []int) string {
	var names []string
	for _, number := range sortUnique(numbers) {
		names = append(names, fmt.Sprint("Part ", number))
	}
	return cmp.Or(strings.Join(names, ", "), emptyCell)
}

func sortUnique(numbers []int) []int { return slices.Compact(slices.Sorted(slices.Values(numbers))) }

func joinCells(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

func splitCells(text string) (cells []string) {
	text = strings.TrimPrefix(strings.TrimSpace(text), "|")
	start := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '|':
			cells, start = append(cells, strings.TrimSpace(text[start:i])), i+1
		}
	}
	if start < len(text) {
		cells = append(cells, strings.TrimSpace(text[start:]))
	}
	return cells
}

// table is the table of parts in a body.
type table struct {
	header   header
	parts    partSet
	lines    map[int]*line // by part
	lastLine *line
}

func parseTable(lines []line) (t table, err error) {
	t = table{parts: partSet{}, lines: map[int]*line{}}
	inside := false
	for i := range lines {
		l := &lines[i]
		cells := splitCells(l.text)
		switch h := header(cells); {
		case h.index(partColumn) >= 0 && h.index(scopeColumn) >= 0 && h.index(dependsColumn) >= 0:
			if t.header != nil {
				return t, l.errorf("a second table of parts starts: keep one table, or put the outdated table in a code block")
			}
			t.header, t.lastLine, inside = h, l, true
		case !inside || l.text == "" && strings.TrimSpace(l.raw) != "":
		case len(cells) < 2:
			inside = false
		case separatorPattern().MatchString(l.text):
			t.lastLine = l
		default:
			if err := t.addRow(l, cells); err != nil {
				return t, err
			}
		}
	}
	if len(t.parts) == 0 {
		return t, errors.New("the plan has no table of parts: add a table with the columns Part, Slice and Depends on, and one row per part")
	}
	for _, number := range t.parts.numbers() {
		if err := t.parts.validatePart(number); err != nil {
			return t, t.lines[number].errorf("%w", err)
		}
	}
	return t, nil
}

func (t *table) addRow(l *line, cells []string) error {
	match := numberPattern().FindStringSubmatch(t.header.cell(cells, partColumn))
	if match == nil {
		return l.errorf("the Part column contains no part number: write one, such as 2")
	}
	number := parseDigits(match[1])
	depends, readable := parseDependencies(t.header.cell(cells, dependsColumn))
	switch {
	case t.lines[number] != nil:
		return l.errorf("part %d is in the table a second time: keep one line, or renumber this part", number)
	case !readable:
		return l.errorf("the Depends on column cannot be read: write %q, or %s for nothing", "Part 1, Part 2", emptyCell)
	case len(t.parts) == maxParts:
		return l.errorf("the plan exceeds its limit of %d parts: combine some", maxParts)
	}
	part := Part{Scope: unescapeMarkdown(t.header.cell(cells, scopeColumn)), DependsOn: depends}
	if benefit := t.header.cell(cells, benefitColumn); !separatorPattern().MatchString(benefit) {
		part.Benefit = unescapeMarkdown(benefit)
	}
	t.parts[number], t.lines[number], t.lastLine = part, l, l
	return nil
}

func parseDependencies(cell string) (numbers []int, readable bool) {
	cell = parentheticalPattern().ReplaceAllString(strings.ToLower(cell), " ")
	for _, match := range rangePattern().FindAllStringSubmatch(cell, -1) {
		first, last := parseDigits(match[1]), parseDigits(cmp.Or(match[2], match[1]))
		if last < first || last-first > maxParts {
			return nil, false
		}
		for number := first; number <= last; number++ {
			numbers = append(numbers, number)
		}
	}
	return sortUnique(numbers), fillerPattern().MatchString(rangePattern().ReplaceAllString(cell, " "))
}

// parseDigits converts s, which a pattern has already matched as a short number.
func parseDigits(s string) int {
	number, _ := strconv.Atoi(s)
	return number
}
