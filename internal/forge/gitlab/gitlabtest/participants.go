package gitlabtest

import (
	"github.com/drover/drover/internal/forge/forgetest"
	"hash/crc32"
	"maps"
	"slices"
)

func getUserID(login string) int64 { return int64(crc32.ChecksumIEEE([]byte(login))) }

func encodeUser(login string) object { return object{"id": getUserID(login), "username": login} }

// setUsers replaces users with the members that ids identifies, and records each change in a system note. The free tier
// keeps only the first of ids.
func (s *Server) setUsers(it *issuable, by string, users *[]string, ids []int64, addedPrefix, removedPrefix string) {
	if s.tier == Free {
		ids = ids[:min(len(ids), 1)]
	}
	for _, login := range slices.Sorted(maps.Keys(s.settings.Roles)) {
		switch isListed, isRequested := slices.Contains(*users, login), slices.Contains(ids, getUserID(login)); {
		case isRequested && !isListed:
			*users = append(*users, login)
			s.addSystemNote(it, by, "reviewer", addedPrefix+" @"+login)
		case isListed && !isRequested:
			*users = filter(*users, func(other string) bool { return other != login })
			s.addSystemNote(it, by, "reviewer", removedPrefix+" @"+login)
		}
	}
}

// ListReviewers implements forgetest.HostedForge.
func (s *Server) ListReviewers(number int) []string {
	defer s.lock()()
	return slices.Clone(findByNumber(s.mergeRequests, number).reviewers)
}

// RemoveReviewer implements forgetest.HostedForge.
func (s *Server) RemoveReviewer(number int, reviewer forgetest.User) {
	defer s.lock()()
	it := findByNumber(s.mergeRequests, number)
	remaining := filter(it.reviewers, func(login string) bool { return login != string(reviewer) })
	s.setUsers(it, writer, &it.reviewers, mapSlice(remaining, getUserID), "requested review from", "removed review request for")
}
