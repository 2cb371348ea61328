package promptcontext

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/textutil"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
)

// The limits on the attachments of one issue, including those of its comments and linked issues.
const (
	maxAttachmentCount      = 20
	maxAttachmentBytes      = 10 << 20
	maxTotalAttachmentBytes = 50 << 20
	attachmentTimeout       = 2 * time.Minute // for all downloads together
	// maxSkipNotes limits the skipped attachments that a prompt and the log list.
	maxSkipNotes = 20
)

const (
	maxFileNameLength = 60
	maxLinkLength     = 200
)

var (
	// fileLinkPattern matches the links to other hosts that are reported as skipped attachments.
	fileLinkPattern   = lazyregexp.Regexp(`(?i)^https?://[^?#]+(?:/(?:[\w-]*attachments|uploads)/|\.(?:png|jpe?g|gif|webp|svg|mp4|mov|webm|pdf|log|txt|csv|har|zip|t?gz|patch|diff)(?:$|[?#]))`)
	unsafeNamePattern = lazyregexp.Regexp(`[^A-Za-z0-9._]+`)
	// extensionsByType lists the extensions of the formats that an agent recognizes by the file name.
	extensionsByType = map[string][]string{
		"image/png": {".png"}, "image/jpeg": {".jpg", ".jpeg"}, "image/gif": {".gif"}, "image/webp": {".webp"}, "application/pdf": {".pdf"},
	}
)

type downloadKey struct {
	issue    issue.Key
	url      string
	maxBytes int
}

// download is an attachment in the mirror, or the reason why it was skipped.
type download struct {
	blobID, contentType string
	size                int
	skipReason          string
	cause               error // for the log only, because the text can come from a server
}

// formatAttachments downloads the attachments among links into the mirror, and lists their file names and the skipped
// attachments. key is the issue whose context the list belongs to.
func (b *Builder) formatAttachments(ctx context.Context, r *job.Record, key issue.Key, links []fileLink) (string, error) {
	var entries []git.Entry
	var savedNotes, skipNotes []string
	seen, downloadCount, remainingBytes, deadline := map[string]bool{}, 0, maxTotalAttachmentBytes, time.Now().Add(attachmentTimeout)
	for _, link := range links {
		isAttachment := b.sources.Tracker.IsAttachment(link.issue, link.url)
		if seen[link.url] || !isAttachment && !link.isEmbedded && !fileLinkPattern().MatchString(link.url) {
			continue
		}
		seen[link.url] = true
		var file download
		switch {
		case !isAttachment:
			file.skipReason = "not an upload to this project on the forge's own hosts"
		case downloadCount == maxAttachmentCount:
			file.skipReason = fmt.Sprint("over the limit of ", maxAttachmentCount, " attachments")
		default:
			downloadCount++
			var err error
			if file, err = b.loadAttachment(ctx, downloadKey{link.issue, link.url, min(maxAttachmentBytes, remainingBytes)}, deadline); err != nil {
				return "", err
			}
		}
		address, _, _ := strings.Cut(link.url, "?") // a query can hold a signature
		address = textutil.TruncateLine(address, maxLinkLength)
		if file.skipReason == "" {
			name := fmt.Sprintf("%s-%02d-%s", key, downloadCount, buildFileName(link, file.contentType))
			entries, savedNotes = append(entries, git.Entry{Mode: "100644", ID: file.blobID, Path: name}), append(savedNotes, name+": "+address)
			remainingBytes -= file.size
		} else if skipNotes = append(skipNotes, address+": "+file.skipReason); len(skipNotes) <= maxSkipNotes {
			b.reportSkip(r, address, file)
		}
	}
	b.attachmentsByIssue.Store(key, entries)
	var paragraphs []string
	if len(savedNotes) > 0 {
		paragraphs = append(paragraphs, "Attachments, each with its link. The end of this prompt has their paths.", formatNotes(savedNotes, maxAttachmentCount))
	}
	if len(skipNotes) > 0 {
		paragraphs = append(paragraphs, "Attachments that were skipped. Say so if your task depends on one of them.", formatNotes(skipNotes, maxSkipNotes))
	}
	return render.JoinParagraphs(paragraphs...), nil
}

