package claim

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/textutil"
)

const (
	refPrefix = "refs/drover/claims/"
	// branchPrefix is the ref prefix for claims on a forge that accepts only branches and tags.
	branchPrefix = "refs/heads/drover-claims/"
)

// Remote is the subset of git.Mirror that claims use.
type Remote interface {
	Fetch(ctx context.Context) (map[string]git.Ref, error)
	WriteRecordCommit(ctx context.Context, text string, parents []string) (string, error)
	Push(ctx context.Context, updates []git.RefUpdate) error
}

// Manager reads and writes the claims of one repository on behalf of one process.
type Manager struct {
	Remote        Remote
	Self          Process
	LeaseDuration time.Duration
	// IsAlive reports whether the process with id is running on this machine.
	IsAlive func(id string) bool
	// PrivateDirs redacts this machine's directory paths from the causes stored in a claim.
	PrivateDirs textutil.PathAliases

	strategy       sharedStrategy
	decodeCache    atomic.Value // the previous snapshot's claims by commit ID, reused by the next snapshot
	semaphoreOnce  sync.Once
	mergeSemaphore *semaphore.Weighted // lets one job of this process at a time acquire the merge lock
}

// Snapshot is the state of the remote at one point in time. Its records are shared and must not be modified.
type Snapshot struct {
	ByIssue   map[issue.Key]Claim // the issues of one job have equal claims
	Branches  map[string]string   // tip commits by branch name
	mergeLock Claim

	conflictingRefs []string
}

// FetchSnapshot fetches the remote's claims and branches.
func (m *Manager) FetchSnapshot(ctx context.Context) (Snapshot, error) {
	refs, err := m.Remote.Fetch(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot := Snapshot{ByIssue: map[issue.Key]Claim{}, Branches: map[string]string{}, conflictingRefs: findConflictingRefs(refs)}
	decoded := map[string]Claim{}
	previous, _ := m.decodeCache.Load().(map[string]Claim)
	defer m.decodeCache.Store(decoded)
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		ref := refs[name]
		key, isClaim := parseIssueKey(name)
		if _, found := snapshot.ByIssue[key]; isClaim && !found {
			c, ok := decoded[ref.ID]
			if !ok {
				if c, ok = previous[ref.ID]; !ok {
					c = decodeClaim(name, ref.ID, ref.RecordText)
				}
				decoded[ref.ID] = c
			}
			c.ref = name
			snapshot.ByIssue[key] = c
		} else if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok && !isClaim {
			snapshot.Branches[branch] = ref.ID
		}
		if isClaim && isClaimBranch(name) {
			m.UseBranches()
		}
	}
	snapshot.mergeLock = snapshot.ByIssue[mergeLockKey]
	delete(snapshot.ByIssue, mergeLockKey)
	snapshot.propagatePrimaryClaims()
	return snapshot, nil
}

func isClaimBranch(ref string) bool { return strings.HasPrefix(ref, branchPrefix) }

func parseIssueKey(ref string) (issue.Key, bool) {
	return issue.Parse(strings.TrimPrefix(strings.TrimPrefix(ref, refPrefix), branchPrefix))
}

// Jobs returns one claim per job, sorted by primary issue.
func (s Snapshot) Jobs() []Claim {
	var jobs []Claim
	for _, key := range slices.SortedFunc(maps.Keys(s.ByIssue), issue.Compare) {
		if c := s.ByIssue[key]; c.Err == nil && c.Record.Issue == key {
			jobs = append(jobs, c)
		}
	}
	return jobs
}

// IsActive reports whether the owner of c may still be running. It checks the process for an owner on this machine,
// and the lease expiry for any other owner.
func (m *Manager) IsActive(c Claim) bool {
	switch {
	case c.State != StateHeld:
		return false
	case c.Err != nil:
		return true
	case c.Owner.Machine == m.Self.Machine:
		return c.Owner.ID == m.Self.ID || m.IsAlive(c.Owner.ID)
	}
	return time.Now().Before(c.ExpiresAt)
}

// ValidateExpiry returns an error if another machine's lease expires implausibly far in the future. The claim is not
// taken over: the owner may be alive, and two machines could take the job from each other indefinitely, at unbounded
// cost.
func (m *Manager) ValidateExpiry(c Claim) error {
	if c.Err != nil || c.Owner.Machine == m.Self.Machine || time.Until(c.ExpiresAt) < m.LeaseDuration+time.Hour {
		return nil
	}
	return fmt.Errorf("the claim is held by another machine whose lease expires at %s, which indicates clock skew between that machine and this machine. If that machine no longer runs drover, take over the job with `drover stop %s` and then `drover run %[2]s`",
		c.ExpiresAt.Local().Format(time.DateTime), c.Record.Issue)
}
