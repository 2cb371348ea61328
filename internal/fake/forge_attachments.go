package fake

import (
	"context"
	"fmt"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
	"io"
	"slices"
	"strings"
	"time"
)

// UploadURL is the prefix of the links to a Forge's uploads.
const UploadURL = "https://forge.example/uploads/"

// IsAttachment implements forge.Forge.
func (c *ForgeClient) IsAttachment(_ issue.Key, link string) bool {
	return strings.HasPrefix(link, UploadURL)
}

// OpenAttachment implements forge.Forge.
func (c *ForgeClient) OpenAttachment(ctx context.Context, key issue.Key, link string) (io.ReadCloser, error) {
	if !c.IsAttachment(key, link) {
		return nil, tracker.ErrNotAttachment
	}
	return sendRequest(ctx, c, Request{Method: "OpenAttachment", Key: key}, func(f *Forge) (io.ReadCloser, error) {
		content, exists := f.uploads[link]
		if !exists {
			return nil, fmt.Errorf("%s: %w", link, forge.ErrNotFound)
		}
		return io.NopCloser(strings.NewReader(content)), nil
	})
}

// UploadFile stores content, and returns the link to the file.
func (f *Forge) UploadFile(name, content string) (link string) {
	defer f.lock()()
	f.uploads[UploadURL+name] = content
	return UploadURL + name
}

// AttachFile attaches a file to the newest comment on an issue, or to the issue if it has no comment. It adds no link.
func (f *Forge) AttachFile(uploader User, key issue.Key, name, content string) {
	attachment := board.Attachment{Name: name, URL: f.UploadFile(name, content), Uploader: string(uploader), CreatedAt: time.Now()}
	f.editItem(key, func(it *item) {
		attachments := &it.issue.Attachments
		if len(it.comments) > 0 {
			attachments = &it.comments[len(it.comments)-1].Attachments
		}
		*attachments = append(slices.Clip(*attachments), attachment)
	})
}

// EditComment replaces the body of the comment at index on an issue.
func (f *Forge) EditComment(key issue.Key, index int, body string) {
	f.editItem(key, func(it *item) { it.comments[index].Body, it.comments[index].EditedAt = body, time.Now() })
}
