package githubtest

import (
	"net/http"
	"time"

	"github.com/drover/drover/internal/forge/forgetest/gitserver"
)

func (s *Server) gitHandler() http.Handler {
	return s.git.Handler(gitserver.Hooks{Authenticate: s.resolveLogin, CanPush: s.canPush, OnPush: s.handlePush})
}

func (s *Server) handlePush(login string) {
	defer s.lock()()
	s.syncPullRequestHeads(login)
}

func (s *Server) canPush(login string) bool {
	if login == AppLogin {
		return s.hasPermission("contents")
	}
	return s.permissions[login] == "WRITE" || s.permissions[login] == "ADMIN"
}

// syncPullRequestHeads updates the open pull requests after a push. A pull request is closed if its head or base
// branch was deleted.
func (s *Server) syncPullRequestHeads(pusher string) {
	open := filter(s.items, func(it *item) bool { return it.pullRequest != nil && !it.pullRequest.fork && it.state == "OPEN" })
	if len(open) == 0 {
		return
	}
	heads := s.git.ListBranchHeads()
	for _, it := range open {
		if commit := heads[it.pullRequest.head]; commit == "" || heads[it.pullRequest.base] == "" {
			s.closeWithState(it, pusher, "CLOSED")
		} else if commit != it.pullRequest.commit {
			it.pullRequest.commit, it.updatedAt = commit, time.Now()
			s.removeFromQueue(it)
		}
	}
}
