package claim

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
)

// writeStrategy is how claims are written to a remote. The zero value uses custom refs and atomic pushes. Each field
// is a fallback for a remote that lacks one of them.
type writeStrategy struct {
	usesBranches bool // new claims are stored under branchPrefix
	isSequential bool // each ref is updated in a push of its own
}

// selectRef returns the ref for the next claim of issue. An existing claim, current, keeps its ref.
func (s writeStrategy) selectRef(key issue.Key, current Claim) string {
	switch {
	case current.id != "":
		return current.ref
	case s.usesBranches:
		return branchPrefix + key.String()
	}
	return refPrefix + key.String()
}

// planPushes returns the issues of each push, in order, that changes a job's claims from current to next.
func (s writeStrategy) planPushes(primaryIssue issue.Key, current, next map[issue.Key]Claim) [][]issue.Key {
	if s.isSequential {
		return slices.Collect(slices.Chunk(orderSequentialUpdates(primaryIssue, current, next), 1))
	}
	return [][]issue.Key{slices.SortedFunc(maps.Keys(current), issue.Compare)}
}

// sharedStrategy is the writeStrategy of all leases of a Manager. A fallback stays enabled until the process exits.
type sharedStrategy struct {
	mu    sync.Mutex
	value writeStrategy
}

func (s *sharedStrategy) load() writeStrategy {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.value
}

// enable adds the fallbacks that are set in fallbacks.
func (s *sharedStrategy) enable(fallbacks writeStrategy) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.value.usesBranches = s.value.usesBranches || fallbacks.usesBranches
	s.value.isSequential = s.value.isSequential || fallbacks.isSequential
}

// UseBranches stores new claims under branchPrefix without first trying refPrefix.
func (m *Manager) UseBranches() { m.strategy.enable(writeStrategy{usesBranches: true}) }

// rejectsCustomRefs pushes a probe ref to test whether the remote rejects refs outside refs/heads. A rejected claim is
// inconclusive, because the loser of a race is also rejected.
func (m *Manager) rejectsCustomRefs(ctx context.Context) bool {
	id, err := m.Remote.WriteRecordCommit(ctx, "probe", nil)
	if err != nil {
		return false
	}
	probe := git.RefUpdate{Ref: "refs/drover/probe/" + rand.Text(), New: id, CompareAndSwap: true}
	if err := m.Remote.Push(ctx, []git.RefUpdate{probe}); err != nil {
		return errors.Is(err, git.ErrRejected)
	}
	_ = m.Remote.Push(ctx, []git.RefUpdate{{Ref: probe.Ref, CompareAndSwap: true, Old: id}}) // an undeleted probe ref is harmless
	return false
}
