package partition

import (
	"slices"
	"strings"
	"testing"
)

func TestFormatPlan_ProducesExpectedBody(t *testing.T) {
	expected := editCartPlan("[x]", "[ ]", "→ #12 merged", notStarted)
	assertEqual(t, FormatPlan("docs/prds/cart.md", "2027-01-02", cartParts), expected)
	assertEqual(t, FormatPlan("", "2027-01-02", cartParts), strings.TrimPrefix(expected, "PRD: `docs/prds/cart.md`\n\n"))
}

func TestSetRow_ChangesOneLine(t *testing.T) {
	body := func(row string) string {
		return "\ufeff" + strings.ReplaceAll(editCartPlan(secondRow, row+" <!-- mine\n-->"), "\n", "\r\n") + "Bye"
	}
	for expected, row := range map[string]Row{
		"* [ ] Part 2 — page (not started)":                      {},
		"* [ ] Part 2 — page → #13 in-progress (stacked on #12)": {Issue: "13", Note: "in-progress (stacked on #12)"},
		"* [x] Part 2 — page → #13 merged":                       {Checked: true, Issue: "13", Note: "merged"},
		"* [x] Part 2 — page → #13 — dropped 2027-01-05 (why)":   {Dropped: true, Note: "2027-01-05 (why)"},
	} {
		row.Number = 2
		actual, err := SetRow(body("* [ ] part 2 - page -> #13 open"), row)
		assertEqual(t, err, nil)
		assertEqual(t, actual, body(expected))
	}
	_, err := SetRow(cartPlanBody, Row{Number: 3})
	assertErrorContains(t, err, "no part 3")
}

func mustAmend(t *testing.T, body string, parts []Part, reason string) string {
	t.Helper()
	once, err := Amend(body, parts, "2027-01-05", reason)
	assertEqual(t, err, nil)
	twice, err := Amend(once, parts, "2027-01-05", reason)
	assertEqual(t, err, nil)
	assertEqual(t, twice, once)
	return once
}

func TestAmend_UpdatesOnlyUnstartedParts(t *testing.T) {
	parts := []Part{{Scope: "ignored"}, {Scope: "page", DependsOn: []int{1}}, {Scope: "export", DependsOn: []int{1}, Benefit: "optional"}}
	expected := editCartPlan(
		"| 2 | cart page | — | Part 1 (chain) | small review |", "| 2 | page | Part 3 | Part 1 | — |\n| 3 | export | Part 2 | Part 1 | optional |",
		"shape: chain", "shape: DAG\n\nAmended 2027-01-05: grown",
		secondRow, "- [ ] Part 2 — page (not started)\n- [ ] Part 3 — export (not started)")
	assertEqual(t, mustAmend(t, cartPlanBody, parts, "grown"), expected)
	crlf := func(s string) string { return strings.ReplaceAll(strings.TrimSpace(s), "\n", "\r\n") }
	assertEqual(t, mustAmend(t, crlf(cartPlanBody), parts, "grown"), crlf(expected))
	assertEqual(t, mustAmend(t, editCartPlan("Dependency shape: chain\n\n", ""), parts, "grown"), expected)

	assertEqual(t, mustAmend(t, cartPlanBody, parts[:1], "enough"), editCartPlan(
		"shape: chain", "shape: siblings\n\nAmended 2027-01-05: enough", secondRow, "- [x] Part 2 — cart page — dropped 2027-01-05 (enough)"))

	_, err := Amend(editCartPlan("[x]", "[ ]", "→ #12 merged", notStarted, notStarted, "→ #13"), newPartsWithDependencies([]int{2}, nil), "today", "swap")
	assertErrorContains(t, err, "cycle")
}

func FuzzPlan_EscapesUserText(f *testing.F) {
	for _, seed := range []string{"a | b\r\nc", "<!-- x", "```", `C:\ \| **b** __init__ a___b`, "move → #3", "x — dropped 2027-01-01 (y)", notStarted, "\n## Status\n- [x] Part 3 — no", "Slice"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parts := []Part{{Scope: text}, {Scope: text, DependsOn: []int{1}, Benefit: "for " + text}}
		if Validate(parts) != nil {
			return
		}
		body, err := SetRow(FormatPlan("", "today", parts), Row{Number: 1, Issue: "7", Note: "open"})
		assertEqual(t, err, nil)
		clean := collapseWhitespace(text)
		assertEqual(t, mustParse(t, mustAmend(t, body, slices.Concat(parts, parts[:1]), text)).Rows, []Row{
			{Number: 1, Part: Part{Scope: clean}, Issue: "7", Note: "open"},
			{Number: 2, Part: Part{Scope: clean, DependsOn: []int{1}, Benefit: collapseWhitespace("for " + text)}},
			{Number: 3, Part: Part{Scope: clean}},
		})
	})
}

func FuzzSetRow_PreservesOtherLines(f *testing.F) {
	f.Add(cartPlanBody)
	f.Add(editCartPlan("\n", "\r\n", "merged", "merged <!--\n-->"))
	f.Fuzz(func(t *testing.T, body string) {
		expected, err := Parse(body)
		if err != nil {
			return
		}
		row := &expected.Rows[0]
		row.Checked, row.Dropped, row.Issue, row.Note = true, false, "99", "merged"
		after, err := SetRow(body, *row)
		if err != nil {
			return
		}
		assertEqual(t, mustParse(t, after), expected)
		old, changed := strings.Split(body, "\n"), 0
		for i, l := range strings.Split(after, "\n") {
			if l != old[i] {
				changed++
			}
		}
		assertEqual(t, changed <= 1, true)
	})
}
