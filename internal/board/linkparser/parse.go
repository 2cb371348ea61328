// Package linkparser extracts the blockers, parent and sub-issues that an issue's body declares. It does no I/O.
//
// A body is parsed as Markdown and flattened to its rendered lines. Each line is tokenized, and the tokens are
// classified with the vocabulary. A line is then parsed both as an entry of its enclosing section and as sentences.
package linkparser

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/textutil"
)

// Links contains the relations that a body declares. References are in source order, without duplicates.
type Links struct {
	Blockers         []Ref
	UnclearBlocker   string              // the text of a declared blocker that names no issue, or ""
	RecommendedAfter []Ref               // "Recommended after": affects ordering, never blocks
	Parent           issue.Key           // in the same repository, or 0
	Children         []issue.Key         // in the same repository, ascending
	ChildBlockers    map[issue.Key][]Ref // the blockers that this body declares for each child
}

const byteOrderMark = "\uFEFF"

// maxBodyBytes limits how much of a body is parsed. It fits GitHub's maximum body length at four bytes per character.
const maxBodyBytes = 256 << 10

// normalizeBody removes the byte order mark, normalizes line endings and truncates body at a word boundary within
// maxBodyBytes. complete is false if body was truncated.
func normalizeBody(body string) (text string, complete bool) {
	if text = textutil.NormalizeNewlines(strings.TrimPrefix(body, byteOrderMark)); len(text) <= maxBodyBytes {
		return text, true
	}
	return text[:strings.LastIndexAny(text[:maxBodyBytes], " \n")+1], false
}

// Parse returns the links that body declares.
func Parse(body string, repository RepositoryContext) Links {
	if !mayContainLinks(body) {
		return Links{}
	}
	r := lineParser{sections: make([]section, 1, 4)}
	body, complete := normalizeBody(body)
	lines := flattenMarkdown([]byte(body), repository)
	ts := make(tokens, 0, 48)
	for len(lines) > 0 {
		l := lines[0]
		n := 0
		if r.currentSection().keywordKind == noKeyword {
			n = countSkippableLines(lines)
		}
		ts = ts[:0]
		if n == 0 {
			l, n = joinWrappedLines(lines, ts, repository)
			ts = tokenize(ts, l.text, repository)
		}
		r.parseLine(l, ts)
		lines = lines[n:]
	}
	r.closeSections(1)

	links := r.links
	links.Blockers = deduplicateRefs(links.Blockers)
	links.RecommendedAfter = deduplicateRefs(slices.Concat(links.Blockers, links.RecommendedAfter))[len(links.Blockers):]
	if len(links.RecommendedAfter) == 0 {
		links.RecommendedAfter = nil
	}
	var ok bool
	if links.Children, links.ChildBlockers, ok = r.epic.resolveDependencies(); !ok {
		links.UnclearBlocker = "its phases have too many dependencies to order: split the epic"
	}
	if !complete {
		links.UnclearBlocker = "its text is over the limit of 256 KiB, and the rest may name a blocker: shorten it"
	}
	return links
}

// countSkippableLines returns the line count of the paragraph or item at the start of lines if it can neither declare a
// link nor open a section, and otherwise 0.
func countSkippableLines(lines []line) int {
	for n, l := range lines {
		if n > 0 && l.kind != lineContinuation {
			return n
		}
		if l.kind == lineHeading || l.bold || n == 0 && l.kind == lineContinuation || len(l.text) < maxLabelBytes || strings.Contains(l.text, ":") || mayContainLinks(l.text) {
			return 0
		}
	}
	return len(lines)
}

// maxLabelBytes exceeds the length of any label that has no colon or emphasis.
const maxLabelBytes = 28

// mayContainLinks is a fast pre-check that avoids parsing most bodies.
func mayContainLinks(body string) bool {
	for i := 1; i < len(body); i++ {
		if isDigit(body[i]) && slices.ContainsFunc(refPrefixes, func(sign string) bool {
			return strings.EqualFold(body[max(0, i-len(sign)):i], sign)
		}) {
			return true
		}
	}
	lower := lowerASCII(body)
	isInBody := func(stem string) bool { return strings.Contains(lower, stem) }
	return slices.ContainsFunc(blockerStems, isInBody) || slices.ContainsFunc(translatedStems, isInBody) || hasNonASCIIText(body)
}

// deduplicateRefs removes duplicates from refs in place, preserving order.
func deduplicateRefs(refs []Ref) []Ref {
	seen := make(map[Ref]bool, len(refs))
	return slices.DeleteFunc(refs, func(r Ref) bool {
		repeat := seen[r]
		seen[r] = true
		return repeat
	})
}
