package local_test

import (
	"errors"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/local"
	"os"
	"path/filepath"
	"testing"
)

func TestOpenAttachment_FollowsNoSymbolicLink(t *testing.T) {
	checkout, outside := t.TempDir(), t.TempDir()
	issuesDir := filepath.Join(checkout, ".drover", "issues")
	if err := errors.Join(
		os.MkdirAll(issuesDir, 0o755), os.WriteFile(filepath.Join(outside, "key.txt"), []byte("private"), 0o600),
		os.Symlink(filepath.Join(outside, "key.txt"), filepath.Join(issuesDir, "key.txt")),
		os.Symlink(outside, filepath.Join(issuesDir, "linked")), os.Symlink(outside, filepath.Join(checkout, ".drover", "attachments")),
	); err != nil {
		t.Fatal(err)
	}
	for _, link := range []string{"key.txt", "linked/key.txt", "../attachments/key.txt", filepath.Join(outside, "key.txt")} {
		if content, err := forgetest.ReadAttachment(t.Context(), local.New(checkout), "1", link); err == nil {
			t.Errorf("%s: got %q, expected an error", link, content)
		}
	}
}
