package detect

import (
	"reflect"
	"slices"
)

// computedKey marks a combination that has further keys, whose values only the CI run has.
const computedKey = "<computed>"

// expandMatrix returns the combinations of a workflow's strategy.matrix, and one empty combination if there is no matrix.
func expandMatrix(matrix yamlNode) []yamlNode {
	if matrix.getText() != "" {
		return []yamlNode{yamlNode{}.withEntries(yamlEntry{computedKey, yamlNode{true}})}
	}
	dimensions := slices.DeleteFunc(matrix.listEntries(), func(entry yamlEntry) bool { return entry.key == "include" || entry.key == "exclude" })
	var combinations []yamlNode
	if len(dimensions) > 0 {
		combinations = multiplyDimensions(dimensions)
	}
	for _, excluded := range matrix.getChild("exclude").listItems() {
		combinations = slices.DeleteFunc(combinations, func(combination yamlNode) bool {
			return excluded.listEntries() != nil && containsEntries(combination, excluded.listEntries())
		})
	}
	originalCount := len(combinations)
	for _, included := range matrix.getChild("include").listItems() {
		if included.getText() != "" {
			included = yamlNode{}.withEntries(yamlEntry{computedKey, yamlNode{true}})
		}
		originalEntries := slices.DeleteFunc(included.listEntries(), func(entry yamlEntry) bool { return !matrix.getChild(entry.key).exists() })
		isMerged := false
		for i, combination := range combinations[:originalCount] {
			if containsEntries(combination, originalEntries) {
				combinations[i], isMerged = combination.withEntries(included.listEntries()...), true
			}
		}
		if !isMerged {
			combinations = append(combinations, included)
		}
	}
	if len(combinations) == 0 {
		return []yamlNode{{}}
	}
	return combinations[:min(len(combinations), maxMatrixSize)]
}

// multiplyDimensions returns the Cartesian product. The first dimension varies fastest, so that truncation keeps each of
// its values.
func multiplyDimensions(dimensions []yamlEntry) []yamlNode {
	combinations := []yamlNode{{}}
	for _, dimension := range dimensions {
		var product []yamlNode
		for _, value := range dimension.node.listItems() {
			for _, combination := range combinations[:min(len(combinations), maxMatrixSize-len(product))] {
				product = append(product, combination.withEntries(yamlEntry{dimension.key, value}))
			}
		}
		combinations = product
	}
	return combinations
}

func containsEntries(mapping yamlNode, entries []yamlEntry) bool {
	return !slices.ContainsFunc(entries, func(entry yamlEntry) bool {
		return !reflect.DeepEqual(mapping.getChild(entry.key).value, entry.node.value)
	})
}
