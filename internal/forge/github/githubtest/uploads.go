package githubtest

import (
	"fmt"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
	"html"
	"io"
	"net/http"
	"strings"
)

const (
	uploadsPath       = "/user-attachments/assets/"
	signedUploadsPath = "/storage/user/1/files/"
	uploadSignature   = "expires=1&signature=made-up"
)

// UploadFile implements forgetest.TestForge. The upload is private, even with WithPublicRepository.
func (s *Server) UploadFile(_ forgetest.User, _ issue.Key, _, content string) string {
	defer s.lock()()
	uuid := fmt.Sprintf("00000000-0000-4000-8000-%012d", len(s.uploads))
	s.uploads[uuid] = content
	return s.url + uploadsPath + uuid
}

// redirectToUpload accepts only a classic token, as GitHub's web host does.
func (s *Server) redirectToUpload(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+Token {
		http.NotFound(w, r)
		return
	}
	http.Redirect(w, r, signedUploadsPath+r.PathValue("uuid")+"?"+uploadSignature, http.StatusFound)
}

func (s *Server) serveSignedUpload(w http.ResponseWriter, r *http.Request) {
	defer s.lock()()
	if r.Header.Get("Authorization") != "" {
		s.t.Error("a signed URL got the token, expected no Authorization header")
	}
	if content, exists := s.uploads[r.PathValue("uuid")]; exists && r.URL.RawQuery == uploadSignature {
		_, _ = io.WriteString(w, content)
	} else {
		http.NotFound(w, r)
	}
}

// renderImages returns an img element with a signed URL for each upload that body links to, if the repository is private.
func (s *Server) renderImages(body string) (rendered string) {
	for uuid := range s.uploads {
		if !s.isPublic && strings.Contains(body, uploadsPath+uuid) {
			rendered += fmt.Sprintf(`<img src="%s">`, html.EscapeString(s.url+signedUploadsPath+uuid+"?"+uploadSignature))
		}
	}
	return rendered
}
