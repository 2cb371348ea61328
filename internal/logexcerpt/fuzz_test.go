package logexcerpt

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzLog_ExcerptIsBoundedForAnyChunking(f *testing.F) {
	f.Add("ok a\r\n\x1b[31mFAIL é\n\xff", uint8(2))
	f.Fuzz(func(t *testing.T, fragment string, chunk uint8) {
		log := []byte(strings.Repeat(fragment, 1+(40<<10)/(1+len(fragment))))
		var unchunked, chunked Log
		_, _ = unchunked.Write(log)
		for p := range slices.Chunk(log, 1+int(chunk)) {
			_, _ = chunked.Write(p)
		}
		if actual := unchunked.String(); actual != chunked.String() || len(actual) > 64<<10 || !utf8.ValidString(actual) {
			t.Errorf("got %d bytes at once, and %d in pieces", len(actual), len(chunked.String()))
		}
	})
}
