package azuretest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"
)

const (
	active, completed, abandoned = "active", "completed", "abandoned"
	branchRefPrefix              = "refs/heads/"
)

type pullRequest struct {
	id                         int
	author, title, description string
	source, target, status     string
	draft                      bool
	hasAutoComplete            bool
	labels                     []string
	votes                      map[string]int
	threads                    []object
	statuses, iterations       []object

	head, base        string // of the last trial merge
	mergeStatus       string
	mergeCommit       string
	pendingCompletion *completionOptions // requested completion; applied on the second subsequent read
	readCount         int
}

type completionOptions struct {
	MergeStrategy, MergeCommitMessage                     string
	BypassPolicy, DeleteSourceBranch, TransitionWorkItems bool
}

func (s *Server) pullRequestURL(p *pullRequest) string {
	return fmt.Sprint(s.repoURL(), "/pullrequest/", p.id)
}

func (s *Server) handlePush(login string) {
	defer s.lock()()
	s.pushes = append(s.pushes, push{login, branchRefPrefix + "topic", s.now()})
	s.syncPullRequests()
}

// syncPullRequests updates the active pull requests from the current branch heads.
func (s *Server) syncPullRequests() {
	s.heads = s.git.ListBranchHeads()
	for _, p := range s.pullRequests {
		if p.status == active {
			s.syncPullRequest(p)
		}
	}
}

func (s *Server) syncPullRequest(p *pullRequest) {
	head, base := cmp.Or(s.heads[p.source], p.head), cmp.Or(s.heads[p.target], p.base)
	if head != p.head {
		p.iterations = append(p.iterations, object{"id": len(p.iterations) + 1, "createdDate": s.now(), "sourceRefCommit": object{"commitId": head}})
	}
	if head != p.head || base != p.base {
		p.head, p.base, p.mergeStatus = head, base, "queued"
	}
}

func (p *pullRequest) toJSON() object {
	o := object{
		"pullRequestId": p.id, "repository": encodeRepository(), "status": p.status, "createdBy": encodeIdentity(p.author), "title": p.title, "isDraft": p.draft,
		"sourceRefName": branchRefPrefix + p.source, "targetRefName": branchRefPrefix + p.target, "mergeStatus": p.mergeStatus,
		"lastMergeSourceCommit": object{"commitId": p.head}, "lastMergeTargetCommit": object{"commitId": p.base},
	}
	if p.mergeCommit != "" {
		o["lastMergeCommit"] = object{"commitId": p.mergeCommit}
	}
	if p.hasAutoComplete {
		o["autoCompleteSetBy"] = encodeIdentity(writer)
	}
	if p.description != "" {
		o["description"] = p.description
	}
	reviewers := []object{}
	for _, login := range slices.Sorted(maps.Keys(p.votes)) {
		reviewers = append(reviewers, encodeIdentity(login))
		reviewers[len(reviewers)-1]["vote"] = p.votes[login]
	}
	o["reviewers"] = reviewers
	return o
}

func (s *Server) withPullRequest(serve func(*apiRequest, *pullRequest) any) func(*apiRequest) any {
	return func(c *apiRequest) any {
		if index := parseInt(c.PathValue("pull")) - firstPullRequestID; index >= 0 && index < len(s.pullRequests) {
			return serve(c, s.pullRequests[index])
		}
		return newNotFoundError("TF401180: The pull request")
	}
}

// runTrialMerge performs the queued trial merge of p, if any.
func (s *Server) runTrialMerge(p *pullRequest) {
	if p.mergeStatus == "queued" && p.pendingCompletion == nil && p.status == active {
		if p.mergeStatus = "succeeded"; s.git.HasConflicts(p.base, p.head) {
			p.mergeStatus = "conflicts"
		}
	}
}

func (s *Server) getPullRequest(_ *apiRequest, p *pullRequest) any {
	s.runTrialMerge(p)
	if p.readCount++; p.pendingCompletion != nil && p.readCount > 1 {
		s.completePullRequest(p, *p.pendingCompletion)
	}
	return p.toJSON()
}

func (s *Server) listPullRequests(c *apiRequest) any {
	status, source := cmp.Or(c.query.Get("searchCriteria.status"), active), c.query.Get("searchCriteria.sourceRefName")
	var all []object
	for _, p := range slices.Backward(s.pullRequests) {
		if (status == "all" || status == p.status) && (source == "" || source == branchRefPrefix+p.source) {
			s.runTrialMerge(p)
			o := p.toJSON()
			if text := []rune(p.description); len(text) > 400 {
				o["description"] = string(text[:400])
			}
			o["labels"] = encodeTags(p.labels)
			all = append(all, o)
		}
	}
	return selectPage(c, all, "$top", "$skip", 101)
}

// pullRequestUpdate is the body of a request that creates or updates a pull request.
type pullRequestUpdate struct {
	Title, SourceRefName, TargetRefName, Status string
	Description                                 *string
	IsDraft                                     *bool
	AutoCompleteSetBy                           struct{ ID string }
	LastMergeSourceCommit                       struct{ CommitID string }
	CompletionOptions                           completionOptions
}

