package render

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// checkboxPattern captures the list marker, the state and the text of a task list item. It does not match an item that
// starts with an issue number, as drover's list of tasks does.
var checkboxPattern = lazyregexp.Regexp(`^([ \t]*(?:[-*+]|\d+[.)]) +)\[([ xX])\] +((?:[^#\s]|#\D).*)$`)

// minAbbreviationLength is the shortest text that identifies a checkbox by a prefix of its text.
const minAbbreviationLength = 7

// checkbox is a task list item of a template.
type checkbox struct {
	sectionIndex, lineIndex int
	words                   string
}

// checklist edits the checkboxes of a template.
type checklist struct {
	sections   []section
	checkboxes []checkbox
}

func newChecklist(sections []section) checklist {
	list := checklist{sections: sections}
	for sectionIndex, s := range sections {
		for lineIndex, line := range strings.Split(s.body, "\n") {
			if match := checkboxPattern().FindStringSubmatch(line); match != nil {
				list.checkboxes = append(list.checkboxes, checkbox{sectionIndex, lineIndex, extractWords(match[3])})
			}
		}
	}
	return list
}

// findCheckbox returns the checkbox that words repeats, abbreviates or extends. A checkbox of the section sectionIndex
// takes precedence, because several sections can offer "Yes" and "No".
func (c checklist) findCheckbox(words string, sectionIndex int) (_ checkbox, isFound bool) {
	isEqual := func(box checkbox) bool { return box.words == words }
	isPrefix := func(box checkbox) bool {
		return len(words) >= minAbbreviationLength && strings.HasPrefix(box.words, words+" ") ||
			(len(box.words) >= minAbbreviationLength || box.sectionIndex == sectionIndex) && strings.HasPrefix(words, box.words+" ")
	}
	inSection := slices.DeleteFunc(slices.Clone(c.checkboxes), func(box checkbox) bool { return box.sectionIndex != sectionIndex })
	for _, candidates := range [][]checkbox{inSection, c.checkboxes} {
		for _, matches := range []func(checkbox) bool{isEqual, isPrefix} {
			if i := slices.IndexFunc(candidates, matches); i >= 0 {
				return candidates[i], true
			}
		}
	}
	return checkbox{}, false
}

// applyStates copies the state of each checkbox in text, which belongs to the section sectionIndex, to the template's
// matching checkbox. It returns text without those checkboxes.
func (c checklist) applyStates(text string, sectionIndex int) string {
	var remaining, continuation []string
	for line := range strings.SplitSeq(text, "\n") {
		if match := checkboxPattern().FindStringSubmatch(line); match != nil {
			if box, isFound := c.findCheckbox(extractWords(match[3]), sectionIndex); isFound {
				continuation = c.setState(box, match[2], match[3])
				continue
			}
		} else if len(continuation) > 0 && strings.TrimSpace(line) != "" && strings.TrimSpace(line) == strings.TrimSpace(continuation[0]) {
			continuation = continuation[1:]
			continue
		}
		remaining, continuation = append(remaining, line), nil
	}
	return strings.Join(remaining, "\n")
}

// setState sets the state of box, and its text if text extends the template's. It returns the lines that follow box.
func (c checklist) setState(box checkbox, state, text string) (followingLines []string) {
	lines := strings.Split(c.sections[box.sectionIndex].body, "\n")
	match := checkboxPattern().FindStringSubmatch(lines[box.lineIndex])
	if len(extractWords(text)) <= len(box.words) {
		text = match[3]
	}
	lines[box.lineIndex] = match[1] + "[" + strings.ToLower(state) + "] " + text
	c.sections[box.sectionIndex].body = strings.Join(lines, "\n")
	return lines[box.lineIndex+1:]
}

func hasCheckbox(text string) bool {
	return slices.ContainsFunc(strings.Split(text, "\n"), checkboxPattern().MatchString)
}
