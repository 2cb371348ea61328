package linkparser_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"

	"github.com/drover/drover/internal/board/linkparser"
)

var testRepository = linkparser.RepositoryContext{Repo: "acme/shop", URL: "https://github.com/acme/shop"}

type sample struct{ expected, body string }

func loadSamples(t testing.TB) []sample {
	t.Helper()
	var all []sample
	for _, path := range []string{"testdata/bodies.txt", "testdata/translated.txt"} {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, entry := range strings.Split(string(data), "\n=== ")[1:] {
			expected, body, _ := strings.Cut(entry, "\n")
			all = append(all, sample{joinSorted(strings.Split(expected, "; ")), body})
		}
	}
	return all
}

func joinSorted(parts []string) string {
	slices.Sort(parts)
	return strings.Join(parts, "; ")
}

// formatLinks formats l in the notation of testdata/bodies.txt.
func formatLinks(l linkparser.Links) string {
	var parts []string
	list := func(name string, refs []linkparser.Ref) {
		for _, r := range refs {
			name += fmt.Sprintf(" %s#%s", r.Repo, r.Key)
		}
		if len(refs) > 0 {
			parts = append(parts, name)
		}
	}
	list("blockers", l.Blockers)
	list("after", l.RecommendedAfter)
	for child := range l.ChildBlockers {
		list(fmt.Sprint(child, " waits"), l.ChildBlockers[child])
	}
	if l.UnclearBlocker != "" {
		parts = append(parts, "unclear")
	}
	if l.Parent != "" {
		parts = append(parts, fmt.Sprint("parent ", l.Parent))
	}
	if len(l.Children) > 0 {
		parts = append(parts, "children "+strings.Trim(fmt.Sprint(l.Children), "[]"))
	}
	if parts == nil {
		return "nothing"
	}
	return joinSorted(parts)
}

func TestParse_MatchesSamples(t *testing.T) {
	for _, s := range loadSamples(t) {
		for _, body := range []string{s.body, "\uFEFF" + strings.ReplaceAll(s.body, "\n", "\r\n"), strings.ToUpper(s.body), strings.ToLower(s.body), norm.NFD.String(s.body)} {
			if actual := formatLinks(linkparser.Parse(body, testRepository)); actual != s.expected {
				t.Errorf("%q\n     got: %s\nexpected: %s", body, actual, s.expected)
				break
			}
		}
	}
}

func TestParse_UnclearBlockerQuotesBody(t *testing.T) {
	for body, expected := range map[string]string{
		"## Blockers\n- Sign-off from **Legal**":    "Sign-off from Legal",
		"Blocked by: the `auth` rewrite":            "Blocked by: the `auth` rewrite",
		"## Blockers\n" + strings.Repeat("é", 1000): strings.Repeat("é", 159) + "…",
	} {
		if actual := linkparser.Parse(body, testRepository).UnclearBlocker; actual != expected {
			t.Errorf("Parse(%q).UnclearBlocker = %q, expected %q", body, actual, expected)
		}
	}
}

