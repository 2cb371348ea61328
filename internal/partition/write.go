package partition

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// FormatPlan returns the body of a new plan. The PRD line is omitted if prd is empty.
func FormatPlan(prd, date string, parts []Part) string {
	var body strings.Builder
	if prd = collapseWhitespace(prd); strings.Contains(prd, "`") {
		fmt.Fprintf(&body, "PRD: %s\n\n", escapeMarkdown(prd))
	} else if prd != "" {
		fmt.Fprintf(&body, "PRD: `%s`\n\n", prd)
	}
	fmt.Fprintf(&body, "## Plan (approved %s)\n\n%s\n\n## Status\n\n", escapeMarkdown(date), FormatTable(parts))
	for i, part := range parts {
		fmt.Fprintln(&body, newRow("-", i+1, part))
	}
	return body.String()
}

// RenameStatusHeading renames any Status heading in body, so that a plan can be appended to body.
func RenameStatusHeading(body string) string {
	lines := splitLines(body)
	for i := range lines {
		if l := &lines[i]; statusPattern().MatchString(l.text) {
			l.rewrite(strings.TrimRight(l.text, ":# \t") + " before the plan")
		}
	}
	return joinLines(lines)
}

// SetRow rewrites the Status line of row.Number from Checked, Dropped, Issue and Note, and changes no other line. A row
// without an issue has a note only if it is dropped.
func SetRow(body string, row Row) (string, error) {
	d, err := parseDocument(body)
	if err != nil {
		return "", err
	}
	i := slices.IndexFunc(d.rows, func(r statusRow) bool { return r.Number == row.Number })
	if i < 0 {
		return "", fmt.Errorf("the plan has no part %d: its parts are %s", row.Number, formatPartList(d.table.parts.numbers()))
	}
	written := d.rows[i]
	if row.Dropped && row.Issue == "" {
		row.Issue = written.Issue
	}
	written.Row = row
	written.line.rewrite(written.String())
	body = joinLines(d.lines)
	after, err := Parse(body)
	if err != nil {
		return "", err
	}
	if actual := after.Rows[i]; actual.Issue != row.Issue || actual.Dropped != row.Dropped {
		return "", written.line.errorf("the row would be parsed as another state: use the table's slice, and a simpler note")
	}
	return body, nil
}

// Amend replaces the plan's partition with parts, which must list every part in the plan's numbering. Rows that are
// checked or have an issue are unchanged, and unstarted rows past the end of parts are dropped. Amend is idempotent.
func Amend(body string, parts []Part, date, reason string) (string, error) {
	d, err := parseDocument(body)
	if err != nil {
		return "", err
	}
	if len(parts) == 0 {
		return "", errors.New("the new partition has no parts: list every part, including the started parts")
	}
	if err := validateParts(parts); err != nil {
		return "", err
	}
	active := d.mergeActiveParts(parts)
	for _, row := range d.rows {
		switch {
		case !row.isUnstarted():
			continue
		case row.Number > len(parts):
			row.Dropped, row.Note = true, fmt.Sprintf("%s (%s)", date, collapseWhitespace(reason))
		default:
			l := d.table.lines[row.Number]
			l.rewrite(d.table.header.formatRow(splitCells(l.text), active, row.Number))
			row.label = escapeMarkdown(active[row.Number].Scope)
		}
		row.line.rewrite(row.String())
	}
	if d.shapeLine != nil {
		d.shapeLine.rewrite(shapeLabel + active.dependencyShape())
	}
	last := d.rows[len(d.rows)-1]
	for _, number := range active.numbers() {
		if d.FindRow(number) == nil {
			d.table.lastLine.raw += d.newline() + d.table.header.formatRow(nil, active, number)
			last.line.raw += d.newline() + newRow(last.bullet, number, active[number]).String()
		}
	}
	if d.shapeLine == nil {
		d.table.lastLine.raw += d.newline() + d.newline() + shapeLabel + active.dependencyShape()
	}
	d.insertParagraph(strings.TrimSpace(fmt.Sprintf("Amended %s: %s", escapeMarkdown(date), escapeMarkdown(reason))))
	body = joinLines(d.lines)
	after, err := Parse(body)
	if err != nil {
		return "", fmt.Errorf("the new partition conflicts with the parts already started: %w", err)
	}
	if slices.ContainsFunc(active.numbers(), func(number int) bool { return after.FindRow(number) == nil }) {
		return "", last.line.errorf("a comment would hide the new parts: move it to a line of its own")
	}
	return body, nil
}

// mergeActiveParts returns the parts that are not dropped after the amendment with parts.
func (d *document) mergeActiveParts(parts []Part) partSet {
	active := newPartSet(parts)
	for _, row := range d.Rows {
		if row.Dropped {
			delete(active, row.Number)
		} else if !row.isUnstarted() {
			active[row.Number] = row.Part
		}
	}
	return active
}

func (d *document) newline() string { return d.lines[0].ending }

// insertParagraph inserts text as a paragraph before the Status heading, unless the plan already contains it.
func (d *document) insertParagraph(text string) {
	if slices.ContainsFunc(d.lines, func(l line) bool { return l.text == text }) {
		return
	}
	if d.statusIndex > 0 && strings.TrimSpace(d.lines[d.statusIndex-1].raw) != "" {
		text = d.newline() + text
	}
	heading := &d.lines[d.statusIndex]
	heading.raw = heading.prefix + text + d.newline() + d.newline() + heading.raw[len(heading.prefix):]
}
