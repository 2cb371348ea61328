package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

var (
	// ErrUnreachable means that the remote did not respond. A push may still have been applied.
	ErrUnreachable = errors.New("cannot reach the git remote")
	// ErrRejected means that the remote rejected a push. No ref has changed.
	ErrRejected = errors.New("the push was refused")
	// ErrNotAtomic means that the remote does not support atomic pushes of several refs. Nothing was sent.
	ErrNotAtomic = errors.New("the remote cannot push atomically")
)

// Ref is a ref on the remote.
type Ref struct {
	ID string
	// RecordText is the message body of a commit created by WriteRecordCommit, and empty for any other commit.
	RecordText string
}

const (
	// shortCommandTimeout is the deadline of an incremental fetch and of a push of claims only, so that a dead
	// connection is detected well before a lease expires.
	shortCommandTimeout = 3 * time.Minute
	trackingRefPrefix   = "refs/remotes/origin/"
	// recordSubject is the subject of every record commit. It skips CI where records must be stored on branches.
	recordSubject = "drover record [skip ci]"
)

// runRemoteCommand runs a command that fetches from origin or pushes to it. It sends the credentials preemptively, unless
// origin redirects: only the credential helper restricts them to their host.
func (m *Mirror) runRemoteCommand(ctx context.Context, args ...string) (string, error) {
	g := m.git.withCredentials(m.credentials)
	if !m.isRedirected.Load() {
		preemptive := g
		preemptive.usesPreemptiveAuth = !hasPassword(m.checkout.Origin) // credentials in the origin URL are the user's choice and take precedence
		out, err := preemptive.run(ctx, args...)
		if !hasCause(err, causeRedirect) {
			return out, err
		}
		m.isRedirected.Store(true)
	}
	return g.run(ctx, args...)
}

// Fetch fetches the remote's branches, tags and refs/drover/*, and returns them by full name. The map is shared and
// must not be modified.
func (m *Mirror) Fetch(ctx context.Context) (map[string]Ref, error) {
	f := &m.fetchQueue
	startedBefore := f.startedCount.Load()
	if err := f.semaphore.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer f.semaphore.Release(1)
	// Reuse the result of a fetch that started after this call.
	if f.startedCount.Load() > startedBefore && f.lastRefs != nil {
		return f.lastRefs, nil
	}
	f.startedCount.Add(1)
	refs, err := m.fetch(ctx)
	f.lastRefs = refs
	return refs, err
}

// fetchQueue serializes and coalesces the fetches of this process.
type fetchQueue struct {
	semaphore    *semaphore.Weighted
	startedCount atomic.Int64
	lastRefs     map[string]Ref // nil if the last fetch failed
}

func (m *Mirror) fetch(ctx context.Context) (map[string]Ref, error) {
	unlock, err := m.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if m.hasFetched.Load() {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, shortCommandTimeout)
		defer cancel()
	}
	fetch := []string{"fetch", "--quiet", "--prune", "--no-tags", "--no-write-fetch-head", "--no-auto-maintenance", "--update-shallow",
		"origin", "+refs/heads/*:" + trackingRefPrefix + "*", "+refs/tags/*:refs/tags/*", "+refs/drover/*:refs/drover/*"}
	if err = m.retryOnLockError(ctx, func() error { _, err := m.runRemoteCommand(ctx, fetch...); return err }); err != nil {
		err = m.classifyFetchError(ctx, err)
	}
	m.hasFetched.Store(err == nil)
	if err != nil {
		return nil, err
	}
	format := "--format=%(refname) %(objectname) %(if:equals=" + recordSubject + ")%(subject)%(then)%(body)%(end)%00"
	out, err := m.git.run(ctx, "for-each-ref", format, trackingRefPrefix, "refs/tags/", "refs/drover/")
	if err != nil {
		return nil, err
	}
	if out == "" {
		if err := m.verifyEmptyRemote(ctx); err != nil {
			return nil, err
		}
	}
	refs := map[string]Ref{}
	for _, entry := range splitNUL(out) {
		name, rest, _ := strings.Cut(strings.TrimSpace(entry), " ")
		id, note, _ := strings.Cut(rest, " ")
		// IDs are long-lived, and a substring would keep the entire output from being garbage collected.
		refs[strings.Replace(name, trackingRefPrefix, "refs/heads/", 1)] = Ref{ID: strings.Clone(id), RecordText: note}
	}
	m.latestRefs.Store(&refs)
	return refs, nil
}

