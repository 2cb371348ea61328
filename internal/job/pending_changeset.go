package job

import (
	"cmp"
	"slices"

	"github.com/drover/drover/internal/convention"
	"github.com/drover/drover/internal/issue"
)

// PendingChangeset is a changeset that is not integrated yet, with the metadata for its commit.
type PendingChangeset struct {
	Changeset
	Subject, Summary string
	CommitType       string // the conventional type, if Subject names none
	Issue            issue.Key
	// MergeParent is the second parent of the commit, if the changeset completes a merge.
	MergeParent  string
	HasConflicts bool
}

func (t *Task) toPendingChangeset() PendingChangeset {
	return PendingChangeset{Changeset: t.Changeset, Subject: cmp.Or(t.Subject, t.Title), CommitType: t.selectCommitType(), Summary: t.Summary, Issue: t.Issue, HasConflicts: len(t.Conflicts) > 0}
}

func (s *Specialist) toPendingChangeset(r *Record) PendingChangeset {
	subject := specialistSubjects[s.Role]
	return PendingChangeset{Changeset: s.Changeset, Subject: cmp.Or(s.Subject, subject.text), CommitType: subject.commitType, Summary: s.Summary, Issue: r.Issue}
}

func (p *Repair) toPendingChangeset(r *Record) PendingChangeset {
	subject := repairSubjects[p.Cause]
	return PendingChangeset{
		Changeset: p.Changeset, Subject: cmp.Or(p.Subject, subject.text), CommitType: subject.commitType, Summary: p.Summary,
		Issue: r.Issue, MergeParent: p.MergeParent, HasConflicts: len(p.Conflicts) > 0,
	}
}

// ListPendingChangesets returns the non-empty changesets of the tasks, the specialists and the repair.
func (r *Record) ListPendingChangesets() (changesets []PendingChangeset) {
	for _, t := range r.Tasks {
		changesets = append(changesets, t.toPendingChangeset())
	}
	for _, s := range r.Specialists.List {
		changesets = append(changesets, s.toPendingChangeset(r))
	}
	if r.Repair != nil {
		changesets = append(changesets, r.Repair.toPendingChangeset(r))
	}
	return slices.DeleteFunc(changesets, func(c PendingChangeset) bool { return c.Changeset == Changeset{} })
}

// SelectChangeset returns the changeset that the Integrate step s commits.
func (r *Record) SelectChangeset(s Step) PendingChangeset {
	if specialist := r.Specialist(s.Specialist); specialist != nil {
		return specialist.toPendingChangeset(r)
	}
	task := r.Task(s.TaskKey)
	if task == nil {
		return r.Repair.toPendingChangeset(r)
	}
	changeset := task.toPendingChangeset()
	if task.State != TaskImplemented {
		changeset.Subject, changeset.CommitType = "Unfinished: "+task.Title, convention.Chore
	}
	return changeset
}
