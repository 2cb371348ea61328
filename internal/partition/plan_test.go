package partition

import (
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/issue"
)

func newPartsWithDependencies(dependencies ...[]int) (parts []Part) {
	for _, dependsOn := range dependencies {
		parts = append(parts, Part{Scope: "a slice", DependsOn: dependsOn})
	}
	return parts
}

func TestValidate_RejectsInvalidParts(t *testing.T) {
	assertEqual(t, Validate(slices.Repeat(cartParts, 15)), nil)
	for expected, parts := range map[string][]Part{
		"at least 2":               cartParts[:1],
		"exceed the limit of 30":   make([]Part, 31),
		"empty slice":              {{Scope: "a"}, {Scope: " \n"}},
		"does not exist":           newPartsWithDependencies(nil, []int{0}),
		"itself":                   newPartsWithDependencies(nil, []int{2}),
		"cycle":                    newPartsWithDependencies(nil, []int{3}, []int{4}, []int{2}),
		"cannot have dependencies": newPartsWithDependencies([]int{2}, nil),
	} {
		assertErrorContains(t, Validate(parts), expected)
	}
}

func TestFormatTable_IncludesDependencyShape(t *testing.T) {
	for expected, parts := range map[string][]Part{
		"siblings": newPartsWithDependencies(nil, nil, nil), "chain": newPartsWithDependencies(nil, []int{1}, []int{2}), "DAG": newPartsWithDependencies(nil, []int{1}, []int{1}),
	} {
		_, actual, _ := strings.Cut(FormatTable(parts), "|\n\nDependency shape: ")
		assertEqual(t, actual, expected)
	}
}

func TestNextPart_SelectsByDependencyStage(t *testing.T) {
	type result struct {
		Part  int
		Stack bool
		Waits string
	}
	// Part 2 depends on 1, and 4 on 3. Each character is a part: unstarted (-), checked (x), open (o), in review (r) or
	// merged (l).
	for rows, expected := range map[string]result{
		"----": {Part: 1},
		"o---": {Part: 3},
		"x---": {Part: 2},
		"r-l-": {Part: 4},
		"o-r-": {Part: 4, Stack: true},
		"o-o-": {Waits: "part 2 waits on part 1 (#10)"},
		"xorl": {Waits: "still under way: part 2 (#11), part 3 (#12)"},
		"xxxl": {Waits: "landed, but not ticked yet: part 4 (#13)"},
		"xxxx": {},
	} {
		plan := mustParse(t, FormatPlan("", "today", newPartsWithDependencies(nil, []int{1}, nil, []int{3})))
		for i, letter := range rows {
			plan.Rows[i].Checked = letter == 'x'
			if strings.ContainsRune("orl", letter) {
				plan.Rows[i].Issue = issue.FromNumber(10 + i)
			}
		}
		part, stack, waitReason := plan.NextPart(func(key issue.Key) Stage { return Stage(strings.IndexByte("orl", rows[key.Number()-10])) })
		assertEqual(t, result{part, stack, waitReason}, expected)
		assertEqual(t, plan.IsComplete(), rows == "xxxx")
	}
}
