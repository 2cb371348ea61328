package gitlabtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"
)

// mergeability is the state of a merge request's source branch relative to its target.
type mergeability struct{ conflicts, behind bool }

func (s *Server) computeMergeStatus(it *issuable) string {
	if it.state != "opened" {
		return "not_open"
	} else if draftPrefixPattern.MatchString(it.title) {
		return "draft_status"
	}
	if it.mergeability == nil {
		it.mergeability = &mergeability{behind: s.git.IsBehind(it.baseCommit, it.commit)}
		it.mergeability.conflicts = it.mergeability.behind && s.git.HasConflicts(it.baseCommit, it.commit)
	}
	verdicts := map[bool]int{}
	for reviewer, approves := range it.verdicts {
		if s.settings.Roles[reviewer] >= sdk.DeveloperPermissions {
			verdicts[approves]++
		}
	}
	ci := "success"
	if len(s.protection.RequiredChecks) > 0 {
		if ci = "absent"; s.findHeadPipeline(it) != nil && s.findHeadPipeline(it).commit == it.commit {
			ci = s.findHeadPipeline(it).status()
		}
	}
	switch {
	case ci == "running":
		return "ci_still_running"
	case ci != "success":
		return "ci_must_pass"
	case s.tier == Premium && !s.settings.Unlicensed && !it.isBypassed && verdicts[false] > 0:
		return "requested_changes"
	case verdicts[true] < s.protection.RequiredApprovals:
		return "not_approved"
	case it.mergeability.conflicts:
		return "conflict"
	case it.mergeability.behind && (s.protection.RequireUpToDate || s.settings.FastForward):
		return "need_rebase"
	default:
		return "mergeable"
	}
}

// acceptMergeRequest merges at once even where there is a merge train, as GitLab does.
func (s *Server) acceptMergeRequest(c *apiRequest, it *issuable) response {
	options := decodeBody[sdk.AcceptMergeRequestOptions](s, c)
	switch role := s.settings.Roles[c.login]; {
	case role < sdk.DeveloperPermissions || s.settings.OnlyMaintainersMerge && it.base == defaultBranch && role < sdk.MaintainerPermissions:
		return respondError(http.StatusUnauthorized, "401 Unauthorized")
	case it.readsUntilChecked > 0 || s.computeMergeStatus(it) != "mergeable":
		return respondError(http.StatusMethodNotAllowed, "405 Method Not Allowed")
	case options.SHA != nil && *options.SHA != it.commit:
		return respondError(http.StatusConflict, "SHA does not match HEAD of source branch: "+it.commit)
	case !s.performMerge(it, options):
		return respondError(http.StatusUnprocessableEntity, "Branch cannot be merged")
	}
	return respondOK(s.encodeItem(it))
}

func (s *Server) isSquashedOnMerge(it *issuable) bool {
	option := s.settings.Squash
	if it.base == defaultBranch {
		option = cmp.Or(s.settings.BranchSquash, option)
	}
	return option == sdk.SquashOptionAlways || option != sdk.SquashOptionNever && it.squash
}

// performMerge squashes if configured, then creates a merge commit or fast-forwards. It deletes the source branch
// unless o.ShouldRemoveSourceBranch is false.
func (s *Server) performMerge(it *issuable, o sdk.AcceptMergeRequestOptions) bool {
	base, source := s.git.ListBranchHeads()[it.base], it.commit
	var err error
	it.squash = it.squash || deref(o.Squash) // GitLab ignores squash=false
	if s.isSquashedOnMerge(it) {
		if source, err = s.git.CreateMergeCommit(base, source, true, cmp.Or(deref(o.SquashCommitMessage), it.title)); err != nil {
			return false
		}
	}
	commit, mergeCommit := source, ""
	if !s.settings.FastForward {
		if commit, err = s.git.CreateMergeCommit(base, source, false, cmp.Or(deref(o.MergeCommitMessage), fmt.Sprintf("Merge branch '%s' into '%s'", it.head, it.base))); err != nil {
			return false
		}
		mergeCommit = commit
	}
	messages, err := s.git.AdvanceBranch(it.base, base, commit)
	if err != nil {
		return false
	}
	it.mergeCommit = mergeCommit
	s.markMerged(it, messages)
	if o.ShouldRemoveSourceBranch == nil || *o.ShouldRemoveSourceBranch {
		_, err = s.git.RunGit("update-ref", "-d", "refs/heads/"+it.head)
	}
	s.syncMergeRequests()
	return err == nil
}

func (s *Server) markMerged(it *issuable, commitMessages string) {
	if it.setState("merged"); it.base == defaultBranch {
		for _, issue := range slices.Concat(it.closes, s.findClosedIssues(commitMessages)) {
			issue.setState("closed")
		}
	}
}
