package workspace

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"github.com/drover/drover/internal/sandbox"
)

// layer is a directory that is never modified once an image names it. It is not removed while it is open.
type layer struct {
	dir  string
	lock *flock.Flock
}

// path returns the layer's directory, or "" for a nil layer.
func (l *layer) path() string {
	if l == nil {
		return ""
	}
	return l.dir
}

func (l *layer) id() string {
	if l == nil {
		return ""
	}
	return filepath.Base(l.dir)
}

func (l *layer) close() {
	if l != nil {
		_ = l.lock.Close()
	}
}

// image names the layers from which a run starts.
type image struct {
	CacheLayer string `json:"cache_layer,omitempty"`
	// SetupLayer holds what setup added to the tree, and SetupOutputs lists its topmost untracked entries.
	SetupLayer   string   `json:"setup_layer,omitempty"`
	SetupOutputs []string `json:"setup_outputs,omitempty"`
	Commit       string   `json:"commit"` // the commit of the run that saved the image
}

const (
	// baseCacheImage names the image that has the base's tool caches and no setup layer.
	baseCacheImage = "cache"
	// maxImages is how many images are kept. The least recently used are removed first.
	maxImages = 8
)

// layerStore keeps layers and images on disk. Several processes may share its directory.
type layerStore struct{ dir string }

func (s layerStore) imagePath(name string) string { return filepath.Join(s.dir, name+".json") }

// withLock runs f under the lock that orders the opening of layers against their removal.
func (s layerStore) withLock(f func() error) error {
	lock := flock.New(s.dir + ".lock")
	if err := errors.Join(os.MkdirAll(s.dir, 0o700), lock.Lock()); err != nil {
		return err
	}
	defer lock.Close()
	return f()
}

// readImage returns found=false for a missing or corrupt image, which only causes setup to run again.
func (s layerStore) readImage(name string) (img image, found bool) {
	data, err := os.ReadFile(s.imagePath(name))
	if err != nil || json.Unmarshal(data, &img) != nil {
		return image{}, false
	}
	for _, id := range []string{img.CacheLayer, img.SetupLayer} {
		if _, err := os.Stat(filepath.Join(s.dir, id)); err != nil {
			return image{}, false
		}
	}
	return img, true
}

func (s layerStore) writeImage(name string, img image) error {
	data, err := json.Marshal(img)
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.imagePath(name), data, 0o600)
}

// openLayer returns nil for an empty id. The caller holds the store's lock.
func (s layerStore) openLayer(id string) (*layer, error) {
	if id == "" {
		return nil, nil
	}
	l := &layer{dir: filepath.Join(s.dir, id), lock: flock.New(filepath.Join(s.dir, id+".lock"))}
	return l, l.lock.RLock()
}

// createLayer reserves a layer whose directory the caller creates.
func (s layerStore) createLayer() (l *layer, err error) {
	err = s.withLock(func() error {
		l, err = s.openLayer(rand.Text())
		return err
	})
	return l, err
}

// collectGarbage removes the images that are over maxImages or were last used before a time,
// and then the layers that no image names and no run has open.
func (s layerStore) collectGarbage(before time.Time) error {
	var unused []*flock.Flock
	err := s.withLock(func() error {
		referenced, err := s.evictImages(before)
		if err != nil {
			return err
		}
		locks, _ := fs.Glob(os.DirFS(s.dir), "*.lock") // the pattern is valid
		for _, name := range locks {
			if referenced[strings.TrimSuffix(name, ".lock")] {
				continue
			}
			lock := flock.New(filepath.Join(s.dir, name))
			if locked, _ := lock.TryLock(); locked {
				unused = append(unused, lock)
			}
		}
		return nil
	})
	for _, lock := range unused { // removal is slow, so other runs do not wait for it
		err = errors.Join(err, sandbox.RemoveAll(strings.TrimSuffix(lock.Path(), ".lock")), os.RemoveAll(lock.Path()), lock.Close())
	}
	return err
}

// evictImages returns the layers that the remaining images name.
func (s layerStore) evictImages(before time.Time) (referenced map[string]bool, err error) {
	entries, err := os.ReadDir(s.dir)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".json" {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	referenced = map[string]bool{}
	for i, file := range files {
		name := strings.TrimSuffix(file.Name(), ".json")
		img, found := s.readImage(name)
		if !found || i >= maxImages && name != baseCacheImage || file.ModTime().Before(before) {
			err = errors.Join(err, os.Remove(s.imagePath(name)))
			continue
		}
		referenced[img.CacheLayer], referenced[img.SetupLayer] = true, true
	}
	return referenced, err
}