// reportSkip logs one warning for each address.
func (b *Builder) reportSkip(r *job.Record, address string, file download) {
	if _, isReported := b.reportedSkips.LoadOrStore(address, true); isReported {
		return
	}
	reason := file.skipReason
	if file.cause != nil {
		reason += ": " + file.cause.Error()
	}
	redactor := b.sources.Renderer.Redactor
	b.sources.Events.Warn(event.IssueWarning, r.Issue, "skipped the attachment {url}: {reason}", redactor.Redact(address), redactor.RedactLine(reason, 300))
}

// errTransientDownload keeps a failed download out of the cache, so that the next call tries again.
var errTransientDownload = errors.New("the download failed temporarily")

// loadAttachment returns the cached result of downloading the file key. A failed download is not an error.
func (b *Builder) loadAttachment(ctx context.Context, key downloadKey, deadline time.Time) (download, error) {
	file, err := b.downloads.Get(key, func() (download, error) {
		downloadCtx, cancel := context.WithDeadline(ctx, deadline)
		defer cancel()
		switch content, err := b.readAttachment(downloadCtx, key); {
		case ctx.Err() != nil:
			return download{}, ctx.Err()
		case err != nil && downloadCtx.Err() != nil:
			return download{skipReason: fmt.Sprintf("over the time limit of %.0f seconds for all attachments", attachmentTimeout.Seconds())}, nil
		case errors.Is(err, forge.ErrUnavailable):
			return download{skipReason: "the download failed", cause: err}, errTransientDownload
		case err != nil:
			return download{skipReason: "the download failed", cause: err}, nil
		case len(content) > maxAttachmentBytes:
			return download{skipReason: fmt.Sprintf("larger than the limit of %d MiB", maxAttachmentBytes>>20)}, nil
		case len(content) > key.maxBytes:
			return download{skipReason: fmt.Sprintf("over the limit of %d MiB for all attachments", maxTotalAttachmentBytes>>20)}, nil
		default:
			blobID, err := b.sources.Git.WriteBlob(ctx, string(content))
			return download{blobID: blobID, contentType: http.DetectContentType(content), size: len(content)}, err
		}
	})
	if errors.Is(err, errTransientDownload) {
		return file, nil
	}
	return file, err
}

// readAttachment returns at most one byte more than key.maxBytes.
func (b *Builder) readAttachment(ctx context.Context, key downloadKey) ([]byte, error) {
	body, err := b.sources.Tracker.OpenAttachment(ctx, key.issue, key.url)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, int64(key.maxBytes)+1))
}

// buildFileName returns a name that is safe in a path and in a shell, with the extension of contentType if agents need that.
func buildFileName(link fileLink, contentType string) string {
	name := extractFileName(link.url)
	if link.name != "" && path.Ext(name) == "" {
		name = link.name
	}
	name = strings.Trim(unsafeNamePattern().ReplaceAllString(name, "-"), "-.")
	name = cmp.Or(name[max(len(name)-maxFileNameLength, 0):], "file")
	if extensions := extensionsByType[contentType]; extensions != nil && !slices.Contains(extensions, strings.ToLower(path.Ext(name))) {
		name += extensions[0]
	}
	return name
}

// WriteAttachmentTree returns a tree with the attachments of the issues that the prompt of a call has quoted, or "" if
// they have none. taskKey is the task of the call, or "" for a call on the whole job. No ref or record names the tree,
// so the tree is never pushed.
func (b *Builder) WriteAttachmentTree(ctx context.Context, r *job.Record, taskKey issue.Key) (string, error) {
	keys := append(r.Issues(), r.Issue)
	if task := r.Task(taskKey); task != nil {
		if keys = []issue.Key{taskKey, task.EpicIssue}; r.IsEpic() {
			keys = append(keys, r.Issue)
		}
	}
	var entries []git.Entry
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		if stored, isQuoted := b.attachmentsByIssue.Load(key); isQuoted {
			entries = append(entries, stored.([]git.Entry)...)
		}
	}
	if len(entries) == 0 {
		return "", nil
	}
	return b.sources.Git.WriteTree(ctx, entries)
}
