package azure

import (
	"context"
	"encoding/base64"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/tracker"
	"io"
	"path"
)

// attachmentPathPattern captures the ID of an attachment, whose URL may name the project.
var attachmentPathPattern = lazyregexp.Regexp(`(?i)^(?:/[^/]+)?/_apis/wit/attachments/([0-9a-f-]{36})$`)

// IsAttachment implements tracker.AttachmentReader.
func (f *Forge) IsAttachment(_ issue.Key, link string) bool {
	return attachmentPathPattern().MatchString(forge.ExtractServerPath(f.url, link))
}

// OpenAttachment implements tracker.AttachmentReader.
func (f *Forge) OpenAttachment(ctx context.Context, _ issue.Key, link string) (io.ReadCloser, error) {
	match := attachmentPathPattern().FindStringSubmatch(forge.ExtractServerPath(f.url, link))
	if match == nil {
		return nil, tracker.ErrNotAttachment
	}
	address := f.projectAPIURL("wit/attachments/"+match[1]) + "?download=true&api-version=" + apiVersion
	return httpclient.OpenDownload(ctx, &f.client, address, "Basic "+base64.StdEncoding.EncodeToString([]byte(":"+f.token)))
}

// listAttachments returns the files on the Attachments tab of item. Their relations do not name the uploader.
func (f *Forge) listAttachments(item workItem) (attachments []board.Attachment) {
	for _, r := range item.Relations {
		if r.Rel == relAttachment {
			// The relation can use the organization's other host name.
			address := f.projectAPIURL("wit/attachments/" + path.Base(r.URL))
			attachments = append(attachments, board.Attachment{Name: r.Attributes.Name, URL: address, CreatedAt: r.Attributes.AuthorizedDate})
		}
	}
	return attachments
}
