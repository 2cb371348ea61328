package registry

import (
	"net/url"
	"slices"
	"strings"

	"github.com/drover/drover/internal/egress"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/textutil"
)

const (
	httpPort  = 80
	httpsPort = 443
)

// urlParser returns the registry URLs in a file or a program's output.
type urlParser func(text string) []string

var urlPattern = lazyregexp.Regexp(`https?://[^\s"'<>,|)]+`)

// findURLs returns every HTTP URL in text, without user information.
func findURLs(text string) []string {
	return urlPattern().FindAllString(sandbox.RemoveUserInfo(text), -1)
}

// newPatternParser returns a parser for the URLs inside the matches of pattern.
func newPatternParser(pattern string) urlParser {
	compiled := lazyregexp.Regexp(pattern)
	return func(text string) []string { return findURLs(strings.Join(compiled().FindAllString(text, -1), "\n")) }
}

// normalizeText decodes a file, and gives it LF line endings.
func normalizeText(content []byte) string {
	return strings.ReplaceAll(textutil.Decode(content), "\r\n", "\n")
}

// parseURLRules returns one rule for each distinct host and port in urls. A URL cannot give a wildcard.
func parseURLRules(urls []string, publicOnly bool) (rules []egress.Rule) {
	for _, text := range urls {
		parsed, err := url.Parse(text)
		if err != nil {
			continue
		}
		rule, err := egress.ParseRule(parsed.Host)
		if rule.PublicOnly = publicOnly; rule.Port == 0 && parsed.Scheme == "http" {
			rule.Port = httpPort
		} else if rule.Port == 0 {
			rule.Port = httpsPort
		}
		if err == nil && !rule.Wildcard && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}

// listLoopbackPorts returns the ports of the rules whose hosts a run reaches without the proxy.
func listLoopbackPorts(rules []egress.Rule) (ports []int) {
	for _, rule := range rules {
		if slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, rule.Host) {
			ports = append(ports, rule.Port)
		}
	}
	return ports
}
