package detect

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// SignOffHistoryLength is the number of recent commit messages that RequiresSignOff expects.
const SignOffHistoryLength = 30

// minSignedCommits is the shortest history that counts as evidence.
const minSignedCommits = 10

var (
	signOffCheckPattern = lazyregexp.Regexp(`(?im)^[^#\n]*(uses:.*\b(dco|sign-?off|signed-off)\b|grep.*signed-off-by|\b(check[-_]dco|dco[-_]check)\b|git-validation.*\bdco\b)`)
	// commitlintSignOffPattern matches the rules signed-off-by and trailer-exists at the error level.
	commitlintSignOffPattern = lazyregexp.Regexp(`(?i)(signed-off-by\W+(2|RuleConfigSeverity\.Error)\W+always|trailer-exists\W+(2|RuleConfigSeverity\.Error)\W+always\W+signed-off-by)`)
	signOffMentionPattern    = lazyregexp.Regexp(`\bDCO\b|(?i:developer(['’]?s)?\s+certificate\s+of\s+origin|signed-off-by)|git commit (-s|--signoff)\b`)
	signOffWaiverPattern     = lazyregexp.Regexp(`(?i)\b(no|not|n['’]t|no longer)\s+(need|requir|us)\w*|\b(no|without an?|nor an?) (CLA or )?(DCO|sign-?off)\s+(is\s+)?(needed|required)|\boptional\b`)
	signOffTrailerPattern    = lazyregexp.Regexp(`(?im)^signed-off-by: .*`)
)

// RequiresSignOff reports whether the project at the root of fsys requires a Signed-off-by trailer in each commit.
// evidence is a clause that names the source, such as "CONTRIBUTING.md asks for a sign-off". messages are the most
// recent commit messages, and may be nil.
func RequiresSignOff(fsys fs.FS, messages []string) (evidence string, required bool) {
	t := projectFS{fsys}
	if file := t.findFirstFile(".github/dco.yml", ".github/dco.yaml"); file != "" {
		return file + " configures the DCO app", true
	}
	for _, file := range append(listWorkflowFiles(t), gitLabFile) {
		if signOffCheckPattern().MatchString(t.readText(file)) {
			return file + " checks for a sign-off", true
		}
	}
	for _, file := range t.listFiles(".", ".commitlintrc*", "commitlint.config.*", "package.json") {
		if commitlintSignOffPattern().MatchString(t.readText(file)) {
			return file + " has a commitlint rule for Signed-off-by", true
		}
	}
	for _, directory := range []string{".", ".github", ".gitlab", ".gitea", "docs"} {
		for _, file := range t.listFiles(directory, "contributing", "contributing.*") {
			if asksForSignOff(t.readText(file)) {
				return file + " asks for a sign-off", true
			}
		}
	}
	if signed, total := countSignedCommits(messages); signed >= minSignedCommits && signed*10 >= total*9 {
		return fmt.Sprintf("%d of the last %d commits are signed off", signed, total), true
	}
	return "", false
}

// asksForSignOff reports whether guide mentions a sign-off, and no line that mentions one waives it.
func asksForSignOff(guide string) bool {
	mentions := slices.DeleteFunc(strings.Split(guide, "\n"), func(line string) bool { return !signOffMentionPattern().MatchString(line) })
	return len(mentions) > 0 && !slices.ContainsFunc(mentions, signOffWaiverPattern().MatchString)
}

// countSignedCommits ignores the commits that only bots have signed off, because Dependabot always signs off.
func countSignedCommits(messages []string) (signed, total int) {
	for _, message := range messages {
		trailers := signOffTrailerPattern().FindAllString(message, -1)
		switch {
		case len(trailers) == 0:
			total++
		case slices.ContainsFunc(trailers, func(trailer string) bool { return !strings.Contains(trailer, "[bot]") }):
			signed, total = signed+1, total+1
		}
	}
	return signed, total
}
