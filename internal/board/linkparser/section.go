package linkparser

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
)

// Ranks order the elements that open a section. The rank of a heading is its level, 1 to 6.
const (
	summaryRank = 7 + iota // of a <details> element
	labelRank              // "Blocked by:" on a line of its own; in a list, one more for each level
)

// A section is the part of a body in the scope of a heading or label.
type section struct {
	keywordKind   keywordKind
	rank          int
	bold          bool
	child         issue.Key // the sub-issue that a heading or item names, whose notes follow
	inPhase       bool      // the section is, or is inside, a phase
	isStatedOrder bool      // the section is, or is inside, a section such as "Implementation order"
	hasContent    bool      // the section has at least one content line
	resolved      bool      // the section named an issue or declared that there is none
	unclearText   string    // the section's first text that named no issue
}

// parseLabel returns the keyword kind of a line that contains only a title, such as "2. Hard dependencies (if any):".
func parseLabel(ts tokens) keywordKind {
	if ts.hasRef() {
		return noKeyword
	}
	i := 0
	for ; i < len(ts) && (ts[i].keywordKind == noKeyword || ts[i].hasClass(classFiller) && ts.at(i+1).keywordKind != noKeyword); i++ {
		if t := ts[i]; !t.hasClass(classFiller|classSelf|classIssueNoun|classAuxiliary|classOptional) && !t.isNumber() && t.kind != tokenPunctuation && !ts.at(i+1).isPunctuation(":") {
			return noKeyword
		}
	}
	c, rest := ts.at(i).keywordKind, ts[min(len(ts), i+1):]
	end := rest.skipMatching(0, classFiller|classIssueNoun, "")
	switch next := rest.at(end); {
	case c == noKeyword, c == keywordUntil:
		return noKeyword
	case c == keywordOnce:
		if ts[:i].hasClass(classOptional) {
			return keywordRecommended
		}
		return noKeyword
	case c.isNonBlocking():
		if rest.skipMatching(end, 0, ":|—") < len(rest) && next.isPunctuation(":|—") {
			return noKeyword
		}
	case c.isChildList() && len(rest) > 0 && rest[len(rest)-1].text != ":" && rest.hasClass(classNone):
		return noKeyword
	case next.isPunctuation("(") && !isNone(rest) || next.hasClass(classConjunction) || next.text == "in" && c.isChildList():
	case rest.skipMatching(rest.skipMatching(end, 0, "?"), 0, ":.|") < len(rest):
		return noKeyword
	}
	switch {
	case c.isDependency() && ts.hasClass(classOptional):
		return keywordRecommended
	case c.isChildList() && (rest.hasClass(classPhase) || rest.hasKeyword(keywordOrder)):
		return keywordOrder
	}
	return c
}

// isStatedOrder reports whether a label or field gives the order of the whole epic. "Phases" only
// groups sub-issues, and inside a phase a bare "Order" is about that phase.
func isStatedOrder(l line, ts tokens, outer *section) bool {
	index := slices.IndexFunc(ts, func(t token) bool { return t.keywordKind != noKeyword })
	if ts.at(index).keywordKind != keywordOrder {
		return false
	}
	end := len(l.text)
	if index+1 < len(ts) {
		end = ts[index+1].start
	}
	words := lowerASCII(l.text[ts[index].start:end])
	return (strings.Contains(words, "order") || strings.Contains(words, "sequenc")) && (!outer.inPhase || len(strings.Fields(words)) > 1)
}

// splitField splits a line such as "Suggested order: #12, #13" at its colon.
func splitField(ts tokens) (key keywordKind, value tokens) {
	i := ts.skipMatching(0, classOptional, "")
	if !ts.at(i + 1).isPunctuation(":") {
		return noKeyword, nil
	}
	return ts[i].keywordKind, ts[i+2:]
}

// parseListIntroduction returns the keyword kind of a sentence that introduces a list: "Export is blocked by the
// following:".
func parseListIntroduction(ts tokens) keywordKind {
	if !ts.at(len(ts) - 1).isPunctuation(":") {
		return noKeyword
	}
	var last tokens
	for s := range ts.sentences {
		last = s
	}
	for i, t := range last {
		if t.keywordKind == noKeyword || last.skipMatching(i+1, classFiller|classCompletion|classAuxiliary, ":") < len(last) {
			continue
		}
		switch c := newClause(last, i); {
		case c.sentencePrefix.hasClass(classHypothetical) || c.before.hasClass(classPast) || c.before.hasClass(classNegation) != (t.keywordKind == keywordUntil) || c.sentencePrefix.hasRef():
			return keywordUnrelated
		case t.keywordKind == keywordUntil || t.keywordKind == keywordBlocked || t.keywordKind == keywordDepends:
			return keywordDependencies
		case t.keywordKind == keywordChildren || t.keywordKind == keywordOrder && last.hasClass(classAction) || t.keywordKind.isNonBlocking():
			return t.keywordKind
		}
	}
	if last.hasClass(classObligation) && last.hasClass(classCompletion) && (last.at(len(last)-2).text == "first" || last.hasKeyword(keywordUntil)) {
		return keywordDependencies
	}
	return noKeyword
}

// parsePhaseName returns the "2" of a line that starts "Phase 2", or of a heading that starts with the bare number.
func parsePhaseName(ts tokens, bare bool) string {
	if bare && ts.at(0).isNumber() {
		return ts[0].text
	}
	if name := ts.at(1); ts.at(0).hasClass(classPhase) && name.kind == tokenWord && (name.isNumber() || len(name.text) <= 3 && !name.hasClass(classPreposition|classFiniteVerb)) {
		return name.text
	}
	return ""
}
