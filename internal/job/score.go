package job

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/guard"
	"github.com/drover/drover/internal/lazyregexp"
)

// Signal is an indicator of task complexity.
type Signal string

// Signal values.
const (
	SeveralModules Signal = "several-modules"
	EpicScope      Signal = "epic-scope"
	Vague          Signal = "vague"
	CrossCutting   Signal = "cross-cutting"
	NewDependency  Signal = "new-dependency"
	ManyFiles      Signal = "many-files"
	Security       Signal = "security"
	Contract       Signal = "contract"
)

// Signals lists every Signal.
var Signals = []Signal{SeveralModules, EpicScope, Vague, CrossCutting, NewDependency, ManyFiles, Security, Contract}

const (
	manyFilesThreshold      = 5
	severalModulesThreshold = 2
	// epicCriteriaCount is the number of acceptance criteria at which an issue gets the EpicScope signal.
	epicCriteriaCount = 10
)

// Score returns the complexity score: 3 points each for SeveralModules and EpicScope, and 2 for any other signal.
func (p Profile) Score() int {
	score := 2 * len(p.Signals)
	for _, major := range []Signal{SeveralModules, EpicScope} {
		if p.hasSignal(major) {
			score++
		}
	}
	return score
}

// Tier returns the complexity tier: 1 (low), 2 (medium) or 3 (high).
func (p Profile) Tier() int { return 1 + min(p.Score()/3, 2) }

func (p Profile) hasSignal(s Signal) bool { return slices.Contains(p.Signals, s) }

// addSignals adds signals to p.Signals. Signals are never removed, so research can only increase the score.
func (p *Profile) addSignals(signals ...Signal) {
	p.Signals = slices.DeleteFunc(slices.Clone(Signals), func(s Signal) bool { return !p.hasSignal(s) && !slices.Contains(signals, s) })
}

func compileWordPattern(alternatives string) func() *regexp.Regexp {
	return lazyregexp.Regexp(`(?i)\b(?:` + alternatives + `)\b`)
}

// signalPatterns maps each signal to the phrases that indicate the signal in an issue's text.
var signalPatterns = map[Signal]func() *regexp.Regexp{
	SeveralModules: compileWordPattern(`(?:several|multiple|all|across(?: the| all| several)?) (?:modules|packages|services|layers|components)|full[- ]stack|end[- ]to[- ]end feature`),
	CrossCutting: compileWordPattern(`cross[- ]cutting|everywhere|(?:app|site|system|project|codebase)[- ]wide|throughout the \w+|across the (?:whole |entire )?(?:app|application|codebase|project|site)|` +
		`(?:every|all(?: the)?) (?:endpoints?|handlers?|pages?|routes?|commands?)|i18n|internationali[sz]ation|locali[sz]ation|middleware|observability`),
	NewDependency: compileWordPattern(`(?:new|add(?:s|ing)? (?:a|an|the)(?: [\w./@-]+)?|third[- ]party|external) (?:dependency|dependencies|library|sdk)|integrate with|(?:npm|pip|yarn|pnpm|cargo) (?:install|add) [\w@]\S*`),
	Security: compileWordPattern(`security|auth|authenticat\w+|authori[sz]\w+|oauth2?|sso|jwt|log[- ]?in|sign[- ]?in|passwords?|credentials?|permissions|permission checks?|access control|encrypt\w*|` +
		`(?:api|access|session|refresh) (?:keys?|tokens?|cookies?)|secrets?|xss|csrf|ssrf|(?:sql|command|shell|html|script|header|prompt) injection|(?:path|directory) traversal|cve-\d+|vulnerab\w+|payments?|pii`),
	Contract: compileWordPattern(`breaking change|backwards?[- ](?:in)?compatib\w+|public (?:api|interface)|api (?:contract|change|version|response)|(?:database|db|graphql|json) schema|schema (?:change|migration)|` +
		`(?:wire|file|response|request) format|(?:wire|new) protocol|protocol (?:change|version)|deprecate|(?:new|rename (?:the|an?)|remove (?:the|an?))(?: \S+)? (?:endpoint|column)`),
}

