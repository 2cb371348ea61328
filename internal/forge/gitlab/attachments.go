package gitlab

import (
	"context"
	"fmt"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/tracker"
	sdk "gitlab.com/gitlab-org/api/client-go/v3"
	"io"
	"net/url"
)

// uploadPathPattern captures the secret and the file name of an upload.
var uploadPathPattern = lazyregexp.Regexp(`^(?:/-/project/\d+)?/uploads/([0-9a-f]{32})/([^/]*[^/.][^/]*)$`)

func (f *Forge) matchUpload(link string) []string {
	return uploadPathPattern().FindStringSubmatch(forge.TrimRepoPrefix(forge.ExtractServerPath(f.url, link), f.repo))
}

// IsAttachment implements tracker.AttachmentReader.
func (f *Forge) IsAttachment(_ issue.Key, link string) bool { return f.matchUpload(link) != nil }

// OpenAttachment implements tracker.AttachmentReader. It uses the project's API, because the linked web route accepts
// no token.
func (f *Forge) OpenAttachment(ctx context.Context, _ issue.Key, link string) (io.ReadCloser, error) {
	match := f.matchUpload(link)
	if match == nil {
		return nil, tracker.ErrNotAttachment
	}
	address := fmt.Sprintf("%s/api/v4/projects/%s/uploads/%s/%s", f.url, sdk.PathEscape(f.repo), match[1], url.PathEscape(match[2]))
	return httpclient.OpenDownload(ctx, f.client, address, "Bearer "+f.token)
}
