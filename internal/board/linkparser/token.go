package linkparser

import (
	"slices"
	"strings"
)

type tokenKind uint8

const (
	tokenWord        tokenKind = iota + 1 // a word, a keyword phrase, a code span, or a URL that is not an issue
	tokenReference                        // a reference to an issue
	tokenPunctuation                      // significant punctuation; emoji and other symbols are dropped
)

// A token is one unit of a line. The zero token represents a position before the start or after the end.
type token struct {
	text        string // in lower case; for a phrase, its first word
	ref         Ref
	start       int // byte offset in the line's text
	class       wordClass
	kind        tokenKind
	keywordKind keywordKind
}

func (t token) hasClass(c wordClass) bool { return t.class&c != 0 }

func (t token) isPunctuation(set string) bool {
	return t.kind == tokenPunctuation && strings.Contains(set, t.text)
}

func (t token) isNumber() bool { return t.kind == tokenWord && isDigit(t.text[0]) }

type tokens []token

func (ts tokens) at(i int) token {
	if i < 0 || i >= len(ts) {
		return token{}
	}
	return ts[i]
}

func (ts tokens) hasClass(c wordClass) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.hasClass(c) })
}

func (ts tokens) hasRef() bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.kind == tokenReference })
}

// skipMatching returns the first index from i whose token is neither of class c nor punctuation in marks. It advances
// by at most maxLookahead tokens.
func (ts tokens) skipMatching(i int, c wordClass, marks string) int {
	for limit := i + maxLookahead; i < limit && (ts.at(i).hasClass(c) || ts.at(i).isPunctuation(marks)); {
		i++
	}
	return i
}

func (ts tokens) hasWord(w string) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.text == w })
}

func (ts tokens) hasKeyword(c keywordKind) bool {
	return slices.ContainsFunc(ts, func(t token) bool { return t.keywordKind == c })
}

// lookahead returns the first maxLookahead tokens of ts.
func (ts tokens) lookahead() tokens { return ts[:min(len(ts), maxLookahead)] }

// firstNonFiller returns the first token that is not of classFiller.
func (ts tokens) firstNonFiller() token { return ts.at(ts.skipMatching(0, classFiller, "")) }
