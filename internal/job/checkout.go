package job

import "slices"

// Checkout records the commits that `drover checkout` last exported to a user.
type Checkout struct {
	// Head and RemoteTip are the job's local head and remote branch tip at the time of the export.
	Head      string `json:"head,omitempty"`
	RemoteTip string `json:"remote_tip,omitempty"`
	// Commit is the tip of the user's branch.
	Commit string        `json:"commit"`
	Drafts []DraftCommit `json:"drafts,omitempty"`
	// Conflicting lists the unpushed commits that are excluded from Commit because of conflicts.
	Conflicting []string `json:"conflicting,omitempty"`
}

// DraftCommit pairs an unintegrated Changeset with the commit that `drover checkout` created from it.
type DraftCommit struct {
	Changeset Changeset `json:"changeset"`
	Commit    string    `json:"commit"`
}

// ListCommits returns c.Commit, c.Conflicting and the commits of c.Drafts.
func (c *Checkout) ListCommits() []string {
	commits := append([]string{c.Commit}, c.Conflicting...)
	for _, draft := range c.Drafts {
		commits = append(commits, draft.Commit)
	}
	return commits
}

// applyUserPush processes a push that a user made after `drover checkout`, so that the pushed changesets are not
// implemented or integrated again. The job keeps the other changesets.
func (r *Record) applyUserPush(obs Observation) {
	if r.Checkout == nil || obs.Tip == "" || obs.Tip == r.RemoteHead {
		return
	}
	isPushed := func(w Changeset) bool { return slices.Contains(obs.PushedChangesets, w) }
	hasNewCommits := !obs.Behind && obs.Tip != obs.BaseCommit
	for i := range r.Tasks {
		t := &r.Tasks[i]
		if isPushed(t.Changeset) {
			t.Changeset, t.MergeChangeset, t.Conflicts, t.HasCommits = Changeset{}, Changeset{}, nil, true
			if t.State == TaskImplemented {
				t.State = TaskFinished
			}
		}
		// In a single-task job the user may have completed the task, so the agent may have nothing to change.
		t.HasCommits = t.HasCommits || hasNewCommits && len(r.Tasks) == 1 && (t.Changeset == Changeset{} || slices.Contains(obs.MissingObjects, t.Changeset.Tree))
		t.Pushed = t.Pushed || obs.Ahead && t.State == TaskFinished
	}
	for i := range r.Specialists.List {
		if s := &r.Specialists.List[i]; isPushed(s.Changeset) {
			s.Changeset, s.Changed = Changeset{}, true
		}
	}
	if obs.Ahead {
		r.UnmergedRemoteHead, r.UnmergedBaseCommit, r.Specialists.Unpushed = "", "", false
	}
	if r.Repair != nil && hasNewCommits {
		r.Repair.applyUserPush(isPushed(r.Repair.Changeset))
	}
}

// applyUserPush marks a repair of the previous head as stale, since the user may have fixed the problem. Otherwise the
// checks, CI, the review or the merge create the repair again.
func (p *Repair) applyUserPush(isChangesetPushed bool) {
	if isChangesetPushed || p.MergeParent != "" && !p.Implemented {
		p.Changeset, p.MergeChangeset, p.Implemented = Changeset{}, Changeset{}, false
	}
	if p.Changeset == (Changeset{}) && !slices.Contains([]RepairCause{Comments, Amendment, Rejection}, p.Cause) {
		p.Stale = true
	}
}

// FindDraftIndex returns the index in c.Drafts of the commit for changeset, or -1.
func (c *Checkout) FindDraftIndex(changeset Changeset) int {
	return slices.IndexFunc(c.Drafts, func(draft DraftCommit) bool { return draft.Changeset == changeset })
}
