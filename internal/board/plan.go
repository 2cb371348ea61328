package board

import (
	"slices"

	"github.com/drover/drover/internal/issue"
)

// ListPlans lists the open plans.
func (b *Board) ListPlans() []Issue {
	var plans []Issue
	for _, key := range b.keys {
		if n := b.nodes[key]; n.isPlan {
			plans = append(plans, n.Issue)
		}
	}
	return plans
}

// FindPlanOfPart returns the plan of which an issue is a part, or 0.
func (b *Board) FindPlanOfPart(key issue.Key) issue.Key {
	if n := b.nodes[key]; n != nil && b.hasPlanParent(n) && (n.HasLabel(PartLabel) || b.JobStatuses[key].InPlan) {
		return n.parent
	}
	return ""
}

func (b *Board) hasPlanParent(n *node) bool {
	return b.nodes[n.parent] != nil && b.nodes[n.parent].isPlan
}

// ListChildren lists the open direct children of an epic or a plan, excluding a plan's parts.
func (b *Board) ListChildren(key issue.Key) (issues []issue.Key) {
	if n := b.nodes[key]; n != nil {
		issues = slices.Clone(n.children)
	}
	return slices.DeleteFunc(issues, func(child issue.Key) bool { return b.nodes[child] == nil || b.FindPlanOfPart(child) != "" })
}

// IsForeignPlan reports whether the issue is a plan only by another tool's label.
func (i Issue) IsForeignPlan() bool { return i.IsPlan() && !i.HasLabel(PlanLabel) }

// CheckPlanLabel returns the reason why only `drover run` may act on an open plan, or "". The tool that created a
// foreign plan may still be working on it.
func (b *Board) CheckPlanLabel(key issue.Key) string {
	n := b.nodes[key]
	return formatIf(n != nil && n.IsForeignPlan() && !b.isReadyByWriter(n),
		"it is another tool's plan: no pass acts on it until a writer puts the label %s on it", b.labels.Ready)
}
