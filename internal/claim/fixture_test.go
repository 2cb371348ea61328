package claim

import (
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

const testLeaseDuration = 9 * time.Minute

// fakeRemote is an in-memory Remote. Set its options only while no push is running.
type fakeRemote struct {
	rejectsCustomRefs, rejectsAtomicPushes bool
	// interceptPush, if set, replaces each push. apply performs the push.
	interceptPush func(updates []git.RefUpdate, apply func() error) error
	fetchErr      error

	mu      sync.Mutex
	refs    map[string]string
	texts   map[string]string   // by commit ID
	parents map[string][]string // by commit ID
	pushes  []string            // the refs of each applied push, separated by spaces
}

func newFakeRemote() *fakeRemote {
	return &fakeRemote{refs: map[string]string{}, texts: map[string]string{}, parents: map[string][]string{}}
}

func (r *fakeRemote) Fetch(context.Context) (map[string]git.Ref, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	refs := map[string]git.Ref{}
	for name, id := range r.refs {
		refs[name] = git.Ref{ID: id, RecordText: r.texts[id]}
	}
	return refs, r.fetchErr
}

func (r *fakeRemote) WriteRecordCommit(_ context.Context, text string, parents []string) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	id := fmt.Sprintf("%x", sha1.Sum([]byte(text)))
	r.texts[id], r.parents[id] = text, parents
	return id, nil
}

func (r *fakeRemote) Push(_ context.Context, updates []git.RefUpdate) error {
	if r.rejectsAtomicPushes && len(updates) > 1 {
		return git.ErrNotAtomic
	}
	if r.interceptPush != nil {
		return r.interceptPush(updates, func() error { return r.applyUpdates(updates) })
	}
	return r.applyUpdates(updates)
}

func (r *fakeRemote) applyUpdates(updates []git.RefUpdate) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	var names []string
	for _, u := range updates {
		if u.CompareAndSwap && r.refs[u.Ref] != u.Old || r.rejectsCustomRefs && !strings.HasPrefix(u.Ref, "refs/heads/") {
			return git.ErrRejected
		}
		names = append(names, u.Ref)
	}
	for _, u := range updates {
		if r.refs[u.Ref] = u.New; u.New == "" {
			delete(r.refs, u.Ref)
		}
	}
	r.pushes = append(r.pushes, strings.Join(names, " "))
	return nil
}

// setClaimText stores text as the claim of issue.
func (r *fakeRemote) setClaimText(t *testing.T, issue int, text string) {
	id, _ := r.WriteRecordCommit(t.Context(), text, nil)
	r.refs[fmt.Sprint(refPrefix, issue)] = id
}

// failNextPush makes the next push return err. isApplied simulates a lost response instead of a lost request.
func (r *fakeRemote) failNextPush(err error, isApplied bool) {
	r.interceptPush = func(_ []git.RefUpdate, apply func() error) error {
		r.interceptPush = nil
		if isApplied {
			return errors.Join(apply(), err)
		}
		return err
	}
}

func (r *fakeRemote) assertRefs(t *testing.T, expected ...string) {
	t.Helper()
	if actual := slices.Sorted(maps.Keys(r.refs)); !slices.Equal(actual, expected) {
		t.Errorf("refs: got %q, expected %q", actual, expected)
	}
}

// assertPushes compares the pushes since its last call with expected.
func (r *fakeRemote) assertPushes(t *testing.T, expected ...string) {
	t.Helper()
	if !slices.Equal(r.pushes, expected) {
		t.Errorf("pushes: got %q, expected %q", r.pushes, expected)
	}
	r.pushes = nil
}

// newManager returns the manager of a process on machine, where no other process is alive.
func (r *fakeRemote) newManager(machine string) *Manager {
	return &Manager{Remote: r, Self: Process{Machine: machine, ID: machine + "-1"}, LeaseDuration: testLeaseDuration, IsAlive: func(string) bool { return false }}
}

// newRecord returns a valid record whose primary issue is issues[0].
func newRecord(issues ...issue.Key) *job.Record {
	r := &job.Record{Version: job.Version, Issue: issues[0], Base: "main", Branch: "work"}
	for _, key := range issues {
		r.ClaimedIssues = append(r.ClaimedIssues, job.ClaimedIssue{Issue: key})
		r.Tasks = append(r.Tasks, job.Task{Issue: key})
	}
	return r
}

func newEndedRecord(outcome job.Outcome, issues ...issue.Key) *job.Record {
	r := newRecord(issues...)
	r.Outcome = &outcome
	return r
}

func fetchSnapshot(t *testing.T, m *Manager) Snapshot {
	t.Helper()
	snapshot, err := m.FetchSnapshot(t.Context())
	requireError(t, err, nil)
	return snapshot
}

func acquireLease(t *testing.T, m *Manager, issues ...issue.Key) *Lease {
	t.Helper()
	lease, err := m.Acquire(t.Context(), fetchSnapshot(t, m), newRecord(issues...))
	requireError(t, err, nil)
	return lease
}

func requireError(t *testing.T, actual, expected error) {
	t.Helper()
	if !errors.Is(actual, expected) {
		t.Fatalf("got the error %v, expected %v", actual, expected)
	}
}
