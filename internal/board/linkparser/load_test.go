package linkparser_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/board/linkparser"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
)

const sampleBody = `## Summary

The **checkout** page recomputes its totals on every key press, which makes typing slow on older phones.
Cache the result of ` + "`priceOf`" + ` and clear it when the cart changes. The [profile](https://example.com/p) shows where time goes.

## Proposal

Keep the totals in the store next to the cart, and compute them in one place. The rounding depends on the
currency, so the key of the cache has to hold it. Nothing changes for callers, and the old helper can go
as soon as its last user has moved. It came up in #9.

## Acceptance criteria

- [ ] Totals are computed once for each change to the cart
- [ ] A change of currency clears the cache
- [ ] Tests cover an empty cart, a discount and a refund
- [ ] The page stays responsive with two hundred lines in the cart

## Notes

Measure on a slow device, and put the numbers in the pull request. Leave the tax rules as they are, since
another team owns them and has a rewrite planned for the spring.
`

// BenchmarkParse_TypicalBodies parses 10,000 bodies of about 1 KB, at least a tenth of which contain links.
func BenchmarkParse_TypicalBodies(b *testing.B) {
	withLinks := sampleBody + "\n## Blocked by\n- #12\n- #13\n\nPart of #5"
	plain := strings.NewReplacer("depends on", "follows", "#9", "review").Replace(sampleBody)
	for name, others := range map[string]string{"plain": plain, "near misses": sampleBody, "all state": withLinks} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				for i := range 10_000 {
					body := others
					if i%10 == 0 {
						body = withLinks
					}
					linkparser.Parse(body, testRepository)
				}
			}
		})
	}
}

func formatSequence(format string, from, count int) string {
	var s strings.Builder
	for i := range count {
		fmt.Fprintf(&s, format, from+i)
	}
	return s.String()
}

func buildPathologicalBodies() map[string]string {
	fill := func(s string) string { return strings.Repeat(s, 64<<10/len(s)) }
	bodies := map[string]string{
		"quotes":      fill(">"),
		"lists":       fill("- ") + "a",
		"blank lines": strings.Repeat("- ", 16<<10) + "a" + strings.Repeat("\n", 32<<10),
		"brackets":    fill("["),
		"nested":      strings.Repeat("[", 32<<10) + strings.Repeat("]", 32<<10),
		"links":       fill("[a]("),
		"angle links": fill("[a](<"),
		"emphasis":    fill("*a_ "),
		"strikes":     fill("~~a* "),
		"ticks":       fill("`a``"),
		"comments":    fill("a <!--"),
		"tags":        fill("a <? \n"),
		"definitions": fill("[a]: b\n"),
		"lines":       fill("a\n"),
		"table":       strings.Repeat("|a", 8<<10) + "\n" + strings.Repeat("|-", 8<<10) + "\n" + strings.Repeat("a\n", 16<<10),
		"references":  "Needs " + formatSequence("#%d, ", 1, 9000),
		"bare":        fill("#1 "),
		"cues":        fill("blocked by #1 "),
		"cue lists":   fill("needs (#1, "),
		"gates":       fill("after "),
		"fillers":     fill("parent ") + "#2",
		"ranges":      "Needs " + fill("#1-#19,"),
		"arrows":      "## Order\n" + formatSequence("#%d → ", 1, 6000),
		"phases":      "## Order\nPhase 1: " + formatSequence("#%d ", 1, 5000) + "\n\nPhase 2: " + formatSequence("#%d ", 5001, 5000),
		"dashes":      fill("a-"),
	}
	for name, body := range bodies {
		bodies[name] = "Blocked by #1 <!-- secret -->\n\n" + body
	}
	return bodies
}

func BenchmarkParse_PathologicalBodies(b *testing.B) {
	for name, body := range buildPathologicalBodies() {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				linkparser.Parse(body, testRepository)
				linkparser.StripHidden(body)
			}
		})
	}
}

func TestParse_PathologicalBodiesKeepBlocker(t *testing.T) {
	testenv.SkipIfShort(t)
	for name, body := range buildPathologicalBodies() {
		if l := linkparser.Parse(body, testRepository); len(l.Blockers) == 0 && l.UnclearBlocker == "" {
			t.Errorf("%s: the blocker was lost", name)
		}
		if strings.Contains(linkparser.StripHidden(body), "secret") {
			t.Errorf("%s: the comment was kept", name)
		}
	}
}

func TestParse_OversizedPhasesAreUnclear(t *testing.T) {
	l := linkparser.Parse(buildPathologicalBodies()["phases"], testRepository)
	if l.UnclearBlocker == "" || l.ChildBlockers != nil || len(l.Children) != 10_000 {
		t.Errorf("got unclear blocker %q, %d child blockers and %d children, expected an unclear blocker, 0 and 10000", l.UnclearBlocker, len(l.ChildBlockers), len(l.Children))
	}
}

func FuzzParse_ReturnsValidLinks(f *testing.F) {
	for _, s := range loadSamples(f) {
		f.Add(s.body)
	}
	f.Add("a <!-- b\n\n[//]: # (c)\n<?d")
	f.Fuzz(func(t *testing.T, body string) {
		l := linkparser.Parse(body, testRepository)
		refs := slices.Concat(l.Blockers, l.RecommendedAfter)
		for i, r := range refs {
			if r.Key.Number() <= 0 || slices.Contains(refs[:i], r) {
				t.Errorf("bad or repeated reference %v", r)
			}
		}
		if !slices.IsSortedFunc(l.Children, issue.Compare) || l.Parent != issue.FromNumber(l.Parent.Number()) {
			t.Errorf("children %v, parent %s", l.Children, l.Parent)
		}
		for child, waits := range l.ChildBlockers {
			if !slices.Contains(l.Children, child) || slices.Contains(waits, linkparser.Ref{Key: child}) {
				t.Errorf("#%s waits for %v, among children %v", child, waits, l.Children)
			}
		}
		if visible := linkparser.StripHidden(body); len(visible) > len(body) {
			t.Errorf("StripHidden grew the body to %q", visible)
		}
	})
}
