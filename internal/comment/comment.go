// Package comment classifies a writer's comment without an agent call. It does no I/O.
package comment

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/drover/drover/internal/lazyregexp"
)

// Command is an instruction to drover in a comment.
type Command string

// Command values.
const (
	Stop   Command = "stop"
	Resume Command = "resume"
	Merge  Command = "merge"
)

var commandSynonyms = map[Command]Command{"pause": Stop, "cancel": Stop, "abort": Stop, "continue": Resume}

// Audience identifies the addressee of a comment's text.
type Audience int

// Audience values.
const (
	// AudienceNone is the audience of a comment that contains only commands, for drover or for other bots.
	AudienceNone Audience = iota
	// AudienceAny is the audience of a comment with no explicit addressee.
	AudienceAny
	AudienceDrover
	// AudienceOthers is the audience of a comment that begins with a mention and does not mention drover.
	AudienceOthers
	// AudienceCourtesy is the audience of a comment that only thanks or approves.
	AudienceCourtesy
)

// Classification is the result of Classify.
type Classification struct {
	Command  Command
	Audience Audience
	// ForbidsMerge is set if the text says not to merge.
	ForbidsMerge bool
	// Objects is set if the text has a word that may be an objection, whoever it is for.
	Objects bool
}

var (
	quotedLinePattern   = lazyregexp.Regexp(`(?m)^[ \t]*>.*$`)
	codePattern         = lazyregexp.Regexp("(?s)```.*?(?:```|\\z)|`[^`\n]*`")
	droverPrefixPattern = lazyregexp.Regexp("(?i)\\A`?(?:drover[ \\t]*[:,]|@([\\w.-]*\\w)[ \\t]*[:,]?)")
	// bareCommandPattern is a command that lacks its colon.
	bareCommandPattern = lazyregexp.Regexp(`(?i)\Adrover[ \t]+(\w+[.!]?)\z`)
	courtesyPattern    = lazyregexp.Regexp(`(?i)\A(?:(?:lgtm|looks (?:good|great|fine)(?: to me)?|thanks?(?: you| a lot)?|thx|nice(?: work| one)?|(?:great|good) (?:job|work)|great|perfect|approved|ship it|\+1|:(?:\+1|tada|rocket|heart|shipit):|[👍🎉🚀❤✅🙏👏])[\s.,!\x{FE0F}\x{1F3FB}-\x{1F3FF}]*)+\z`)
	objectionPattern   = lazyregexp.Regexp(`(?i)\b(?:wait|hold|block(?:s|ed|er|ing)?|breaks?|broken|revert|stop|wrong|unsafe|regression|not (?:yet|ready)|(?:must|should|do) ?n[o'’]t|don['’]t|can['’]?t (?:go|land|ship))\b`)
	// banMarkerPattern matches a tag such as those in titles.
	banMarkerPattern = lazyregexp.Regexp(`(?m)\bDO[ _-]NOT[ _-]MERGE\b|\bDNM\b`)
	// holdCommandPattern matches Prow's command, and captures its argument.
	holdCommandPattern = lazyregexp.Regexp(`(?im)^/hold\b[ \t]*(\w*)`)
	// Group 1 is the command, and group 2 the rest of the line. "stop using X" does not match.
	commandPattern = lazyregexp.Regexp("(?i)\\A[ \\t]*(?:please )?`?(stop|pause|cancel|abort|resume|continue|merge)`?(?: (?:it|this|now|please))*[ \\t]*(?:[.!,;:–—-]+[ \\t]*(.*?))?`?[ \\t]*(?:\\n|\\z)")
	mentionPattern = lazyregexp.Regexp(`(?:^|[^\w/@.])@([\w][\w./-]*)`)
	// leadingMentionPattern matches a mention at the start of a comment, after an optional greeting.
	leadingMentionPattern = lazyregexp.Regexp(`(?i)\A(?:(?:hey|hi|hello|thanks|thank you|ping|cc|fyi|r\?)[ \t,:!]*)?@\w`)
	// botCommandPattern matches a command line for another bot. An unknown slash command matches only without plain-word
	// arguments, since "/tmp is wrong" is feedback.
	botCommandPattern = lazyregexp.Regexp(`(?i)\A(?:/(?:approve|area|assign|azp|backport|benchmark|build|cc|cherry-?pick|close|deploy|describe|gemini|hold|improve|kind|label|` +
		`lgtm|milestone|override|pipeline|priority|rebase|release-note|remove-[\w-]+|reopen|rerun|retest|retitle|review|run|sig|test|triage|un(?:assign|cc|hold))(?:[ \t].*)?` +
		`|/[a-z][\w-]*(?:[ \t]+[@-]\S+)*|bors (?:r[+=-]|try|merge|retry|cancel|ping).*|atlantis (?:plan|apply|unlock).*|(?:jenkins,? )?(?:re)?test this,? please\.?|ok to test\.?|recheck)\z`)
	// mergeVetoPattern matches a request not to merge. The phrase must be followed by the end of a clause, a time
	// expression or a term for the pull request, since "do not merge adjacent cells" is about code.
	mergeVetoPattern = lazyregexp.Regexp(`(?im)\b(?:(?:do[ -]?not|don['’]?t|must not|should not|shouldn['’]t|let['’]?s not|not to)[ -](?:be )?merged?|hold off (?:on )?merging)` +
		`(?:\s+(?:this|it))?(?:[ \t*_]*(?:$|[.!,;:)\]–—-])|[\s*_]+(?:yet|until|till|before|please|for now|now|today|without|as is|PR|MR|pull request|the (?:PR|MR|pull request))\b)`)
)

