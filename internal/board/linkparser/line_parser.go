package linkparser

import (
	"cmp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/issue"
)

// lineParser parses a body's lines in order and tracks the stack of open sections.
type lineParser struct {
	links    Links
	epic     epic
	sections []section // innermost last; the first is the body itself
	phase    string    // the name of the last phase
}

func (r *lineParser) currentSection() *section { return &r.sections[len(r.sections)-1] }

// closeSections closes every open section whose rank value is at least rank.
func (r *lineParser) closeSections(rank int) {
	for s := r.currentSection(); s.rank >= rank; s = r.currentSection() {
		if !s.resolved {
			r.setUnclearBlocker(s.unclearText)
		}
		r.sections = r.sections[:len(r.sections)-1]
	}
}

func (r *lineParser) setUnclearBlocker(words string) {
	if r.links.UnclearBlocker == "" {
		r.links.UnclearBlocker = makeExcerpt(words)
	}
}

// closeSectionsForLine closes the sections that l ends, and returns the rank of the section that l would open.
func (r *lineParser) closeSectionsForLine(l line, ts tokens, c keywordKind, hasTitle bool) int {
	rank := labelRank + l.depth
	switch s := r.currentSection(); {
	case l.kind == lineHeading:
		rank = l.level
		r.closeSections(rank)
	case l.isEntry(), l.kind == lineParagraph && l.depth == 0 && r.endsLabel(ts):
		r.closeSections(rank)
	case c != noKeyword || hasTitle && (s.hasContent || s.keywordKind == noKeyword):
		r.closeSections(rank + min(1, l.depth))
	default:
		r.closeSections(rank + 1)
	}
	if l.depth > 0 && !l.isEntry() {
		rank++
	}
	return rank
}

// isTitle reports whether l is a title for the following lines, regardless of its keywords.
func isTitle(l line, ts tokens) bool {
	pseudo := l.bold && l.depth == 0 && len(ts) < maxLookahead/4 && !isNone(ts)
	return l.kind == lineHeading || !ts.hasRef() && (pseudo || ts.at(len(ts)-1).isPunctuation(":"))
}

func (r *lineParser) parseLine(l line, ts tokens) {
	if l.kind == lineThematicBreak {
		rank := 1
		if r.currentSection().inPhase { // thematic breaks often separate phases
			rank = r.currentSection().rank
		}
		r.closeSections(rank)
		return
	}
	c, hasTitle := cmp.Or(parseLabel(ts), parseListIntroduction(ts)), isTitle(l, ts)
	rank := r.closeSectionsForLine(l, ts, c, hasTitle)
	outer := r.currentSection()
	inner := section{keywordKind: outer.keywordKind, rank: rank, bold: l.bold, child: outer.child, inPhase: outer.inPhase, isStatedOrder: outer.isStatedOrder}
	r.epic.isInStatedOrder = outer.isStatedOrder
	outer.hasContent = outer.hasContent || !hasTitle
	switch {
	case r.parsePhase(l, ts, inner):
	case c != noKeyword && (l.kind == lineHeading || hasTitle || l.bold || l.depth == 0 && len(ts) < 3 || c.isDependency() && !outer.keywordKind.isDependency()):
		inner.keywordKind = c
		if !c.isDependency() && c != keywordRecommended && c != keywordUnrelated {
			inner.child = ""
		}
		if c == keywordOrder {
			r.openOrder(l, ts, &inner)
			r.epic.startStage()
		}
		r.sections = append(r.sections, inner)
	case hasTitle && !ts.hasRef():
		r.applyStatements(parseStatements(ts, false), l, outer.child)
		if outer.keywordKind == keywordOrder && !outer.inPhase && l.kind == lineListItem {
			r.epic.startStage()
			inner.inPhase = true
		}
		if l.kind == lineHeading || l.bold {
			inner.keywordKind = inheritKeyword(inner.keywordKind)
		}
		r.sections = append(r.sections, inner)
	default:
		r.parseContent(l, ts, inner)
	}
}

// openOrder switches to the epic's stated order if the line opens one.
func (r *lineParser) openOrder(l line, ts tokens, inner *section) {
	if !inner.isStatedOrder && isStatedOrder(l, ts, r.currentSection()) {
		inner.isStatedOrder, inner.inPhase, r.epic.isInStatedOrder, r.phase = true, false, true, ""
	}
}

