package gitlabtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"
)

func (s *Server) mergeRequestEndpoints() map[string]handler {
	withTarget := func(serve func(*apiRequest, *issuable) response) handler { return withItem(&s.mergeRequests, serve) }
	return map[string]handler{
		"GET /merge_requests": func(c *apiRequest) response {
			return servePage(c, filterAndSortItems(c, s.mergeRequests), s.encodeItem)
		},
		"POST /merge_requests":                                  s.createMergeRequest,
		"GET /merge_requests/{iid}":                             withTarget(s.getMergeRequest),
		"PUT /merge_requests/{iid}":                             withTarget(s.updateMergeRequest),
		"PUT /merge_requests/{iid}/merge":                       withTarget(s.acceptMergeRequest),
		"GET /merge_requests/{iid}/pipelines":                   withTarget(s.listMergeRequestPipelines),
		"POST /merge_requests/{iid}/pipelines":                  withTarget(s.createMergeRequestPipeline),
		"GET /merge_requests/{iid}/notes":                       withTarget(listNotes),
		"POST /merge_requests/{iid}/notes":                      withTarget(s.createNote),
		"GET /merge_requests/{iid}/discussions":                 withTarget(listDiscussions),
		"POST /merge_requests/{iid}/discussions/{thread}/notes": withTarget(s.replyInThread),
		"GET /repository/commits/{sha}/merge_requests": func(c *apiRequest) response {
			return servePage(c, filter(s.mergeRequests, func(it *issuable) bool { return it.commit == c.PathValue("sha") }), s.encodeItem)
		},
	}
}

func (s *Server) createMergeRequest(c *apiRequest) response {
	options, heads := decodeBody[sdk.CreateMergeRequestOptions](s, c), s.git.ListBranchHeads()
	head, base := deref(options.SourceBranch), deref(options.TargetBranch)
	switch {
	case heads[head] == "" || heads[base] == "" || head == base:
		return respondError(http.StatusBadRequest, "source_branch or target_branch does not exist")
	case slices.ContainsFunc(s.mergeRequests, func(it *issuable) bool { return it.state == "opened" && it.head == head && it.base == base }):
		return respondError(http.StatusConflict, "Another open merge request already exists for this source branch")
	}
	it := s.newItem(&s.mergeRequests, c.login, deref(options.Title))
	it.mergeRequestData = &mergeRequestData{head: head, base: base, verdicts: map[string]bool{}}
	s.syncMergeRequest(it, heads)
	s.setDescription(it, c.login, deref(options.Description))
	return respondCreated(s.encodeItem(it))
}

func (s *Server) getMergeRequest(_ *apiRequest, it *issuable) response {
	encoded := s.encodeItem(it)
	if it.state == "opened" && it.readsUntilChecked > 0 {
		it.readsUntilChecked--
		encoded["detailed_merge_status"] = "checking"
	} else {
		encoded["detailed_merge_status"] = s.computeMergeStatus(it)
	}
	if p := s.findHeadPipeline(it); p != nil {
		encoded["head_pipeline"] = s.encodePipeline(p)
	}
	return respondOK(encoded)
}

func (s *Server) updateMergeRequest(c *apiRequest, it *issuable) response {
	o := decodeBody[sdk.UpdateMergeRequestOptions](s, c)
	if o.TargetBranch != nil && it.state == "opened" {
		it.base, it.updated = *o.TargetBranch, time.Now()
		s.syncMergeRequest(it, s.git.ListBranchHeads())
		s.addCrossReferences(it, c.login)
	}
	if o.ReviewerIDs != nil {
		s.setUsers(it, c.login, &it.reviewers, *o.ReviewerIDs, "requested review from", "removed review request for")
	}
	if o.AssigneeIDs != nil {
		s.setUsers(it, c.login, &it.assignees, *o.AssigneeIDs, "assigned to", "unassigned")
	}
	it.squash = *cmp.Or(o.Squash, &it.squash)
	s.applyUpdate(it, c.login, itemUpdate{o.Title, o.Description, o.StateEvent, o.AddLabels, o.RemoveLabels})
	return respondOK(s.encodeItem(it))
}

func listDiscussions(c *apiRequest, it *issuable) response {
	firstNotes := filter(it.storedNotes(), func(n *note) bool { return n.thread == "" || it.listThreadNotes(n.thread)[0] == n })
	return servePage(c, firstNotes, func(n *note) object {
		if n.thread == "" {
			return object{"id": fmt.Sprintf("%040x", n.id), "individual_note": true, "notes": []object{encodeNote(n)}}
		}
		return object{"id": n.thread, "individual_note": false, "notes": mapSlice(it.listThreadNotes(n.thread), encodeNote)}
	})
}

func (it *issuable) listThreadNotes(thread string) []*note {
	return filter(it.notes, func(n *note) bool { return n.thread == thread })
}

func (s *Server) replyInThread(c *apiRequest, it *issuable) response {
	thread := it.listThreadNotes(c.PathValue("thread"))
	if len(thread) == 0 {
		return respondNotFound("Discussion")
	}
	return s.postNote(c, it, *thread[0])
}

// syncMergeRequests updates merge requests after a push. Deleting the source branch closes one; deleting the target does not.
func (s *Server) syncMergeRequests() {
	open := filter(s.mergeRequests, func(it *issuable) bool { return it.state == "opened" })
	if len(open) == 0 || s.settings.DeferBranchSync {
		return
	}
	heads := s.git.ListBranchHeads()
	for _, it := range open {
		moved := heads[it.base] != it.baseCommit && heads[it.base] != ""
		if heads[it.head] == "" {
			it.setState("closed")
		} else if s.syncMergeRequest(it, heads); moved && !s.git.IsBehind(it.commit, it.baseCommit) {
			s.markMerged(it, "")
		}
	}
}

func (s *Server) syncMergeRequest(it *issuable, heads map[string]string) {
	if it.commit != heads[it.head] {
		it.updated = time.Now()
	} else if it.baseCommit == heads[it.base] {
		return
	}
	it.commit, it.baseCommit, it.readsUntilChecked, it.mergeability = heads[it.head], heads[it.base], s.settings.MergeStatusDelayReads, nil
}