var (
	vagueWordPattern = compileWordPattern(`improve|better|nicer|cleaner|somehow|something|maybe|perhaps|etc|and so on|as needed|as appropriate|tbd|look into|optimi[sz]e|moderni[sz]e|revamp|clean up`)
	layerPatterns    = []func() *regexp.Regexp{
		compileWordPattern(`front[- ]?end|ui|user interface`), compileWordPattern(`back[- ]?end|api|server[- ]side|endpoints?`), compileWordPattern(`database|db|migrations?`), compileWordPattern(`cli|command[- ]line`), compileWordPattern(`(?:background|queue) (?:workers?|jobs?)|job queue`),
	}
	// changeVerbPattern matches a sentence that requests a change, as opposed to a description.
	changeVerbPattern    = compileWordPattern(`add(?:s|ing)?|build|chang(?:e|es|ing)|create|expose|extend|implement|migrate|move|needs?|new|remove|rename|replace|show|store|support|touch(?:es)?|update`)
	sentenceBreakPattern = lazyregexp.Regexp(`[.!?]\s|\n\s*\n|\n\s*(?:[-*+#]|\d+\.)`)
	filePathPattern      = lazyregexp.Regexp(`(?:^|[\s(` + "`" + `])((?:[\w.-]+/)+[\w.-]+\.[a-zA-Z]\w{0,5}|[\w-]+\.(?:go|py|[cm]?[jt]sx?|rs|java|kt|rb|php|cs|cpp|swift|sh|sql))\b`)
	checkboxPattern      = lazyregexp.Regexp(`(?m)^\s*[-*+] \[[ xX]\] `)
	criteriaPattern      = compileWordPattern(`acceptance criteria|done when|definition of done|expected (?:behaviou?r|result|output)|steps to reproduce`)
	// irrelevantTextPattern matches text that does not describe the change: pasted logs and stack traces, URLs, template
	// checkboxes, out-of-scope sections, and product names that resemble file names.
	irrelevantTextPattern = lazyregexp.Regexp("(?s:```.*?```|~~~.*?~~~)" + `|https?://\S+|(?m:^\s*(?:at \S.*:\d+.*|File ".*|[-*+] \[[ xX]\] I(?:'ve| have| am| agree| searched| read)\b.*)$)` +
		`|(?im:^[#* ]*(?:out of scope|non-goals?)\b.*\s*(?:^[^#\n].*\n?)*)|\b(?:Node|Next|Nuxt|Vue|React|Express|Three|Chart|D3)\.js\b`)
)

// detectTextSignals returns an issue's initial signals, derived only from text.
func detectTextSignals(text string) []Signal {
	var signals []Signal
	for signal, phrases := range signalPatterns {
		if phrases().MatchString(text) {
			signals = append(signals, signal)
		}
	}
	requestText := strings.Join(slices.DeleteFunc(sentenceBreakPattern().Split(text, -1), func(s string) bool { return !changeVerbPattern().MatchString(s) }), "\n")
	mentionedLayers := slices.DeleteFunc(slices.Clone(layerPatterns), func(layer func() *regexp.Regexp) bool { return !layer().MatchString(requestText) })
	if len(mentionedLayers) >= 2 {
		signals = append(signals, SeveralModules)
	}
	if len(checkboxPattern().FindAllString(text, epicCriteriaCount)) == epicCriteriaCount {
		signals = append(signals, EpicScope)
	}
	if vagueWordPattern().MatchString(text) && !hasCriteria(text) {
		signals = append(signals, Vague)
	}
	var files []string
	for _, m := range filePathPattern().FindAllStringSubmatch(text, 100) {
		files = append(files, m[1])
	}
	return append(signals, detectFileSignals(files)...)
}

func hasCriteria(text string) bool {
	return checkboxPattern().MatchString(text) || criteriaPattern().MatchString(text)
}

// detectFileSignals returns the signals derived from files, the paths that are expected to change.
func detectFileSignals(files []string) (signals []Signal) {
	files = slices.Compact(slices.Sorted(slices.Values(files)))
	if len(files) > manyFilesThreshold {
		signals = append(signals, ManyFiles)
	}
	modules := map[string]bool{}
	for _, file := range files {
		// Tests and documentation accompany any change and are ignored. A module is approximated by the first two directories.
		if dirs := strings.Split(path.Dir(file), "/"); guard.IsCode(file) && !guard.IsTest(file) {
			modules[path.Join(dirs[:min(len(dirs), 2)]...)] = true
		}
	}
	if len(modules) > severalModulesThreshold {
		signals = append(signals, SeveralModules)
	}
	return signals
}
