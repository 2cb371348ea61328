package linkparser

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/markdown"
)

// maxRangeSize is the maximum number of issues that a range such as "#12-#15" expands to.
const maxRangeSize = 20

// tokenize appends the tokens of one line to ts.
func tokenize(ts tokens, text string, repository RepositoryContext) tokens {
	lower := lowerASCII(text)
	for i := 0; i < len(lower); {
		if lower[i] == ' ' {
			i++
			continue
		}
		if n := plainWordLength(lower[i:]); n > 0 {
			ts = append(ts, token{kind: tokenWord, text: lower[i : i+n], start: i})
			i += n
			continue
		}
		t, size := scanToken(lower[i:], repository)
		t.start = i
		i += size
		if t.kind == tokenWord && t.isNumber() && ts.at(len(ts)-1).text == "issue" {
			if ref, ok := newRef("", t.text); ok {
				t.kind, t.ref = tokenReference, ref
			}
		}
		if t.kind == tokenReference {
			ts = expandRange(ts, t, lower)
		}
		if t.kind != 0 {
			ts = append(ts, t)
		}
	}
	joinPassive(ts)
	return classifyTokens(ts)
}

// plainWordLength returns the length of the leading letters of s if a space or the end of s follows them, and otherwise
// 0. It is the fast path for most words.
func plainWordLength(s string) int {
	n := 0
	for n < len(s) && isLetter(s[n]) {
		n++
	}
	if n < len(s) && s[n] != ' ' {
		return 0
	}
	return n
}

// scanToken returns the first token of s and its length. The token's kind is zero if it should be ignored.
func scanToken(s string, repository RepositoryContext) (token, int) {
	if s[0] == '`' {
		if n := strings.IndexByte(s[1:], '`'); n >= 0 {
			return token{kind: tokenWord, text: s[:n+2]}, n + 2
		}
	}
	if n := wordLength(s); n > 0 || s[0] == '#' || s[0] == '!' {
		if size := refLength(s, n); size > 0 {
			if ref, ok := ParseRef(s[:size], repository); ok {
				return token{kind: tokenReference, ref: ref}, size
			}
			return token{kind: tokenWord, text: s[:size], class: classExternalRef}, size
		}
		if strings.HasPrefix(s, "no-") { // "no-op" is not a negation
			n++
		}
		if n > 0 {
			return token{kind: tokenWord, text: foldWord(strings.ReplaceAll(s[:n], "’", "'"))}, n
		}
	}
	r, size := utf8.DecodeRuneInString(s)
	text := ""
	switch {
	case strings.HasPrefix(s, "->") || strings.HasPrefix(s, "=>"):
		text, size = "→", 2
	case strings.ContainsRune(`.,;:!?()|&+/"→`+strikethroughMarker, r):
		text = s[:size]
	case r == '—' || r == '–' || r == '-' && (len(s) == 1 || s[1] == ' '):
		text = "—"
	case r == '·' || r == '•':
		text = "|"
	case r == '“':
		text = `"`
	case r == '：' || r == '=' || r == '】':
		text = ":"
	default:
		return token{}, size
	}
	return token{kind: tokenPunctuation, text: text}, size
}

// wordLength returns the length of the first word of s. "n/a", "v1.2" and "can't" are single words.
func wordLength(s string) int {
	end := 0
	first, _ := utf8.DecodeRuneInString(s)
	for i, r := range s {
		switch {
		case isCJK(r) != isCJK(first) && !unicode.IsMark(r):
			return end
		case r >= 'a' && r <= 'z' || r >= '0' && r <= '9':
			end = i + 1
		case r >= utf8.RuneSelf && isWordRune(r):
			end = i + utf8.RuneLen(r)
		case i == 0 || i != end:
			return end
		case r != '.' && r != '\'' && r != '’' && (r != '/' || i != 1):
			return end
		}
	}
	return end
}

// maxRepoNameBytes bounds the search for the "#" of owner/name#7.
const maxRepoNameBytes = 150

// refLength returns the length of the apparent reference or URL at the start of s, whose first word has n bytes.
func refLength(s string, n int) int {
	if n == len(s) || s[n] == ' ' || !isASCII(s[:n]) {
		return 0
	}
	if isURL(s) {
		if end := strings.IndexAny(s, ` ,;|()[]<>"`); end >= 0 {
			s = s[:end]
		}
		return len(strings.TrimRight(s, ".:!?*_'"))
	}
	if n > 0 && (s[:n] != "gh" || s[n] != '-') {
		for n < min(len(s), maxRepoNameBytes) && (isLetter(s[n]) || isDigit(s[n]) || strings.IndexByte("/._-", s[n]) >= 0) {
			n++
		}
		if n == len(s) || s[n] != '#' || strings.IndexByte("/._-", s[n-1]) >= 0 {
			return 0
		}
		if name := s[:n]; name == "pr" || name == "issue" || strings.HasSuffix(name, "-by") {
			return 0
		}
	}
	end := n + 1
	for end < len(s) && (isDigit(s[end]) || isLetter(s[end])) {
		end++
	}
	if end == n+1 || !isDigit(s[n+1]) {
		return 0
	}
	return end
}

// expandRange appends the issues that lie between the last reference and t, if the two form a range.
func expandRange(ts tokens, t token, lower string) tokens {
	n := len(ts)
	if n > markdown.MaxInlines {
		return ts
	}
	for n > 0 && n > len(ts)-2 && ts[n-1].kind != tokenReference {
		n--
	}
	from := ts.at(n - 1)
	if from.kind != tokenReference || from.ref.Repo != t.ref.Repo || t.ref.Key.Number()-from.ref.Key.Number() >= maxRangeSize {
		return ts
	}
	switch strings.TrimLeft(lower[from.start:t.start], "#0123456789") {
	case "-", "–", "..", " through ":
		ts = ts[:n]
		for n := from.ref.Key.Number() + 1; n < t.ref.Key.Number(); n++ {
			from.ref.Key = issue.FromNumber(n)
			ts = append(ts, from)
		}
	}
	return ts
}

// classifyTokens looks up each word in the vocabulary, and merges each keyword phrase into one token.
func classifyTokens(ts tokens) tokens {
	entries := vocabulary()
	out := ts[:0]
	for i := 0; i < len(ts); i++ {
		t := ts[i]
		e := entries[t.text]
		t.class |= e.class
		if t.text == "part" && ts.at(i+1).isNumber() && ts.at(i+2).text == "of" { // "Part 2 of #5"
			i++
		}
		for _, p := range e.phrases {
			next := ts[i+1 : min(len(ts), i+1+len(p.rest))]
			if slices.EqualFunc(next, p.rest, func(t token, w string) bool { return t.text == w }) {
				t.keywordKind = p.keywordKind
				if len(next) > 0 {
					t.class &= classOutOfScope
				}
				i += len(next)
				break
			}
		}
		out = append(out, t)
	}
	return out
}

// lowerASCII lower-cases only ASCII letters, so unlike strings.ToLower it preserves byte offsets.
func lowerASCII(s string) string {
	var b strings.Builder
	b.Grow(len(s))
	offset := 0
	for i := range len(s) {
		if c := s[i]; c-'A' <= 'Z'-'A' {
			b.WriteString(s[offset:i])
			b.WriteByte(c + 'a' - 'A')
			offset = i + 1
		}
	}
	b.WriteString(s[offset:])
	return b.String()
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isLetter(c byte) bool { return c >= 'a' && c <= 'z' }