// ResolveDefaultBranch queries the remote for its default branch.
func (m *Mirror) ResolveDefaultBranch(ctx context.Context) (string, error) {
	candidates := m.checkout.defaultBranchCandidates()
	args := []string{"ls-remote", "--symref", "origin", "HEAD"}
	for _, name := range candidates {
		args = append(args, "refs/heads/"+name)
	}
	out, err := m.runRemoteCommand(ctx, args...)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	var head string
	if rest, ok := strings.CutPrefix(out, "ref: refs/heads/"); ok {
		head, _, _ = strings.Cut(rest, "\t")
	}
	// Without an origin, HEAD is just whichever branch the user is on.
	if head == "" || m.checkout.Origin == "" {
		if i := slices.IndexFunc(candidates, func(name string) bool { return strings.Contains(out+"\n", "\trefs/heads/"+name+"\n") }); i >= 0 {
			return candidates[i], nil
		}
	}
	if head == "" {
		return "", errors.New("the repository has no default branch yet: push a first commit, or set `base` in .drover/config.toml")
	}
	return head, nil
}

// WriteRecordCommit creates a commit with an empty tree and text as its message body.
func (m *Mirror) WriteRecordCommit(ctx context.Context, text string, parents []string) (string, error) {
	tree, err := m.emptyTree()
	if err != nil {
		return "", err
	}
	return m.git.commitTree(ctx, tree, parents, recordSubject+"\n\n"+text, false)
}

// RefUpdate is the update of one ref in a push.
type RefUpdate struct {
	Ref string
	New string // empty deletes the ref
	// CompareAndSwap force-updates the ref if it is at Old (empty for absent). Otherwise only a fast-forward is
	// allowed.
	CompareAndSwap bool
	Old            string
}

// Push applies updates to the remote atomically.
func (m *Mirror) Push(ctx context.Context, updates []RefUpdate) error {
	args, refspecs := []string{"push", "--porcelain", "--no-verify"}, []string{"origin"}
	if len(updates) > 1 {
		args = append(args, "--atomic")
	}
	for _, u := range updates {
		refspecs = append(refspecs, u.New+":"+u.Ref)
		if u.CompareAndSwap {
			args = append(args, "--force-with-lease="+u.Ref+":"+u.Old)
		} else if err := m.pushLFSObjects(ctx, u.New); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(updates, func(u RefUpdate) bool { return !u.CompareAndSwap }) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, shortCommandTimeout)
		defer cancel()
	}
	out, err := m.runRemoteCommand(ctx, append(args, refspecs...)...)
	if err == nil {
		return nil
	}
	if hasCause(err, causeAtomicUnsupported) {
		return ErrNotAtomic
	}
	var rejections []string
	for line := range strings.Lines(out) {
		if f := strings.Split(strings.TrimSpace(line), "\t"); len(f) == 3 && f[0] == "!" && !strings.Contains(f[2], "atomic") {
			rejections = append(rejections, f[1][strings.Index(f[1], ":")+1:]+" "+f[2])
		}
	}
	if strings.Contains(out, "rejected]") {
		return fmt.Errorf("%w: %s (%w)", ErrRejected, strings.Join(rejections, ", "), err)
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}

func (m *Mirror) lfsObjectsDir() string { return filepath.Join(m.git.dir, "lfs", "objects") }

func (m *Mirror) pushLFSObjects(ctx context.Context, commit string) error {
	if _, err := os.Stat(m.lfsObjectsDir()); err != nil {
		return nil // the mirror has no LFS objects
	}
	if _, err := m.git.withCredentials(m.credentials).run(ctx, "lfs", "push", "origin", commit); err != nil {
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return nil
}

// DryRunPush verifies push authentication without changing the remote.
func (m *Mirror) DryRunPush(ctx context.Context) error {
	id, err := m.WriteRecordCommit(ctx, "trial", nil)
	if err == nil {
		_, err = m.runRemoteCommand(ctx, "push", "--dry-run", "--no-verify", "origin", id+":refs/heads/drover-trial-"+id)
	}
	return err
}
