package secret

import (
	"path"
	"regexp"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

const (
	urlPasswordRule = "url-password"
	// urlDelimiters are the characters that end a URL in source code or prose, as the body of a character class.
	urlDelimiters = `\s"'\\\x60\x00-\x1f\x{FFFD}`
	hostPattern   = `(?P<host>\[[0-9a-fA-F:]+\]|[\w.${}<>%-]+)`
	// placeholderWords are what documentation writes in place of a password.
	placeholderWords = `pass(?:word|wd|phrase)?|pwd?|secret|token|key|credentials?|my|your|the|some|a|db|database|api|access|personal|user(?:name)?|` +
		`here|change|me|replace|example|sample|test(?:ing)?|fake|dummy|placeholder|redacted|masked|hidden|foo|bar|baz|x+|oauth|basic|proxy|wrong`
	// defaultWords are the default passwords of development services.
	defaultWords = `postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|redis|rabbit(?:mq)?|minio|elastic|root|admin|guest|app|dev(?:elopment)?|local|docker|ci|demo|123\d*`
)

var (
	urlPatterns = []func() *regexp.Regexp{
		lazyregexp.Regexp(`:(?:\\?/){2}(?P<user>[^:/?#\[,` + urlDelimiters + `]*):(?P<password>[^/` + urlDelimiters + `]+)@` + hostPattern),
		// A base64 password, whose slashes should have been percent-encoded.
		lazyregexp.Regexp(`://(?P<user>[\w.-]*):(?P<password>[A-Za-z0-9+][A-Za-z0-9+/]{14,}[A-Za-z0-9+=]=?)@` + hostPattern),
		// A query parameter, as in JDBC.
		lazyregexp.Regexp(`://` + hostPattern + `[^` + urlDelimiters + `]*?[?&;](?i:password|passwd|pwd)=(?P<password>[^&;#,)` + urlDelimiters + `]+)`),
	}
	// portPrefix matches a "password" that is the port and path of a URL with an @ further on.
	portPrefix = lazyregexp.Regexp(`^\d{2,5}[/?#,]`)
	// templatePattern matches variable references, format verbs and masks.
	templatePattern    = lazyregexp.Regexp(`\$[({]|\{.*\}|<.*>|^\[.*\]$|^\(.*\)$|^[$:][A-Za-z_]+\d?$|^\$[A-Z\d_]+$|^%(?:\(\w+\))?[svq]$|^%\w+%$|^__\w+__$|^[*.…•]+$|^[{<]`)
	placeholderPattern = lazyregexp.Regexp(`(?i)^(?:.{1,2}|(?:(?:` + placeholderWords + `)[-_]?)+)$`)
	localDefault       = lazyregexp.Regexp(`(?i)^(?:(?:` + placeholderWords + `|` + defaultWords + `)[-_]?)+$`)
	localHost          = lazyregexp.Regexp(`(?i)^(?:localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\]|host\.docker\.internal)$`)
	exampleHost        = lazyregexp.Regexp(`^(?:www\.)?example\.(?:com|org|net)$`)
	shortWord          = lazyregexp.Regexp(`^[a-z]{1,5}$`)
	dotenvTemplate     = lazyregexp.Regexp(`(?i)example|sample|template|dist|default|test`)
)

// urlCredentials is the part of a URL that decides whether its password is a secret.
type urlCredentials struct{ user, password, host string }

// findURLPasswords returns the passwords of the URLs in text, which is the content of file.
func findURLPasswords(file, text string) []Match {
	var matches []Match
	for _, compile := range urlPatterns {
		pattern := compile()
		line, counted := 1, 0
		for _, indexes := range pattern.FindAllStringSubmatchIndex(text, -1) {
			expand := func(group string) string { return string(pattern.ExpandString(nil, group, text, indexes)) }
			if c := (urlCredentials{expand("$user"), expand("$password"), expand("$host")}); c.isSecret(file) {
				line, counted = line+strings.Count(text[counted:indexes[0]], "\n"), indexes[0]
				matches = append(matches, Match{Rule: urlPasswordRule, Value: c.password, Line: line})
			}
		}
	}
	return matches
}

func (c urlCredentials) isSecret(file string) bool {
	isImageDigest := c.host == "sha256"
	if isImageDigest || portPrefix().MatchString(c.password) || templatePattern().MatchString(c.password) {
		return false
	}
	isDefault := c.password == c.user || localDefault().MatchString(c.password) || placeholderPattern().MatchString(c.password)
	switch {
	case localHost().MatchString(c.host):
		return !isDefault
	case placeholderPattern().MatchString(c.password):
		return isLiveDotenv(file)
	}
	if exampleHost().MatchString(c.host) && shortWord().MatchString(c.password) {
		return false
	}
	isContainerName := !strings.Contains(c.host, ".")
	return !isDefault || !isContainerName
}

// isLiveDotenv reports whether file is a dotenv file that programs load. Its values are in use, however weak.
func isLiveDotenv(file string) bool {
	name := path.Base(file)
	return (strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env")) && !dotenvTemplate().MatchString(name)
}
