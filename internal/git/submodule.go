package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path"
	"strings"
)

// SetLFSRemote makes the worktree fetch LFS objects from the submodule at url instead of origin.
func (w *Worktree) SetLFSRemote(url string) {
	w.git = w.git.withEnv("GIT_CONFIG_PARAMETERS=" + formatConfigParameter("remote.origin.url", url))
}

// ReadSubmoduleURLs returns the submodule URLs in commit, by path. parent is the URL of the repository that contains
// commit, or "" for origin.
func (m *Mirror) ReadSubmoduleURLs(ctx context.Context, commit, parent string) (map[string]string, error) {
	if parent == "" {
		parent = m.checkout.Remote()
	}
	if files, err := m.ListFiles(ctx, commit, ".gitmodules"); err != nil || len(files) == 0 {
		return nil, err
	}
	out, err := m.git.run(ctx, "config", "-z", "--list", "--blob", commit+":.gitmodules")
	values := map[string]string{}
	for _, entry := range splitNUL(out) {
		key, value, _ := strings.Cut(entry, "\n")
		values[key] = value
	}
	urls := map[string]string{}
	for key, value := range values {
		if name, ok := strings.CutSuffix(key, ".path"); ok && values[name+".update"] != "none" {
			urls[path.Clean(value)] = resolveURL(parent, values[name+".url"])
		}
	}
	return urls, err
}

// resolveURL resolves a relative url against parent, which may have the form host:path.
func resolveURL(parent, url string) string {
	if !strings.HasPrefix(url, "./") && !strings.HasPrefix(url, "../") {
		return url
	}
	start := strings.Index(parent, ":") + 1
	if strings.HasPrefix(parent[start:], "//") {
		start += 2
	}
	return parent[:start] + path.Join(parent[start:], url)
}

// FetchSubmodule fetches commit from the submodule at url, unless the mirror already has it.
func (m *Mirror) FetchSubmodule(ctx context.Context, url, commit string) error {
	if missing, err := m.ListMissingObjects(ctx, []string{commit}); err != nil || len(missing) == 0 {
		return err
	}
	unlock, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	refs := fmt.Sprintf("refs/submodules/%.8x/", sha256.Sum256([]byte(url)))
	// Try both refspecs: not every server allows fetching by commit ID, and not every commit is on a branch.
	for _, refspec := range []string{commit + ":" + refs + commit, "+refs/heads/*:" + refs + "heads/*"} {
		if _, err = m.git.withCredentials(m.credentials).run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", url, refspec); err == nil {
			return nil
		}
	}
	return err
}
