package convention

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/drover/drover/internal/lazyregexp"
)

// referenceLength is the space that a title leaves for the reference that a merge appends.
const referenceLength = len(" (#12345)")

var (
	headerPattern = lazyregexp.Regexp(`^([A-Za-z][\w-]*)(?:\(([^()]*)\))?(!)?: +(\S.*)$`)
	// tagPattern matches the prefix that an issue template adds to a title, such as "[Bug]: " or "🚀 Feature request - ".
	tagPattern          = lazyregexp.Regexp(`^[^\pL\pN\[]*(?:\[[^\pL\]]*([\pL ]+)\][: -]*|([\pL ]+?) *(?::| -) +)(\S.*)$`)
	epicTagPattern      = lazyregexp.Regexp(`(?i)^(?:\[epic\]:?|epic:) *(\S)`)
	wordBoundaryPattern = lazyregexp.Regexp(`(\p{Ll})(\p{Lu})`)
	// referencePattern matches text that starts with a reference, before which "fix:" would close an issue.
	referencePattern = lazyregexp.Regexp(`(?i)^(?:issues? *)?\S*(?:[#!]\S?\d|GH-\d|https?://)`)
	// typesByAlias maps the other names of a type, in lower case.
	typesByAlias = map[string]string{
		"bug": Fix, "bug report": Fix, "bugfix": Fix, "hotfix": Fix, "regression": Fix, "crash": Fix,
		"feature": Feature, "feature request": Feature, "enhancement": Feature, "proposal": Feature, "request": Feature, "story": Feature,
		"doc": Docs, "documentation": Docs, "tests": Test, "refactoring": Refactor, "performance": "perf", "task": Chore,
	}
)

// header is the first line of a conventional commit message.
type header struct {
	commitType, scope, description string
	isBreaking                     bool
}

// normalizeType returns the standard type that name stands for, or "".
func normalizeType(name string) string {
	if name = strings.ToLower(strings.TrimSpace(name)); slices.Contains(standardTypes, name) {
		return name
	}
	return typesByAlias[name]
}

// ExtractType returns the standard type that the prefix of text names, or "".
func ExtractType(text string) string { return normalizeType(Rules{}.parseHeader(text).commitType) }

// parseHeader splits text, which need not be conventional. commitType is empty if text names no known type.
func (r Rules) parseHeader(text string) header {
	isType := func(name string) bool { return normalizeType(name) != "" || r.findType(name) != "" }
	text = epicTagPattern().ReplaceAllString(text, "$1")
	match := headerPattern().FindStringSubmatch(text)
	if match != nil && isType(match[1]) {
		return header{commitType: match[1], scope: strings.TrimSpace(match[2]), isBreaking: match[3] != "", description: match[4]}
	}
	if tag := tagPattern().FindStringSubmatch(text); tag != nil && isType(tag[1]+tag[2]) {
		return header{commitType: strings.TrimSpace(tag[1] + tag[2]), description: tag[3]}
	}
	if match != nil && match[1] == strings.ToLower(match[1]) { // "cart: round the total"
		return header{scope: cmp.Or(match[2], match[1]), isBreaking: match[3] != "", description: match[4]}
	}
	if verb, rest, found := strings.Cut(text, " "); found && strings.EqualFold(verb, Fix) {
		return header{commitType: Fix, description: rest}
	}
	return header{description: text}
}

// findType returns the allowed type that is name or another name for it, or "".
func (r Rules) findType(name string) string {
	for _, matches := range []func(string) bool{
		func(allowed string) bool { return strings.EqualFold(allowed, name) },
		func(allowed string) bool {
			return normalizeType(name) != "" && normalizeType(allowed) == normalizeType(name)
		},
	} {
		if i := slices.IndexFunc(r.Types, matches); i >= 0 {
			return r.Types[i]
		}
	}
	return ""
}

