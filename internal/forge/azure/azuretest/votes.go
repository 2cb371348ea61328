package azuretest

import (
	"fmt"
	"maps"

	"github.com/drover/drover/internal/forge/forgetest"
)

// Vote casts a vote from -10 to 10. A vote has no text, so a non-empty body is posted as a comment just before the
// vote.
func (s *Server) Vote(by forgetest.User, number, vote int, body string) {
	if body != "" {
		s.CommentOnPullRequest(by, number, body)
	}
	defer s.lock()()
	s.recordVote(s.mustGetPullRequest(number), string(by), string(by), vote)
}

// ResetVote sets voter's vote to 0 on behalf of another user, the initiator.
func (s *Server) ResetVote(initiator, voter forgetest.User, number int) {
	defer s.lock()()
	s.recordVote(s.mustGetPullRequest(number), string(initiator), string(voter), 0)
}

func (s *Server) recordVote(p *pullRequest, initiator, voter string, vote int) {
	p.votes[voter] = vote
	thread := s.startThread(p, "the service", fmt.Sprintf("The %s voted %d", voter, vote), "system")
	thread["identities"] = object{"1": encodeIdentity(voter), "2": encodeIdentity(initiator)}
	thread["properties"] = object{
		"CodeReviewThreadType": encodeProperty("VoteUpdate"), "CodeReviewVoteResult": encodeProperty(fmt.Sprint(vote)),
		"CodeReviewVotedByIdentity": encodeProperty("1"), "CodeReviewVotedByInitiatorIdentity": encodeProperty("2"),
	}
}

// Votes returns the current votes on a pull request, by login.
func (s *Server) Votes(number int) map[string]int {
	defer s.lock()()
	return maps.Clone(s.mustGetPullRequest(number).votes)
}

// ResetAllVotes sets every vote to 0, as the policy "Reset all code reviewer votes" does after a push.
func (s *Server) ResetAllVotes(number int) {
	defer s.lock()()
	s.resetAllVotes(s.mustGetPullRequest(number))
}

func (s *Server) resetAllVotes(p *pullRequest) {
	if len(p.votes) == 0 {
		return
	}
	for login := range p.votes {
		p.votes[login] = 0
	}
	s.startThread(p, "the service", "All votes were reset", "system")["properties"] = object{"CodeReviewThreadType": encodeProperty("ResetAllVotes")}
}

// setDraft resets the votes when a published pull request becomes a draft.
func (s *Server) setDraft(p *pullRequest, isDraft bool) {
	if isDraft && !p.draft {
		s.resetAllVotes(p)
	}
	p.draft = isDraft
}

// SetAutoComplete sets the auto-complete flag of a pull request. The fake server does not act on the flag.
func (s *Server) SetAutoComplete(number int) {
	defer s.lock()()
	s.mustGetPullRequest(number).hasAutoComplete = true
}

// HasAutoComplete reports whether the auto-complete flag of a pull request is set.
func (s *Server) HasAutoComplete(number int) bool {
	defer s.lock()()
	return s.mustGetPullRequest(number).hasAutoComplete
}
