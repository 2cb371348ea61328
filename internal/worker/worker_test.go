package worker

import (
	"context"
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/fleet"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/workspace"
)

// storeOpener opens only the store, and counts its calls.
type storeOpener struct{ roots []string }

func (o *storeOpener) OpenRepository(ctx context.Context, spec fleet.RepositorySpec, dir, root string) (fleet.Repository, *workspace.Pools, error) {
	if o.roots = append(o.roots, root); spec.Name == "broken" {
		return fleet.Repository{}, nil, errors.New("no agent")
	}
	db, err := store.Open(ctx, dir)
	return fleet.Repository{Store: db}, nil, err
}

func (*storeOpener) ListSecrets() []string { return nil }

func newCache(t *testing.T) (*workerCache, *storeOpener) {
	opener := &storeOpener{}
	return &workerCache{dir: t.TempDir(), opener: opener, events: func(event.Event) {}, repos: map[[sha256.Size]byte]*cachedRepo{}}, opener
}

func TestEvictExpired_RemovesOnlyUnusedFiles(t *testing.T) {
	cache, opener := newCache(t)
	spec := fleet.RepositorySpec{Name: "shop", Files: []fleet.File{{Path: "config/.env", Content: []byte("TOKEN=1"), Mode: 0o600}}}
	var releases []func()
	for range 2 {
		_, release, err := cache.acquireRunner(t.Context(), spec)
		if err != nil {
			t.Fatal(err)
		}
		releases = append(releases, release)
	}
	for index, release := range releases {
		release()
		for _, entry := range cache.repos {
			entry.usedAt = time.Now().Add(-2 * fileRetention)
		}
		cache.evictExpired()
		_, err := os.Stat(filepath.Join(opener.roots[0], "config/.env"))
		if isInUse := index == 0; len(opener.roots) != 1 || (err == nil) != isInUse {
			t.Errorf("after release %d: got %d opens and the error %v, expected 1 open and the file only while it is in use", index+1, len(opener.roots), err)
		}
	}
}

func TestAcquireRunner_LeavesNoFilesAfterAnError(t *testing.T) {
	for _, spec := range []fleet.RepositorySpec{
		{Name: "broken", Files: []fleet.File{{Path: ".env", Mode: 0o600}}},
		{Name: "shop", Files: []fleet.File{{Path: "../outside", Mode: 0o600}}},
	} {
		cache, _ := newCache(t)
		_, _, err := cache.acquireRunner(t.Context(), spec)
		if files, _ := os.ReadDir(filepath.Join(cache.dir, "checkouts")); err == nil || len(files) > 0 {
			t.Errorf("%s: got the error %v and the files %v, expected an error and no files", spec.Files[0].Path, err, files)
		}
	}
}
