package linkparser

import (
	"slices"
	"strings"
	"sync"
)

// keywordKind is the relation that a keyword phrase declares for nearby references.
type keywordKind uint8

const (
	noKeyword           keywordKind = iota
	keywordBlocked                  // declares a blocker, whether or not it names an issue
	keywordDepends                  // declares a blocker as a label; in a sentence it is often ordinary English
	keywordNeeds                    // declares a blocker only with an explicit issue reference
	keywordBlockers                 // a label that declares blockers
	keywordDependencies             // a label under which packages and tools are listed too
	keywordOnce                     // a point in time, which the rest of the sentence may turn into a precondition
	keywordUntil                    // the inverse phrasing of keywordOnce
	keywordRecommended              // affects ordering and never blocks
	keywordBlocks                   // the inverse of keywordBlocked
	keywordDependents               // issues that depend on this issue
	keywordPartOf                   // a parent, in a sentence
	keywordParent                   // a parent, as a label
	keywordChildren                 // a label for sub-issues
	keywordTasks                    // a label for a to-do list, which may contain sub-issues
	keywordOrder                    // a label for sub-issues in implementation order
	keywordUnrelated                // a label whose references are none of the above
)

// keywordPhrases lists the phrases of each keyword kind. A hyphen in a body matches a space here.
var keywordPhrases = [...]string{
	keywordBlocked: `blocked by, blockedby, blocked on, blocked until, blocked behind, blocked pending, waiting on, gated by,
		gated on, held up by, on hold until, on hold pending, on hold for, stuck on, stuck behind`,
	keywordDepends: `depends on, depend on, dependson, depends upon, depend upon, dependent on, dependent upon, dependant on,
		depending on, dependency on, contingent on, waiting for, waits for, waits on, wait for, wait on, wait until,
		awaiting, awaits, blocking on`,
	keywordNeeds: `requires, require, needs, need, relies on, rely on, builds on, builds upon, builds on top of, stacked on,
		stacked on top of, pending, depends`,
	keywordBlockers: `blocker, blockers, blocked, blocking issue, blocking issues, blocking dependency, blocking dependencies,
		blocking tickets`,
	keywordDependencies: `dependency, dependencies, deps, prerequisite, prerequisites, pre requisite, pre requisites, prereq,
		prereqs, pre req, pre reqs, precondition, preconditions, predecessor, predecessors, required first, do first`,
	keywordOnce:  `after, once, as soon as, when`,
	keywordUntil: `until, till, before`,
	keywordRecommended: `recommended after, soft dependency, soft dependencies, soft dep, soft deps, soft blocker, soft blockers,
		optional dependency, optional dependencies, nice to have first`,
	keywordBlocks: `blocks, block, blocking, unblocks, blocker for, blocker of, prerequisite for, prerequisite of,
		prerequisite to, dependency of, dependency for, required by, required for, needed by, needed for, enables`,
	keywordDependents: `dependents, dependants, downstream, depended on by, blocked by this, depends on this, depend on this,
		blocked issues, waiting on this, needs this, requires this`,
	keywordPartOf: `part of, child of, child issue of, sub issue of, subissue of, sub task of, subtask of, belongs to,
		tracked by, tracked under`,
	keywordParent: `parent, parent issue, parent epic, parent task, parent ticket, parent story, parent feature, parent prd,
		epic, epic link, umbrella, umbrella issue, tracking issue, tracked in`,
	keywordChildren: `sub issues, subissues, sub issue, sub tasks, subtasks, children, child issues, child tasks,
		child tickets, child stories, tracked issues, issues in this epic`,
	keywordTasks: `tasks, task list, tasklist, stories, user stories, work items, breakdown, work breakdown, task breakdown,
		issue breakdown, slices, tickets`,
	keywordOrder: `implementation order, execution order, order of work, order of implementation, order of execution,
		work order, build order, delivery order, merge order, implementation sequence, implementation phases, phases,
		waves, sequence, sequencing, order`,
	keywordUnrelated: `related, relates to, see, see also, references, refs, ref, cf, context, background, notes, links,
		similar, duplicates, duplicate of, supersedes, follow up, follow ups, followup, out of scope, non goals,
		non blocking, acceptance criteria, closes, fixes, resolves, parallel with, conflicts with, independent of`,
}

// wordClass is a bit set of the grammatical roles of a word.
type wordClass uint32

const (
	classSelf            wordClass = 1 << iota // the issue itself, as a subject
	classPronoun                               // a subject that may be the issue
	classIssueNoun                             // a noun for the issue after "this"
	classAuxiliary                             // occurs between a subject and its verb
	classFiller                                // occurs between a keyword and its reference
	classNegation                              // negates a statement
	classPast                                  // puts a statement in the past
	classHypothetical                          // makes a statement a condition, a guess or an example
	classOptional                              // makes a statement a recommendation
	classNone                                  // as a value, means that there is no blocker
	classUnblocked                             // like classNone, unless the word starts a title
	classExternalRef                           // a link or number that is not a recognized issue reference
	classUnknown                               // as a value, means that the blockers are undetermined
	classAction                                // a verb for working on an issue
	classCompletion                            // a word for the merge or completion of an issue
	classObligation                            // "must"
	classConjunction                           // joins references
	classTerminator                            // ends the scope of a keyword
	classPreposition                           // makes the next reference only a mention
	classFiniteVerb                            // shows that the reference before it is a subject
	classPhase                                 // followed by a number, names a stage
	classOutOfScope                            // marks work outside this issue
	classRelativePronoun                       // starts a clause about something else
)

