package job

import "slices"

func listPushSteps(r *Record, _ Policy) []Step {
	// Convert a ready pull request to a draft before pushing unreviewed commits.
	if !r.canPushHead() || r.Head == r.BaseCommit || r.Head == r.RemoteHead || r.mustRevertToDraft() && r.RemoteHead != "" || r.isReclaimed() {
		return nil
	}
	s := Step{Kind: Push, SourceCommit: r.BaseCommit}
	for _, t := range r.TasksInState(TaskFinished) {
		s.Tasks = append(s.Tasks, t.Issue)
	}
	return []Step{s}
}

// WithPushApplied returns the record as it will be after the running push of commit succeeds, without modifying r.
func (r *Record) WithPushApplied(commit string) *Record {
	for _, s := range r.Running {
		if s.Kind == Push && s.Commit == commit {
			r = r.Clone()
			PushResult{}.apply(r, s, Policy{})
		}
	}
	return r
}

// PushResult is the result of Push.
type PushResult struct{}

func (PushResult) apply(r *Record, s Step, _ Policy) {
	r.RemoteHead, r.RemoteBaseCommit, r.UnconfirmedPushes = s.Commit, s.SourceCommit, nil
	r.startCITimer()
	r.MergeGate.Queued = false
	r.Specialists.Unpushed = r.Specialists.Unpushed && r.Head != r.RemoteHead
	for _, key := range s.Tasks {
		r.Task(key).Pushed = true
	}
}

// BranchMovedResult is the result of Push if someone else has updated the remote branch.
type BranchMovedResult struct{ Observation Observation }

func (o BranchMovedResult) apply(r *Record, _ Step, _ Policy) {
	r.UnmergedRemoteHead, r.UnmergedBaseCommit = o.Observation.Tip, o.Observation.BaseCommit
}

// ListPublishedCommits returns the job's commits that are already on the remote.
func (c Commits) ListPublishedCommits() []string {
	return slices.DeleteFunc([]string{c.BaseCommit, c.RemoteHead, c.UnmergedRemoteHead}, func(id string) bool { return id == "" })
}
