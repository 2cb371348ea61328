package linkparser

import "slices"

// isNone reports whether a value is empty, struck out, or a word such as "none".
func isNone(value tokens) bool {
	i := value.skipMatching(0, classAuxiliary, `:—(."`)
	t, next := value.at(i), value.at(i+1)
	return t.kind == 0 || t.isPunctuation("|)/"+strikethroughMarker) || t.hasClass(classNone) && !value.lookahead().hasWord("except") ||
		t.hasClass(classUnblocked) && (next.kind != tokenWord || next.class != 0 || next.keywordKind == keywordDependencies) || t.text == "all" && next.hasClass(classUnblocked) ||
		t.text == "can" && value.hasClass(classAction) || t.text == "there" && value.hasClass(classNegation)
}

// isOptionalNote matches a note such as "(optional)" or "— not blocking" after a blocker.
func isOptionalNote(rest tokens) bool {
	if !rest.at(0).isPunctuation("(—,") {
		return false
	}
	note := rest[1:]
	next := note.at(note.skipMatching(1, classAuxiliary, ""))
	return note.at(0).hasClass(classOptional) && (note.at(1).kind != tokenWord || note.at(1).keywordKind != noKeyword || note.at(1).hasClass(classAuxiliary)) ||
		note.at(0).keywordKind == keywordRecommended || note.at(0).text == "non" && note[0].keywordKind == keywordUnrelated ||
		note.at(0).hasClass(classNegation) && (next.keywordKind == keywordBlocks || next.keywordKind == keywordBlockers)
}

// parseObjectRefs returns the references that are the object of a keyword, and the tokens after the last reference. It
// takes the first reference near the keyword and those joined to it, and skips references in parentheticals.
func parseObjectRefs(ts tokens) (refs []Ref, rest tokens) {
	if isNone(ts) && !ts.at(0).isPunctuation(strikethroughMarker) {
		return nil, nil
	}
	depth, distance, keywordCount := 0, 0, 0
	expectsRef := true       // the next reference belongs to the list
	inParenthetical := false // inside parentheses that annotate an earlier reference
	for i, t := range ts {
		distance++
		if t.keywordKind.isDependency() {
			keywordCount++
		}
		switch {
		case distance > maxLookahead, keywordCount > maxLookahead, depth == 0 && t.isPunctuation(")"):
			return refs, rest
		case t.isPunctuation("("):
			inParenthetical = inParenthetical || !expectsRef
			depth++
		case t.isPunctuation(")"):
			depth--
			inParenthetical = inParenthetical && depth > 0
		case inParenthetical:
		case t.kind == tokenReference:
			isAdjacent := ts.at(i-1).kind == tokenReference
			if next := ts.at(i + 1); len(refs) > 0 && next.hasClass(classFiniteVerb) && !ts.at(i+2).hasClass(classCompletion|classAuxiliary) {
				return refs, rest
			}
			if expectsRef || isAdjacent {
				refs, rest, distance = append(refs, t.ref), ts[i+1:], 0
			}
			expectsRef = false
		case t.isPunctuation("|;") && ts[i+1:].firstNonFiller().kind != tokenReference:
			return refs, rest
		case t.hasClass(classConjunction), t.isPunctuation("|"), t.text == "as" && (ts.at(i+1).text == "well" || ts.at(i-1).text == "well"):
			expectsRef = true
		case t.hasClass(classTerminator|classHypothetical) || t.hasClass(classSelf) && i > 0 || startsStatement(ts, i):
			return refs, rest
		}
	}
	return refs, rest
}

// startsStatement reports whether the word at index i starts a new statement rather than being part of a title.
func startsStatement(ts tokens, i int) bool {
	t := ts[i]
	if t.keywordKind == noKeyword || t.hasClass(classFiller) && !ts.at(i+1).isPunctuation(":") && t.keywordKind != keywordParent {
		return false
	}
	next := ts.at(ts.skipMatching(i+1, classFiller|classPreposition, ""))
	return next.kind == tokenReference && !t.keywordKind.isChildList() && (t.keywordKind != keywordParent || i > 0) || next.isPunctuation(":") ||
		t.keywordKind == keywordBlocked || t.keywordKind == keywordDepends || t.text == "see" || t.text == "related"
}

// parseEntryRefs returns the issues that a list entry represents: its leading references, or else the first references
// delimited by punctuation, as in "Cart page (#12)". If loose is set, "Cart page #12" also matches.
func parseEntryRefs(ts tokens, loose bool) (refs []Ref, rest tokens) {
	for i, t := range ts {
		if t.isPunctuation(strikethroughMarker) && i == 0 && ts.at(ts.skipMatching(1, classConjunction, "")).kind != tokenReference {
			return nil, nil
		}
		if t.kind != tokenReference {
			continue
		}
		lead := i
		for ts.at(lead-1).hasClass(classFiller) && !ts[lead-1].hasClass(classPreposition) && ts[lead-1].keywordKind == noKeyword {
			lead--
		}
		prev := ts.at(lead - 1)
		if prev.isPunctuation(":") {
			if key := ts.at(lead - 2); key.keywordKind != noKeyword && !key.keywordKind.isChildList() {
				prev = key
			}
		}
		isDelimited := prev.kind == 0 || prev.kind == tokenPunctuation && !prev.hasClass(classConjunction) || prev.isNumber() || prev.keywordKind.isChildList()
		if isDelimited || loose && prev.kind == tokenWord && prev.keywordKind == noKeyword && !prev.hasClass(classPreposition) && ts.at(i+1).kind != tokenWord {
			return parseRefList(ts[i:])
		}
		if prev.keywordKind != noKeyword && !ts.at(i+1).isPunctuation("|") {
			break
		}
	}
	return nil, nil
}

// parseRefList parses a list such as "#12 (cart), #13 and #14", and stops at any other token.
func parseRefList(ts tokens) (refs []Ref, rest tokens) {
	depth, expectsRef := 0, true
	for i, t := range ts {
		switch {
		case t.isPunctuation("("):
			depth++
		case t.isPunctuation(")"):
			depth = max(0, depth-1)
		case depth > 0:
		case t.kind == tokenReference && expectsRef:
			refs, rest = append(refs, t.ref), ts[i+1:]
		case t.hasClass(classConjunction):
			expectsRef = true
		case t.isPunctuation(".|→") || t.hasClass(classTerminator) || startsStatement(ts, i):
			return refs, rest
		case !t.hasClass(classFiller) || t.hasClass(classPreposition):
			expectsRef = false
		}
	}
	return refs, rest
}

// skipRefs returns the tokens after a leading list of references and their parentheticals.
func skipRefs(ts tokens) tokens {
	for ts.at(0).kind == tokenReference || ts.at(0).hasClass(classConjunction) && ts.at(1).kind == tokenReference || ts.at(0).isPunctuation("(") {
		if ts[0].isPunctuation("(") {
			ts = ts[max(0, slices.IndexFunc(ts, func(t token) bool { return t.isPunctuation(")") })):]
		}
		ts = ts[1:]
	}
	return ts
}
