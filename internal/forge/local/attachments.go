package local

import (
	"context"
	"fmt"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// findAttachment returns the path, relative to f.dir, of the regular file that link names, or "". A link is relative
// to the issue's file or to its comments, and must stay in a directory that holds no configuration.
func (f *Forge) findAttachment(key issue.Key, link string) string {
	target, err := url.Parse(link)
	if err != nil || target.Scheme != "" || target.Host != "" || filepath.IsAbs(target.Path) || strings.EqualFold(filepath.Ext(target.Path), ".md") {
		return ""
	}
	for _, base := range []string{f.issuesDir, f.issueThreadDir(key.Number())} {
		path, _ := filepath.Rel(f.dir, filepath.Join(base, target.Path)) // both paths are absolute
		if dir, _, _ := strings.Cut(path, string(filepath.Separator)); dir != "issues" && dir != "comments" && dir != "attachments" {
			continue
		}
		if info, err := os.Lstat(filepath.Join(f.dir, path)); err == nil && info.Mode().IsRegular() {
			return path
		}
	}
	return ""
}

// IsAttachment implements tracker.AttachmentReader.
func (f *Forge) IsAttachment(key issue.Key, link string) bool {
	return f.findAttachment(key, link) != ""
}

// OpenAttachment implements tracker.AttachmentReader. It follows no symbolic link out of the file's top directory.
func (f *Forge) OpenAttachment(_ context.Context, key issue.Key, link string) (io.ReadCloser, error) {
	dir, path, isFound := strings.Cut(f.findAttachment(key, link), string(filepath.Separator))
	if !isFound {
		return nil, tracker.ErrNotAttachment
	}
	if info, err := os.Lstat(filepath.Join(f.dir, dir)); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("%s is not a directory: replace the symbolic link with a directory", filepath.Join(f.dir, dir))
	}
	return os.OpenInRoot(filepath.Join(f.dir, dir), path)
}
