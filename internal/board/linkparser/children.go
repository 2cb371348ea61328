package linkparser

import (
	"slices"

	"github.com/drover/drover/internal/issue"
)

// parsePhase parses a line such as "Phase 2 (after #12): #14, #15", and reports whether l is a phase line.
func (r *lineParser) parsePhase(l line, ts tokens, inner section) bool {
	name := parsePhaseName(ts, l.kind == lineHeading && inner.keywordKind == keywordOrder)
	if name == "" {
		return false
	}
	if l.depth == 0 && l.kind != lineHeading && r.currentSection().inPhase && r.currentSection().rank == labelRank {
		r.closeSections(labelRank)
	}
	if !inner.keywordKind.isChildList() {
		if inner.keywordKind != noKeyword || ts[0].text != "phase" && ts[0].text != "wave" || l.kind != lineHeading && !l.bold {
			return false
		}
		inner.keywordKind = keywordTasks
	}
	if name != r.phase {
		r.epic.startStage()
	}
	r.phase, inner.inPhase, inner.child = name, true, ""
	members := ts
	if i := slices.IndexFunc(ts, func(t token) bool { return t.isPunctuation(":") }); i >= 0 && l.kind != lineTableRow {
		if refs, _ := parseEntryRefs(ts[i+1:], false); refs != nil && (ts[i-1].keywordKind == noKeyword || ts[i-1].keywordKind.isChildList()) {
			ts, members = ts[:i], ts[i+1:]
		}
	}
	refs, _ := parseEntryRefs(members, false)
	r.epic.addChildren(refs, true)
	for _, st := range parseStatements(ts, true) {
		switch {
		case st.keywordKind != keywordBlocked:
		case len(ts) == len(members) && len(refs) > 0:
			r.epic.addDependencies(refs[0], st.refs)
		default:
			r.epic.currentStage().dependencies = append(r.epic.currentStage().dependencies, st.refs...)
		}
	}
	r.sections = append(r.sections, inner)
	return true
}

// parseChildren parses a line in a sub-issue section, and returns the line's subject issue.
func (r *lineParser) parseChildren(l line, ts tokens, inner *section) issue.Key {
	entry := l.isEntry() || l.kind == lineHeading
	refs, rest := parseEntryRefs(ts, inner.keywordKind != keywordTasks)
	if !entry && (ts.firstNonFiller().kind != tokenReference || rest.at(0).kind == tokenWord && !rest[0].hasClass(classTerminator)) {
		refs = nil
	}
	if refs == nil {
		if entry && inner.keywordKind == keywordOrder && !inner.inPhase {
			r.epic.startStage()
			inner.inPhase = true
		}
		if entry && inner.child == "" && (l.kind == lineTableRow || !ts.at(0).keywordKind.isDependency() && ts.at(0).keywordKind != keywordParent && ts.at(0).keywordKind != keywordPartOf) {
			inner.child = noSubject
		}
		return inner.child
	}
	ordered := inner.keywordKind == keywordOrder || inner.inPhase
	isParallel := ts.hasWord("parallel") && !ts.hasWord("after") && len(refs) == 1
	r.addChildren(ts, ordered, inner.keywordKind == keywordOrder && !inner.inPhase && !isParallel)
	inner.child, inner.inPhase = localIssueNumber(refs[0]), ordered
	for _, other := range refs[1:min(len(refs), maxRangeSize)] {
		r.applyStatements(parseStatements(rest.lookahead(), true), l, localIssueNumber(other))
	}
	return inner.child
}

// addChildren adds the issues of an entry. If ordered is set, each arrow starts a new stage.
func (r *lineParser) addChildren(ts tokens, ordered, newStage bool) {
	for {
		refs, rest := parseEntryRefs(ts, true)
		if newStage {
			r.epic.startStage()
		}
		r.epic.addChildren(refs, ordered)
		i := slices.IndexFunc(rest, func(t token) bool { return t.isPunctuation("→") || t.text == "then" })
		if !ordered || i < 0 || rest.at(i+1).kind != tokenReference {
			return
		}
		ts, newStage = rest[i+1:], true
	}
}