func (r Rules) selectScope(proposed string) string {
	if !r.RestrictsScopes {
		return cmp.Or(strings.ToLower(wordBoundaryPattern().ReplaceAllString(proposed, "$1-$2")), r.DefaultScope)
	}
	if i := slices.IndexFunc(r.Scopes, func(allowed string) bool { return strings.EqualFold(allowed, proposed) }); i >= 0 {
		return r.Scopes[i]
	}
	return r.DefaultScope
}

// FormatTitle returns proposed as a pull request's title that satisfies the rules, also once a merge has appended a
// reference. defaultType applies if proposed names no allowed type.
func (r Rules) FormatTitle(proposed, defaultType string) string {
	return r.formatHeader(proposed, defaultType, referenceLength)
}

// FormatSubject is FormatTitle for the first line of a commit message, which ends in suffix.
func (r Rules) FormatSubject(proposed, defaultType, suffix string) string {
	return r.formatHeader(strings.TrimSuffix(proposed, suffix), defaultType, countUnits(suffix)) + suffix
}

func (r Rules) formatHeader(proposed, defaultType string, reservedLength int) string {
	if !r.IsConventional() {
		return proposed
	}
	h := r.parseHeader(strings.Join(strings.Fields(proposed), " "))
	if referencePattern().MatchString(h.scope) || !r.RestrictsScopes && len(h.scope) > cmp.Or(r.MaxHeaderLength, math.MaxInt)/3 {
		h.scope = ""
	}
	if referencePattern().MatchString(h.description) {
		h.description = "address " + h.description
	}
	prefix := cmp.Or(r.findType(h.commitType), r.findType(defaultType), r.findType(Chore), r.findType(Refactor), r.findType(Fix), r.Types[0])
	if scope := r.selectScope(h.scope); scope != "" {
		prefix += "(" + scope + ")"
	}
	if h.isBreaking && !r.ForbidsBreakingMark {
		prefix += "!"
	}
	prefix += ": "
	limit := min(cmp.Or(r.MaxHeaderLength, math.MaxInt)-countUnits(prefix), cmp.Or(r.MaxSubjectLength, math.MaxInt)) - reservedLength
	description := applyCase(cmp.Or(strings.TrimRight(h.description, ". "), "update"), r.Case)
	return prefix + truncateAtWord(description, limit)
}

// applyCase changes the case of description. A leading name such as "README" is quoted instead, which exempts it.
func applyCase(description string, c Case) string {
	first, size := utf8.DecodeRuneInString(description)
	word, _, _ := strings.Cut(description, " ")
	isName := strings.ContainsFunc(word[size:], unicode.IsUpper)
	switch {
	case c == AllLower:
		parts := strings.Split(description, "`")
		for i := range parts {
			if i%2 == 0 || i == len(parts)-1 { // outside a code span
				parts[i] = strings.ToLower(parts[i])
			}
		}
		return strings.Join(parts, "`")
	case c == UpperInitial && !unicode.IsLower(first), c == LowerInitial && !unicode.IsUpper(first):
		return description
	case isName:
		word = strings.TrimRight(word, ",:;")
		return "`" + word + "`" + description[len(word):]
	case c == UpperInitial:
		return string(unicode.ToUpper(first)) + description[size:]
	}
	return string(unicode.ToLower(first)) + description[size:]
}

// countUnits returns the length of text as commitlint counts it.
func countUnits(text string) int { return len(utf16.Encode([]rune(text))) }

// truncateAtWord shortens text to limit UTF-16 code units, at a space if there is one in the second half.
func truncateAtWord(text string, limit int) string {
	if countUnits(text) <= limit {
		return text
	}
	runes := []rune(text)
	for runes = runes[:min(len(runes), max(limit, 1))]; len(runes) > 1 && countUnits(string(runes)) >= limit; {
		runes = runes[:len(runes)-1]
	}
	text = string(runes)
	if end := strings.LastIndex(text, " "); end > len(text)/2 {
		text = text[:end]
	}
	return strings.TrimRight(text, " .,:;") + "…"
}
