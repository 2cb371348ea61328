package linkparser

import "github.com/drover/drover/internal/issue"

// parseBlockers parses a line under a label such as "Blocked by", and returns the subject issue of the rest of the
// line.
func (r *lineParser) parseBlockers(l line, ts tokens, inner *section) issue.Key {
	s := r.currentSection()
	subject, entry := s.child, l.isEntry()
	if ts.at(0).text == "yes" && len(ts) > 1 { // an answer in a form
		ts = ts[ts.skipMatching(1, classConjunction, ":—"):]
	}
	first := ts.firstNonFiller()
	if ts.at(0).keywordKind != noKeyword && !ts[0].hasClass(classFiller) && startsStatement(ts, 0) || isNone(ts) && !ts.at(0).isPunctuation(strikethroughMarker) || ts.at(0).hasClass(classPast|classHypothetical) {
		s.resolved = true
		return subject
	}
	refs, rest := parseEntryRefs(ts, entry)
	if refs == nil && entry && s.keywordKind != keywordNeeds {
		refs, rest = parseObjectRefs(ts)
	}
	if !entry && first.kind != tokenReference && (!s.keywordKind.isExplicitBlocker() || refs == nil) {
		refs = nil
	}
	switch {
	case isNoBlocker(rest):
		s.resolved = true
	case refs != nil:
		c := keywordBlocked
		if s.keywordKind == keywordRecommended || isOptionalNote(rest) || ts.at(0).hasClass(classOptional) {
			c = keywordRecommended
		}
		r.applyStatements([]statement{{keywordKind: c, refs: refs}}, l, subject)
		s.resolved = true
		inner.keywordKind, inner.child = noKeyword, localIssueNumber(refs[0])
		if entry {
			return inner.child
		}
	case l.checked || isNone(ts) || subject != "":
		s.resolved, inner.keywordKind = true, noKeyword
	case s.keywordKind.isExplicitBlocker() && entry && !ts.hasRef():
		inner.unclearText = l.text
	case s.unclearText == "" && (s.keywordKind.isExplicitBlocker() || s.keywordKind == keywordDependencies && first.hasClass(classUnknown)):
		s.unclearText = l.text
	}
	return subject
}

// isNoBlocker reports whether the tokens after an entry's reference show that the reference is not a blocker: "#13
// depends on this", "#9 (related)", "#12 blocks #13".
func isNoBlocker(rest tokens) bool {
	i := rest.skipMatching(0, classAuxiliary|classNegation, "")
	verb, object := rest.at(i), rest.at(rest.skipMatching(i+1, classFiller, ""))
	note := rest.at(rest.skipMatching(0, classAuxiliary|classRelativePronoun, "(—,:"))
	return (verb.keywordKind == keywordBlocks || verb.keywordKind.isDependency()) && (object.hasClass(classSelf) || object.kind == tokenReference) ||
		note.keywordKind == keywordDependents || note.text == "related"
}
