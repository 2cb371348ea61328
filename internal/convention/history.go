package convention

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/drover/drover/internal/lazyregexp"
)

// HistorySource is Rules.Source for rules that were inferred from commits.
const HistorySource = "the history"

// minConventionalCommits is the number of conventional subjects below which a history is no evidence.
const minConventionalCommits = 3

// Commit is a commit of the base's history.
type Commit struct{ Author, Subject string }

var botPattern = lazyregexp.Regexp(`(?i)\bbot\b|dependabot|renovate|release-please|semantic-release|github-actions`)

// ListHumanSubjects returns the subjects of history without those of bots, which follow their own convention.
func ListHumanSubjects(history []Commit) (subjects []string) {
	for _, c := range history {
		if !botPattern().MatchString(c.Author) {
			subjects = append(subjects, c.Subject)
		}
	}
	return subjects
}

// listHeaders parses the subjects that have the form of a conventional header, with any type.
func listHeaders(subjects []string) (headers []header) {
	for _, subject := range subjects {
		if match := headerPattern().FindStringSubmatch(subject); match != nil {
			headers = append(headers, header{commitType: match[1], scope: match[2], description: match[4]})
		}
	}
	return headers
}

// listConventionalHeaders is listHeaders for the standard types and their aliases, in lower case.
func listConventionalHeaders(subjects []string) []header {
	return slices.DeleteFunc(listHeaders(subjects), func(h header) bool {
		return normalizeType(h.commitType) == "" || h.commitType != strings.ToLower(h.commitType)
	})
}

// listByFrequency returns the non-empty values of field in headers, the most frequent first.
func listByFrequency(headers []header, field func(header) string) []string {
	counts := map[string]int{}
	for _, h := range headers {
		counts[field(h)]++
	}
	delete(counts, "")
	return slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], strings.Compare(a, b)) })
}

func listUsedTypes(headers []header) []string {
	return listByFrequency(headers, func(h header) string { return h.commitType })
}

func listUsedScopes(headers []header) []string {
	return listByFrequency(headers, func(h header) string { return h.scope })
}

// InferRules returns the default rules, with the letter case and the type names of subjects, if most of subjects are conventional. Otherwise
// it returns no rules.
func InferRules(subjects []string) Rules {
	headers := listConventionalHeaders(subjects)
	if len(headers) < minConventionalCommits || len(headers)*2 <= len(subjects) {
		return Rules{}
	}
	rules := NewDefaultRules(HistorySource)
	for _, name := range slices.Backward(listUsedTypes(headers)) { // the most frequent name of a type prevails
		rules.Types[slices.Index(standardTypes, normalizeType(name))] = name
	}
	capitalized := slices.DeleteFunc(slices.Clone(headers), func(h header) bool { return strings.IndexFunc(h.description, unicode.IsLower) == 0 })
	if len(capitalized)*2 > len(headers) {
		rules.Case = UpperInitial
	}
	return rules
}
