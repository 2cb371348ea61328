package secret

import (
	"slices"
	"strings"
	"unicode"

	"github.com/zricethezav/gitleaks/v8/report"

	"github.com/drover/drover/internal/lazyregexp"
)

// genericRule matches any high-entropy value assigned to a name such as "key" or "token".
const genericRule = "generic-api-key"

var (
	// lookupKeyName matches the left side of an assignment to a key that identifies data and grants no access.
	lookupKeyName = lazyregexp.Regexp(`(?i)(?:idempoten\w+|cache|partition|sort|row|dedupe?|deduplication|correlation|object|routing|shard|` +
		`lock|lookup|unique|index|group|query|translation|i18n|message|record|item|entity|event|trace)[_.-]?key\W*$`)
	bareKeyName = lazyregexp.Regexp(`(?i)^keys?\W*$`)
	uuidPattern = lazyregexp.Regexp(`(?i)^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	// checksumLabel and publicValue match what lock files put after a package named like "oauth2" or "js-tokens".
	checksumLabel = lazyregexp.Regexp(`(?i)(?:\bh1|sha-?\d+|checksum|integrity|digest)\W*$`)
	publicValue   = lazyregexp.Regexp(`^(?:sha\d+[-=]|v?\d+\.\d+\.\d+|[\w.-]+-\d+\.\d+\.\d+)`)
	constantName  = lazyregexp.Regexp(`^(?:\w+\.)*[A-Z]+\d{0,3}(?:_[A-Z]+\d{0,3})+$`)
	fixtureWord   = lazyregexp.Regexp(`(?i)test|fake|dummy|mock|sample|example|placeholder|change-?me|your|invalid|not-?a?-?real|xxxx`)
	base64Suffix  = lazyregexp.Regexp(`^[A-Za-z0-9+/]{63}[+/]$`)
)

// isFalsePositive reports whether a gitleaks finding in text is a checksum, an identifier or a test fixture.
func isFalsePositive(finding report.Finding, text string) bool {
	if finding.Secret == "" {
		return false
	}
	if finding.RuleID != genericRule {
		return isInsideBase64(finding.Secret, text)
	}
	name, _, _ := strings.Cut(finding.Match, finding.Secret)
	value := finding.Secret
	return lookupKeyName().MatchString(name) || checksumLabel().MatchString(name) || bareKeyName().MatchString(name) && uuidPattern().MatchString(value) ||
		publicValue().MatchString(value) || constantName().MatchString(value) || isFixtureValue(value)
}

// isInsideBase64 reports whether value occurs only at the end of encoded data, such as an image in an SVG file.
func isInsideBase64(value, text string) bool {
	const contextLength = 64
	before, after, _ := strings.Cut(text, value)
	context := before[max(0, len(before)-contextLength):]
	return !strings.ContainsAny(value, "_-.:") && !strings.Contains(after, value) && base64Suffix().MatchString(context)
}

// isFixtureValue reports whether value has a word such as "test" or a sequence such as "123456", and no random part.
func isFixtureValue(value string) bool {
	const minRandomLength = 8
	remainder := removeSequences(value)
	if !fixtureWord().MatchString(value) && len(value)-len(remainder) < minRandomLength {
		return false
	}
	parts := strings.FieldsFunc(fixtureWord().ReplaceAllString(remainder, "-"), func(r rune) bool { return strings.ContainsRune("-_.=", r) })
	return !slices.ContainsFunc(parts, func(part string) bool {
		return len(part) >= minRandomLength && strings.ContainsFunc(strings.TrimRight(part, "0123456789"), unicode.IsDigit)
	})
}

// removeSequences removes each run of three or more consecutive characters, such as "abc" or "7890".
func removeSequences(value string) string {
	const minLength = 3
	var remainder strings.Builder
	for start, end := 0, 1; start < len(value); start, end = end, end+1 {
		for end < len(value) && (value[end] == value[end-1]+1 || value[end-1:end+1] == "90") {
			end++
		}
		if end-start < minLength {
			remainder.WriteString(value[start:end])
		}
	}
	return remainder.String()
}
