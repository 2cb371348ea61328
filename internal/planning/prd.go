package planning

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/drover/drover/internal/job"
)

// WritePRD writes d to a new file in the checkout at root, never overwriting one, and returns its path relative to
// root.
func WritePRD(root, topic string, d IssueDraft) (string, error) {
	if err := os.MkdirAll(filepath.Join(root, "docs", "prds"), 0o755); err != nil {
		return "", err
	}
	stem := fmt.Sprintf("docs/prds/%s-%s", job.Slugify(topic), time.Now().Format(time.DateOnly))
	for n, name := 2, stem+".md"; ; n, name = n+1, fmt.Sprintf("%s-%d.md", stem, n) {
		file, err := os.OpenFile(filepath.Join(root, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return "", err
		}
		_, err = fmt.Fprintf(file, "# %s\n\n%s\n", d.Title, d.Body)
		return name, errors.Join(err, file.Close())
	}
}