func (s *Server) applyUpdate(p *pullRequest, change pullRequestUpdate) *apiError {
	target := cmp.Or(strings.TrimPrefix(change.TargetRefName, branchRefPrefix), p.target)
	switch {
	case change.Description != nil && len(utf16.Encode([]rune(*change.Description))) > 4000:
		return newBadRequestError("A description for a pull request must not be longer than 4000 characters.")
	case target != p.target && (s.heads[target] == "" || s.heads[p.source] == ""):
		return newBadRequestError("TF401398: The pull request cannot be activated because the source and/or the target branch no longer exists.")
	case target != p.target && slices.ContainsFunc(s.pullRequests, func(o *pullRequest) bool { return o.status == active && o.source == p.source && o.target == target }):
		return &apiError{http.StatusConflict, "GitPullRequestExistsException", "TF401179: An active pull request for the source and target branch already exists."}
	}
	p.title, p.target = cmp.Or(change.Title, p.title), target
	p.description = *cmp.Or(change.Description, &p.description)
	s.setDraft(p, *cmp.Or(change.IsDraft, &p.draft))
	if change.AutoCompleteSetBy.ID == "00000000-0000-0000-0000-000000000000" {
		p.hasAutoComplete = false
	}
	s.syncPullRequest(p)
	return nil
}

func (s *Server) createPullRequest(c *apiRequest) any {
	var change pullRequestUpdate
	c.decodeBody(&change)
	p := &pullRequest{id: firstPullRequestID + len(s.pullRequests), author: c.login, status: active, source: strings.TrimPrefix(change.SourceRefName, branchRefPrefix), votes: map[string]int{}}
	if apiErr := s.applyUpdate(p, change); apiErr != nil {
		return apiErr
	}
	s.pullRequests = append(s.pullRequests, p)
	return p.toJSON()
}

func (s *Server) patchPullRequest(c *apiRequest, p *pullRequest) any {
	var change pullRequestUpdate
	c.decodeBody(&change)
	switch {
	case p.status != active:
		return newBadRequestError("TF401181: The pull request cannot be edited due to its state.")
	case change.Status == abandoned:
		p.status = abandoned
	case change.Status == completed:
		if apiErr := s.startCompletion(p, change); apiErr != nil {
			return apiErr
		}
	default:
		if apiErr := s.applyUpdate(p, change); apiErr != nil {
			return apiErr
		}
	}
	return p.toJSON()
}

func (s *Server) startCompletion(p *pullRequest, change pullRequestUpdate) *apiError {
	options := change.CompletionOptions
	if options.BypassPolicy || options.DeleteSourceBranch || options.TransitionWorkItems {
		s.t.Errorf("pull request %d was completed with the unexpected options %+v", p.id, options)
	}
	switch {
	case change.LastMergeSourceCommit.CommitID != p.head:
		return &apiError{http.StatusConflict, "GitPullRequestStaleException", "TF401192: The source branch has been modified since the last merge attempt."}
	case p.draft:
		return newBadRequestError("A draft cannot be completed.")
	case slices.ContainsFunc(s.evaluatePolicies(p, options.MergeStrategy), isUnmet):
		return &apiError{http.StatusForbidden, "GitPullRequestUpdateRejectedByPolicyException", "The pull request does not meet its policies."}
	}
	p.pendingCompletion, p.mergeStatus, p.readCount = &options, "queued", 0
	return nil
}

func (s *Server) completePullRequest(p *pullRequest, options completionOptions) {
	p.pendingCompletion, p.mergeStatus = nil, "conflicts"
	commit, err := s.createMergeResult(p, options)
	if err != nil {
		return
	}
	if _, err := s.git.AdvanceBranch(p.target, p.base, commit); err != nil {
		p.mergeStatus = "failure"
		return
	}
	p.status, p.mergeStatus, p.mergeCommit = completed, "succeeded", commit
	s.syncPullRequests()
}

// createMergeResult returns the target branch's new tip. A rebase also moves the source branch there.
func (s *Server) createMergeResult(p *pullRequest, options completionOptions) (commit string, err error) {
	if options.MergeStrategy != "rebase" {
		return s.git.CreateMergeCommit(p.base, p.head, options.MergeStrategy == "squash", options.MergeCommitMessage)
	}
	if !s.git.IsBehind(p.base, p.head) {
		return p.head, nil
	}
	if commit, err = s.git.ReplayCommits(p.base, p.head); err == nil {
		_, err = s.git.AdvanceBranch(p.source, p.head, commit)
		p.head = commit
	}
	return commit, err
}

func (s *Server) listRefs(c *apiRequest) any {
	var all []object
	for _, branch := range slices.Sorted(maps.Keys(s.heads)) {
		if strings.HasPrefix("heads/"+branch, c.query.Get("filter")) {
			all = append(all, object{"name": branchRefPrefix + branch, "objectId": s.heads[branch]})
		}
	}
	return all
}

func (s *Server) addPullRequestLabel(c *apiRequest, p *pullRequest) any {
	var body struct{ Name string }
	c.decodeBody(&body)
	tag := s.ensureTag(body.Name)
	if !slices.Contains(p.labels, tag) {
		p.labels = append(p.labels, tag)
	}
	return encodeTags([]string{tag})[0]
}

func removePullRequestLabel(c *apiRequest, p *pullRequest) any {
	p.labels = slices.DeleteFunc(p.labels, func(tag string) bool { return deriveGUID(tag) == c.PathValue("label") })
	return nil
}
