package gitea

import (
	sdk "code.gitea.io/sdk/gitea"
	"context"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/tracker"
	"io"
)

var attachmentPathPattern = lazyregexp.Regexp(`^/attachments/[0-9a-f-]{36}$`)

// findAttachmentPath returns "/attachments/UUID" if link is an attachment, and otherwise "".
func (f *Forge) findAttachmentPath(link string) string {
	return attachmentPathPattern().FindString(forge.TrimRepoPrefix(forge.ExtractServerPath(f.url, link), f.fullName()))
}

// IsAttachment implements tracker.AttachmentReader.
func (f *Forge) IsAttachment(_ issue.Key, link string) bool { return f.findAttachmentPath(link) != "" }

// OpenAttachment implements tracker.AttachmentReader. It uses the repository's route, because the global route also
// serves the attachments of other repositories.
func (f *Forge) OpenAttachment(ctx context.Context, _ issue.Key, link string) (io.ReadCloser, error) {
	path := f.findAttachmentPath(link)
	if path == "" {
		return nil, tracker.ErrNotAttachment
	}
	return httpclient.OpenDownload(ctx, f.client, f.url+f.webPath()+path, "token "+f.token)
}

// convertAttachments converts the attachments of an issue or a comment by author. Other users need write permission to
// add an attachment.
func convertAttachments(listed []*sdk.Attachment, author string) (attachments []board.Attachment) {
	for _, a := range listed {
		// The listed URL is based on the server's ROOT_URL, which can differ from forge.url.
		attachments = append(attachments, board.Attachment{Name: a.Name, URL: "/attachments/" + a.UUID, Uploader: author, CreatedAt: a.Created})
	}
	return attachments
}
