package sanitize

import (
	"regexp"
	"strings"
	"sync"
)

// wordJoiner (U+2060) has zero width, so a word that contains it renders unchanged but matches no pattern on a forge.
const wordJoiner = "\u2060"

// markupPattern is what a forge may strip before it looks for keywords: emphasis, tags and the targets of links.
const markupPattern = "(?:[*_~`\\\\\\[\\]]|<[^<>]*>|\\]\\([^()]*\\))*"

// ciNamePattern matches the names that a commit message can use in a skip-CI directive.
const ciNamePattern = `(?:ci|actions|azp|azpipelines|azurepipelines)`

// triggerPatterns match text that triggers an action by a forge or drover. wordJoiner is inserted between the two
// groups.
var triggerPatterns = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		regexp.MustCompile(`((?:^|[^A-Za-z0-9])@)([\pL\pN<*_~\\\[\]` + "`])"), // mentions
		regexp.MustCompile(`(?m)^([ \t]*/)(\pL)`),                             // GitLab's quick actions, and commands to bots
		regexp.MustCompile(`(?im)^([ \t>*_` + "`" + `]*d)(rover[ \t]*:)`),     // commands to drover
		regexp.MustCompile(`(<)(!)`),                                          // hidden comments, drover's markers, Slack's broadcasts
		regexp.MustCompile(`(&)(#|commat;|num;|colon;|Tab;|NewLine;)`),        // any of these, spelled as an entity
		regexp.MustCompile(`(?i)(\[)((?:skip|no)[ _-]` + ciNamePattern + `\]|` + ciNamePattern + `[ _-]skip\])`),
		regexp.MustCompile(`(?i)(\*NO_)(CI\*)`),
		regexp.MustCompile(`(?i)(skip-)(checks:)`),
	}
})

// closingStemPattern matches the start of a word that closes or reopens an issue, with any markup between its letters.
var closingStemPattern = sync.OnceValue(func() *regexp.Regexp {
	words := []string{"clos", "fix", "resolv", "implement", "reopen"}
	for i, word := range words {
		words[i] = strings.Join(strings.Split(word, ""), markupPattern)
	}
	return regexp.MustCompile(`(?i:` + strings.Join(words, "|") + `)`)
})

// closingKeywordPattern matches a closing keyword followed by the start of a reference. Any URL counts as a reference,
// because scanning each URL to its end would take quadratic time.
var closingKeywordPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:^|[^A-Za-z])` + closingStemPattern().String() + `(?i)(?:` + markupPattern + `[a-z]){0,3}(?:[\s:(]|issues?|` + markupPattern + `)*` +
		`(?:(?:[\w./-]|` + markupPattern + `)*[#!]` + markupPattern + `\d|GH-\d|https?://)`)
})

// neutralizeTriggers inserts wordJoiner into every trigger in s. It repeats until no match remains, because matches
// cannot overlap and one match may hide another.
func neutralizeTriggers(s string) string {
	for _, trigger := range triggerPatterns() {
		for trigger.MatchString(s) {
			s = trigger.ReplaceAllString(s, "${1}"+wordJoiner+"${2}")
		}
	}
	for before := ""; s != before; {
		before, s = s, closingKeywordPattern().ReplaceAllStringFunc(s, func(match string) string {
			return closingStemPattern().ReplaceAllStringFunc(match, func(word string) string { return word[:1] + wordJoiner + word[1:] })
		})
	}
	return s
}
