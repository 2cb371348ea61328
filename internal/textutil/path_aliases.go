package textutil

import (
	"regexp"
	"strings"
)

// PathAliases replaces directory paths in text with aliases. The zero value replaces nothing.
type PathAliases []pathAlias

type pathAlias struct {
	pattern     *regexp.Regexp
	replacement string
}

// WithAlias returns p with name added as the alias of dir. A top-level dir matches only at the start of a path: /app
// does not match in src/app.
func (p PathAliases) WithAlias(dir, name string) PathAliases {
	start := `()`
	if !strings.Contains(strings.Trim(dir, "/"), "/") {
		start = `(^|[^\w.~-])`
	}
	path := regexp.MustCompile(start + regexp.QuoteMeta(dir))
	return append(p, pathAlias{path, "${1}" + strings.ReplaceAll(name, "$", "$$")})
}

// Replace substitutes the aliases in text, in the order in which they were added.
func (p PathAliases) Replace(text string) string {
	for _, a := range p {
		text = a.pattern.ReplaceAllString(text, a.replacement)
	}
	return text
}
