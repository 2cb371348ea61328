package job

import (
	"cmp"
	"slices"

	"github.com/drover/drover/internal/convention"
)

// listIntegrateSteps returns the step that integrates the next finished changeset or remote commit. Only one step may
// update the head at a time, and a push-blocking violation suspends all updates except repairs.
func listIntegrateSteps(r *Record, _ Policy) []Step {
	switch {
	case r.isRunning(Integrate, MergeRemote, RewriteHistory, MergeBase, Restack) || r.needsHistoryRewrite():
		return nil
	case r.Repair != nil && r.Repair.Implemented:
		return []Step{{Kind: Integrate}}
	case r.Repair != nil || r.Guards.blocksPush():
		return nil
	case r.UnmergedRemoteHead != "":
		return []Step{{Kind: MergeRemote, SourceCommit: r.UnmergedRemoteHead}}
	}
	if implemented := r.TasksInState(TaskImplemented); len(implemented) > 0 {
		return []Step{{Kind: Integrate, TaskKey: implemented[0].Issue}}
	}
	for _, s := range r.Specialists.List {
		if s.Reported && s.Changeset != (Changeset{}) {
			return []Step{{Kind: Integrate, Specialist: s.Role}}
		}
	}
	// The partial changeset of a single-task job is integrated for a draft pull request. With several tasks, a partial
	// changeset could break the other tasks and is not integrated.
	if t := r.TasksInState(TaskBlocked, TaskFailed); len(r.Tasks) == 1 && len(t) == 1 && t[0].Changeset != (Changeset{}) {
		return []Step{{Kind: Integrate, TaskKey: t[0].Issue}}
	}
	return nil
}

// IntegrateResult is the result of Integrate: the branch's new head.
type IntegrateResult struct {
	Head            string
	Convention      convention.Rules
	NoLongerOmitted []string // the paths in Record.OmittedFiles that Head contains
}

func (l IntegrateResult) apply(r *Record, s Step, _ Policy) {
	r.Head, r.Convention = l.Head, l.Convention
	r.OmittedFiles = slices.DeleteFunc(r.OmittedFiles, func(f OmittedFile) bool { return slices.Contains(l.NoLongerOmitted, f.Path) })
	if specialist := r.Specialist(s.Specialist); specialist != nil {
		specialist.Changeset, specialist.Changed, r.Specialists.Unpushed = Changeset{}, true, true
		return
	}
	t := r.Task(s.TaskKey)
	if t == nil {
		r.BaseCommit = cmp.Or(r.Repair.BaseCommit, r.BaseCommit)
		if r.Repair.Cause == PushConflict {
			r.recordRemoteMerge(r.Repair.MergeParent)
		}
		if r.Repair.Cause == Rejection {
			r.clearGuardFlags()
		}
		r.closeRepair()
		return
	}
	t.Changeset, t.HasCommits = Changeset{}, true
	if t.State == TaskImplemented {
		t.State = TaskFinished
	}
}

// ConflictResult is the result of Integrate if the changeset conflicts with the branch.
type ConflictResult struct {
	Changeset Changeset // based on the head, with conflict markers
	Files     []string
}

func (c ConflictResult) apply(r *Record, s Step, _ Policy) {
	if specialist := r.Specialist(s.Specialist); specialist != nil {
		specialist.Changeset, specialist.Changed, r.Specialists.Unpushed = Changeset{}, true, true
		r.Repair = &Repair{Cause: Conflict, Changeset: c.Changeset, Conflicts: c.Files}
		return
	}
	t := r.Task(s.TaskKey)
	if t == nil { // a fix for a previous head is redone
		r.Repair.Changeset, r.Repair.Implemented = Changeset{}, false
		r.Repair.Stale = r.Repair.Stale || len(r.Repair.Conflicts) > 0 // a conflicted merge is also redone
		return
	}
	t.Changeset, t.MergeChangeset, t.Conflicts, t.State = c.Changeset, Changeset{}, c.Files, TaskPending
}

// MergeRemoteResult is the result of MergeRemote: the new head, or the conflicts for the fixer to resolve.
type MergeRemoteResult struct {
	Head, BaseCommit string
	Conflicts        ConflictResult
}

func (a MergeRemoteResult) apply(r *Record, s Step, _ Policy) {
	if a.Head == "" {
		r.Repair = &Repair{Cause: PushConflict, MergeParent: s.SourceCommit, BaseCommit: a.BaseCommit, Changeset: a.Conflicts.Changeset, Conflicts: a.Conflicts.Files}
		return
	}
	r.Head, r.BaseCommit = a.Head, cmp.Or(a.BaseCommit, r.BaseCommit)
	r.recordRemoteMerge(s.SourceCommit)
}

func (r *Record) recordRemoteMerge(tip string) {
	r.RemoteHead, r.RemoteBaseCommit = tip, r.UnmergedBaseCommit
	if r.UnmergedRemoteHead == tip {
		r.UnmergedRemoteHead, r.UnmergedBaseCommit = "", ""
	}
}
