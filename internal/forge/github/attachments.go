package github

import (
	"context"
	"errors"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/tracker"
	"html"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"
)

var (
	// uploadPathPattern matches the uploads on the web host, below "/owner/name" for the older forms.
	uploadPathPattern  = lazyregexp.Regexp(`^(?:/user-attachments/(?:assets/[0-9a-f-]{36}|files/\d+/[^/]*[^/.][^/]*)|/storage/user/\d+/files/[0-9a-f-]{36})$`)
	repoUploadPattern  = lazyregexp.Regexp(`^/(?:assets/\d+/[0-9a-f-]{36}|files/\d+/[^/]*[^/.][^/]*)$`)
	uuidPattern        = lazyregexp.Regexp(`[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	mediaSourcePattern = lazyregexp.Regexp(`\bsrc="([^"]+)"`)
)

// findUploadPath returns the path of link if link is an upload on the web host, and otherwise "".
func (f *Forge) findUploadPath(link string) string {
	linkPath := forge.ExtractServerPath(f.webURL.String(), link)
	if rest := forge.TrimRepoPrefix(linkPath, f.repo()); uploadPathPattern().MatchString(linkPath) || rest != linkPath && repoUploadPattern().MatchString(rest) {
		return linkPath
	}
	return ""
}

// isMediaLink reports whether link is on a host that only serves GitHub's uploads, and that needs no token.
func (f *Forge) isMediaLink(link string) bool {
	hosts := []string{"media." + f.webURL.Host}
	if f.webURL.Host == "github.com" {
		hosts = []string{"user-images.githubusercontent.com", "private-user-images.githubusercontent.com"}
	}
	return slices.ContainsFunc(hosts, func(host string) bool { return strings.HasPrefix(link, "https://"+host+"/") })
}

// IsAttachment implements tracker.AttachmentReader.
func (f *Forge) IsAttachment(_ issue.Key, link string) bool {
	return f.findUploadPath(link) != "" || f.isMediaLink(link)
}

// OpenAttachment implements tracker.AttachmentReader. The URL of an upload does not identify its repository, so the
// token is not sent for a public repository, whose issues could otherwise link to the uploads of a private repository.
func (f *Forge) OpenAttachment(ctx context.Context, key issue.Key, link string) (io.ReadCloser, error) {
	if f.isMediaLink(link) {
		return httpclient.OpenDownload(ctx, f.client, link, "")
	}
	uploadPath := f.findUploadPath(link)
	if uploadPath == "" {
		return nil, tracker.ErrNotAttachment
	}
	repository, err := queryRepository[struct{ IsPrivate bool }](ctx, f, "isPrivate")
	if err != nil {
		return nil, err
	}
	var authorization string
	if repository.IsPrivate {
		token, err := f.GetToken(ctx, "")
		if err != nil {
			return nil, err
		}
		authorization = "Bearer " + token
	}
	content, err := httpclient.OpenDownload(ctx, f.client, f.webURL.String()+(&url.URL{Path: uploadPath}).EscapedPath(), authorization)
	// The web host does not accept a fine-grained token or an App's token.
	if id := uuidPattern().FindString(uploadPath); id != "" && (errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrDenied)) {
		if signedURL, lookupErr := f.findSignedURL(ctx, key, id); lookupErr != nil {
			return nil, lookupErr
		} else if signedURL != "" {
			return httpclient.OpenDownload(ctx, f.client, signedURL, "")
		}
	}
	return content, err
}

// findSignedURL returns the temporary URL of the image or video uploadID in the rendered issue key or in its first 100
// comments, or "".
func (f *Forge) findSignedURL(ctx context.Context, key issue.Key, uploadID string) (string, error) {
	type renderedText struct{ BodyHTML string }
	item, err := queryItem[struct {
		renderedText
		Comments page[renderedText]
	}](ctx, f, kindIssue, key.Number(), "bodyHTML comments(first: 100) {nodes {bodyHTML}}")
	if err != nil {
		return "", err
	}
	for _, text := range append([]renderedText{item.renderedText}, item.Comments.Nodes...) {
		for _, match := range mediaSourcePattern().FindAllStringSubmatch(text.BodyHTML, -1) {
			source := html.UnescapeString(match[1])
			if target, err := url.Parse(source); err == nil && target.RawQuery != "" && strings.Contains(path.Base(target.Path), uploadID) && f.IsAttachment(key, source) {
				return source, nil
			}
		}
	}
	return "", nil
}
