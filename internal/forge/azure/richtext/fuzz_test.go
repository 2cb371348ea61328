package richtext_test

import (
	"strings"
	"testing"
	"unicode"

	"github.com/drover/drover/internal/forge/azure/richtext"
	"github.com/drover/drover/internal/textutil"
)

func extractWords(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
}

func FuzzToHTML_PreservesWordsAndEscapesScripts(f *testing.F) {
	f.Add("## A\n\n- [ ] **b** <script>c</script>\n  1. `d`\n\n| e | f |\n|---|---|\n| [g](javascript:h) | &lt; |\n\n```go\ni\n```")
	f.Fuzz(func(t *testing.T, markdown string) {
		markdown = textutil.StripInvisible(markdown)
		written := richtext.ToHTML(markdown, "", repoURL)
		if read := richtext.ToMarkdown(written); extractWords(read) != extractWords(markdown) {
			t.Errorf("%q reads back as %q", written, read)
		}
		if strings.Contains(written, "<script") || strings.Contains(written, `href="javascript:`) {
			t.Errorf("%q would run", written)
		}
	})
}

func FuzzEdit_PreservesWordsOfStoredHTML(f *testing.F) {
	f.Add(`<div>a<br></div><div><br></div><ul><li><b>b</b></li></ul><table><tr><td colspan=2>c</td></tr></table><pre>d</pre><p hidden>e</p>`)
	f.Fuzz(func(t *testing.T, stored string) {
		stored = textutil.StripInvisible(stored)
		markdown := richtext.ToMarkdown(stored) + "\n\nmore"
		if read := richtext.ToMarkdown(richtext.ToHTML(markdown, stored, repoURL)); extractWords(read) != extractWords(markdown) {
			t.Errorf("%q becomes %q", markdown, read)
		}
	})
}
