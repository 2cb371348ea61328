package board

import (
	"slices"
	"strings"
	"unicode"

	"github.com/drover/drover/internal/lazyregexp"
)

var builtInHoldLabels = []string{
	TriageLabel, "needs-info", ReadyForHuman, "wontfix", "needs-human",
	"status:needs-human", "status:blocked", "executor:human", "status::needs-human", "status::blocked", "executor::human",
}

// doNotMergePattern matches the spellings of do-not-merge, after non-letters are removed from the label.
var doNotMergePattern = lazyregexp.Regexp(`donotmerge|dontmerge|^(?:status|state|s|pr|merge)?(?:dnm|nomerge|hold|onhold)$`)

// ListHolds returns the elements of labels that block agents from working on an issue or a pull request.
func (l Labels) ListHolds(labels []string) []string {
	return slices.DeleteFunc(slices.Clone(labels), func(label string) bool { return !l.isHold(label) })
}

func (l Labels) isHold(label string) bool {
	matches := func(name string) bool { return strings.EqualFold(name, label) }
	return matches(l.NeedsHuman) || slices.ContainsFunc(builtInHoldLabels, matches) || slices.ContainsFunc(l.ExtraHolds, matches) ||
		doNotMergePattern().MatchString(keepLetters(label))
}

// FindHoldLabel returns the first hold label of the issue, or "".
func (l Labels) FindHoldLabel(i Issue) string {
	if index := slices.IndexFunc(i.Labels, l.isHold); index >= 0 {
		return i.Labels[index]
	}
	return ""
}

// IsDraftStatusLabel reports whether label is one that bots such as Prow put on every draft pull request.
func IsDraftStatusLabel(label string) bool {
	return strings.HasSuffix(keepLetters(label), "donotmergeworkinprogress")
}

func keepLetters(label string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, label)
}
