package codeowners

import (
	"slices"
	"strings"
	"testing"
)

func TestListOwners_MatchesPatterns(t *testing.T) {
	for _, c := range []struct {
		pattern          string
		matching, others string // paths, separated by "|"
	}{
		{"*", "a|a/b/.c", ""},
		{"/", "a|a/b", ""},
		{"*.go", "a.go|x/y/a.go", "a.gox"},
		{"/docs/", "docs/a|docs/x/a", "docs|x/docs/a"},
		{"docs/", "docs/a|x/docs/y/a", "docs"},
		{"docs/*", "docs/a", "docs/x/a|x/docs/a"},
		{"/apps/web", "apps/web|apps/web/x/a", "apps/website"},
		{"**/logs", "logs/a|x/logs/a", "xlogs"},
		{"/a/**/b.md", "a/b.md|a/x/y/b.md", "x/a/b.md"},
		{`my\ file{1}`, "my file{1}", "my|my file1"},
		{`\#notes`, "#notes", "notes"},
		{"a[", "", "a[|a"},
	} {
		for path := range strings.SplitSeq(strings.Trim(c.matching+"|"+c.others, "|"), "|") {
			isOwned, expected := len(Parse(c.pattern+" @a").ListOwners([]string{path})) > 0, slices.Contains(strings.Split(c.matching, "|"), path)
			if isOwned != expected {
				t.Errorf("%s on %s: got %t, expected %t", c.pattern, path, isOwned, expected)
			}
		}
	}
}

func TestListOwners_TakesLastRuleOfEachSection(t *testing.T) {
	file := Parse(`# *.md @commented
* @default
*.go	@gopher  @acme/backend dev@example.invalid # @commented
/vendor/

^[Docs][2] @writer @@maintainer
*.md
README.md @editor
!/drafts/
[docs]
CHANGES.md @releaser
`)
	for paths, expected := range map[string]string{
		"a.go b.go":   "gopher acme/backend dev@example.invalid",
		"vendor/a.go": "",
		"a.md":        "default writer",
		"README.md":   "default editor",
		"drafts/a.md": "default",
		"CHANGES.md":  "default releaser",
	} {
		if actual := strings.Join(file.ListOwners(strings.Fields(paths)), " "); actual != expected {
			t.Errorf("%s: got %q, expected %q", paths, actual, expected)
		}
	}
}
