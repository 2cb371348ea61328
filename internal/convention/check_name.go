package convention

import "github.com/drover/drover/internal/lazyregexp"

var (
	signOffCheckPattern = lazyregexp.Regexp(`(?i)(?:\b|_)(?:dco|sign(?:ed)?[ _-]?off)(?:\b|_)|certificate of origin`)
	messageCheckPattern = lazyregexp.Regexp(`(?i)commit[ _-]?(?:lint|message|msg|check)|(?:lint|check|validate|conventional)[ _-]?commits?|gitlint`)
)

// IsSignOffCheck reports whether the CI check name verifies the commits' sign-offs.
func IsSignOffCheck(name string) bool { return signOffCheckPattern().MatchString(name) }

// IsMessageCheck reports whether the CI check name verifies commit messages, which no change of a file can repair.
func IsMessageCheck(name string) bool {
	return IsSignOffCheck(name) || messageCheckPattern().MatchString(name)
}
