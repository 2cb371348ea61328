package render

import (
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

var (
	frontMatterPattern = lazyregexp.Regexp(`(?s)\A---\n.*?\n---\n`)
	// blankLinkPattern matches a template's empty "Fixes #" line, which drover's issue links replace.
	blankLinkPattern = lazyregexp.Regexp(`(?im)^[ \t*-]*(?:closes|fixes|resolves):? *(?:#[^\d\n].*|#)?$`)
	// The heading patterns match the result of extractWords, and are in priority order.
	summaryHeadingPatterns = []func() *regexp.Regexp{
		lazyregexp.Regexp(`summary|descri|overview`), lazyregexp.Regexp(`\b(?:what|changes|about)\b`),
		lazyregexp.Regexp(`\b(?:solution|purpose|motivation|problem)\b`),
	}
	evidenceHeadingPattern = lazyregexp.Regexp(`\b(?:test|verif|evidence|validat)`)
	// unrelatedHeadingPattern matches headings that request other information, such as "What type of change is this?".
	unrelatedHeadingPattern = lazyregexp.Regexp(`\b(?:types?|kind|breaking|checklist|changelog|release)\b`)
)

// evidencePrefix starts the result of formatEvidence.
const evidencePrefix = "- **Checks:** "

// findSection returns the index of the section whose heading matches the earliest of patterns, or -1. A real heading
// takes precedence over a bold line, and a bold line over a label line.
func findSection(sections []section, isExcluded func(words string) bool, patterns ...func() *regexp.Regexp) int {
	for _, style := range []headingStyle{styleHeading, styleBoldLine, styleLabelLine} {
		for _, pattern := range patterns {
			if i := slices.IndexFunc(sections, func(s section) bool {
				words := extractWords(s.heading)
				return s.style == style && pattern().MatchString(words) && !isExcluded(words)
			}); i >= 0 {
				return i
			}
		}
	}
	return -1
}

func findSummarySection(sections []section) int {
	return findSection(sections, func(words string) bool {
		return unrelatedHeadingPattern().MatchString(words) || evidenceHeadingPattern().MatchString(words)
	}, summaryHeadingPatterns...)
}

// fillTemplate distributes description over the sections and checkboxes of template, and adds evidence. liveBody is the
// pull request's current body, or "". Its checkboxes keep their states unless description sets them.
func fillTemplate(template, description, evidence, liveBody string) string {
	sections := splitSections(blankLinkPattern().ReplaceAllString(frontMatterPattern().ReplaceAllString(ExtractVisibleText(template), ""), ""))
	evidenceIndex := findSection(sections, unrelatedHeadingPattern().MatchString, evidenceHeadingPattern)
	if evidenceIndex < 0 {
		sections, evidenceIndex = append(sections, section{heading: "## Evidence", style: styleHeading}), len(sections)
	}
	list := newChecklist(sections)
	summary, answers := assignAnswers(sections, quoteUnclosedFence(description))
	_, liveAnswers := assignAnswers(sections, extractOwnPart(liveBody))
	summaryIndex := findSummarySection(sections)
	// A user's edit replaces the description with only the summary section, so the other sections come from liveBody.
	keepsLiveAnswers := description != "" && strings.TrimSpace(description) == ExtractSummary(liveBody)
	for i := range sections {
		live, _, _ := strings.Cut(liveAnswers[i], evidencePrefix)
		if list.applyStates(liveAnswers[i], i); keepsLiveAnswers && i != summaryIndex && answers[i] == "" && !strings.Contains(description, strings.TrimSpace(live)) {
			answers[i] = live
		}
	}
	if summaryIndex < 0 {
		list.applyStates(ExtractSummary(liveBody), -1)
	}
	summary = trimBlankLines(list.applyStates(summary, -1))
	isAnswered := make([]bool, len(sections))
	for i := range sections {
		isAnswered[i], answers[i] = strings.TrimSpace(answers[i]) != "", trimBlankLines(list.applyStates(answers[i], i))
	}
	answers[evidenceIndex] = JoinParagraphs(answers[evidenceIndex], evidence)
	if summaryIndex >= 0 {
		answers[summaryIndex], summary = JoinParagraphs(summary, answers[summaryIndex]), ""
	}
	for i, s := range sections {
		if isAnswered[i] && !hasCheckbox(s.body) { // the answer replaces the placeholder text
			s.body = ""
		}
		sections[i].body = JoinParagraphs(removeRepetition(answers[i], trimBlankLines(s.body)))
	}
	if summary != "" {
		summary, sections[0].body = removeRepetition(summary, sections[0].body)
		sections = slices.Insert(sections, 0, section{heading: "## Summary", body: summary})
	}
	return joinSections(sections)
}

// assignAnswers splits description at the headings that it shares with the template's sections. answers has the text
// for each of sections, and summary is the text before the first shared heading.
func assignAnswers(sections []section, description string) (summary string, answers []string) {
	answers = make([]string, len(sections))
	isUsed, target := make([]bool, len(sections)), &summary
	for _, part := range splitSections(description) {
		words, index := extractWords(part.heading), -1
		for i, s := range sections {
			if index < 0 && !isUsed[i] && words != "" && extractWords(s.heading) == words {
				index = i
			}
		}
		switch {
		case index >= 0:
			target, isUsed[index] = &answers[index], true
		case strings.TrimSpace(summary) == "" && (words == "summary" || words == "description"):
			target = &summary
		default:
			*target += part.heading
		}
		*target += part.body
	}
	return summary, answers
}

// removeRepetition returns answer and body, the template's text, with what they share removed from one of the two.
func removeRepetition(answer, body string) (newAnswer, newBody string) {
	switch {
	case strings.Contains(answer, strings.TrimSpace(body)):
		return answer, ""
	case strings.Contains(body, "```"), strings.Contains(body, "~~~"): // a code block cannot be split
		return answer, body
	case hasCheckbox(body): // the checklist stays in the template's order
		templateLines := strings.Split(body, "\n")
		lines := slices.DeleteFunc(strings.Split(answer, "\n"), func(line string) bool { return line != "" && slices.Contains(templateLines, line) })
		return trimBlankLines(strings.Join(lines, "\n")), body
	}
	paragraphs := strings.Split(answer, "\n\n")
	return answer, JoinParagraphs(slices.DeleteFunc(strings.Split(body, "\n\n"), func(paragraph string) bool { return slices.Contains(paragraphs, trimBlankLines(paragraph)) })...)
}

// extractOwnPart returns the visible text of drover's part of a pull request's body.
func extractOwnPart(body string) string {
	_, body, _ = strings.Cut(body, StartMarker().String())
	body, _, _ = strings.Cut(body, EndMarker().String())
	return ExtractVisibleText(body)
}

// ExtractSummary returns the visible text under the heading where fillTemplate puts the summary, in drover's part of body, or "".
func ExtractSummary(body string) string {
	sections := splitSections(extractOwnPart(body))
	index := findSummarySection(sections)
	if index < 0 {
		return ""
	}
	summary := sections[index].body
	for _, next := range sections[index+1:] {
		// A less prominent heading is part of the summary, unless a checklist or the evidence follows that heading.
		if next.style <= sections[index].style || hasCheckbox(next.body) || strings.Contains(next.body, evidencePrefix) {
			break
		}
		summary += next.heading + next.body
	}
	return strings.TrimSpace(summary)
}

// removeChecklists returns description without checkboxes, and without the sections that only they filled.
func removeChecklists(description string) string {
	if !hasCheckbox(description) {
		return description
	}
	var kept []section
	for _, s := range splitSections(description) {
		if s.body = strings.Join(slices.DeleteFunc(strings.Split(s.body, "\n"), checkboxPattern().MatchString), "\n"); strings.TrimSpace(s.body) != "" {
			kept = append(kept, s)
		}
	}
	return joinSections(kept)
}

// quoteUnclosedFence wraps document in a blockquote if it has an unclosed code fence, which would enclose all
// following text.
func quoteUnclosedFence(document string) string {
	if len(splitSections(document+"\n\n# end")) == len(splitSections(document)) {
		return FormatBlockquote(document)
	}
	return document
}
