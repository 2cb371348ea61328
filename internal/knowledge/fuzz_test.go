package knowledge

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/textutil"
)

func FuzzParse(f *testing.F) {
	f.Add("---\nScope: always\nglobs: *.{ts,tsx}, a/**\ntags: &t [a, b]\nareas: *t\nx: {<<: {y: !!str 1}}\nfiles:\n  - |\n    a\n...\nBody\n")
	f.Add("---\ntags: ! # a\n---")
	f.Add("---\nglobs: a" + strings.Repeat("{,}", 60) + "x\n---")
	f.Fuzz(func(t *testing.T, text string) {
		text = textutil.StripInvisible(text)
		page, err := ParseRule("a.md", text)
		if !strings.HasSuffix(text, page.Body) || err != nil && !strings.HasPrefix(err.Error(), "a.md: ") {
			t.Errorf("got %+v, %v", page, err)
		}
		FindMatching([]Page{page}, Subject{Title: "a", Files: []string{"a/b.ts"}})
		windows, _ := ParseRule("a.md", textutil.Decode([]byte("\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))))
		for _, list := range [][]string{page.Topics, page.Globs, windows.Topics, windows.Globs} {
			slices.Sort(list)
		}
		if !reflect.DeepEqual(page, windows) {
			t.Errorf("got %+v with LF and %+v with a BOM and CRLF, expected equal pages", page, windows)
		}
	})
}

func FuzzLearning_RoundTrips(f *testing.F) {
	for _, seed := range []string{"app/[id]/page.tsx", "a, b", "*x", "a: #b", "null", "? a", "1e3"} {
		f.Add(seed, "---\nscope: always\n---")
	}
	f.Fuzz(func(t *testing.T, file, body string) {
		if file = textutil.TruncateLine(file, 200); file == "" {
			return
		}
		text, err := FormatLearning("7", Subject{Areas: []string{file}, Files: []string{file, "a"}}, body)
		page, readErr := ParseLearning(LearningsDir+"/a.md", text)
		expected := Page{Path: page.Path, Body: "\n" + body + "\n", Topics: []string{file}, Globs: []string{file, "a"}}
		if err != nil || readErr != nil || !reflect.DeepEqual(page, expected) {
			t.Errorf("%q: got %+v (%v, %v)", text, page, err, readErr)
		}
	})
}
