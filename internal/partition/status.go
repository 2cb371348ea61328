package partition

import (
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
)

const notStarted = "(not started)"

var (
	statusPattern     = lazyregexp.Regexp(`(?i)^ {0,3}(?:#{1,6}\s*)?status:?[\s#]*$`)
	headingPattern    = lazyregexp.Regexp(`^ {0,3}#{1,6}\s`)
	checkboxPattern   = lazyregexp.Regexp(`^(\s*)([-*+]|\d+[.)])\s*\[(.?)\](.*)$`)
	rowPattern        = lazyregexp.Regexp(`(?i)^\s*part\s*([1-9]\d{0,2})\s*(?:[—–:]|-+)\s*(.*)$`)
	droppedPattern    = lazyregexp.Regexp(`(?i)(?:[—–]|(?:^|\s)-+|(#\d+))\s*dropped(?:$|[\s:]+(.*))`)
	issuePattern      = lazyregexp.Regexp(`(?:→|-+>)\s*#([1-9]\d{0,8})\b`)
	notStartedPattern = lazyregexp.Regexp(`(?i)\s*\(not\s+started\)$`)
	stateHintPattern  = lazyregexp.Regexp(`(?i)→|->|#\d|/issues/\d|\bdropped\b`)
)

// statusRow is a Row with the formatting of its source line.
type statusRow struct {
	Row
	line   *line
	bullet string // with its indentation
	label  string // the scope as written in this line
}

func (r statusRow) String() string {
	checkbox := " "
	if r.Checked || r.Dropped {
		checkbox = "x"
	}
	text := fmt.Sprintf("%s [%s] Part %d — %s", r.bullet, checkbox, r.Number, r.label)
	if r.Issue != "" {
		text += fmt.Sprint(" → #", r.Issue)
	}
	switch {
	case r.Dropped:
		text += " — dropped " + escapeMarkdown(r.Note)
	case r.Issue != "":
		text += " " + escapeMarkdown(r.Note)
	case !r.Checked:
		text += " " + notStarted
	}
	return strings.TrimRight(text, " ")
}

func newRow(bullet string, number int, part Part) statusRow {
	return statusRow{Row: Row{Number: number, Part: part}, bullet: bullet, label: escapeMarkdown(part.Scope)}
}

func findStatusHeading(lines []line) (int, error) {
	position := -1
	for i, l := range lines {
		if !statusPattern().MatchString(l.text) {
			continue
		}
		if position >= 0 {
			return 0, l.errorf("a second Status section starts: keep one")
		}
		position = i
	}
	if position < 0 {
		return 0, errors.New(`the plan has no Status section: add the heading "## Status", and under it a row such as "- [ ] Part 1 — cart API (not started)" for each part`)
	}
	return position, nil
}

// parseRows reads the lines after the Status heading, up to the next heading.
func parseRows(lines []line, parts partSet) (rows []statusRow, err error) {
	seen := map[int]bool{}
	indent := 0
	for i := 0; i < len(lines) && !headingPattern().MatchString(lines[i].text); i++ {
		l := &lines[i]
		checkbox := checkboxPattern().FindStringSubmatch(l.text)
		if checkbox == nil {
			continue
		}
		match := rowPattern().FindStringSubmatch(checkbox[4])
		if match == nil && len(rows) > 0 && len(checkbox[1]) > indent {
			continue // a user's own task, nested under a row
		}
		if match == nil || strings.Trim(checkbox[3], " xX") != "" {
			return nil, l.errorf("the row cannot be read: write it like %q, or move it out of the Status section", "- [ ] Part 2 — cart page "+notStarted)
		}
		number := parseDigits(match[1])
		part, known := parts[number]
		if !known {
			return nil, l.errorf("part %d is not in the table: add it there, or correct the number", number)
		}
		if seen[number] {
			return nil, l.errorf("part %d has a second row: keep one", number)
		}
		row := statusRow{Row: Row{Number: number, Part: part, Checked: strings.EqualFold(checkbox[3], "x")}, line: l, bullet: checkbox[1] + checkbox[2]}
		if err := row.parseState(match[2]); err != nil {
			return nil, err
		}
		rows, seen[number], indent = append(rows, row), true, len(checkbox[1])
	}
	return rows, nil
}

// parseState parses the text after the part number. If text starts with the scope from the table, nothing in that scope
// is interpreted as a state.
func (r *statusRow) parseState(text string) error {
	scope, state := "", text
	for _, written := range []string{escapeMarkdown(r.Scope), r.Scope} {
		if n := len(written); strings.EqualFold((text + " ")[:min(n, len(text))+1], written+" ") {
			scope, state = text[:n], text[n:]
			break
		}
	}
	if match := droppedPattern().FindStringSubmatch(state); match != nil && !isPartOfScope(match[2]) {
		r.Dropped, r.Checked, r.Note = true, true, unescapeMarkdown(match[2])
		state = strings.TrimSuffix(state, match[0]) + match[1]
	}
	switch issues := issuePattern().FindAllStringSubmatchIndex(state, 2); {
	case len(issues) > 1:
		return r.line.errorf("two issues follow an arrow: keep the arrow only before the part's own issue")
	case len(issues) == 1:
		position := issues[0]
		r.Issue = issue.FromNumber(parseDigits(state[position[2]:position[3]]))
		if !r.Dropped {
			r.Note = unescapeMarkdown(state[position[1]:])
		}
		state = state[:position[0]]
	case notStartedPattern().MatchString(state):
		state = notStartedPattern().ReplaceAllString(state, "")
	case !r.Checked && stateHintPattern().MatchString(state):
		return r.line.errorf("the status of part %d is unclear: end the row with %q, with an arrow and its issue as in %q, or with %q",
			r.Number, notStarted, "→ #12", "— dropped (why)")
	}
	r.label = strings.TrimSpace(scope + state)
	return nil
}

// isPartOfScope reports whether rest, the text after the word "dropped", shows that the word belongs to the scope, as
// in "cart — dropped items (not started)". The reason of a dropped part can contain any text, but starts with a date or
// a parenthesis.
func isPartOfScope(rest string) bool {
	return strings.IndexAny(rest, "0123456789(") != 0 && (notStartedPattern().MatchString(rest) || issuePattern().MatchString(rest))
}
