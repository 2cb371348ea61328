package job

import "github.com/drover/drover/internal/textutil"

// ChangeKey is a comparable summary of a record. It changes whenever the job changes in a way that should be reported to
// the user.
type ChangeKey struct {
	state                            State
	cause, head, blockedReason, veto string
	usage                            Usage
	hasMergeErrors, hasPullRequest   bool
}

// ChangeKey returns the record's ChangeKey. It ignores privateDirs, which a claim's copy of the record does not contain.
func (r *Record) ChangeKey(privateDirs textutil.PathAliases) ChangeKey {
	return ChangeKey{
		state: r.State(), cause: privateDirs.Replace(r.Cause()), head: r.Head, blockedReason: r.MergeGate.BlockedReason, veto: r.Consent.Veto,
		usage: r.TotalUsage(), hasMergeErrors: r.MergeGate.ConsecutiveErrors > 0, hasPullRequest: r.PullRequest != nil,
	}
}
