package secret

import (
	"strings"

	"github.com/drover/drover/internal/textutil"
)

// RedactParts is Redact for a text that is split into parts, such as lines. It returns one string for each part.
// A secret that spans several parts is replaced in each of them.
func (f *Finder) RedactParts(parts []string) []string {
	results := make([]string, len(parts))
	for i, part := range parts {
		results[i] = textutil.StripInvisible(part)
	}
	text := strings.Join(results, "")
	isSecret := markSecrets(text, f.Find("", text))
	for i, part := range results {
		var result strings.Builder
		for offset := range len(part) {
			if !isSecret[offset] || part[offset] == '\n' {
				result.WriteByte(part[offset])
			} else if offset == 0 || !isSecret[offset-1] || part[offset-1] == '\n' {
				result.WriteString(redactedPlaceholder)
			}
		}
		results[i], isSecret = result.String(), isSecret[len(part):]
	}
	return results
}

// markSecrets reports, for each byte of text, whether it is part of one of matches.
func markSecrets(text string, matches []Match) []bool {
	isSecret := make([]bool, len(text))
	for _, m := range matches {
		for _, d := range m.listDelimiters() {
			for offset := 0; m.Value != ""; {
				index := strings.Index(text[offset:], d.prefix+m.Value+d.suffix)
				if index < 0 {
					break
				}
				offset += index + len(d.prefix)
				for end := offset + len(m.Value); offset < end; offset++ {
					isSecret[offset] = true
				}
			}
		}
	}
	return isSecret
}
