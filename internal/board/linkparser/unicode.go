package linkparser

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// narrowText replaces full-width characters and ideographic punctuation with ASCII. It runs after Markdown is parsed,
// because these characters are not Markdown syntax.
func narrowText(text string) string {
	if isASCII(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r >= '！' && r <= '～' && r != '｀':
			return r - '！' + '!'
		case r == '、':
			return ','
		case unicode.Is(unicode.Zs, r):
			return ' '
		}
		return r
	}, strings.ReplaceAll(text, "。", ". "))
}

// foldWord returns word in lower case and without accents, as the vocabulary is indexed.
func foldWord(word string) string {
	if isASCII(word) {
		return word
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if r >= '\u0300' && r <= '\u036f' {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(word)))
}

// isCJK reports whether r is in a script that people write next to Latin words and digits without a space.
func isCJK(r rune) bool {
	return r >= '\u1100' && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}

// hasNonASCIIText reports whether s has a letter, an accent or a digit outside ASCII, or a full-width number sign.
func hasNonASCIIText(s string) bool {
	return strings.ContainsFunc(s, func(r rune) bool {
		return r >= utf8.RuneSelf && (isWordRune(r) || unicode.IsDigit(r) || r == '＃')
	})
}

// isWordRune reports whether a rune outside ASCII can be part of a word.
func isWordRune(r rune) bool {
	return unicode.IsLetter(r) && r != 'ℹ' || r >= '\u0300' && r <= '\u036f' || r == '\u3099' || r == '\u309a'
}

// joinPassive rewrites the Chinese passive "被 #12 阻塞" as "被阻塞 #12", which the vocabulary has.
func joinPassive(ts tokens) {
	for i := range ts {
		if ts[i].text != "被" || ts.at(i+1).kind != tokenReference {
			continue
		}
		end := i + 1
		for end < i+maxLookahead && (ts.at(end).kind == tokenReference || vocabulary()[ts.at(end).text].class&classConjunction != 0) {
			end++
		}
		if passive := "被" + ts.at(end).text; len(vocabulary()[passive].phrases) > 0 {
			ts[i].text, ts[end].text = passive, "被"
		}
	}
}
