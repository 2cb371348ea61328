package secret

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// partialSecret matches, at the end of a text, what may be the start of a secret that the rules
// would find only when complete: a private key, a URL's password, or a word with a random part.
var partialSecret = lazyregexp.Regexp(`(?:PRIVATE KEY(?: BLOCK)?-----\n([A-Za-z0-9+/=\n]+)|://[^\s/:]*:([^\s/@]*[^\s/@\d][^\s/@]*)|` +
	`((?:[A-Za-z0-9]{16}|[A-Za-z]\d[A-Za-z0-9]{4}|\d[A-Za-z][A-Za-z0-9]{4})[!-~]{0,200}))$`)

// RemovePartialSecret replaces a partialSecret at the end of the concatenated texts with an ellipsis.
func RemovePartialSecret(texts []string) []string {
	joined := strings.Join(texts, "")
	match := partialSecret().FindStringSubmatchIndex(joined)
	if match == nil {
		return texts
	}
	length := slices.Max([]int{match[2], match[4], match[6]}) // the start of the group that matched
	for i, text := range texts {
		if length < len(text) {
			return append(texts[:i:i], text[:length]+"…")
		}
		length -= len(text)
	}
	return texts
}
