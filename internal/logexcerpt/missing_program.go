package logexcerpt

import (
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

var (
	// A message from a shell or make counts only together with exit status 127, since tests print similar lines.
	notFoundStatus  = lazyregexp.Regexp(`exit status 127\]|\bError 127\b|exit code 127\b`)
	notFoundMessage = lazyregexp.Regexp(`(?m)^\S+: (?:line )?(?:\d+: )?['‘]?([^\s:'’]+)['’]?: (?:not found|command not found|No such file or directory)\r?$`)
	// launcherMessage matches the not-found errors of `python -m`, Cargo and rustup subcommands, `go tool` and npx.
	launcherMessage = lazyregexp.Regexp("(?m)^\\S*python[\\d.]*: No module named ([\\w.]+)\\r?$|^error: no such (?:sub)?command: `(\\S+)`|^error: '(\\S+)' is not installed for" +
		`|^go: no such tool "(\S+)"|^npm \S+ npx canceled due to missing packages.*\["(.[^@"]*)`)
)

// FindMissingProgram returns the program that a failed command's log reports as not installed, or "".
func FindMissingProgram(log string) string {
	if match := launcherMessage().FindStringSubmatch(log); match != nil {
		return strings.Join(match[1:], "")
	}
	if match := notFoundMessage().FindStringSubmatch(log); match != nil && notFoundStatus().MatchString(log) {
		return match[1]
	}
	return ""
}
