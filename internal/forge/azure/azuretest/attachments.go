package azuretest

import (
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
	"net/url"
)

// UploadFile implements forgetest.TestForge. It also adds the file to the work item's Attachments tab.
func (s *Server) UploadFile(by forgetest.User, key issue.Key, name, content string) string {
	defer s.lock()()
	id, i := deriveGUID("attachment", len(s.attachments)), s.mustGetWorkItem(key.Number())
	address := s.url + "/" + projectID + "/_apis/wit/attachments/" + id
	s.attachments[id] = content
	s.addRevision(i, string(by), nil)
	i.relations = append(i.relations, object{"rel": "AttachedFile", "url": address, "attributes": object{"name": name, "authorizedDate": i.lastRevision().createdAt}})
	return address + "?fileName=" + url.QueryEscape(name)
}

func (s *Server) getAttachment(c *apiRequest) any {
	if content, exists := s.attachments[c.PathValue("attachment")]; exists {
		return content
	}
	return newNotFoundError("The attachment")
}