// endsLabel reports whether a new paragraph is outside the scope of the open label.
func (r *lineParser) endsLabel(ts tokens) bool {
	i := slices.IndexFunc(r.sections, func(s section) bool { return s.rank == labelRank })
	return i > 0 && (r.sections[i].hasContent || !r.sections[i].bold && !ts.hasRef() && !r.sections[i].keywordKind.isExplicitBlocker())
}

// inheritKeyword returns the keyword kind that applies under a subheading that has no keyword, given the outer kind c.
func inheritKeyword(c keywordKind) keywordKind {
	switch {
	case c.isDependency():
		return keywordDependencies
	case c == keywordParent || c == keywordPartOf:
		return noKeyword
	}
	return c
}

// noSubject is the subject of an entry that is not about an issue of this repository.
const noSubject issue.Key = "none"

func (r *lineParser) parseContent(l line, ts tokens, inner section) {
	s := r.currentSection()
	entry := l.isEntry() || l.kind == lineHeading
	subject := s.child
	key, value := splitField(ts)
	switch {
	case s.keywordKind.isChildList():
		subject = r.parseChildren(l, ts, &inner)
	case s.keywordKind.isDependency() || s.keywordKind == keywordRecommended:
		subject = r.parseBlockers(l, ts, &inner)
	case s.keywordKind == keywordParent || s.keywordKind == keywordPartOf:
		if refs, _ := parseEntryRefs(ts, true); refs != nil && !isNone(ts) {
			r.applyStatements([]statement{{keywordKind: keywordParent, refs: refs}}, l, subject)
		}
	case key == keywordChildren || key == keywordOrder: // "Sub-issues: #12, #13"
		inner.keywordKind = key
		r.openOrder(l, ts, &inner)
		r.addChildren(value, key == keywordOrder, key == keywordOrder)
	case l.kind == lineTableRow:
		subject = noSubject
		if refs, _ := parseEntryRefs(ts, false); refs != nil {
			subject = localIssueNumber(refs[0])
		}
		inner.child = subject
	case l.kind == lineListItem && ts.firstNonFiller().kind == tokenReference:
		inner.child = localIssueNumber(ts.firstNonFiller().ref)
	case l.kind == lineListItem: // "Cart page → #13 (stacked on #12)"
		refs, rest := parseEntryRefs(ts, false)
		if refs != nil && !slices.ContainsFunc(ts[:len(ts)-len(rest)], func(t token) bool { return t.keywordKind != noKeyword }) {
			subject = localIssueNumber(refs[0])
		}
	}
	r.applyStatements(parseStatements(ts, subject != ""), l, subject)
	if entry {
		r.sections = append(r.sections, inner)
	}
}

func localIssueNumber(ref Ref) issue.Key {
	if ref.Repo != "" {
		return noSubject
	}
	return ref.Key
}

// applyStatements records the statements of line l about the issue subject, or about the parsed issue if subject is 0.
func (r *lineParser) applyStatements(all []statement, l line, subject issue.Key) {
	for _, st := range all {
		subject := subject
		if st.subject != (Ref{}) {
			subject = localIssueNumber(st.subject)
		}
		switch {
		case subject != "":
			if st.keywordKind == keywordBlocked {
				r.epic.addDependencies(Ref{Key: subject}, st.refs)
			}
		case st.keywordKind == keywordParent:
			if r.links.Parent == "" && st.refs[0].Repo == "" {
				r.links.Parent = st.refs[0].Key
			}
		case st.keywordKind == keywordRecommended:
			r.links.RecommendedAfter = append(r.links.RecommendedAfter, st.refs...)
		case len(st.refs) > 0:
			r.links.Blockers = append(r.links.Blockers, st.refs...)
			r.currentSection().resolved = true
		case !l.checked:
			r.setUnclearBlocker(l.text)
		}
	}
}

// maxExcerptRunes is the maximum length of Links.UnclearBlocker.
const maxExcerptRunes = 160

func makeExcerpt(s string) string {
	runes := []rune(strings.Join(strings.Fields(strings.Trim(strings.ReplaceAll(s, strikethroughMarker, ""), " |")), " "))
	if len(runes) > maxExcerptRunes {
		return string(runes[:maxExcerptRunes-1]) + "…"
	}
	return string(runes)
}
