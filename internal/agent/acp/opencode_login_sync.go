package acp

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/agent/internal/sandboxfile"
)

const (
	openCodeAuthFile = ".local/share/opencode/auth.json"

	lockTimeout = 30 * time.Second
)

// loginSyncer keeps one call's copy of a provider's login in sync with the user's auth.json.
//
// OpenCode refreshes tokens only before a model request. A call whose token is about to expire therefore gets the
// refresh token, and the refreshed tokens are saved, but only until the model first uses a tool. After that, the
// agent can read and forge the copy.
type loginSyncer struct {
	userLogins  *openCodeLogins
	provider    string
	home        *os.Root
	refreshLock *flock.Flock // serializes refreshes across calls, which OpenCode does not do
	stopPolling func()

	mu            sync.Mutex
	lastSynced    providerLogin // the user's login at the last sync
	refreshing    bool
	unsavedTokens oauthTokens // refreshed tokens not yet written to the user's file
}

// startSync copies the login of provider into home, and syncs it until the syncer is closed.
func (s *openCodeLogins) startSync(ctx context.Context, provider, home string) (*loginSyncer, error) {
	isDue := func() bool {
		entries, _ := s.readEntries() // syncLogin reports the error
		return parseLogin(entries[provider]).Expires.IsWithin(refreshThreshold)
	}
	root, err := os.OpenRoot(home)
	if err != nil {
		return nil, err
	}
	l := &loginSyncer{userLogins: s, provider: provider, home: root, refreshLock: flock.New(s.file + ".drover-refresh.lock")}
	if isDue() {
		_ = acquireLock(ctx, l.refreshLock) // after a timeout, a race is preferable to failing the call
		l.refreshing = isDue()
	}
	if err := l.syncLogin(false); err != nil {
		return nil, errors.Join(err, l.refreshLock.Close(), root.Close())
	}
	l.stopPolling = jsonl.Poll(context.WithoutCancel(ctx), pollInterval, func() { _ = l.syncLogin(false) }) // close reports a persistent error
	return l, nil
}

// disableRefresh runs the last sync that accepts refreshed tokens from the copy.
func (l *loginSyncer) disableRefresh() { _ = l.syncLogin(true) } // close reports a persistent error

// isTokenExpired reports whether the call's token is expiring and only a later call can refresh it.
func (l *loginSyncer) isTokenExpired() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !l.refreshing && l.lastSynced.Expires.IsWithin(5*time.Minute) // some providers refresh early
}

func (l *loginSyncer) close() error {
	l.stopPolling()
	return errors.Join(l.syncLogin(false), l.refreshLock.Close(), l.home.Close())
}

func acquireLock(ctx context.Context, lock *flock.Flock) error {
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	_, err := lock.TryLockContext(ctx, 10*time.Millisecond)
	return err
}

// syncLogin propagates changes between the copy and the user's file. The user's file takes precedence, because the
// user may have logged out or switched accounts.
func (l *loginSyncer) syncLogin(endRefresh bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	wasRefreshing := l.refreshing
	if l.refreshing {
		if fresh := l.readCopy(); fresh.isRefreshOf(l.lastSynced) {
			l.userLogins.recordSecrets(fresh)
			l.unsavedTokens, endRefresh = fresh.oauthTokens, true
		}
		l.refreshing = !endRefresh
	}
	if err := l.saveTokens(); err != nil {
		return err
	}
	entries, err := l.userLogins.readEntries()
	if err != nil {
		return err
	}
	if user := parseLogin(entries[l.provider]); user != l.lastSynced || l.refreshing != wasRefreshing {
		// A refresh by another process makes this call's refresh unnecessary.
		l.refreshing = l.refreshing && user.Expires.IsWithin(refreshThreshold)
		if err := l.writeCopy(entries[l.provider], user); err != nil {
			return err
		}
		l.lastSynced = user
	}
	if l.refreshing {
		return nil
	}
	return l.refreshLock.Unlock()
}

// readCopy returns the zero value if the copy is corrupt or partially written.
func (l *loginSyncer) readCopy() providerLogin {
	var copied map[string]json.RawMessage
	if data, err := sandboxfile.Read(l.home, openCodeAuthFile, 64<<10); err != nil || json.Unmarshal(data, &copied) != nil {
		return providerLogin{}
	}
	return parseLogin(copied[l.provider])
}

func (l *loginSyncer) writeCopy(entry json.RawMessage, user providerLogin) (err error) {
	// For a login without an expiry, such as GitHub Copilot's, requests use the refresh token, so the copy retains it.
	if tokens := user.oauthTokens; tokens.Expires > 0 {
		if l.refreshing {
			tokens.Expires = 1
		} else {
			tokens.Refresh = ""
		}
		if entry, err = withTokens(entry, tokens); err != nil {
			return err
		}
	}
	entries := map[string]json.RawMessage{}
	if entry != nil {
		entries[l.provider] = entry
	}
	data, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	return sandboxfile.Write(l.home, openCodeAuthFile, data)
}

// saveTokens writes l.unsavedTokens to the user's file, unless the user's login has changed. Other entries and
// fields are preserved.
func (l *loginSyncer) saveTokens() (err error) {
	if l.unsavedTokens == (oauthTokens{}) {
		return nil
	}
	lock := flock.New(l.userLogins.file + ".drover.lock")
	// Refreshed tokens must be saved even if the call is canceled.
	if err := acquireLock(context.Background(), lock); err != nil {
		return err
	}
	defer lock.Close()
	entries, err := l.userLogins.readEntries()
	if err == nil && parseLogin(entries[l.provider]) == l.lastSynced {
		if entries[l.provider], err = withTokens(entries[l.provider], l.unsavedTokens); err == nil {
			err = l.userLogins.writeEntries(entries)
		}
	}
	if err == nil {
		l.unsavedTokens = oauthTokens{}
	}
	return err
}
