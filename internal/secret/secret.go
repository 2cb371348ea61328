// Package secret finds credentials in text: whatever gitleaks' rules match, passwords
// in URLs, and the exact values of the credentials that this process was given.
package secret

import (
	"slices"
	"strings"

	"github.com/zricethezav/gitleaks/v8/detect"

	"github.com/drover/drover/internal/textutil"
)

// minSecretLength is the length below which a known value is too likely to be an ordinary word.
const minSecretLength = 8

// Finder looks for secrets. It is safe for concurrent use.
type Finder struct {
	knownValues []string
	// DynamicValues, if set before first use, returns known values that may change between searches.
	DynamicValues func() []string
}

// NewFinder returns a Finder that also matches the exact values in known.
func NewFinder(known ...string) *Finder {
	return &Finder{knownValues: known}
}

// Match is one secret.
type Match struct {
	Rule  string
	Value string
	Line  int
}

// Find returns the secrets in text. path names the file that it came from, if any.
func (f *Finder) Find(path, text string) []Match {
	text = textutil.Decode([]byte(text)) // Windows tools write UTF-16
	var matches []Match
	seen := map[string]bool{}
	add := func(rule, value string) {
		if seen[value] {
			return
		}
		seen[value] = true
		if before, _, found := strings.Cut(text, value); found {
			matches = append(matches, Match{Rule: rule, Value: value, Line: 1 + strings.Count(before, "\n")})
		}
	}
	known := f.knownValues
	if f.DynamicValues != nil {
		known = slices.Concat(known, f.DynamicValues())
	}
	for _, value := range known {
		if len(value) >= minSecretLength {
			add("own-credential", value)
		}
	}
	//nolint:staticcheck // Detect takes only the deprecated Fragment type.
	for _, finding := range loadDefaultRules().getDetector(text).Detect(detect.Fragment{Raw: text, FilePath: path}) {
		if isFalsePositive(finding, text) {
			continue
		}
		if finding.Secret == "" { // a rule on the file's name: the whole file is the secret
			finding.Secret = text
		}
		add(finding.RuleID, finding.Secret)
	}
	for _, m := range findURLPasswords(path, text) {
		if !seen[m.Value] {
			seen[m.Value], matches = true, append(matches, m)
		}
	}
	return matches
}

// FindInPath returns the secrets in a file's path. Their Line is 0.
func (f *Finder) FindInPath(path string) []Match {
	// Many rules match only before white space, which a slash or an extension would prevent.
	components := strings.ReplaceAll(path, "/", "\n")
	matches := f.Find("", strings.Join([]string{path, components, strings.ReplaceAll(components, ".", "\n")}, "\n\n"))
	for i := range matches {
		matches[i].Line = 0
	}
	return slices.DeleteFunc(matches, func(m Match) bool { return !strings.Contains(path, m.Value) })
}

// RedactPath replaces each secret in a file's path with a placeholder, and keeps every other byte.
func (f *Finder) RedactPath(path string) string { return replaceMatches(path, f.FindInPath(path)) }

// Redact replaces each secret in text with a placeholder. It drops invisible
// characters first, since one inside a secret would hide it from the rules.
func (f *Finder) Redact(text string) string {
	if text = textutil.StripInvisible(text); text == "" {
		return ""
	}
	return replaceMatches(text, f.Find("", text))
}

const redactedPlaceholder = "[redacted]"

func replaceMatches(text string, matches []Match) string {
	// Replace the longest first: replacing a secret nested in another would leave the rest of the outer secret.
	slices.SortFunc(matches, func(a, b Match) int { return len(b.Value) - len(a.Value) })
	for _, m := range matches {
		for _, d := range m.listDelimiters() {
			text = strings.ReplaceAll(text, d.prefix+m.Value+d.suffix, d.prefix+redactedPlaceholder+d.suffix)
		}
	}
	return text
}

type delimiters struct{ prefix, suffix string }

// listDelimiters returns the contexts in which an occurrence of m.Value is redacted.
func (m Match) listDelimiters() []delimiters {
	if m.Rule == urlPasswordRule && len(m.Value) < minSecretLength { // outside its URL it may be an ordinary word
		return []delimiters{{":", "@"}, {"=", ""}}
	}
	return []delimiters{{}}
}
