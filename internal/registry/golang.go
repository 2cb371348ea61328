package registry

import (
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// goDownloadURL is where Go's default module proxy redirects requests for large modules.
const goDownloadURL = "https://storage.googleapis.com"

var golang = ecosystem{
	manifests:  []string{"go.mod", "go.work"},
	programs:   []string{"go"},
	query:      "go env GOPROXY GOSUMDB && GOPROXY= go env GOPROXY",
	parseQuery: parseGoEnv,
	variables:  lazyregexp.Regexp(`^GO(PROXY|SUMDB)$`),
}

// parseGoEnv reads three lines: GOPROXY, GOSUMDB, and the default of GOPROXY.
func parseGoEnv(output string) []string {
	lines := strings.Split(output, "\n")
	if len(lines) < 3 {
		return nil
	}
	urls := parseGoProxies(lines[0])
	if defaults := parseGoProxies(lines[2]); len(defaults) > 0 && strings.Contains(lines[0], defaults[0]) {
		urls = append(urls, goDownloadURL)
	}
	// GOSUMDB is "off", "name", "name+key" or "name+key URL".
	switch fields := strings.Fields(lines[1]); {
	case len(fields) > 1:
		urls = append(urls, fields[1])
	case len(fields) == 1 && fields[0] != "off":
		name, _, _ := strings.Cut(fields[0], "+")
		urls = append(urls, "https://"+name)
	}
	return urls
}

// parseGoProxies reads a GOPROXY list, in which an entry with no scheme is an HTTPS URL.
func parseGoProxies(list string) (urls []string) {
	for entry := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '|' }) {
		if entry = strings.TrimSpace(entry); !strings.Contains(entry, "://") && strings.ContainsAny(entry, ".:") {
			entry = "https://" + entry
		}
		urls = append(urls, findURLs(entry)...)
	}
	return urls
}
