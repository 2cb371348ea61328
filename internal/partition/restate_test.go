package partition

import (
	"slices"
	"testing"
)

func TestIsRestatedBy_ComparesUnstartedScopesAndDependencies(t *testing.T) {
	parts := []Part{{Scope: "cart"}, {Scope: "the `tax` API", DependsOn: []int{1}}, {Scope: "page", DependsOn: []int{2}}, {Scope: "mail", DependsOn: []int{3}}}
	plan, err := Parse(FormatPlan("", "2020-01-02", parts))
	if err != nil {
		t.Fatal(err)
	}
	plan.FindRow(1).Checked, plan.FindRow(1).Issue = true, "7"
	replacePart := func(number int, part Part) []Part { return slices.Replace(slices.Clone(parts), number-1, number, part) }
	for name, tc := range map[string]struct {
		parts    []Part
		expected bool
	}{
		"identical":                    {parts, true},
		"formatting and benefit":       {replacePart(2, Part{Scope: "The tax  API.", DependsOn: []int{1}, Benefit: "small"}), true},
		"finished part reworded":       {replacePart(1, Part{Scope: "cart (merged)"}), true},
		"finished dependency omitted":  {replacePart(2, Part{Scope: "the tax API"}), true},
		"transitive dependency listed": {replacePart(4, Part{Scope: "mail", DependsOn: []int{3, 2}}), true},
		"different slice":              {replacePart(3, Part{Scope: "page and search", DependsOn: []int{2}}), false},
		"dependency removed":           {replacePart(3, Part{Scope: "page"}), false},
		"part removed":                 {parts[:3], false},
		"part added":                   {append(slices.Clone(parts), Part{Scope: "search"}), false},
	} {
		if actual := plan.IsRestatedBy(tc.parts); actual != tc.expected {
			t.Errorf("%s: expected %t, actual %t", name, tc.expected, actual)
		}
	}
}