// Classify classifies body, the visible text of a comment. login is drover's login on the forge, or "".
func Classify(body, login string) Classification {
	text := removeQuotes(body)
	if bare := bareCommandPattern().FindStringSubmatch(text); bare != nil {
		text = "drover: " + bare[1]
	}
	prose := codePattern().ReplaceAllString(text, "")
	class := Classification{ForbidsMerge: mergeVetoPattern().MatchString(prose) || banMarkerPattern().MatchString(prose), Objects: objectionPattern().MatchString(prose)}
	if hold := holdCommandPattern().FindStringSubmatch(prose); hold != nil && !strings.EqualFold(hold[1], "cancel") {
		class.ForbidsMerge = true
	}
	switch prefix := droverPrefixPattern().FindStringSubmatch(text); {
	case prefix != nil && (prefix[1] == "" || isDrover(prefix[1], login)):
		class.Command, class.Audience = parseCommand(text[len(prefix[0]):])
	case hasOnlyBotCommands(text), class.ForbidsMerge && !strings.ContainsFunc(mergeVetoPattern().ReplaceAllString(text, ""), unicode.IsLetter):
		class.Audience = AudienceNone
	case courtesyPattern().MatchString(text):
		class.Audience = AudienceCourtesy
	case slices.ContainsFunc(ListMentions(text), func(name string) bool { return isDrover(name, login) }):
		class.Audience = AudienceDrover
	case leadingMentionPattern().MatchString(text):
		class.Audience = AudienceOthers
	default:
		class.Audience = AudienceAny
	}
	return class
}

// IsQuestion reports whether body, apart from what it quotes, asks something.
func IsQuestion(body string) bool {
	return strings.Contains(codePattern().ReplaceAllString(removeQuotes(body), ""), "?")
}

// removeQuotes removes the quoted lines from body. If body has only quoted lines, it is returned with the quotes.
func removeQuotes(body string) string {
	if text := strings.TrimSpace(quotedLinePattern().ReplaceAllString(body, "")); text != "" {
		return text
	}
	return strings.TrimSpace(body)
}

// parseCommand reads the text after "drover:". Any text besides the command is feedback.
func parseCommand(text string) (Command, Audience) {
	match := commandPattern().FindStringSubmatch(text)
	if match == nil {
		return "", AudienceDrover
	}
	command, rest := Command(strings.ToLower(match[1])), strings.Trim(match[2]+text[len(match[0]):], " \t\n.!")
	command = cmp.Or(commandSynonyms[command], command)
	switch {
	case rest == "" || strings.EqualFold(rest, "please") || strings.EqualFold(rest, "thanks"):
		return command, AudienceNone
	case command == Merge: // the rest may be a condition, as in "merge, but not before Friday"
		return "", AudienceDrover
	}
	return command, AudienceDrover
}

func hasOnlyBotCommands(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && !botCommandPattern().MatchString(line) {
			return false
		}
	}
	return true
}

// ListMentions returns the logins that text mentions outside code.
func ListMentions(text string) (logins []string) {
	for _, match := range mentionPattern().FindAllStringSubmatch(codePattern().ReplaceAllString(text, ""), -1) {
		logins = append(logins, strings.TrimRight(match[1], ".-"))
	}
	return logins
}

// isDrover reports whether the mentioned name refers to drover. A GitHub App is mentioned without the "[bot]" suffix
// of its login.
func isDrover(name, login string) bool {
	return strings.EqualFold(name, "drover") || strings.EqualFold(name, strings.TrimSuffix(login, "[bot]"))
}
