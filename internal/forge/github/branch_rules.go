package github

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/forge"
)

// branchRules holds the branch protection settings that are readable with push access.
type branchRules struct {
	RequiredApprovingReviewCount                             int
	RequiredStatusCheckContexts                              []string
	RequiresCodeOwnerReviews, RequiresConversationResolution bool
	RequiresSignatures                                       bool
}

// rulesetRule is one rule of a ruleset. The query names its parameters as branch protection does.
type rulesetRule struct {
	Type       string
	Parameters struct {
		branchRules
		RequiredStatusChecks []struct{ Context string }
	}
}

const (
	protectionFields = `refUpdateRule {requiredApprovingReviewCount requiredStatusCheckContexts
		requiresCodeOwnerReviews requiresConversationResolution requiresSignatures}`
	rulesetFields = `rules(first: 100) {nodes {type parameters {
		... on PullRequestParameters {requiredApprovingReviewCount
			requiresCodeOwnerReviews: requireCodeOwnerReview requiresConversationResolution: requiredReviewThreadResolution}
		... on RequiredStatusChecksParameters {requiredStatusChecks {context}}}}}`
)

type mergeRulesNode struct {
	BaseRefName, ReviewDecision string
	Author                      actor
	ReviewThreads               page[reviewThread]
	BaseRef                     struct {
		RefUpdateRule branchRules
		Rules         page[rulesetRule]
	}
}

// explainBlockedMerge returns a MergeBlockedError with the unmet rules of a pull request, for which GitHub reports
// only the status BLOCKED.
func (f *Forge) explainBlockedMerge(ctx context.Context, number int, head string) error {
	var n *mergeRulesNode
	err := f.withFeatureFallback(func() (err error) {
		base := protectionFields
		if f.hasFeature(featureRulesets) {
			base += " " + rulesetFields
		}
		n, err = queryItem[mergeRulesNode](ctx, f, kindPullRequest, number,
			"author "+actorFields+" baseRefName reviewDecision reviewThreads(first: 100) {nodes {isResolved}} baseRef {"+base+"}")
		return err
	})
	var checks []checkNode
	if err == nil {
		checks, err = f.readChecks(ctx, head)
	}
	if err != nil && !errors.Is(err, forge.ErrDenied) {
		return err
	}
	if err == nil {
		if requirements := n.listUnmetRequirements(checks); requirements != nil {
			return &forge.MergeBlockedError{Code: f.sanitizeMessage(requirements.FormatCode()), Reason: f.sanitizeMessage(n.BaseRefName + " requires " + requirements.JoinTexts(", and ") + n.explainOwnApproval())}
		}
	}
	return &forge.MergeBlockedError{Code: "rule", Reason: fmt.Sprintf("a rule of the base branch is not met: %s/pull/%d says which", f.Info().URL, number)}
}

// explainOwnApproval returns a hint that the owner of a personal token cannot approve their own pull request, or "".
func (n *mergeRulesNode) explainOwnApproval() string {
	if n.ReviewDecision != "REVIEW_REQUIRED" || n.Author.Type != "User" {
		return ""
	}
	return fmt.Sprintf(". GitHub does not let %s approve the pull request, since that login is the author", n.Author.Login)
}

// combineRules merges the branch protection and the rulesets, all of which apply.
func (n *mergeRulesNode) combineRules() branchRules {
	combined := n.BaseRef.RefUpdateRule
	for _, rule := range n.BaseRef.Rules.Nodes {
		p := rule.Parameters
		combined.RequiredApprovingReviewCount = max(combined.RequiredApprovingReviewCount, p.RequiredApprovingReviewCount)
		combined.RequiresCodeOwnerReviews = combined.RequiresCodeOwnerReviews || p.RequiresCodeOwnerReviews
		combined.RequiresConversationResolution = combined.RequiresConversationResolution || p.RequiresConversationResolution
		combined.RequiresSignatures = combined.RequiresSignatures || rule.Type == "REQUIRED_SIGNATURES"
		for _, check := range p.RequiredStatusChecks {
			combined.RequiredStatusCheckContexts = append(combined.RequiredStatusCheckContexts, check.Context)
		}
	}
	return combined
}

func (n *mergeRulesNode) listUnmetRequirements(checks []checkNode) (requirements forge.Requirements) {
	r := n.combineRules()
	if n.ReviewDecision == "CHANGES_REQUESTED" {
		requirements.Add("changes-requested", "the approval of whoever requested changes")
	} else if n.ReviewDecision != "APPROVED" {
		if count := r.RequiredApprovingReviewCount; count > 1 {
			requirements.Add(fmt.Sprint("approvals ", count), fmt.Sprint(count, " approvals"))
		} else if count == 1 || n.ReviewDecision == "REVIEW_REQUIRED" && !r.RequiresCodeOwnerReviews {
			requirements.Add("approvals 1", "an approval")
		}
		if r.RequiresCodeOwnerReviews {
			requirements.Add("code-owner", "a code owner's review")
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(r.RequiredStatusCheckContexts))) {
		named := slices.DeleteFunc(slices.Clone(checks), func(c checkNode) bool { return c.Name != name && c.Context != name })
		if len(named) == 0 || slices.ContainsFunc(named, func(c checkNode) bool { return !c.isPassing() }) {
			requirements.Add("check "+name, fmt.Sprintf("the check %q to pass", name))
		}
	}
	if r.RequiresConversationResolution && slices.ContainsFunc(n.ReviewThreads.Nodes, func(t reviewThread) bool { return !t.IsResolved }) {
		requirements.Add("threads", "every review thread to be resolved")
	}
	if r.RequiresSignatures {
		requirements.Add("signatures", "signed commits")
	}
	return requirements
}
