package board

import "fmt"

// Merge is a merged pull request that closes an issue, or that is itself a blocker.
type Merge struct {
	PullRequest int
	Head        string // source branch; empty if the branch is in a fork
	Base        string // the branch that it was merged into
	// Commit is the commit that the merge added to Base. It is empty where the forge does not record it.
	Commit string
}

// Undelivered describes a closed issue whose code is not known to be in the base branch.
type Undelivered struct {
	MergedInto, Base string
	// BranchDeleted is set if MergedInto is no longer on the remote.
	BranchDeleted bool
}

// findUndelivered returns nil unless ref is a closed issue of this repository whose code is not in the base.
func (b *Board) findUndelivered(ref Ref) *Undelivered {
	if ref.Repo != "" {
		return nil
	}
	return b.JobStatuses[ref.Key].Undelivered
}

func (u *Undelivered) describeBlocker(ref Ref) string {
	remedy := fmt.Sprintf("merge %s into %s, cherry-pick the change", u.MergedInto, u.Base)
	if u.BranchDeleted {
		remedy = "that branch was deleted: cherry-pick the change"
	}
	return fmt.Sprintf("%s was merged into %s, and its code is not found in %s (%s, or remove the dependency)", ref, u.MergedInto, u.Base, remedy)
}
