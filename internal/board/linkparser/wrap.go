package linkparser

import "strings"

// joinWrappedLines joins the first line with the lines that continue its sentence, and returns the number of lines
// consumed. scratch is a reusable token buffer.
func joinWrappedLines(lines []line, scratch tokens, repository RepositoryContext) (line, int) {
	n := 1
	for n < len(lines) && lines[n].kind == lineContinuation && continuesSentence(lines[n-1].text, lines[n].text, scratch, repository) {
		n++
	}
	l := lines[0]
	if n > 1 {
		texts := make([]string, n)
		for i := range texts {
			texts[i] = lines[i].text
		}
		l.text = strings.Join(texts, " ")
	}
	return l, n
}

// lineBreakContextBytes is the number of bytes on each side of a line break that continuesSentence examines.
const lineBreakContextBytes = 24

// continuesSentence reports whether below continues the sentence in above, as opposed to starting a new statement.
func continuesSentence(above, below string, scratch tokens, repository RepositoryContext) bool {
	from := strings.LastIndexByte(above[:max(0, len(above)-lineBreakContextBytes)], ' ') + 1
	tail := tokenize(scratch[:0], above[from:], repository)
	last, words := tail.at(len(tail)-1), len(tail)+from
	head := tokenize(scratch[:0], below[:min(len(below), lineBreakContextBytes)], repository)
	startsWithKeyword := head.at(0).keywordKind != noKeyword
	switch {
	case last.kind == tokenPunctuation:
		return last.hasClass(classConjunction) && last.text != ";"
	case last.hasClass(classConjunction), last.hasClass(classNegation|classPast) && !last.hasClass(classNone), last.text == "not", last.text == "longer":
		return true
	case head.at(0).keywordKind == keywordBlockers && head.at(1).kind == tokenReference:
		return false
	case last.kind == tokenWord && !startsWithKeyword && (words > 1 && last.keywordKind != noKeyword || last.hasClass(classPreposition)):
		return true
	}
	return isLetter(below[0]) && !isURL(below) && words > 2 && (last.kind == tokenWord || !startsWithKeyword) &&
		!head.at(1).isPunctuation(":") && parsePhaseName(head, false) == ""
}
