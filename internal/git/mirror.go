package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"
)

// Mirror is drover's bare copy of the repository. Several goroutines and
// processes may use it at once.
type Mirror struct {
	git         runner
	credentials Credentials
	checkout    Checkout
	signCommits bool

	cache        outputCache
	fetchQueue   fetchQueue
	hasFetched   atomic.Bool
	latestRefs   atomic.Pointer[map[string]Ref] // of the latest successful fetch
	isRedirected atomic.Bool                    // origin responds with a redirect, as after a repository rename
	emptyTree    func() (string, error)
}

// OpenMirror opens the mirror in dir, creating it if necessary. It does not fetch.
func OpenMirror(ctx context.Context, dir string, c Checkout, credentials Credentials) (*Mirror, error) {
	m := &Mirror{
		git:         runner{dir: dir, mirrorDir: dir, env: buildEnvironment(c, credentials, dir)},
		credentials: credentials,
		checkout:    c,
		cache:       newOutputCache(),
		fetchQueue:  fetchQueue{semaphore: semaphore.NewWeighted(1)},
		signCommits: slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(c.getSetting("commit.gpgsign"))),
	}
	m.emptyTree = sync.OnceValues(func() (string, error) { return m.git.run(context.WithoutCancel(ctx), "mktree") })
	return m, m.ensureExists(ctx)
}

func hasPassword(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	_, has := u.User.Password()
	return has
}

// create initializes the mirror in a temporary directory and renames it, so that no process sees a partial mirror.
func (m *Mirror) create(ctx context.Context) error {
	if _, err := CheckVersion(ctx); err != nil {
		return err
	}
	tempDir, err := os.MkdirTemp(filepath.Dir(m.git.dir), "mirror-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(tempDir)
	g := runner{dir: tempDir, env: m.git.env}.withEnv("GIT_DIR=" + tempDir)
	if _, err := g.run(ctx, "init", "--bare", "--quiet", "--template=", "--object-format="+m.objectFormat()); err != nil {
		return err
	}
	if err := os.Rename(tempDir, m.git.dir); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (m *Mirror) objectFormat() string {
	return cmp.Or(m.checkout.getSetting("extensions.objectformat"), "sha1")
}

// ObjectsDir returns the object directory, which workspaces use as an alternate.
func (m *Mirror) ObjectsDir() string { return filepath.Join(m.git.dir, "objects") }

// lock acquires the mirror's file lock. It serializes GC and fetches, since concurrent updates of one ref would fail.
func (m *Mirror) lock(ctx context.Context) (unlock func(), err error) {
	l := flock.New(m.git.dir + ".lock")
	if _, err := l.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock the mirror: %w", err)
	}
	if err := m.ensureExists(ctx); err != nil { // the mirror may have been deleted during a long-running process
		return nil, errors.Join(err, l.Unlock())
	}
	return func() { _ = l.Unlock() }, nil
}

// staleLockAge is the age after which a lock file in the mirror is assumed to be left by a crash.
const staleLockAge = 30 * time.Second

// removeStaleLocks deletes stale lock files and reports whether it deleted any. The caller holds the mirror lock.
func (m *Mirror) removeStaleLocks() (removed bool) {
	locks, _ := doublestar.Glob(os.DirFS(m.git.dir), "{refs/**/*,*}.lock") // on error there is nothing to remove
	for _, name := range locks {
		if path := filepath.Join(m.git.dir, name); isStaleLock(path) {
			removed = os.Remove(path) == nil || removed
		}
	}
	return removed
}
