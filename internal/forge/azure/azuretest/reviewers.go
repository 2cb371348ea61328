package azuretest

import (
	"github.com/drover/drover/internal/forge/forgetest"
	"maps"
	"slices"
)

// Team is the name by which drover refers to the project's only team, whose members are drover and the writer.
const Team = project + "/" + teamName

const (
	teamName       = "Shop Team"
	teamUniqueName = "vstfs:///Classification/TeamProject/" + projectID + `\` + teamName
)

func listTeams(c *apiRequest) any {
	return selectPage(c, []object{{"id": deriveGUID(teamUniqueName), "name": teamName}}, "$top", "$skip", 100)
}

func listTeamMembers(c *apiRequest) any {
	if c.PathValue("team") != deriveGUID(teamUniqueName) {
		return newNotFoundError("The team")
	}
	return selectPage(c, []object{{"identity": encodeIdentity(Login)}, {"identity": encodeIdentity(writer)}}, "$top", "$skip", 100)
}

func (s *Server) addReviewers(c *apiRequest, p *pullRequest) any {
	var requested []struct{ ID string }
	c.decodeBody(&requested)
	var added []object
	for _, identity := range requested {
		names := []string{Login, writer, teamUniqueName}
		index := slices.IndexFunc(names, func(name string) bool { return deriveGUID(name) == identity.ID })
		if index < 0 {
			return newBadRequestError("A valid reviewer must be supplied.")
		}
		if _, isReviewer := p.votes[names[index]]; !isReviewer {
			p.votes[names[index]] = 0
		}
		added = append(added, encodeIdentity(names[index]))
	}
	return added
}

// ListReviewers implements forgetest.HostedForge.
func (s *Server) ListReviewers(number int) []string {
	return slices.Sorted(maps.Keys(s.Votes(number)))
}

// RemoveReviewer implements forgetest.HostedForge.
func (s *Server) RemoveReviewer(number int, reviewer forgetest.User) {
	defer s.lock()()
	p := s.mustGetPullRequest(number)
	delete(p.votes, string(reviewer))
	thread := s.startThread(p, "the service", "A reviewer was removed", "system")
	thread["identities"] = object{"1": encodeIdentity(Login), "2": encodeIdentity(string(reviewer))}
	thread["properties"] = object{
		"CodeReviewThreadType": encodeProperty("ReviewersUpdate"), "CodeReviewReviewersUpdatedByIdentity": encodeProperty("1"),
		"CodeReviewReviewersUpdatedRemovedIdentity": encodeProperty("2"),
	}
}
