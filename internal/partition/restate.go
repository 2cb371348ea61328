package partition

import (
	"maps"
	"slices"
	"strings"
)

// IsRestatedBy reports whether amending the plan with parts would leave its unstarted parts unchanged: the same scopes
// with the same dependencies. Benefits, letter case and Markdown formatting are ignored.
func (p Plan) IsRestatedBy(parts []Part) bool {
	current, proposed := partSet{}, newPartSet(parts)
	for _, row := range p.Rows {
		if current[row.Number] = row.Part; !row.isUnstarted() { // an amendment does not change such a row
			proposed[row.Number] = row.Part
		}
	}
	listUnfinishedDependencies := func(c partSet, number int) map[int]bool {
		dependencies := c.transitiveDependencies(number)
		maps.DeleteFunc(dependencies, func(other int, _ bool) bool { return p.FindRow(other).Checked })
		return dependencies
	}
	return slices.Equal(current.numbers(), proposed.numbers()) && !slices.ContainsFunc(current.numbers(), func(number int) bool {
		return normalizeScope(current[number].Scope) != normalizeScope(proposed[number].Scope) ||
			!maps.Equal(listUnfinishedDependencies(current, number), listUnfinishedDependencies(proposed, number))
	})
}

func normalizeScope(scope string) string {
	unformatted := strings.NewReplacer("`", "", "*", "", `\`, "").Replace(scope)
	return strings.TrimSuffix(strings.ToLower(collapseWhitespace(unformatted)), ".")
}
