// Package partition parses and formats the body of a plan issue: how a feature is partitioned into parts, and the
// status of each part. Users also edit that body, so edits change only the affected lines, and ambiguous text is an
// error.
package partition

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
)

// Part is one part of a partition. Parts are numbered from 1, by position.
type Part struct {
	Scope     string `json:"slice" jsonschema:"what it delivers, in a few words"`
	DependsOn []int  `json:"depends_on,omitempty" jsonschema:"the numbers, from 1, of the parts that must land first"`
	Benefit   string `json:"benefit,omitempty" jsonschema:"what cutting here buys"`
}

const maxParts = 30

// Validate returns an error if parts is not a valid partition for a new plan.
func Validate(parts []Part) error {
	if len(parts) < 2 {
		return errors.New("a partition needs at least 2 parts: add a part, or do not partition the feature")
	}
	if err := validateParts(parts); err != nil {
		return err
	}
	if len(parts[0].DependsOn) > 0 {
		return errors.New("part 1 starts first, and cannot have dependencies: reorder the parts")
	}
	return nil
}

func validateParts(parts []Part) error {
	if len(parts) > maxParts {
		return fmt.Errorf("%d parts exceed the limit of %d per plan: combine some parts", len(parts), maxParts)
	}
	c := newPartSet(parts)
	for _, number := range c.numbers() {
		if err := c.validatePart(number); err != nil {
			return err
		}
	}
	return nil
}

// partSet maps part numbers to parts. A manually written plan may skip numbers.
type partSet map[int]Part

func newPartSet(parts []Part) partSet {
	c := partSet{}
	for i, part := range parts {
		c[i+1] = part
	}
	return c
}

func (c partSet) numbers() []int { return slices.Sorted(maps.Keys(c)) }

func (c partSet) validatePart(number int) error {
	if collapseWhitespace(c[number].Scope) == "" {
		return fmt.Errorf("part %d has an empty slice: describe the part's scope", number)
	}
	for _, other := range c[number].DependsOn {
		if _, known := c[other]; !known {
			return fmt.Errorf("part %d depends on part %d, which does not exist: name only parts of this plan", number, other)
		}
		if other == number {
			return fmt.Errorf("part %d depends on itself: remove that dependency", number)
		}
		if c.transitiveDependencies(other)[number] {
			return fmt.Errorf("parts %d and %d form a dependency cycle: remove a dependency from the cycle", number, other)
		}
	}
	return nil
}

// transitiveDependencies returns the parts that must merge before part number, directly or indirectly.
func (c partSet) transitiveDependencies(number int) map[int]bool {
	dependencies := map[int]bool{}
	for queue := []int{number}; len(queue) > 0; queue = queue[1:] {
		for _, other := range c[queue[0]].DependsOn {
			if _, known := c[other]; known && !dependencies[other] {
				dependencies[other], queue = true, append(queue, other)
			}
		}
	}
	return dependencies
}

// listIndependentParts returns the parts that part number does not depend on.
func (c partSet) listIndependentParts(number int) []int {
	dependencies := c.transitiveDependencies(number)
	return slices.DeleteFunc(c.numbers(), func(other int) bool { return other == number || dependencies[other] })
}

const shapeChain = "chain"

// dependencyShape classifies c by its number of ordered pairs: "siblings" if no pair is ordered, "chain" if every pair
// is, and otherwise "DAG".
func (c partSet) dependencyShape() string {
	pairs := 0
	for number := range c {
		pairs += len(c.transitiveDependencies(number))
	}
	switch pairs {
	case 0:
		return "siblings"
	case len(c) * (len(c) - 1) / 2:
		return shapeChain
	}
	return "DAG"
}

var issueNumberPattern = lazyregexp.Regexp(`#(\d+)\b`)

// ListReferencedIssues returns the elements of issues that p.Scope refers to.
func (p Part) ListReferencedIssues(issues []issue.Key) (named []issue.Key) {
	for _, match := range issueNumberPattern().FindAllStringSubmatch(p.Scope, -1) {
		if key := issue.FromNumber(parseDigits(match[1])); slices.Contains(issues, key) && !slices.Contains(named, key) {
			named = append(named, key)
		}
	}
	return named
}

// ValidateIssueAssignment returns an error unless each of an epic's sub-issues is referenced by exactly one part.
func ValidateIssueAssignment(parts []Part, issues []issue.Key) error {
	counts := map[issue.Key]int{}
	for _, part := range parts {
		for _, key := range part.ListReferencedIssues(issues) {
			counts[key]++
		}
	}
	for _, key := range issues {
		if counts[key] != 1 {
			return fmt.Errorf("the sub-issue #%s is named in %d slices: list each sub-issue in exactly one slice", key, counts[key])
		}
	}
	return nil
}
