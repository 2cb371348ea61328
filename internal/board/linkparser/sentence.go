package linkparser

import "slices"

// A statement is the relation that one keyword in a sentence declares.
type statement struct {
	keywordKind keywordKind // keywordBlocked, keywordRecommended or keywordParent
	subject     Ref         // zero for the subject of the line
	refs        []Ref       // empty for a blocker that names no issue
}

// maxLookahead is the number of tokens on each side of a keyword that are searched for qualifiers.
const maxLookahead = 24

// sentences yields the parts of a line, split at sentence-ending punctuation outside parentheses.
func (ts tokens) sentences(yield func(tokens) bool) {
	start, depth := 0, 0
	for i, t := range ts {
		switch {
		case t.kind != tokenPunctuation:
		case t.text == "(":
			depth++
		case t.text == ")":
			depth--
		case depth <= 0 && t.isPunctuation(".!?") && ts.at(i-1).text != "e.g":
			if !yield(ts[start : i+1]) {
				return
			}
			start = i + 1
		}
	}
	yield(ts[start:])
}

// parseStatements returns the statements in a line. If isChildNote is set, a bare "after #12" declares a blocker.
func parseStatements(ts tokens, isChildNote bool) []statement {
	var all []statement
	for s := range ts.sentences {
		if s.at(len(s)-1).isPunctuation("?") && s[0].hasClass(classAuxiliary) {
			continue
		}
		for i, t := range s {
			if t.keywordKind == noKeyword && t.kind != tokenReference {
				continue
			}
			if st, ok := newClause(s, i).parseStatement(isChildNote); ok {
				all = append(all, st)
			}
		}
	}
	return all
}

// A clause is a keyword or a reference with its surrounding tokens.
type clause struct {
	token
	sentencePrefix tokens // preceding tokens of the sentence
	before         tokens // preceding tokens of the clause
	after          tokens
}

func newClause(s tokens, i int) clause {
	c := clause{token: s[i], sentencePrefix: s[max(0, i-maxLookahead):i], after: s[i+1:]}
	start := len(c.sentencePrefix)
	for ; start > 0; start-- {
		if t := c.sentencePrefix[start-1]; t.kind == tokenPunctuation && !t.isPunctuation(`/"`) || t.text == "and" || t.text == "but" || t.text == "so" {
			break
		}
	}
	c.before = c.sentencePrefix[start:]
	return c
}

func (c clause) parseStatement(isChildNote bool) (statement, bool) {
	if c.isNonAssertive() {
		return statement{}, false
	}
	if c.kind == tokenReference {
		return c.parseBlockerFirst()
	}
	colon := c.after.skipMatching(0, classFiller|classOptional, "()")
	labeled := c.startsWithKeyword() && c.after.at(colon).isPunctuation(":|")
	if !c.statesLink(labeled, isChildNote) {
		return statement{}, false
	}
	if labeled {
		c.after = c.after[colon+1:]
	}
	refs, rest := parseObjectRefs(c.after)
	st := statement{keywordKind: keywordBlocked, subject: c.subject(), refs: refs}
	switch {
	case rest.at(0).text == "if":
		return st, false
	case c.keywordKind == keywordPartOf || c.keywordKind == keywordParent:
		st.keywordKind = keywordParent
	case c.keywordKind == keywordRecommended || c.before.hasClass(classOptional) || c.sentencePrefix.at(0).hasClass(classOptional) || isOptionalNote(rest):
		st.keywordKind = keywordRecommended
	}
	return st, len(refs) > 0 || st.keywordKind == keywordBlocked && c.declaresBlocker(labeled)
}

// isNonAssertive reports whether the clause is negated, in the past tense, hypothetical or quoted.
func (c clause) isNonAssertive() bool {
	return c.before.hasClass(classNegation) && c.keywordKind != keywordUntil ||
		c.before.hasClass(classPast) || c.sentencePrefix.at(0).hasClass(classPast) && c.sentencePrefix.at(1).isPunctuation(":") ||
		c.sentencePrefix.hasClass(classHypothetical) || c.before.at(len(c.before)-1).isPunctuation(`"`)
}

func (c clause) startsWithKeyword() bool {
	return c.before.skipMatching(0, classAuxiliary|classFiller|classOptional, "") == len(c.before)
}

// object returns the tokens after the keyword, without leading fillers and punctuation.
func (c clause) object() tokens {
	return c.after[c.after.skipMatching(0, classFiller, ":|—(→"+strikethroughMarker):]
}

// statesLink reports whether the keyword declares a link, as opposed to being ordinary English.
func (c clause) statesLink(labeled, isChildNote bool) bool {
	direct, isSelf := c.object().at(0).kind == tokenReference, c.isAboutSelf()
	switch c.keywordKind {
	case keywordBlocked, keywordDepends:
		return !c.before.hasClass(classRelativePronoun) && (c.text != "depending" || isSelf) &&
			(isSelf || direct || c.keywordKind == keywordBlocked || c.hasSourceRef() || c.before.hasClass(classSelf))
	case keywordNeeds:
		return labeled || isSelf && (direct || c.hasSourceRef())
	case keywordBlockers, keywordDependencies:
		return labeled || direct && (c.startsWithKeyword() || isSelf) || c.after.at(0).hasClass(classFiniteVerb) && c.after.at(1).kind == tokenReference
	case keywordOnce:
		return labeled || direct && c.isPrecondition(isChildNote)
	case keywordUntil:
		return c.before.hasClass(classAction) && (c.before.hasClass(classNegation) || c.before.hasWord("hold")) && !c.sentencePrefix.hasClass(classOutOfScope)
	case keywordPartOf, keywordParent:
		return labeled || direct && (c.startsWithKeyword() || isSelf) || isSelf && c.keywordKind == keywordPartOf && c.hasSourceRef()
	default:
		return c.keywordKind == keywordRecommended
	}
}

