package sanitize

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/testenv"
)

var filter = NewFilter(secret.NewFinder("open-sesame"))

func TestSanitizeBody_NeutralizesTriggersInvisibly(t *testing.T) {
	// ^ represents wordJoiner.
	for _, expected := range []string{
		"Ask @^ann, (@^acme/team) and 日本@^bob", "@@^ann", "@^**ann**",
		"C^loses #1", "f^ixed: acme/shop#2", "R^ESOLVES GH-3", "I^mplements issue #4", "r^eopens !5", "F^ix (#6)",
		"**f^ixes** #1", "f^<b>ix</b>es #1", "[f^ixes](x) #1", "f^ix<f^ix #1>#2",
		"f^ixes https://a.example/issues/1,c^loses:https://a.example/issues/2",
		"a\n/^close\n  /^merge", "> d^rover: approve", "<^!-- drover:00 -->", "<^!channel>", "&^#64;ann",
		"[^skip ci]", "[^skip azp]", "[^azurepipelines skip]", "***NO_^CI***", "skip-^checks: true",
		"Route a placeholder with suffix (#1188)", "pre-f^ix #1",
		"Mail ann@example.com about #7 and a/b. It fixes the cart, costs 2 @ $3, and is <b>done</b>.",
	} {
		text := strings.ReplaceAll(expected, "^", "")
		if actual := strings.ReplaceAll(filter.SanitizeBody(text).String(), wordJoiner, "^"); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
}

func TestSanitizeTitle_ReturnsOneRedactedLine(t *testing.T) {
	if actual := filter.SanitizeTitle("Say\nopen-sesame\x1b[0m to\u200b @ann").String(); actual != "Say [redacted] to @"+wordJoiner+"ann" {
		t.Errorf("got %q", actual)
	}
}

func TestSanitizeBody_NeutralizesQuotedMarkersAndKeywords(t *testing.T) {
	own := JoinParagraphs(JoinLines(FormatClosesLine("1"), Text{}, FormatRelatesToLine("2")), NewMarker("a -->")).String()
	if own != "Closes #1\nRelates to #2\n\n<!-- drover:61202d2d3e -->" || !HasMarker(own) {
		t.Errorf("got %q", own)
	}
	if quoted := filter.SanitizeBody(own).String(); HasMarker(quoted) || forgeTriggerPattern.MatchString(quoted) {
		t.Errorf("quoted text: got %q, expected no marker or trigger", quoted)
	}
}

// forgeTriggerPattern matches text that a forge acts on. It is independent of the filter's own patterns.
var forgeTriggerPattern = regexp.MustCompile(`(?im)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s*(?:(?:\w+/\w+)?#\d|https://\S+/issues/\d)|\B@[a-z]`)

var (
	// commandPattern is matched against the raw text only.
	commandPattern    = regexp.MustCompile(`(?im)^ *(?:/[a-z]|drover:)|<!--|\[skip ci]`)
	decorationPattern = regexp.MustCompile("[*`]|</?b>")
)

func TestFilter_RandomInputContainsNoTriggers(t *testing.T) {
	testenv.SkipIfShort(t)
	fragments := []string{
		"fix", "Fi", "x", "es", "close", "d", "RESOLVES", "#", "#1", "2", "a/b", "https://x/issues/3", "@", "ann", "é", "/", "drover", ":", "<", "!--",
		"[skip", " ci]", " ", " ", "\n", "\r", "*", "`", "<b>", "</b>", "\u200b", wordJoiner, "\x1b[0m", "open", "-sesame",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		var text strings.Builder
		for range 1 + random.IntN(12) {
			text.WriteString(fragments[random.IntN(len(fragments))])
		}
		for _, actual := range []string{filter.SanitizeBody(text.String()).String(), filter.SanitizeTitle(text.String()).String()} {
			if forgeTriggerPattern.MatchString(actual) || forgeTriggerPattern.MatchString(decorationPattern.ReplaceAllString(actual, "")) || commandPattern.MatchString(actual) || strings.Contains(actual, "open-sesame") {
				t.Fatalf("%q: got %q", text.String(), actual)
			}
		}
	}
}

// pathologicalFragments cause quadratic matching time in a naive pattern when repeated.
var pathologicalFragments = []string{"@a ", "@", "@<@>", "*", "fix", "fix#1", "fix:http://fix#1", "fix<", "fix](", "f<fix#1>", "<!", "\n/a", "fix" + strings.Repeat(" ", 99)}

func TestFilter_PathologicalInputStaysWithinLimits(t *testing.T) {
	testenv.SkipIfShort(t)
	for _, fragment := range pathologicalFragments {
		text := strings.Repeat(fragment, maxBodyLength/len(fragment))
		body, title := filter.SanitizeBody(text).String(), filter.SanitizeTitle(text[:1000]).String()
		if b, l := utf8.RuneCountInString(body), utf8.RuneCountInString(title); b > 62_000 || l > 255 || forgeTriggerPattern.MatchString(body) {
			t.Errorf("%q: got a body of %d and a title of %d characters, with the trigger %q", fragment, b, l, forgeTriggerPattern.FindString(body))
		}
	}
}

// BenchmarkNeutralizeTriggers_PathologicalInput shows linear time if the throughput is equal at both sizes.
func BenchmarkNeutralizeTriggers_PathologicalInput(b *testing.B) {
	for _, fragment := range pathologicalFragments {
		for name, size := range map[string]int{"15KB": 15_000, "60KB": 60_000} {
			b.Run(strings.TrimSpace(fragment)+" "+name, func(b *testing.B) {
				text := strings.Repeat(fragment, size/len(fragment))
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					neutralizeTriggers(text)
				}
			})
		}
	}
}
