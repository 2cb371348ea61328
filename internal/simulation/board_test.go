package simulation_test

import (
	"fmt"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// categoryLabels are the labels that classify an issue, as opposed to status labels.
var categoryLabels = []string{"type:bug", "area:ui", "area:performance", "complex", board.BaseFixLabel, board.PartLabel}

// populateBoard creates up to four issues and epics, each of which may be blocked by earlier issues, and optionally a
// plan.
func (w *fixture) populateBoard() {
	if w.randomBool(0.12, "plan") {
		w.addPlan()
	}
	var earlier []issue.Key
	for i := range []int{1, 2, 2, 2, 3, 3, 4}[w.randomInt(7, "issues")] {
		item := w.addIssue(issue.FromNumber(1+10*i), earlier, 0.5)
		earlier = append(earlier, item.Key)
		if w.randomBool(0.08, "rival", item.Key) {
			competing := w.forgeState.addPullRequest("", baseBranch)
			competing.closedIssues, w.forgeState.competingPullRequests[item.Key.Number()] = []issue.Key{item.Key}, competing
		}
		if !w.randomBool(0.2, "epic", item.Key) {
			continue
		}
		for n := range 2 + w.randomInt(3, "tasks", item.Key) {
			task := w.addIssue(issue.FromNumber(item.Key.Number()+1+n), item.Children, 0.35)
			task.Parent, item.Children = item.Key, append(item.Children, task.Key)
		}
	}
}

func (w *fixture) addIssue(key issue.Key, earlier []issue.Key, blockerProbability float64) *board.Issue {
	issue := &board.Issue{
		Key: key, Title: fmt.Sprint("Task ", key), State: board.Open, Author: writerLogin,
		Body: []string{"Do it.", "Do it.", "Do it in all modules.", "Deprecate passwords in all modules."}[w.randomInt(4, "tier", key)],
	}
	categories := slices.DeleteFunc(slices.Clone(categoryLabels), func(label string) bool {
		return !w.randomBool(map[string]float64{"type:bug": 0.5, "area:ui": 0.1, "area:performance": 0.1, "complex": 0.15}[label], label, key)
	})
	issue.Labels = applyLabelChanges(categories, []string{statusLabels.Ready}, nil)
	for _, blocker := range earlier {
		if w.randomBool(blockerProbability, "needs", key, blocker) {
			issue.BlockedBy = append(issue.BlockedBy, board.Ref{Key: blocker})
		}
	}
	w.tracef("#%s %v needs %v: %s", key, issue.Labels, issue.BlockedBy, issue.Body)
	w.forgeState.issues[key] = issue
	return issue
}

// listDependencies returns the tasks that issue number depends on: its blockers and its epic's blockers, with each
// blocking epic expanded to its tasks.
func (s *forgeState) listDependencies(key issue.Key) (tasks []issue.Key) {
	issue := s.issues[key]
	for _, blocker := range issue.BlockedBy {
		if children := s.issues[blocker.Key].Children; len(children) > 0 {
			tasks = append(tasks, children...)
		} else {
			tasks = append(tasks, blocker.Key)
		}
	}
	if part := slices.Index(s.partIssues, key); part >= 0 {
		for _, earlier := range s.parts[part].DependsOn {
			tasks = append(tasks, s.partIssues[earlier-1])
		}
	}
	if issue.Parent != "" {
		tasks = append(tasks, s.listDependencies(issue.Parent)...)
	}
	return tasks
}
