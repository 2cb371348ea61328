package claim

import (
	"context"
	"maps"
	"slices"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// On a remote without atomic pushes, such as Azure DevOps, refs are updated one at a time. The claim of the job's
// primary issue is then authoritative: it is acquired first and released last, and the other issues' claims only refer
// to it.

// orderSequentialUpdates returns the issues whose claims change from current to next, in the order of the pushes.
func orderSequentialUpdates(primaryIssue issue.Key, current, next map[issue.Key]Claim) []issue.Key {
	primary := next[primaryIssue]
	others := slices.DeleteFunc(slices.SortedFunc(maps.Keys(current), issue.Compare), func(key issue.Key) bool {
		return key == primaryIssue || current[key].id != "" && current[key].coversIssue(primaryIssue, key) && primary.coversIssue(primaryIssue, key)
	})
	if primary.coversIssue(primaryIssue, primaryIssue) {
		return append([]issue.Key{primaryIssue}, others...)
	}
	return append(others, primaryIssue)
}

// pushSequentially implements Push for a remote without atomic pushes. The preceding renewal fails for a superseded
// owner, and stores the commit that is about to be pushed in the record.
func (l *Lease) pushSequentially(ctx context.Context, r *job.Record, branchUpdate git.RefUpdate) error {
	if err := l.Renew(ctx, r); err != nil {
		return err
	}
	defer l.lock()()
	err := l.manager.Remote.Push(ctx, []git.RefUpdate{branchUpdate})
	if err == nil {
		l.pushedCommit = branchUpdate.New
	}
	return err
}

// coversIssue reports whether c belongs to the job whose primary issue is primary, has not ended, and includes issue.
func (c Claim) coversIssue(primary, key issue.Key) bool {
	return c.Record != nil && c.State != StateEnded && c.Record.Issue == primary && slices.Contains(c.Record.Issues(), key)
}

// propagatePrimaryClaims copies each job's primary claim to the job's other issues, including issues whose claims were
// not written before the process died.
func (s Snapshot) propagatePrimaryClaims() {
	for _, c := range s.Jobs() {
		for _, key := range c.Record.Issues() {
			if existing := s.ByIssue[key]; c.State != StateEnded && !existing.conflictsWith(c.Record.Issue) {
				c.ref, c.id = existing.ref, existing.id
				s.ByIssue[key] = c
			}
		}
	}
}

// conflictsWith reports whether c prevents the job whose primary issue is primary from claiming the issue of c.
func (c Claim) conflictsWith(primary issue.Key) bool {
	return c.Err != nil || c.Record != nil && c.State != StateEnded && c.Record.Issue != primary
}
