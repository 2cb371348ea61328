package knowledge

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// Subject is what a task is about.
type Subject struct {
	Title        string
	Areas, Files []string
}

// FindMatching returns the pages that apply to s, by descending score and then by descending path.
func FindMatching(pages []Page, s Subject) []Page {
	title := normalizeWords(s.Title)
	scores := map[string]int{}
	for _, p := range pages {
		for _, topic := range p.Topics {
			topic = strings.TrimPrefix(strings.ToLower(topic), "area:")
			if slices.Contains(s.Areas, topic) || strings.Contains(title, normalizeWords(topic)) {
				scores[p.Path] += 2
			}
		}
		for _, glob := range p.Globs {
			if MatchesAny(glob, s.Files) {
				scores[p.Path] += 3
			}
		}
		if p.AlwaysApply {
			scores[p.Path]++
		}
	}
	matching := slices.DeleteFunc(slices.Clone(pages), func(p Page) bool { return scores[p.Path] == 0 || strings.TrimSpace(p.Body) == "" })
	slices.SortFunc(matching, func(a, b Page) int { return cmp.Or(scores[b.Path]-scores[a.Path], cmp.Compare(b.Path, a.Path)) })
	return matching
}

// normalizeWords lower-cases text and surrounds every word with spaces, so that a substring search matches only
// complete words.
func normalizeWords(text string) string {
	return " " + strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ") + " "
}

// MatchesAny reports whether glob applies to one of files, each of which may be a directory.
func MatchesAny(glob string, files []string) bool {
	return slices.ContainsFunc(files, func(file string) bool { return matchesPath(path.Clean(glob), path.Clean(file)) })
}

// matchesPath reports whether glob applies to file, which may be a directory. glob may be a literal path with brackets,
// such as app/[id]/page.tsx. A glob such as *.go applies in every directory.
func matchesPath(glob, file string) bool {
	if strings.HasPrefix(file+"/", glob+"/") || strings.HasPrefix(glob, file+"/") {
		return true
	}
	return isWithinGlobLimits(glob) &&
		(doublestar.MatchUnvalidated(glob, file) || doublestar.MatchUnvalidated(glob+"/**", file) && !strings.HasSuffix(glob, "*") || strings.HasPrefix(glob, "*.") && doublestar.MatchUnvalidated(glob, path.Base(file)))
}

// The time to match a glob doubles with each pair of braces.
const maxBraces, maxCommas = 4, 32

func isWithinGlobLimits(glob string) bool {
	return strings.Count(glob, "{") <= maxBraces && strings.Count(glob, ",") <= maxCommas
}
