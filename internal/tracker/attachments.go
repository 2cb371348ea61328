package tracker

import (
	"context"
	"errors"
	"github.com/drover/drover/internal/issue"
	"io"
)

// AttachmentReader reads the files that users have uploaded to issues and comments. A link is a URL as the text of the
// issue key has it, possibly relative, or the URL of a board.Attachment.
type AttachmentReader interface {
	// IsAttachment reports, without a request, whether link has the form of an upload to this project.
	IsAttachment(key issue.Key, link string) bool
	// OpenAttachment returns the content of an upload. For any other link it returns ErrNotAttachment, and sends no
	// request. The caller must limit the size and close the result.
	OpenAttachment(ctx context.Context, key issue.Key, link string) (io.ReadCloser, error)
}

// ErrNotAttachment indicates that a link does not identify an upload to the project.
var ErrNotAttachment = errors.New("the link is not an attachment on the forge")
