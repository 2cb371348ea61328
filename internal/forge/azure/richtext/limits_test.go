package richtext

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/board/linkparser"
)

func TestToMarkdown_DeclaresBlockerWhenLimitsAreExceeded(t *testing.T) {
	for name, source := range map[string]string{
		"spans":      "<table><tr><td colspan=20000 rowspan=20000>x",
		"short rows": "<table><tr>" + strings.Repeat("<td>x", 10_000) + strings.Repeat("<tr><td>x", 10_000),
		"quotations": strings.Repeat("<blockquote>", 500) + strings.Repeat("x<br>", 10_000),
		"depth":      strings.Repeat("<div>", 600) + "<p hidden>x",
	} {
		if actual := ToMarkdown(source); actual != UnreadablePlaceholder {
			t.Errorf("%s: got %.80q", name, actual)
		}
	}
	if linkparser.Parse(UnreadablePlaceholder, linkparser.RepositoryContext{}).UnclearBlocker == "" {
		t.Error("UnreadablePlaceholder declares no blocker")
	}
}

func TestToHTML_RendersWideSparseTableAsText(t *testing.T) {
	table := strings.Repeat("|a", 8000) + "|\n" + strings.Repeat("|-", 8000) + "|\n" + strings.Repeat("x\n", 14_000)
	if actual := ToHTML(table, "", ""); strings.Contains(actual, "<table") {
		t.Errorf("got %d bytes with a table", len(actual))
	}
}
