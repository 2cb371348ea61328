package azure

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/forge/azure/richtext"
)

// section is one of the multiline fields that make up an issue's body.
type section struct {
	field, heading, stored string
	isMarkdown             bool // stored is Markdown instead of HTML
}

func (s section) text() string {
	if s.isMarkdown {
		return strings.TrimSpace(s.stored)
	}
	return richtext.ToMarkdown(s.stored)
}

// sections returns the main field, which has no heading, followed by the other non-empty fields.
func (w workItem) sections() []section {
	all := []section{
		{field: fieldDescription, stored: w.Fields.Description},
		{field: fieldReproSteps, heading: "## Repro steps", stored: w.Fields.ReproSteps},
		{field: fieldCriteria, heading: "## Acceptance criteria", stored: w.Fields.Criteria},
	}
	// The form of a Bug does not display the description field.
	if w.Fields.Description == "" && (w.Fields.ReproSteps != "" || w.Fields.Type == "Bug") {
		all, all[1].heading = all[1:], ""
	}
	for i, s := range all {
		all[i].isMarkdown = strings.EqualFold(w.Formats[s.field], "markdown")
	}
	return slices.DeleteFunc(all, func(s section) bool { return s.heading != "" && (s.stored == "" || s.text() == "") })
}

func (w workItem) body() string {
	var parts []string
	for _, s := range w.sections() {
		parts = append(parts, s.heading, s.text())
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// buildBodyPatch splits body into item's sections and returns a patch for the fields that changed.
func (f *Forge) buildBodyPatch(item workItem, body string) patch {
	var changes patch
	rest := "\n" + strings.ReplaceAll(body, "\r\n", "\n") + "\n"
	for _, s := range slices.Backward(item.sections()) {
		var text string
		if s.heading == "" {
			text = rest
		} else if index := strings.LastIndex(rest, "\n"+s.heading+"\n"); index >= 0 {
			rest, text = rest[:index+1], rest[index+1+len(s.heading):]
		}
		if text = strings.TrimSpace(text); text == s.text() {
			continue
		}
		if !s.isMarkdown {
			text = richtext.ToHTML(text, s.stored, f.Info().URL)
		}
		changes = append(changes, newSetFieldOperation(s.field, text))
	}
	return changes
}
