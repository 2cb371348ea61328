package job

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// recordBlockers stores refs, the open blockers that the researcher of issue reported. A task of the same job becomes
// a dependency, and any other issue is stored in Analysis.Blockers.
func (r *Record) recordBlockers(key issue.Key, refs []board.Ref) {
	analysis, task := r.Analysis(key), r.Task(key)
	analysis.Blockers = nil
	for _, ref := range refs {
		isLocal := ref.Repo == ""
		switch {
		case r.IsBaseFix: // no other issue can be merged while the base is failing
		case isLocal && r.Task(ref.Key) != nil:
			if task != nil && !r.dependsOn(ref.Key, key) && !slices.Contains(task.DependsOn, ref.Key) {
				task.DependsOn = append(task.DependsOn, ref.Key)
			}
		case isLocal && slices.Contains(r.Issues(), ref.Key):
		case slices.ContainsFunc(r.ClaimedIssues, func(m ClaimedIssue) bool { return slices.Contains(m.NonBlockers, ref) }):
		default:
			analysis.Blockers = append(analysis.Blockers, ref)
		}
	}
	r.skipDependentTasks()
	if task != nil && len(analysis.Blockers) > 0 && !r.IsUnstarted() { // deferring the job would discard its commits
		task.State, task.Reason = TaskBlocked, DescribeBlockers(analysis.Blockers)
		analysis.Blockers = nil
	}
}

// dependsOn reports whether issue equals other or transitively depends on other.
func (r *Record) dependsOn(key, other issue.Key) bool {
	visited := map[issue.Key]bool{}
	for queue := []issue.Key{key}; len(queue) > 0; queue = queue[1:] {
		if !visited[queue[0]] {
			visited[queue[0]] = true
			queue = append(queue, r.Task(queue[0]).DependsOn...)
		}
	}
	return visited[other]
}

// isResearchPending reports whether research may still defer the job, in which case no implementer may start.
func (r *Record) isResearchPending() bool {
	return r.IsUnstarted() && slices.ContainsFunc(r.listPendingIssues(), func(key issue.Key) bool { return !r.isResearched(key) })
}

// listBlockedIssues returns the issues for which research found an open blocker outside the job.
func (r *Record) listBlockedIssues() []issue.Key {
	if !r.IsUnstarted() {
		return nil
	}
	return slices.DeleteFunc(r.listPendingIssues(), func(key issue.Key) bool { return len(r.Analysis(key).Blockers) == 0 })
}

// FindBlockerOwner returns the claimed issue that stores the blockers of issue: the epic for a sub-issue, and
// otherwise issue itself.
func (r *Record) FindBlockerOwner(key issue.Key) issue.Key {
	if task := r.Task(key); task != nil && slices.Contains(r.Issues(), task.EpicIssue) {
		return task.EpicIssue
	}
	return key
}

// deferIfBlocked ends a job whose research found blockers. The ended claim stores the blockers for the Ready rule.
func deferIfBlocked(r *Record, _ Policy) bool {
	var all []board.Ref
	for _, key := range r.listBlockedIssues() {
		owner := &r.ClaimedIssues[slices.Index(r.Issues(), r.FindBlockerOwner(key))]
		owner.Blockers = board.SortRefs(slices.Concat(owner.Blockers, r.Analysis(key).Blockers))
		all = append(all, owner.Blockers...)
	}
	if len(all) == 0 {
		return false
	}
	r.setOutcome(Outcome{State: Deferred, Cause: DescribeBlockers(board.SortRefs(all))})
	for _, claimed := range r.ClaimedIssues {
		if len(claimed.Blockers) > 0 {
			r.enqueueComment(PendingComment{Kind: CommentDeferred, Issue: claimed.Issue})
		}
	}
	return true
}

// DescribeBlockers formats refs as the cause of a deferral.
func DescribeBlockers(refs []board.Ref) string {
	names := make([]string, len(refs))
	for index, ref := range refs {
		names[index] = ref.String()
	}
	return "research found that it is blocked by " + strings.Join(names, ", ")
}

// FindClaimedIssue returns the ClaimedIssue for issue, or the zero value.
func (r *Record) FindClaimedIssue(key issue.Key) ClaimedIssue {
	if index := slices.Index(r.Issues(), key); index >= 0 {
		return r.ClaimedIssues[index]
	}
	return ClaimedIssue{}
}

// ListReportedBlockers returns the blockers that must not defer the issue again: once the issue has a new job, these
// blockers have been merged or overridden by a user.
func (m ClaimedIssue) ListReportedBlockers() []board.Ref {
	return slices.Concat(m.NonBlockers, m.Blockers)
}

// ExtractIssueRecord returns a copy of a deferred job's record that contains only issue, so that releasing issue does
// not change the claims or blockers of the other issues.
func (r *Record) ExtractIssueRecord(key issue.Key) *Record {
	split, claimed := r.Clone(), r.FindClaimedIssue(key)
	claimed.NonBlockers, claimed.Blockers = claimed.ListReportedBlockers(), nil
	split.Issue, split.ClaimedIssues = key, []ClaimedIssue{claimed}
	return split
}
