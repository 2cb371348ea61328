package codex

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/exitreason"
	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/lazyregexp"
)

var (
	statusPattern  = lazyregexp.Regexp(`^(?:unexpected status|exceeded retry limit, last status:) (\d+)`)
	outagePatterns = map[agent.OutageKind]func() *regexp.Regexp{
		agent.UsageLimit: lazyregexp.Regexp(`^(You.ve hit your usage limit|You hit your spend cap|Your workspace is out of credits|Quota exceeded|rate limit exceeded|` +
			`Your API (key|project|organization) has reached its spend limit|You.ve reached your spend limit)`),
		agent.Auth: lazyregexp.Regexp(`^(Your access token could not be refreshed|To use Codex with your ChatGPT plan|` +
			`Amazon Bedrock rejected the request because its AWS signature has expired)`),
		agent.Unavailable: lazyregexp.Regexp(`^(We.re currently experiencing high demand|Selected model is at capacity|` +
			`Policy-restricted capacity is unavailable|Flex capacity unavailable|Access blocked by Cloudflare|` +
			`Connection failed|Error while reading the server response|request timed out|stream disconnected before completion)`),
	}
)

// parseOutage classifies the message of a turn.failed event, which has no error code. It returns nil for a
// non-transient error. Only the prefix is matched, because Codex generates the prefix while the rest may quote a
// server or the model.
func parseOutage(message string, now time.Time) *agent.Outage {
	// Codex compacts a long conversation with a separate request, whose errors have this prefix.
	kind := classifyOutage(strings.TrimPrefix(message, "Error running remote compact task: "))
	if kind == "" {
		return nil
	}
	o := &agent.Outage{Kind: kind, Detail: jsonl.TruncateMessage(message)}
	if kind == agent.UsageLimit {
		o.RetryAfter = parseResetDelay(message, now)
	}
	return o
}

func classifyOutage(message string) agent.OutageKind {
	if match := statusPattern().FindStringSubmatch(message); match != nil {
		status, _ := strconv.Atoi(match[1]) // an overflowing number matches no status
		return exitreason.ClassifyStatus(status)
	}
	// An incomplete response, such as one stopped by a content filter, would recur on retry.
	if strings.HasPrefix(message, "stream disconnected before completion: Incomplete response") {
		return ""
	}
	for kind, pattern := range outagePatterns {
		if pattern().MatchString(message) {
			return kind
		}
	}
	return ""
}

// parseResetDelay parses "try again at 7:24 PM." or "… at Jan 3rd, 2027 7:24 PM." as local time. It returns 0 if
// message has no such time or the time has passed.
func parseResetDelay(message string, now time.Time) time.Duration {
	match := regexp.MustCompile(`[Tt]ry again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)\.$`).FindStringSubmatch(message)
	if match == nil {
		return 0
	}
	const dayLayout = "Jan 2, 2006"
	day := match[1] + match[2]
	if day == "" {
		day = now.Format(dayLayout)
	}
	resetAt, err := time.ParseInLocation(dayLayout+" 3:04 PM", day+" "+match[3], now.Location())
	if err != nil {
		return 0
	}
	// The message truncates the seconds, so round up.
	return max(resetAt.Add(time.Minute).Sub(now), 0)
}
