package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/drover/drover/internal/sandbox"
)

// attachedLayers are the layers beneath a workspace's tree and tool caches. With overlays they are mounted
// for each command. Without, their content is copied in. Either way a run cannot modify them.
type attachedLayers struct {
	name         string // the image name, if the image has a setup layer
	image        image
	cache, setup *layer
}

func (a *attachedLayers) close() {
	a.cache.close()
	a.setup.close()
	*a = attachedLayers{}
}

func (w *Workspace) cacheDir() string { return w.path("cache") }

// VisibleDir is the path at which programs see Dir. With overlays it is the same for all workspaces,
// so that absolute paths in setup's output and in tool caches are valid in each.
func (w *Workspace) VisibleDir() string {
	if !w.pools.supportsOverlays() {
		return w.Dir()
	}
	return filepath.Join(w.pools.Dir, "current", "tree")
}

// ConfigureCommand sets the directories and mounts with which a command runs in the workspace.
func (w *Workspace) ConfigureCommand(c *sandbox.Command) {
	c.Dir = w.Dir()
	if w.purpose != Read {
		c.Cache = w.cacheDir()
	}
	if !w.pools.supportsOverlays() {
		return
	}
	c.Mounts = []sandbox.Mount{{Source: c.Dir, Target: w.VisibleDir(), Lower: w.layers.setup.path()}}
	if c.Cache != "" {
		c.Mounts = append(c.Mounts, sandbox.Mount{Source: c.Cache, Target: filepath.Join(w.pools.Dir, "current", "cache"), Lower: w.layers.cache.path()})
	}
}

// attachImage attaches the layers of the image name, if the image exists and accept returns true.
func (w *Workspace) attachImage(name string, accept func(image) bool) (attached bool, err error) {
	store := w.pools.layerStore()
	err = store.withLock(func() error {
		img, found := store.readImage(name)
		if attached = found && accept(img); !attached {
			return nil
		}
		var cacheErr, setupErr error
		w.layers.image = img
		w.layers.cache, cacheErr = store.openLayer(img.CacheLayer)
		w.layers.setup, setupErr = store.openLayer(img.SetupLayer)
		return errors.Join(cacheErr, setupErr, os.Chtimes(store.imagePath(name), time.Time{}, time.Now()))
	})
	if err != nil || !attached {
		return false, err
	}
	if name != baseCacheImage {
		w.layers.name = name
	}
	return true, errors.Join(w.copyLayer(w.layers.cache, w.cacheDir()), w.copyLayer(w.layers.setup, w.Dir()))
}

// copyLayer copies the content of l into dir if overlays are unsupported.
func (w *Workspace) copyLayer(l *layer, dir string) error {
	if l == nil || w.pools.supportsOverlays() {
		return nil
	}
	return mergeDir(l.dir, dir, duplicateFile)
}

// freezeCache converts the current tool caches into the workspace's cache layer, and empties cacheDir.
func (w *Workspace) freezeCache() error {
	if entries, err := os.ReadDir(w.cacheDir()); err != nil || len(entries) == 0 {
		return err
	}
	if err := invalidateCommitEntries(w.cacheDir()); err != nil {
		return err
	}
	frozen, err := w.pools.layerStore().createLayer()
	if err != nil {
		return err
	}
	previous := w.layers.cache
	defer previous.close()
	w.layers.cache = frozen
	if err := errors.Join(os.Rename(w.cacheDir(), frozen.dir), os.Mkdir(w.cacheDir(), 0o700)); err != nil {
		return err
	}
	if previous == nil || !w.pools.supportsOverlays() {
		return nil
	}
	return mergeDir(previous.dir, frozen.dir, linkFile)
}

// saveImages records the workspace's layers under the name of its setup image, if it has one.
// Its cache layer also becomes the base's if replacesBaseCache approves of replacing the current one.
func (w *Workspace) saveImages(commit string, replacesBaseCache func(current image) bool) error {
	store, img := w.pools.layerStore(), &w.layers.image
	img.CacheLayer, img.SetupLayer, img.Commit = w.layers.cache.id(), w.layers.setup.id(), commit
	err := store.withLock(func() (err error) {
		if w.layers.name != "" {
			err = store.writeImage(w.layers.name, *img)
		}
		if current, _ := store.readImage(baseCacheImage); img.CacheLayer != "" && replacesBaseCache(current) {
			err = errors.Join(err, store.writeImage(baseCacheImage, image{CacheLayer: img.CacheLayer, Commit: commit}))
		}
		return err
	})
	return errors.Join(err, store.collectGarbage(time.Time{}))
}

// SaveBaseCache saves the current tool caches for later runs if c is a base commit. Cache writes of other runs are
// discarded. No command may run afterward.
func (w *Workspace) SaveBaseCache(c Content) error {
	previous := w.layers.cache
	if !c.isBase() {
		return nil
	}
	if err := w.freezeCache(); err != nil || w.layers.cache == previous {
		return err
	}
	return w.saveImages(c.Commit, func(image) bool { return true })
}
