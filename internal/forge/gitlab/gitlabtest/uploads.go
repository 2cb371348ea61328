package gitlabtest

import (
	"fmt"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
	"strings"
)

// UploadFile implements forgetest.TestForge. Like GitLab, it replaces the spaces in name.
func (s *Server) UploadFile(_ forgetest.User, _ issue.Key, name, content string) string {
	defer s.lock()()
	path := fmt.Sprintf("%032x/%s", s.newID(), strings.ReplaceAll(name, " ", "_"))
	s.uploads[path] = content
	return "/uploads/" + path
}

func (s *Server) getUpload(c *apiRequest) response {
	if content, exists := s.uploads[c.PathValue("secret")+"/"+c.PathValue("filename")]; exists {
		return respondOK(content)
	}
	return respondNotFound("Upload")
}