func TestParseRef_AcceptsNumbersAndIssueURLs(t *testing.T) {
	gitea := linkparser.RepositoryContext{Repo: "acme/shop", URL: "http://git.test:3000/forge/acme/shop/"}
	gitlab := linkparser.RepositoryContext{Repo: "acme/web/shop", URL: "https://gitlab.com/acme/web/shop"}
	azure := linkparser.RepositoryContext{Repo: "acme/web/shop", URL: "https://dev.azure.com/acme/web/_git/shop"}
	for _, c := range []struct {
		repository   linkparser.RepositoryContext
		in, expected string
	}{
		{testRepository, "7", "#7"},
		{testRepository, " #7 ", "#7"},
		{testRepository, "GH-7", "#7"},
		{testRepository, "Acme/Shop#7", "#7"},
		{testRepository, "acme/API#7", "acme/api#7"},
		{testRepository, "HTTPS://WWW.GitHub.com/ACME/shop/Issues/7/?x=1#issuecomment-9", "#7"},
		{testRepository, "https://github.com/acme/api/pull/7/files", "acme/api#7"},
		{testRepository, "https://git.test/acme/shop/issues/7", "git.test/acme/shop#7"},
		{testRepository, "https://github.com@git.test/acme/shop/issues/7", "git.test/acme/shop#7"},
		{testRepository, "https://github.com.git.test/acme/shop/issues/7", "github.com.git.test/acme/shop#7"},
		{gitea, "http://git.test:3000/forge/acme/shop/pulls/7", "#7"},
		{gitea, "http://git.test:3001/forge/acme/shop/pulls/7", "git.test:3001/forge/acme/shop#7"},
		{gitlab, "https://gitlab.com/acme/web/shop/-/work_items/7", "#7"},
		{gitlab, "https://gitlab.com/acme/web/shop/-/merge_requests/7", ""},
		{azure, "https://dev.azure.com/acme/web/_workitems/edit/7", "#7"},
		{azure, "https://dev.azure.com/acme/web/_boards/board/t/Web%20Team/Stories/?workitem=7", "#7"},
		{linkparser.RepositoryContext{}, "https://github.com/acme/shop/issues/7", "github.com/acme/shop#7"},
		{testRepository, "https://acme/shop/issues/7", ""},
		{testRepository, "https://github.com/acme/shop/commit/7", ""},
		{testRepository, "", ""},
		{testRepository, "#0", ""},
		{testRepository, "-7", ""},
		{testRepository, "+7", ""},
		{testRepository, "#7a", ""},
		{testRepository, "#7 #8", ""},
		{testRepository, "../x#7", ""},
		{testRepository, "#99999999999999999999", ""},
	} {
		actual := ""
		if r, ok := linkparser.ParseRef(c.in, c.repository); ok {
			actual = fmt.Sprintf("%s#%s", r.Repo, r.Key)
		}
		if actual != c.expected {
			t.Errorf("ParseRef(%q) = %q, expected %q", c.in, actual, c.expected)
		}
	}
}

func TestStripHidden_RemovesCommentsAndUnusedDefinitions(t *testing.T) {
	const same = "="
	for body, expected := range map[string]string{
		"a <!-- x --> b":                            "a  b",
		"a <!-- x\r\ny --> b":                       "a  b",
		"a\n\n<!--\nx\n\n```\ny\n```\n-->\nb":       "a\n\n\nb",
		"a\n\n<!-- x\n\ny":                          "a\n\n",
		"a <!-- x\n\nb":                             "a \n\nb",
		"a <!-- x `code`":                           "a `code`",
		"<div>\n<!-- x -->a<!-- y -->\n</div>":      "<div>\na\n</div>",
		"> <!-- x\n> y -->\n> a":                    "> \n> a",
		"| a |\n|---|\n| b <!-- x --> |":            "| a |\n|---|\n| b  |",
		"<!-->a":                                    "a",
		"a <?x y?> b":                               "a  b",
		"a\n\n[//]: # (x)\n[y]: <> 'z'\nb":          "a\n\n\n\nb",
		"- [//]: # (x\n  y)":                        "- ",
		"[a][B]\n\n[b]: /one\n[b]: /two 'x'":        "[a][B]\n\n[b]: /one\n",
		"`[b]`\n\n[b]: /x":                          "`[b]`\n\n",
		"![b]\n\n[b]: /one":                         same,
		"`<!-- a -->` and ``<!--`` b":               same,
		"```html\r\n<!-- a -->\r\n[//]: # (b)\n```": "```html\n<!-- a -->\n[//]: # (b)\n```",
		"a\n\n    <!-- b -->":                       same,
		`a \<!-- b --> c`:                           same,
	} {
		if expected == same {
			expected = body
		}
		if actual := linkparser.StripHidden(body); actual != expected {
			t.Errorf("StripHidden(%q) = %q, expected %q", body, actual, expected)
		}
	}
}
