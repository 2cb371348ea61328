package azuretest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/forge"
)

// listPipelines returns the names of the pipelines that policies run. A pipeline's ID is its index plus 1.
func (s *Server) listPipelines() (names []string) {
	if s.protection.RequireUpToDate {
		names = slices.Clone(s.protection.RequiredChecks)
	}
	if s.buildPolicy != "" && !slices.Contains(names, s.buildPolicy) {
		names = append(names, s.buildPolicy)
	}
	return names
}

func (s *Server) getDefinition(c *apiRequest) any {
	if id := parseInt(c.PathValue("id")); id >= 1 && id <= len(s.listPipelines()) {
		return object{"id": id, "name": s.listPipelines()[id-1]}
	}
	return newNotFoundError("The pipeline")
}

func newEvaluation(p *pullRequest, kind, name, status string, settings object) object {
	return object{"evaluationId": deriveGUID(p.id, name), "status": status, "configuration": object{
		"isEnabled": true, "isBlocking": true, "type": object{"displayName": kind}, "settings": settings,
	}}
}

func getEvaluationStatus(b *build) string {
	if b == nil {
		return "queued"
	}
	return map[forge.CheckState]string{forge.CheckPending: "running", forge.CheckSuccess: "approved", forge.CheckFailure: "rejected"}[b.state]
}

// evaluatePolicies evaluates the policies of main for p. strategy is the completion's merge strategy; "" means a plain
// merge.
func (s *Server) evaluatePolicies(p *pullRequest, strategy string) (all []object) {
	if p.target != "main" {
		return nil
	}
	if s.mergeTypes != nil {
		status := "rejected"
		setting := cmp.Or(map[string]string{"squash": "allowSquash", "rebase": "allowRebase"}[strategy], "allowNoFastForward")
		if s.mergeTypes[setting] != nil || strategy == "squash" && s.mergeTypes["useSquashMerge"] != nil {
			status = "approved"
		}
		e := newEvaluation(p, "", "merge types", status, s.mergeTypes)
		e["configuration"].(object)["type"] = object{"id": "fa4e907d-c16b-4a4c-9dfa-4916e5d171ab", "displayName": "Require a merge strategy"}
		all = append(all, e)
	}
	if s.protection.RequiredApprovals > 0 {
		votes, status := slices.Sorted(maps.Values(p.votes)), "approved"
		if len(votes) > 0 && votes[0] < 0 {
			status = "rejected"
		} else if len(slices.DeleteFunc(votes, func(vote int) bool { return vote == 0 })) < s.protection.RequiredApprovals {
			status = "queued"
		}
		all = append(all, newEvaluation(p, "Minimum number of reviewers", "", status, object{"minimumApproverCount": s.protection.RequiredApprovals}))
	}
	for _, name := range s.protection.RequiredChecks {
		if !s.protection.RequireUpToDate {
			all = append(all, newEvaluation(p, "Status", name, getEvaluationStatus(s.findLatestBuild(p.head, name)), object{"statusName": name}))
		}
	}
	for _, policy := range s.statusPolicies {
		all = append(all, evaluateStatusPolicy(p, policy))
	}
	for index, name := range s.listPipelines() {
		b := s.findLatestBuild(p.head, name)
		e := newEvaluation(p, "Build", name, getEvaluationStatus(b), object{"buildDefinitionId": index + 1})
		e["configuration"].(object)["isBlocking"] = !s.isBuildOptional || name != s.buildPolicy
		if b != nil {
			context := object{"buildId": b.id, "buildDefinitionName": name, "lastMergeSourceCommitId": p.head, "lastMergeTargetCommitId": p.base}
			if e["context"] = context; s.protection.RequireUpToDate && b.state == forge.CheckSuccess && s.git.IsBehind(p.base, p.head) {
				e["status"], context["isExpired"] = "queued", true
				context["lastMergeTargetCommitId"], _ = s.git.RunGit("merge-base", p.base, p.head)
			}
		}
		all = append(all, e)
	}
	return all
}

func evaluateStatusPolicy(p *pullRequest, policy StatusPolicy) object {
	result := "queued"
	for _, status := range p.statuses {
		if context := status["context"].(object); context["genre"] == policy.Genre && context["name"] == policy.Name {
			result = map[any]string{"pending": "running", "succeeded": "approved", "failed": "rejected"}[status["state"]]
		}
	}
	e := newEvaluation(p, "Status", policy.Genre+policy.Name, result, object{"statusGenre": policy.Genre, "statusName": policy.Name})
	e["configuration"].(object)["isBlocking"] = policy.IsBlocking
	return e
}

func isUnmet(e object) bool {
	return e["status"] != "approved" && e["configuration"].(object)["isBlocking"] == true
}

func (s *Server) listRepositoryPolicies(c *apiRequest) any {
	const authorEmailType = "77ed4bd3-b063-4689-934a-175e4d0a78d7"
	if s.authorEmailPatterns == nil || c.query.Get("repositoryId") != repoID || cmp.Or(c.query.Get("policyType"), authorEmailType) != authorEmailType {
		return []object{}
	}
	return []object{{"isEnabled": true, "isBlocking": true, "type": object{"id": authorEmailType}, "settings": object{"authorEmailPatterns": s.authorEmailPatterns}}}
}

func (s *Server) listEvaluations(c *apiRequest) any {
	index := parseInt(strings.TrimPrefix(c.query.Get("artifactId"), "vstfs:///CodeReview/CodeReviewId/"+projectID+"/")) - firstPullRequestID
	if index < 0 || index >= len(s.pullRequests) {
		return newNotFoundError("The artifact")
	}
	return selectPage(c, s.evaluatePolicies(s.pullRequests[index], ""), "$top", "$skip", 100)
}

func (s *Server) requeueEvaluation(c *apiRequest) any {
	for _, p := range s.pullRequests {
		for _, name := range s.listPipelines() {
			if b := s.findLatestBuild(p.head, name); b != nil && deriveGUID(p.id, name) == c.PathValue("evaluation") {
				return newEvaluation(p, "Build", name, getEvaluationStatus(s.requeueBuild(*b)), nil)
			}
		}
	}
	return newNotFoundError("The evaluation")
}
