package e2e

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/drover/drover/internal/issue"
)

// generateFakeKey returns a string in the format of a GitHub token. It is built at run time so that no source file
// contains a token.
func generateFakeKey(seed string) string {
	return "gh" + fmt.Sprintf("p_%.18x", sha256.Sum256([]byte(seed)))
}

// dumpRemoteObjects returns the content of every object on the remote, including claims and history. For a remote on
// disk, it also includes unreachable objects.
func (fx *fixture) dumpRemoteObjects() string {
	dir := fx.RunGit("remote", "get-url", "origin")
	if !filepath.IsAbs(dir) {
		copied := filepath.Join(fx.t.TempDir(), "copy.git")
		fx.RunGit("clone", "--quiet", "--mirror", dir, copied)
		dir = copied
	}
	return fx.RunGit("-C", dir, "cat-file", "--batch-all-objects", "--batch")
}

// assertUnpublished asserts that the remote, the issue's comments and the pull requests contain none of texts.
func (fx *fixture) assertUnpublished(key issue.Key, texts ...string) {
	fx.t.Helper()
	for description, published := range map[string]string{"git": fx.dumpRemoteObjects(), "a comment": fx.readComments(key), "a pull request": fmt.Sprint(fx.ListPullRequests())} {
		for _, text := range texts {
			if strings.Contains(published, text) {
				fx.t.Errorf("got %q in %s, expected it to be withheld", text, description)
			}
		}
	}
}