// subject is the issue that the clause is about, if it names one.
func (c clause) subject() Ref {
	if c.before.hasClass(classSelf) {
		return Ref{}
	}
	if i := slices.IndexFunc(c.before, func(t token) bool { return t.kind == tokenReference }); i >= 0 {
		return c.before[i].ref
	}
	return c.sentencePrefix.firstNonFiller().ref
}

// isAboutSelf reports whether the clause has no subject, or one such as "this task".
func (c clause) isAboutSelf() bool {
	i := slices.IndexFunc(c.before, func(t token) bool { return t.hasClass(classSelf | classPronoun) })
	rest := c.before[i+1:]
	return rest.skipMatching(0, classIssueNoun|classAuxiliary|classFiller|classOptional, "") == len(rest) || rest.firstNonFiller().kind == tokenReference
}

// hasSourceRef matches "the client from #12" and "the client (#12)".
func (c clause) hasSourceRef() bool {
	near := c.after[:min(len(c.after), maxLookahead/3)]
	i := slices.IndexFunc(near, func(t token) bool { return t.kind == tokenReference })
	return i > 0 && near[0].text != "to" && (near[i-1].text == "from" || near[i-1].isPunctuation("(") || c.keywordKind == keywordPartOf && near[i-1].text == "in")
}

// isPrecondition distinguishes "start after #12" and "once #12 lands" from "it broke after #12".
func (c clause) isPrecondition(isChildNote bool) bool {
	if c.sentencePrefix.hasClass(classOutOfScope) || c.after.lookahead().hasClass(classOutOfScope) {
		return false
	}
	rest := skipRefs(c.object().lookahead())
	verb := rest.at(0)
	isCompletion := verb.hasClass(classCompletion) && verb.text[len(verb.text)-1] == 's' || verb.text == "land" ||
		verb.hasClass(classFiniteVerb) && !verb.hasClass(classPast) && (rest.at(1).hasClass(classCompletion) || rest.at(1).text == "in")
	if c.text != "after" {
		return isCompletion
	}
	alone := len(c.before) == 0 && (verb.kind == 0 || verb.isPunctuation(".)|"))
	return isCompletion || isChildNote || alone || c.before.hasClass(classAction|classOptional) && !verb.hasClass(classPast)
}

// parseBlockerFirst parses a clause that starts with the blocker: "#12 must land first", "#12 blocks this".
func (c clause) parseBlockerFirst() (statement, bool) {
	st := statement{keywordKind: keywordBlocked, refs: []Ref{c.ref}}
	rest := skipRefs(c.after.lookahead())
	if c.before.hasClass(classOptional) {
		st.keywordKind = keywordRecommended
	}
	isRequired := rest.at(0).hasClass(classObligation) || c.before.hasClass(classAction)
	i := 0
	for rest.at(i).hasClass(classAuxiliary|classObligation|classAction|classCompletion) && rest[i].text != "first" || rest.at(i).text == "in" || rest.at(i).text == "the" {
		i++
	}
	verb, object := rest.at(i), rest.at(rest.skipMatching(i+1, classFiller, ""))
	atClauseEnd := object.kind == 0 || object.kind == tokenPunctuation
	switch {
	case verb.text == "first":
		return st, isRequired
	case verb.keywordKind == keywordBlockers || verb.keywordKind == keywordDependencies:
		return st, i > 0 && rest[0].hasClass(classFiniteVerb|classObligation) && (atClauseEnd || object.text == "here")
	case verb.keywordKind == keywordBlocks, verb.text == "before" && isRequired:
		st.subject = object.ref
		return st, object.hasClass(classSelf|classAction) || object.kind == tokenReference
	}
	return st, false
}

// declaresBlocker reports whether a keyword without a reference still declares a blocker.
func (c clause) declaresBlocker(labeled bool) bool {
	value := c.after.lookahead()
	switch {
	case isNone(value):
		return false
	case labeled:
		return c.keywordKind.isExplicitBlocker() || c.keywordKind == keywordDependencies && value.at(0).hasClass(classUnknown)
	case c.keywordKind == keywordUntil:
		return c.before.skipMatching(0, classSelf|classIssueNoun|classAuxiliary|classNegation|classAction|classPreposition, "") == len(c.before) &&
			(c.before.hasWord("this") || value.hasClass(classCompletion))
	case !c.isAboutSelf() || c.before.hasClass(classPronoun) || value.at(0).hasClass(classSelf):
		return false
	}
	isDirect := len(c.sentencePrefix) == 0 || c.before.at(0).text == "this" || c.sentencePrefix.at(0).text == "status" || c.before.at(0).text == "currently"
	return c.keywordKind == keywordBlocked && (isDirect || c.before.hasClass(classSelf)) || c.keywordKind == keywordDepends && isDirect && c.text != "wait" && (value.hasClass(classCompletion) || value.at(0).hasClass(classExternalRef))
}
