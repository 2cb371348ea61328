package observe

import (
	"context"
	"errors"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// observeIssues returns the changes that users made to the issues of a batch or an epic.
func (o *Observer) observeIssues(ctx context.Context, r *job.Record, cache *ReadCache) (obs job.IssueObservation, err error) {
	if len(r.Tasks) < 2 && !r.IsEpic() {
		return obs, nil
	}
	if r.IsEpic() && cache.ListEpicTasks != nil {
		obs.SubIssues, obs.SubIssuesListed = cache.ListEpicTasks(r.Issue)
	}
	obs.Closed, obs.HoldLabels = map[issue.Key]board.State{}, map[issue.Key]string{}
	var unknown []issue.Key
	for _, t := range r.Tasks {
		if issue, open := cache.GetOpenIssue(t.Issue); open {
			obs.HoldLabels[t.Issue] = o.Labels.FindUserHoldLabel(issue)
		} else if t.Closed != "" {
			obs.Closed[t.Issue] = t.Closed
		} else {
			unknown = append(unknown, t.Issue)
		}
	}
	states, err := o.loadIssueStates(ctx, cache, unknown)
	for _, key := range unknown {
		if states[key] != board.Open {
			obs.Closed[key] = states[key]
		}
	}
	return obs, err
}

// loadIssueStates returns the states of issues, and queries the forge only for issues that are not in cache.
func (o *Observer) loadIssueStates(ctx context.Context, cache *ReadCache, issues []issue.Key) (map[issue.Key]board.State, error) {
	if cache.States == nil {
		cache.States = map[issue.Key]board.State{}
	}
	var uncached []board.Ref
	for _, key := range issues {
		if _, open := cache.GetOpenIssue(key); open {
			cache.States[key] = board.Open
		} else if _, cached := cache.States[key]; !cached {
			uncached = append(uncached, board.Ref{Key: key})
		}
	}
	if len(uncached) == 0 {
		return cache.States, nil
	}
	states, err := o.Tracker.GetIssueStates(ctx, uncached)
	if err != nil {
		return nil, err
	}
	for _, ref := range uncached {
		cache.States[ref.Key] = states[ref] // empty if the issue is not found
	}
	return cache.States, nil
}

// aggregateIssueState returns board.Open if any of the job's issues is open, and otherwise the primary issue's state.
// An epic closed as not planned overrides the states of its tasks.
func (o *Observer) aggregateIssueState(ctx context.Context, r *job.Record, cache *ReadCache) (board.State, error) {
	if _, open := cache.GetOpenIssue(r.Issue); open {
		return board.Open, nil
	}
	states, err := o.loadIssueStates(ctx, cache, r.Issues())
	switch primaryState := states[r.Issue]; {
	case err != nil:
		return board.Open, err
	case primaryState == board.NotPlanned && r.IsEpic():
		return primaryState, nil
	case slices.ContainsFunc(r.Issues(), func(n issue.Key) bool { return states[n] == board.Open }):
		return board.Open, nil
	case primaryState == "":
		return board.Open, newNotFoundError("its issue", r.Issue)
	default:
		return primaryState, nil
	}
}

// listCompetingPullRequests returns the open pull requests that compete with the job. New pull requests are ignored
// once the job has its own.
func (o *Observer) listCompetingPullRequests(ctx context.Context, r *job.Record, cache *ReadCache) ([]int, error) {
	var candidates, open []int
	if r.HasCollision() {
		candidates = slices.Clone(r.Collisions.CompetingPullRequests)
	}
	for _, key := range r.Issues() {
		issue, _ := cache.GetOpenIssue(key)
		for _, pr := range issue.ListClosingPullRequests() {
			if r.PullRequest == nil && r.Kind == job.ChangeJob && !slices.Contains(r.Collisions.CompetingPullRequests, pr.Number) {
				candidates = append(candidates, pr.Number)
			}
		}
	}
	for _, number := range slices.Compact(slices.Sorted(slices.Values(candidates))) {
		pr, err := o.Host.GetPullRequest(ctx, number)
		if err != nil && !errors.Is(err, forge.ErrNotFound) {
			return nil, err
		}
		if pr.State == board.PullRequestOpen && pr.Head != r.Branch {
			open = append(open, number)
		}
	}
	return open, nil
}

// ResolveHoldLabelName returns the name of the label for hold.
func ResolveHoldLabelName(labels board.Labels, hold job.HoldLabel) string {
	return map[job.HoldLabel]string{job.NeedsHuman: labels.NeedsHuman, job.ReadyForHuman: board.ReadyForHuman}[hold]
}
