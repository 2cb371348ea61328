package githubtest

import (
	"cmp"
	"sync"
)

// buildPullRequestFields returns the GraphQL fields that are specific to pull requests.
func (s *Server) buildPullRequestFields(it *item) fields {
	p := it.pullRequest
	state := sync.OnceValue(func() string {
		if s.unknownMergeabilityReads > 0 {
			s.unknownMergeabilityReads--
			return "UNKNOWN"
		}
		// After a push to the base, the first read only starts the computation.
		if base := s.git.ListBranchHeads()[p.base]; base != p.testedBase {
			p.testedBase = base
			return "UNKNOWN"
		}
		return s.computeMergeState(it)
	})
	return fields{
		"headRefName": p.head, "baseRefName": p.base, "isDraft": p.draft, "isCrossRepository": p.fork,
		"mergeCommit": func(arguments) any {
			if p.mergeCommit == "" {
				return nil
			}
			return s.buildCommit(p.mergeCommit)
		},
		"headRefOid": p.commit, "isInMergeQueue": s.isQueued(it), "isMergeQueueEnabled": s.hasQueue(p),
		"mergeStateStatus": func(arguments) any { return state() },
		"mergeable": func(arguments) any {
			return cmp.Or(map[string]string{"UNKNOWN": "UNKNOWN", "DIRTY": "CONFLICTING"}[state()], "MERGEABLE")
		},
		"reviewDecision": func(arguments) any { return nullIfEmpty(s.computeReviewDecision(p)) },
		"baseRef":        func(arguments) any { return s.buildBaseRef(p) },
		"headRef":        func(arguments) any { return s.buildHeadRef(p) },
		"files":          func(arguments) any { return s.buildChangedFiles(p) },
		"reviews":        func(arguments) any { return s.buildEvents(it, p.reviews) },
		"reviewThreads": func(arguments) any {
			return mapToObjects(p.threads, func(t *thread) object { return s.buildThread(it, t) })
		},
		"commits": func(a arguments) any {
			if a.getInt("last") != 1 {
				s.t.Error("the fake server serves only a pull request's last commit")
			}
			return []object{{typeName: "PullRequestCommit", fields: fields{"commit": s.buildCommit(p.commit)}}}
		},
	}
}

func (s *Server) buildHeadRef(p *pullRequestData) any {
	commit := s.git.ListBranchHeads()[p.head]
	if commit == "" || p.fork {
		return nil
	}
	return object{typeName: "Ref", fields: fields{"target": s.buildCommit(commit)}}
}

func (s *Server) findNode(a arguments) any {
	id := a.getString("id")
	if c := findFirst(s.checks, func(c *check) bool { return c.id() == id }); c != nil {
		return s.buildCheck(c)
	}
	if it, t := s.findThread(id); t != nil {
		return s.buildThread(it, t)
	}
	return newNodeNotFoundError(id)
}

func (s *Server) buildChangedFiles(p *pullRequestData) any {
	if p.fork {
		return []object{}
	}
	paths, err := s.git.ListChangedPaths("refs/heads/"+p.base, p.commit)
	if err != nil {
		return newUnprocessableError("The diff could not be generated.")
	}
	return mapToObjects(paths, func(path string) object {
		return object{typeName: "PullRequestChangedFile", fields: fields{"path": path}}
	})
}
