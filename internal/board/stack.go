package board

import (
	"slices"

	"github.com/drover/drover/internal/issue"
)

// FindStackParent returns the job on whose branch the group could start now: the topmost of its open blockers, if all
// are in review on one stack. Otherwise it returns 0.
func (g Group) FindStackParent() issue.Key {
	var jobs []issue.Key
	needsBase := false
	for _, ref := range g.listAllExternalBlockers() {
		if g.board.findOpenNode(ref) == nil {
			needsBase = needsBase || ref.Repo == ""
			continue
		}
		job := g.board.JobStatuses[ref.Key].InReviewJob
		if job == "" {
			return ""
		}
		jobs = append(jobs, job)
	}
	return FindStackTop(jobs, needsBase, func(job issue.Key) JobStatus { return g.board.JobStatuses[job] })
}

// ListPendingBlockerNames returns the formatted references of the group's blockers that are not yet delivered to the
// base.
func (g Group) ListPendingBlockerNames() (names []string) {
	for _, ref := range g.listPendingBlockers() {
		names = append(names, ref.String())
	}
	return names
}

func (g Group) listPendingBlockers() []Ref {
	return slices.DeleteFunc(g.listAllExternalBlockers(), func(ref Ref) bool {
		return g.board.findOpenNode(ref) == nil && g.board.States[ref] == Closed && g.board.findUndelivered(ref) == nil
	})
}

func (g Group) listAllExternalBlockers() (refs []Ref) {
	for _, root := range g.roots {
		refs = append(refs, g.listExternalBlockers(root)...)
	}
	return refs
}

// FindStackTop returns the element of jobs that is stacked on all the others, or 0. needsBase is set if changes in the
// base are also required, which a stack that is behind the base may lack.
func FindStackTop(jobs []issue.Key, needsBase bool, status func(job issue.Key) JobStatus) issue.Key {
	for _, top := range jobs {
		var ancestors []issue.Key
		for job := top; job != "" && !slices.Contains(ancestors, job); job = status(job).StackedOn {
			ancestors = append(ancestors, job)
		}
		if !slices.ContainsFunc(jobs, func(job issue.Key) bool { return !slices.Contains(ancestors, job) }) && (!needsBase || !status(top).BehindBase) {
			return top
		}
	}
	return ""
}

// ListOpenBlockers returns the formatted references of the group's blockers that are open, or closed with their code
// not in the base.
func (g Group) ListOpenBlockers() (names []string) {
	for _, ref := range SortRefs(g.listAllExternalBlockers()) {
		if g.board.findOpenNode(ref) != nil || g.board.States[ref] == Open || g.board.findUndelivered(ref) != nil {
			names = append(names, ref.String())
		}
	}
	return names
}
