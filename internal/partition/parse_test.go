package partition

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const (
	cartTable = `| Part | Slice | Merges independently of | Depends on | What the cut buys |
| --- | --- | --- | --- | --- |
| 1 | cart API | Part 2 | — | ships alone |
| 2 | cart page | — | Part 1 (chain) | small review |
`
	secondRow    = "- [ ] Part 2 — cart page (not started)"
	cartPlanBody = "PRD: `docs/prds/cart.md`\n\n## Plan (approved 2027-01-02)\n\n" + cartTable +
		"\nDependency shape: chain\n\n## Status\n\n- [x] Part 1 — cart API → #12 merged\n" + secondRow + "\n"
)

var cartParts = []Part{{Scope: "cart API", Benefit: "ships alone"}, {Scope: "cart page", DependsOn: []int{1}, Benefit: "small review"}}

func editCartPlan(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cartPlanBody) }

func assertEqual[T any](t *testing.T, actual, expected T) {
	t.Helper()
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +got):\n%s", diff)
	}
}

func mustParse(t *testing.T, body string) Plan {
	t.Helper()
	plan, err := Parse(body)
	if err != nil {
		t.Fatalf("%v\n%s", err, body)
	}
	return plan
}

func assertErrorContains(t *testing.T, err error, expected string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), expected) {
		t.Errorf("got %v, expected an error with %q", err, expected)
	}
}

func TestParse_AcceptsFormattingVariants(t *testing.T) {
	expected := Plan{PRD: "docs/prds/cart.md", ApprovalDate: "2027-01-02", Rows: []Row{
		{Number: 1, Part: cartParts[0], Checked: true, Issue: "12", Note: "merged"}, {Number: 2, Part: cartParts[1]},
	}}
	for name, body := range map[string]string{
		"as written":   cartPlanBody,
		"CRLF and BOM": "\ufeff" + editCartPlan("\n", "\r\n"),
		"letter case":  editCartPlan("Status", "STATUS", "Part", "part", "[x]", "[X]", "Slice", "SLICE", "not started", "Not Started"),
		"ASCII":        editCartPlan("—", "-", "→", "->", "- [", "* ["),
		"en dashes":    editCartPlan("—", "–"),
		"bold":         editCartPlan("## Status", "**Status**", "Part 1", "**Part 1**", "#12", "__#12__", "PRD:", "**PRD:**"),
		"link":         editCartPlan("`docs/prds/cart.md`", "[the PRD](docs/prds/cart.md)"),
		"columns":      editCartPlan(cartTable, "Owner | Depends on | Slice | Part | What the cut buys\n:-|-|-|-|-\nweb | none | cart API | Part 1 | ships alone\nweb | 1 | cart page | 2 | small review\n"),
		"other text":   "Hello | you\n\n" + editCartPlan("merged\n", "merged\n  - [ ] tell sales\n\nSo far so good.\n") + "\n## Notes\n- [ ] Part 9 — later\n",
		"code":         "````md\n```\n" + cartPlanBody + "````\n" + cartPlanBody + "~~~\n" + cartPlanBody,
		"comments":     "Use `<!--`.\n" + editCartPlan("merged", "merged <!-- → #5 -->") + "<!--\n" + cartPlanBody + "-->",
	} {
		t.Run(name, func(t *testing.T) { assertEqual(t, mustParse(t, body), expected) })
	}
}

func TestParse_SeparatesRowStateFromScope(t *testing.T) {
	for text, expected := range map[string]Row{
		"cart page":                                      {},
		"page for #4 (not started)":                      {},
		"page — dropped items (not started)":             {},
		"page for #4 → #13 in-progress (stacked on #12)": {Issue: "13", Note: "in-progress (stacked on #12)"},
		"cart page — dropped 2027-01-05 (moved → #9)":    {Checked: true, Dropped: true, Note: "2027-01-05 (moved → #9)"},
		"cart page -> #13 - Dropped: too late":           {Checked: true, Dropped: true, Issue: "13", Note: "too late"},
	} {
		expected.Number, expected.Part = 2, cartParts[1]
		assertEqual(t, *mustParse(t, editCartPlan("cart page (not started)", text)).FindRow(2), expected)
	}
}

func TestParse_RejectsAmbiguousPlans(t *testing.T) {
	for expected, body := range map[string]string{
		"no Status section":              editCartPlan("## Status", "<!-- ## Status -->"),
		"second Status":                  cartPlanBody + "# status\n",
		"no table":                       editCartPlan(cartTable, ""),
		"second table":                   cartTable + cartPlanBody,
		`"- [ ] Prat 3", the row cannot`: cartPlanBody + "- [ ] Prat 3",
		"[?] Part 1":                     editCartPlan("[x]", "[?]"),
		"second row":                     cartPlanBody + secondRow,
		"part 3 is not in the table":     cartPlanBody + "- [ ] Part 3 — more",
		"part 2 has no row":              editCartPlan(secondRow, ""),
		"a second time":                  editCartPlan("| 2 |", "| 1 |"),
		"no part number":                 editCartPlan("| 2 |", "| two |"),
		"cycle":                          editCartPlan("| — | ships", "| 2 | ships"),
		"does not exist":                 editCartPlan("Part 1 (chain)", "Parts 3–4"),
		"Depends on column":              editCartPlan("Part 1 (chain)", "#1"),
		"unclear":                        editCartPlan("(not started)", "#13 in-progress"),
		"two issues":                     editCartPlan("merged", "→ #14"),
	} {
		_, err := Parse(body)
		assertErrorContains(t, err, expected)
	}
}
