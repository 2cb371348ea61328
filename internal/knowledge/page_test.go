package knowledge

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/drover/drover/internal/textutil"
)

func TestParse_AcceptsFrontMatterVariants(t *testing.T) {
	for text, always := range map[string]bool{
		"---\nscope: always\n---\nBody":                                         true,
		"\ufeff---\r\nScope: ALWAYS \r\n--- \r\nBody":                           true,
		"\n---\nscope: [\"always\"] # all\nowner: {team: shop}\n...\nBody":      true,
		"---\ndescription:\nglobs: *.ts,**/*.tsx\nalwaysApply: true\n---\nBody": true,
		"---\nglobs:\n  - **/*.ts\nalwaysApply: false\n---\nBody":               false,
		"---\nscope: conditional\n---\nBody":                                    false,
		"---\n---\nBody":                                                        true,
		"Body":                                                                  true,
	} {
		p, err := ParseRule(RulesDir+"/a.md", textutil.StripInvisible(textutil.Decode([]byte(text))))
		if err != nil || p.AlwaysApply != always || p.Body != "Body" {
			t.Errorf("%q: got %+v, %v", text, p, err)
		}
	}
}

func TestParse_InvalidFrontMatterErrorNamesFile(t *testing.T) {
	for text, cause := range map[string]string{
		"---\nscope: [always\n---\nBody": "not YAML",
		"---\nscope:always\n---\nBody":   "not YAML",
		"---\nscope: always\nBody":       "is not terminated",
	} {
		if _, err := ParseRule(RulesDir+"/a.md", text); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "a.md") {
			t.Errorf("%q: got %v", text, err)
		}
	}
}

func TestFindMatching_RanksByPathAreaAndTitle(t *testing.T) {
	pages := []Page{{Path: "empty", Body: "\n", AlwaysApply: true}}
	for name, frontMatterText := range map[string]string{
		"path and area":   "paths: [./web/]\narea: UI",
		"extension":       "globs: *.{ts,tsx}, *.css",
		"title":           "tags: node.js, deploy",
		"any":             "issue: 4",
		"part of word":    "tags: [art]",
		"other directory": "paths: [we, 'api/**']",
	} {
		p, err := ParseLearning(LearningsDir+"/"+name, "---\n"+frontMatterText+"\n---\n"+name)
		if err != nil {
			t.Fatal(err)
		}
		pages = append(pages, p)
	}
	var actual []string
	for _, p := range FindMatching(pages, Subject{Title: "Run the cart on Node.js 24", Areas: []string{"ui"}, Files: []string{"web/cart.tsx"}}) {
		actual = append(actual, p.Body)
	}
	if diff := cmp.Diff([]string{"path and area", "extension", "title", "any"}, actual); diff != "" {
		t.Error(diff)
	}
}

func TestFormatLearning_RoundTripsFilePaths(t *testing.T) {
	files := []string{"app/[id]/page.tsx", "a, b.txt", "{x}.go", "*.go", "# notes", "null", "1.10", "it's: here", "größe.py"}
	const body = "---\nscope: always\n---"
	text, err := FormatLearning("7", Subject{Areas: []string{"ui"}, Files: files}, body)
	if err != nil {
		t.Fatal(err)
	}
	p, err := ParseLearning(LearningsDir+"/a.md", text)
	if diff := cmp.Diff(Page{Path: p.Path, Body: "\n" + body + "\n", Topics: []string{"ui"}, Globs: files}, p); err != nil || diff != "" {
		t.Fatalf("%v\n%s\n%s", err, diff, text)
	}
	for _, file := range append(files, "app") {
		if len(FindMatching([]Page{p}, Subject{Files: []string{file}})) != 1 {
			t.Errorf("it does not match %q", file)
		}
	}
}

func TestIsPage_AcceptsMarkdownExceptReadme(t *testing.T) {
	for file, expected := range map[string]bool{"a.md": true, "A.MD": true, "a.mdc": true, "x/README.md": false, ".gitkeep": false} {
		if IsPage(file) != expected {
			t.Errorf("IsPage(%q) is not %t", file, expected)
		}
	}
}

func TestParseRule_ReadsEachDialect(t *testing.T) {
	for frontMatterText, expected := range map[string]Page{
		"trigger: always_on":           {AlwaysApply: true},
		"description: Money: rounding": {AlwaysApply: true, Description: "Money: rounding"},
		"# note\ndescription: [beta] a,\n  b: c\n\nglobs: [*.ts, \"a/{b,c}/**\"]\nalwaysApply: false": {Description: "[beta] a, b: c", Globs: []string{"*.ts", "a/{b,c}/**"}},
		"trigger: glob\nglobs: {a,b}/**":           {Globs: []string{"{a,b}/**"}},
		"trigger: model_decision\ndescription: A":  {Description: "A"},
		"trigger: manual\nglobs: a/**":             {Globs: []string{"a/**"}, IsManual: true},
		"scope: \"**/*.go,docs/**\"":               {Globs: []string{"**/*.go", "docs/**"}},
		"applyTo: '**'":                            {AlwaysApply: true, Globs: []string{"**"}},
		"description:\nglobs:\nalwaysApply: false": {IsManual: true},
	} {
		expected.Path, expected.Body = "a.md", "Body"
		actual, err := ParseRule("a.md", "---\n"+frontMatterText+"\n---\nBody")
		if diff := cmp.Diff(expected, actual); err != nil || diff != "" {
			t.Errorf("%q: got the error %v and the difference (-expected +got):\n%s", frontMatterText, err, diff)
		}
	}
}
