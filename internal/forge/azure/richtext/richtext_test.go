package richtext_test

import (
	"strings"
	"testing"

	"github.com/microcosm-cc/bluemonday"

	"github.com/drover/drover/internal/forge/azure/richtext"
	"github.com/drover/drover/internal/partition"
	"github.com/drover/drover/internal/sanitize"
)

const repoURL = "https://dev.azure.com/acme/Web%20Shop/_git/shop"

func TestToMarkdown_ConvertsEditorHTML(t *testing.T) {
	for source, expected := range map[string]string{
		"<div>one</div>\r\n<div>two<br></div><div><br></div><div>three&nbsp;</div>":                              "one\ntwo\n\nthree",
		"first<div><div>- [ ] a</div><div>&nbsp; - [x] b_c</div></div>last":                                      "first\n- [ ] a\n  - [x] b_c\nlast",
		"<div>&gt; Vec&lt;T&gt; &amp;lt; `x`</div>":                                                              "> Vec<T> &lt; `x`",
		`Depends on <a href="https://dev.azure.com/acme/1f/_workitems/edit/12/" data-vss-mention="v">Bug 12</a>`: "Depends on #12",
		`<a href="#" data-vss-mention="version:2.0,1">@Ann</a> see <a href="https://example.com/a">this</a>`:     "@Ann see [this](https://example.com/a)",
		"<h2>Needs</h2><ul><li><div>#3</div></li><li><strike>#4</strike></li></ul>":                              "## Needs\n\n- #3\n- ~~#4~~",
		"<table><tr><td><div>a</div></td><td>b</td></tr><tr><td>1</td><td><b>2</b></td></tr></table>":            "| a | b |\n|---|---|\n| 1 | **2** |",
		"<pre><code><div>if a &lt; b {</div><div>}</div></code></pre>":                                           "```\nif a < b {\n}\n```",
		`seen<!-- no --><script>no</script><span style="DISPLAY: none">no</span><p hidden>no</p>`:                "seen",
	} {
		if actual := richtext.ToMarkdown(source); actual != expected {
			t.Errorf("%s\nreads as %q, expected %q", source, actual, expected)
		}
	}
}

func renderPlan() string {
	return partition.FormatPlan("docs/prds/cart.md", "2027-01-02", []partition.Part{
		{Scope: "cart API", Benefit: "ships alone"}, {Scope: "cart page", DependsOn: []int{1}, Benefit: "small review"},
	})
}

func TestRoundTrip_PreservesMarkdownAfterSanitization(t *testing.T) {
	server := bluemonday.UGCPolicy()
	for _, text := range []string{
		strings.TrimSpace(renderPlan()),
		strings.TrimSpace(partition.FormatPlan("", "2027-01-02", []partition.Part{{Scope: "a | <b> *c* [d]"}, {Scope: `e\f`}})),
		sanitize.NewMarker("question").String() + "\n\n**Which?**\n\n> this <one>\n\n- `yes`: go on\n- `no`: stop",
		"Part 2 of #7 — cart page\nDepends on #12 (merged)",
		"#12 comes first, then https://example.com/a_b?c=1&d=2",
		"```\nif a {\n\n\tb()\n}\n```",
		"```\n|---|---|\n```",
		"1) one\n   * two\n\n   more\n2) _three_",
		"<script>alert(1)</script> &amp; <img src=x onerror=y>\n\n[a](javascript:b)",
		"see [it][1]\n\n[1]: https://example.com",
		"a  b\n    c",
	} {
		stored := server.Sanitize(richtext.ToHTML(text, "", repoURL))
		if actual := richtext.ToMarkdown(stored); actual != strings.ReplaceAll(text, "| --- | --- | --- | --- | --- |", "|---|---|---|---|---|") && actual != text {
			t.Errorf("%q\nis stored as %s\nand reads as %q", text, stored, actual)
		}
	}
}

func TestToHTML_FormatsPlan(t *testing.T) {
	actual := richtext.ToHTML(renderPlan(), "", repoURL)
	for _, expected := range []string{"<table>", "<h2>Status</h2>", "<li>[ ] Part 1", "<code>docs/prds/cart.md</code>"} {
		if !strings.Contains(actual, expected) {
			t.Errorf("no %s in %s", expected, actual)
		}
	}
}

func TestToHTML_PreservesFormattingOfUnchangedBlocks(t *testing.T) {
	const lines, picture = `<div><span style="color:red">Mind</span> <u>this</u></div><div>and this</div>`, `<p><img src="https://example.com/a.png" width="20"/></p>`
	stored := "<div>" + lines + "<div><br></div><div>- [ ] cart</div>" + picture + "</div>"
	edited := strings.Replace(richtext.ToMarkdown(stored), "[ ]", "[x]", 1)
	actual := richtext.ToHTML(edited, stored, repoURL)
	if !strings.Contains(actual, lines) || !strings.Contains(actual, picture) || richtext.ToMarkdown(actual) != edited {
		t.Errorf("%q is stored as %s", edited, actual)
	}
}
