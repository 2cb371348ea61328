package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// maxPacks is the pack count above which GC consolidates the packs, which takes minutes on a large repository.
const maxPacks = 20

// GC packs the mirror's loose objects and prunes objects that are older than before and unreachable from any ref and
// from keep. It blocks fetches. Other commands can run concurrently: git retains everything that a newer object
// references.
func (m *Mirror) GC(ctx context.Context, keep []string, before time.Time) error {
	// A fetch does not refresh object times, so a concurrent fetch could create a ref to an object that is being
	// pruned, or delete the last ref to an object in keep.
	unlock, err := m.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	// The sender to a mirror without refs assumes that the mirror still has the received objects.
	received, _ := os.ReadFile(filepath.Join(m.git.dir, "received"))
	if err := m.refreshObjectTimes(ctx, slices.Concat(keep, strings.Fields(string(received)))); err != nil {
		return err
	}
	expiry := before.Format(time.RFC3339)
	repack := []string{"repack", "-d", "-q", "-n", "--threads=1", "--no-write-bitmap-index"}
	if packs, _ := fs.Glob(os.DirFS(m.ObjectsDir()), "pack/*.pack"); len(packs) > maxPacks {
		repack = append(repack, "--cruft", "--cruft-expiration="+expiry)
	}
	if _, err := m.git.run(ctx, repack...); err != nil {
		return err
	}
	_, err = m.git.run(ctx, "prune", "--expire="+expiry)
	return err
}

// refreshObjectTimes writes the objects that are reachable from objects and from no ref into a new pack, which updates
// their modification time. Refs would also protect them, but a fetch would then advertise unpushed commits to the
// remote.
func (m *Mirror) refreshObjectTimes(ctx context.Context, objects []string) error {
	objects = slices.DeleteFunc(objects, func(id string) bool { return !isObjectID(id) })
	if len(objects) == 0 {
		return nil
	}
	missing, err := m.ListMissingObjects(ctx, objects)
	if err != nil {
		return err
	}
	objects = slices.DeleteFunc(objects, func(id string) bool { return slices.Contains(missing, id) })
	needed, err := m.git.runWithInput(ctx, strings.Join(objects, "\n"), "rev-list", "--objects", "--stdin", "--not", "--all")
	if err != nil || needed == "" {
		return err
	}
	prefix := filepath.Join(m.ObjectsDir(), "pack", "pack")
	name, err := m.git.runWithInput(ctx, needed+"\n", "pack-objects", "-q", "--threads=1", prefix)
	if err != nil {
		return err
	}
	return os.Chtimes(prefix+"-"+name+".pack", time.Time{}, time.Now()) // an identical pack may already have existed
}
