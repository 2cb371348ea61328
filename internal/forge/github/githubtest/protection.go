package githubtest

import (
	"slices"

	"github.com/drover/drover/internal/forge/forgetest"
)

// ProtectBranch implements forgetest.HostedForge. As on GitHub, an admin's merge bypasses the rules.
func (s *Server) ProtectBranch(p forgetest.BranchProtection) {
	defer s.lock()()
	s.protection = p
}

// DelayMergeability makes the next mergeability queries return UNKNOWN. reads is the number of queries affected.
func (s *Server) DelayMergeability(reads int) {
	defer s.lock()()
	s.unknownMergeabilityReads = reads
}

func (s *Server) getProtection(p *pullRequestData) forgetest.BranchProtection {
	if p.base != defaultBranch {
		return forgetest.BranchProtection{}
	}
	return s.protection
}

// computeReviewDecision aggregates the latest review state of each writer. It returns "" if no approval is required.
func (s *Server) computeReviewDecision(p *pullRequestData) string {
	latestStates, counts := map[string]string{}, map[string]int{}
	for _, e := range p.reviews {
		if s.canPush(e.actor) && e.state != "COMMENTED" && e.state != reviewStatePending {
			latestStates[e.actor] = e.state
		}
	}
	for _, state := range latestStates {
		counts[state]++
	}
	switch required := s.getProtection(p).RequiredApprovals; {
	case required == 0:
		return ""
	case counts["CHANGES_REQUESTED"] > 0:
		return "CHANGES_REQUESTED"
	case counts["APPROVED"] < required:
		return "REVIEW_REQUIRED"
	}
	return "APPROVED"
}

// extractJobName returns name without the workflow prefix, which is how branch rules identify a check.
func extractJobName(name string) string {
	_, job := splitCheckName(name)
	return job
}

func (s *Server) computeMergeState(it *item) string {
	p, rules := it.pullRequest, s.getProtection(it.pullRequest)
	if it.state != "OPEN" || p.fork {
		return "UNKNOWN"
	}
	base := s.git.ListBranchHeads()[p.base]
	if s.git.HasConflicts(base, p.commit) {
		return "DIRTY"
	}
	if rules.RequireUpToDate && s.git.IsBehind(base, p.commit) {
		return "BEHIND"
	}
	isUnmet := func(name string) bool {
		c := s.findLastCheck(p.commit, func(c *check) bool { return c.name == extractJobName(name) })
		return c == nil || !isPassing(c.result)
	}
	if decision := s.computeReviewDecision(p); decision != "" && decision != "APPROVED" || slices.ContainsFunc(rules.RequiredChecks, isUnmet) {
		return "BLOCKED"
	}
	if s.findLastCheck(p.commit, func(c *check) bool { return isUnmet(c.name) }) != nil {
		return "UNSTABLE"
	}
	return "CLEAN"
}

func (s *Server) buildBaseRef(p *pullRequestData) object {
	rules := s.getProtection(p)
	ref := object{typeName: "Ref", fields: fields{"refUpdateRule": nil, "rules": []object{}}}
	var contexts []string
	for _, name := range rules.RequiredChecks {
		contexts = append(contexts, extractJobName(name))
	}
	if !s.rulesets {
		ref.fields["refUpdateRule"] = object{typeName: "RefUpdateRule", fields: fields{
			"requiredApprovingReviewCount": rules.RequiredApprovals, "requiredStatusCheckContexts": contexts,
			"requiresCodeOwnerReviews": false, "requiresConversationResolution": false, "requiresSignatures": false,
		}}
		return ref
	}
	rule := func(kind, parameters string, values fields) object {
		return object{typeName: "RepositoryRule", fields: fields{"type": kind, "parameters": object{typeName: parameters, fields: values}}}
	}
	ref.fields["rules"] = []object{
		rule("PULL_REQUEST", "PullRequestParameters", fields{
			"requiredApprovingReviewCount": rules.RequiredApprovals, "requireCodeOwnerReview": false, "requiredReviewThreadResolution": false,
		}),
		rule("REQUIRED_STATUS_CHECKS", "RequiredStatusChecksParameters", fields{"requiredStatusChecks": mapToObjects(contexts, func(name string) object {
			return object{typeName: "StatusCheckConfiguration", fields: fields{"context": name}}
		})}),
	}
	return ref
}