var wordClasses = []struct {
	class wordClass
	words string
}{
	{classSelf, `this we i we're i'm we'll`},
	{classPronoun, `it it's`},
	{classIssueNoun, `issue task ticket story work feature change one pr epic bug fix item part slice implementation`},
	{classAuxiliary, `is are am be being been has have will also still currently now directly strictly hard fully partly partially
		remains a an only then first probably likely heavily technically do does must should to please definitely`},
	{classFiller, `the issue issues pr prs pull request requests ticket tickets task story epic both all of following these
		on by completion merge merging landing upstream hard external internal other open known direct technical s
		another any key remaining larger broader umbrella tracking parent`},
	{classNegation, `not no never nothing neither nor without cannot can't cant don't doesn't isn't aren't won't shouldn't mustn't`},
	{classPast, `was were wasn't had previously formerly originally initially used earlier former resolved`},
	{classHypothetical, `if unless whether might may could would maybe perhaps possibly example e.g suppose assuming says said`},
	{classOptional, `recommended recommend suggested suggest ideally preferably best better easier easiest soft softly loosely
		optional optionally nice prefer`},
	{classNone, `none nothing no not n/a na nil null nope nobody 0`},
	{classUnblocked, `independent standalone ready unblocked false resolved clear cleared done`},
	{classUnknown, `tbd tba tbc todo unknown`},
	{classAction, `do done start started starting begin proceed land merge merged ship shipped implement implemented pick picked
		tackle tackled come comes go goes happen worked finish finished complete completed schedule scheduled hold`},
	{classCompletion, `land lands landed landing merge merges merged ships ship shipped done complete completed finished closed
		resolved fixed ready first place released`},
	{classObligation, `must should needs need has have`},
	{classConjunction, `and or plus & + , / ;`},
	{classTerminator, `but not unlike like as same because since so which that while though although however whereas whether if unless
		how what where no nor then`},
	{classPreposition, `in from to for of with by on at as like than per via about and or fix close review revert update`},
	{classFiniteVerb, `is are was can will should may has depends covers tracks`},
	{classPhase, `phase wave stage step level batch round milestone tier sprint group layer`},
	{classOutOfScope, `later follow followup revisit separately future another workaround meanwhile`},
	{classRelativePronoun, `that which who anything everything whatever others`},
}

// vocabularyEntry contains the classes of one word and the keyword phrases that start with it.
type vocabularyEntry struct {
	class   wordClass
	phrases []phrase // longest first
}

type phrase struct {
	rest        []string // the words after the first
	keywordKind keywordKind
}

var vocabulary = sync.OnceValue(func() map[string]vocabularyEntry {
	all := map[string]vocabularyEntry{}
	addClass := func(c wordClass, words string) {
		for word := range strings.FieldsSeq(foldWord(words)) {
			e := all[word]
			e.class |= c
			all[word] = e
		}
	}
	for _, c := range wordClasses {
		addClass(c.class, c.words)
	}
	for c, words := range translatedClasses {
		addClass(c, words)
	}
	for c, english := range keywordPhrases {
		list := english + "," + strings.Join(translatedPhrases[keywordKind(c)], ",")
		for spelling := range strings.SplitSeq(foldWord(list), ",") {
			if words := strings.Fields(spelling); len(words) > 0 {
				e := all[words[0]]
				e.phrases = append(e.phrases, phrase{words[1:], keywordKind(c)})
				slices.SortStableFunc(e.phrases, func(a, b phrase) int { return len(b.rest) - len(a.rest) })
				all[words[0]] = e
			}
		}
	}
	return all
})

// refPrefixes lists the strings that can precede the number of a reference.
var refPrefixes = []string{"#", "/", "gh-", "issue "}

// blockerStems lists substrings, one of which a body must contain to declare a blocker without naming an issue.
var blockerStems = []string{"block", "depend", "deps", "prereq", "pre-req", "wait", "gated", "held up", "on hold", "stuck", "till", "until", "contingent"}

// isDependency reports whether c introduces blockers.
func (c keywordKind) isDependency() bool { return c >= keywordBlocked && c <= keywordDependencies }

// isChildList reports whether c introduces sub-issues.
func (c keywordKind) isChildList() bool {
	return c == keywordChildren || c == keywordTasks || c == keywordOrder
}

// isNonBlocking reports whether c introduces issues that are explicitly not blockers.
func (c keywordKind) isNonBlocking() bool {
	return c == keywordBlocks || c == keywordDependents || c == keywordUnrelated
}

// isExplicitBlocker reports whether c, as a label, declares a blocker even if no reference follows.
func (c keywordKind) isExplicitBlocker() bool {
	return c == keywordBlocked || c == keywordDepends || c == keywordBlockers
}
