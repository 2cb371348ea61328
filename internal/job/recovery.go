package job

import (
	"cmp"
	"slices"
)

// RequiredObjects lists the commits and trees that the job needs and the remote may lack.
func (r *Record) RequiredObjects() []string {
	objects := []string{r.Head}
	for _, w := range r.listChangesets() {
		objects = append(objects, w.Tree, w.ParentCommit)
	}
	return objects
}

func (r *Record) listChangesets() []*Changeset {
	var changesets []*Changeset
	for i := range r.Tasks {
		changesets = append(changesets, &r.Tasks[i].Changeset)
	}
	for i := range r.Specialists.List {
		changesets = append(changesets, &r.Specialists.List[i].Changeset)
	}
	if r.Repair != nil {
		changesets = append(changesets, &r.Repair.Changeset)
	}
	return slices.DeleteFunc(changesets, func(w *Changeset) bool { return *w == Changeset{} })
}

// HasChangesOnOtherMachine reports whether the job's unpushed commits exist only on another machine.
func (r *Record) HasChangesOnOtherMachine() bool {
	return slices.Contains(r.FailedStepKinds, Integrate)
}

// recoverMissingChanges handles changes that another machine made and never pushed. It reports whether the job can
// continue on this machine.
func (r *Record) recoverMissingChanges(obs Observation, opts ResumeOptions) bool {
	isMissing := func(object string) bool { return slices.Contains(obs.MissingObjects, object) }
	switch {
	case !isMissing(r.Head):
		if r.Question != nil && r.Question.Subject == SubjectRedo {
			r.clearQuestion()
		}
	case r.Head == r.RemoteHead || opts.Takeover && r.Question == nil && r.Halt == nil:
		r.resetToRemote()
	case r.Question == nil && r.Halt == nil:
		r.raiseQuestion(AskManual, "some of this job's work was never pushed, and is only on the machine that did it. "+
			"Run drover there to continue, or answer `retry` to have that work done again")
		r.Question.Subject = SubjectRedo
		return false
	default:
		return false
	}
	for i := range r.Specialists.List {
		if s := &r.Specialists.List[i]; isMissing(s.Changeset.Tree) || isMissing(s.Changeset.ParentCommit) {
			*s = Specialist{Role: s.Role, Attempts: s.Attempts}
		}
	}
	for _, w := range r.listChangesets() {
		if isMissing(w.Tree) || isMissing(w.ParentCommit) {
			*w = Changeset{}
		}
	}
	r.resetLostTasks()
	return true
}

// resetToRemote resets the job to the last pushed commit.
func (r *Record) resetToRemote() {
	r.Head, r.UnmergedRemoteHead = cmp.Or(r.RemoteHead, r.BaseCommit), ""
	r.Repair, r.Guards.Violations, r.Guards.ScannedCommit = nil, nil, ""
	r.BaseCommit = cmp.Or(r.RemoteBaseCommit, r.BaseCommit)
	r.Feedback.Sent = r.Feedback.Sent && r.Feedback.StartCommit != r.Head
	if r.PullRequestText.Description != "" { // the description may refer to the lost changes
		r.invalidateReview()
	}
	if r.Specialists.Unpushed {
		r.Specialists = SpecialistRound{}
	}
	for i := range r.Tasks {
		if t := &r.Tasks[i]; t.State == TaskFinished && !t.Pushed {
			t.State, t.HasCommits = TaskPending, false
		}
	}
}

func (r *Record) resetLostTasks() {
	for i := range r.Tasks {
		if t := &r.Tasks[i]; t.Changeset == (Changeset{}) {
			t.Conflicts, t.MergeChangeset = nil, Changeset{}
			if t.State == TaskImplemented {
				t.State = TaskPending
			}
		}
	}
	if r.Repair != nil && r.Repair.Changeset == (Changeset{}) {
		r.Repair.Implemented = false
		r.Repair.Stale = r.Repair.Stale || len(r.Repair.Conflicts) > 0
	}
}
