package gitserver

import (
	"errors"
	"os"
	"path/filepath"
)

// InitDirectory creates an empty git directory whose HEAD is the branch main, and appends config to its configuration.
// It writes the files itself, because `git init` and `git config` would dominate the cost of a small test.
func InitDirectory(gitDir, config string) error {
	var errs []error
	for _, dir := range []string{"hooks", "info", "objects/info", "objects/pack", "refs/heads", "refs/tags"} {
		errs = append(errs, os.MkdirAll(filepath.Join(gitDir, dir), 0o755))
	}
	return errors.Join(append(errs,
		os.WriteFile(filepath.Join(gitDir, "HEAD"), []byte("ref: refs/heads/main\n"), 0o644),
		os.WriteFile(filepath.Join(gitDir, "config"), []byte("[core]\n\trepositoryformatversion = 0\n\tfilemode = true\n"+config), 0o644),
	)...)
}
