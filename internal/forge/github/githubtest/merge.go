package githubtest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/board"
)

// BeforeMerge registers hook to run once, after the next merge or enqueue request arrives and before it is handled.
// hook may call methods of the Server.
func (s *Server) BeforeMerge(hook func()) {
	defer s.lock()()
	s.beforeMerge = hook
}

func (s *Server) runMergeHook(r Request) {
	if !MatchField("mergePullRequest")(r) && !MatchField("enqueuePullRequest")(r) {
		return
	}
	unlock := s.lock()
	hook := s.beforeMerge
	s.beforeMerge = nil
	unlock()
	if hook != nil {
		hook()
	}
}

// MergePullRequest implements forgetest.TestForge.
func (s *Server) MergePullRequest(number int) {
	defer s.lock()()
	s.syncPullRequestHeads(defaultActor)
	s.requireNoError(s.performMerge(s.requireOpenPullRequest(number), defaultActor, "MERGE", "", ""))
}

// DrainQueue squashes the queued pull requests in order, and ejects those that conflict.
func (s *Server) DrainQueue() {
	defer s.lock()()
	for _, it := range slices.Clone(s.queue) {
		if s.performMerge(it, defaultActor, "SQUASH", "", "") != nil {
			s.removeFromQueue(it)
		}
	}
}

// EjectFromQueue removes a pull request from the merge queue without merging, as a failing check in the queue does.
func (s *Server) EjectFromQueue(number int) {
	defer s.lock()()
	if !s.isQueued(s.requireItem(number)) {
		s.t.Fatalf("#%d is not in the queue", number)
	}
	s.removeFromQueue(s.requireItem(number))
}

func (s *Server) hasQueue(p *pullRequestData) bool { return s.mergeQueue && p.base == defaultBranch }

func (s *Server) isQueued(it *item) bool { return slices.Contains(s.queue, it) }

func (s *Server) removeFromQueue(it *item) {
	if i := slices.Index(s.queue, it); i >= 0 {
		s.queue = slices.Delete(s.queue, i, i+1)
		it.recordEvent(event{kind: "RemovedFromMergeQueueEvent", actor: defaultActor})
	}
}

// validateMerge checks the preconditions that merging and enqueueing share.
func (m mutations) validateMerge(it *item, in arguments, canBypass bool) *graphQLError {
	m.syncPullRequestHeads(m.login)
	if expected := in.getString("expectedHeadOid"); expected != "" && expected != it.pullRequest.commit {
		return newUnprocessableError("Head branch was modified. Review and try the merge again.")
	}
	switch state := m.computeMergeState(it); {
	case it.pullRequest.stacked:
		return newUnprocessableError("This pull request is part of a stack and must be merged using the asynchronous merge REST API.")
	case it.pullRequest.draft:
		return newUnprocessableError("Pull Request is still a draft")
	case state == "UNKNOWN" || state == "DIRTY":
		return newUnprocessableError("Pull Request is not mergeable")
	case !canBypass && (state == "BLOCKED" || state == "BEHIND" && !m.hasQueue(it.pullRequest)):
		return newUnprocessableError("Repository rule violations found")
	}
	return nil
}

func (m mutations) mergePullRequest(it *item, in arguments) *graphQLError {
	isAdmin := m.permissions[m.login] == "ADMIN"
	if gqlErr := m.validateMerge(it, in, isAdmin); gqlErr != nil {
		return gqlErr
	}
	if m.hasQueue(it.pullRequest) && !isAdmin {
		return newUnprocessableError("Changes must be made through the merge queue")
	}
	method := cmp.Or(in.getString("mergeMethod"), "MERGE")
	if !m.allowsMethod(method) {
		name := map[string]string{"MERGE": "Merge commits", "SQUASH": "Squash merges", "REBASE": "Rebase merges"}[method]
		return newUnprocessableError("%s are not allowed on this repository.", name)
	}
	if err := m.performMerge(it, m.login, method, in.getString("commitHeadline"), in.getString("commitBody")); err != nil && method == "REBASE" {
		return newUnprocessableError("This branch can't be rebased")
	} else if err != nil {
		return newUnprocessableError("Base branch was modified. Review and try the merge again.")
	}
	return nil
}

func (s *Server) allowsMethod(method string) bool {
	return s.mergeMethods == nil || slices.Contains(s.mergeMethods, method)
}

func (m mutations) enqueue(it *item, in arguments) *graphQLError {
	if !m.hasQueue(it.pullRequest) || m.isQueued(it) {
		return newUnprocessableError("The branch has no merge queue, or the pull request is in it already")
	}
	gqlErr := m.validateMerge(it, in, false)
	if gqlErr == nil {
		m.queue = append(m.queue, it)
	}
	return gqlErr
}

func (m mutations) dequeue(in arguments) (fields, *graphQLError) {
	_, gqlErr := m.newPullRequestMutation(func(it *item, _ arguments) *graphQLError {
		if !m.isQueued(it) {
			return newUnprocessableError("The pull request is not in the merge queue")
		}
		m.removeFromQueue(it)
		return nil
	})(arguments{"pullRequestId": in["id"]})
	return nil, gqlErr
}

// performMerge merges the pull request, and closes the issues that its body or the new commit messages reference with
// a closing keyword.
func (s *Server) performMerge(it *item, by, method, title, message string) (err error) {
	p := it.pullRequest
	base := s.git.ListBranchHeads()[p.base]
	defaultTitle := fmt.Sprintf("Merge pull request #%d", it.number)
	if method == "SQUASH" {
		defaultTitle = fmt.Sprintf("%s (#%d)", it.title, it.number)
	}
	var commit string
	if method == "REBASE" {
		commit, err = s.git.ReplayCommits(base, p.commit)
	} else {
		commit, err = s.git.CreateMergeCommit(base, p.commit, method == "SQUASH", cmp.Or(title, defaultTitle)+"\n\n"+message)
	}
	if err != nil {
		return err
	}
	messages, err := s.git.AdvanceBranch(p.base, base, commit)
	if err != nil {
		return err
	}
	p.mergeCommit = commit
	s.closeWithState(it, by, "MERGED")
	for _, issue := range s.items {
		if issue.pullRequest == nil && issue.state == "OPEN" && p.base == defaultBranch && hasClosingReference(it.body+"\n"+messages, issue) {
			issue.setIssueState(board.Closed)
		}
	}
	return nil
}

// closeWithState removes a pull request from the merge queue and sets its state to CLOSED or MERGED.
func (s *Server) closeWithState(it *item, by, state string) {
	s.removeFromQueue(it)
	it.setState(by, state, "")
}
