package forgetest

import (
	"context"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
)

// ImageContent is a PNG file of one pixel. It is not valid UTF-8, and has NUL bytes and a CRLF.
const ImageContent = "\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x02\x00\x00\x00\x90wS\xde" +
	"\x00\x00\x00\x0cIDATx\x9cc\xf8\xcf\xc0\x00\x00\x03\x01\x01\x00\xc9\xfe\x92\xef\x00\x00\x00\x00IEND\xaeB`\x82"

// ReadAttachment returns the content of the attachment link of the issue key.
func ReadAttachment(ctx context.Context, reader tracker.AttachmentReader, key issue.Key, link string) (string, error) {
	body, err := reader.OpenAttachment(ctx, key, link)
	if err != nil {
		return "", err
	}
	defer body.Close()
	content, err := io.ReadAll(body)
	return string(content), err
}

func testAttachments(s *suite) {
	key := s.testForge.AddIssue(Writer, "Crash", "")
	link := s.testForge.UploadFile(Writer, key, "cart total.png", ImageContent)
	links, listed := []string{link}, s.getIssue(key).Attachments
	if s.testForge.Capabilities().ListsUploads {
		if len(listed) != 1 || listed[0].Name != "cart total.png" || listed[0].CreatedAt.IsZero() {
			s.Fatalf("got the attachments %+v, expected the upload with its name and time", listed)
		}
		links = append(links, listed[0].URL)
		s.assertEqual("open issues", s.listOpenIssues(), []issue.Key{key})
	}
	for _, link := range links {
		content, err := ReadAttachment(s.ctx, s.forge, key, link)
		s.requireNoError(err)
		s.assertEqual("content of "+link, content, ImageContent)
		s.assertEqual("IsAttachment of "+link, s.forge.IsAttachment(key, link), true)
	}

	otherHost := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		s.Errorf("another host got %s, expected no request", req.URL)
	}))
	defer otherHost.Close()
	target, err := url.Parse(link)
	s.requireNoError(err)
	path, repoURL := "/"+strings.TrimPrefix(target.EscapedPath(), "/"), s.forge.Info().URL
	for _, other := range []string{
		"", otherHost.URL + path, strings.TrimPrefix(otherHost.URL, "http:") + path, "file://" + path,
		repoURL, repoURL + "/raw/main/README", "/api/v1/user", "../../.git/config", "../config.toml",
		path + "/../../../../api/v1/user", path + "%2F..%2F..%2Fuser", path[:strings.LastIndex(path, "/")] + "/..",
	} {
		_, err := ReadAttachment(s.ctx, s.forge, key, other)
		s.assertErrorIs("OpenAttachment of "+other, err, tracker.ErrNotAttachment)
		s.assertEqual("IsAttachment of "+other, s.forge.IsAttachment(key, other), false)
	}
}
