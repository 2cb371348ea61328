package job

import "slices"

// recordParentCommit adds r.BaseCommit, the parent's commit on which a stacked job is based, to r.ParentCommits.
func (r *Record) recordParentCommit() {
	if !slices.Contains(r.ParentCommits, r.BaseCommit) {
		r.ParentCommits = append(r.ParentCommits, r.BaseCommit)
	}
}

// recordRebase clears r.FormerParent after a rebase has removed the dropped parent's commits, unless the dependency
// line is still stale.
func (r *Record) recordRebase() {
	if r.HasDroppedParentCommits() && !r.FormerParent.DependencyLineStale {
		r.FormerParent = nil
	}
}
