package observe

import (
	"context"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/memo"
)

// ReadCache holds recently fetched data, so that Observe does not fetch the data again. It is valid for one round of
// observations.
type ReadCache struct {
	Branches map[string]string
	// GetOpenIssue returns the issue if it is known to be open.
	GetOpenIssue func(key issue.Key) (board.Issue, bool)
	// ListEpicTasks, if non-nil, returns the open tasks of epic and whether the list is known.
	ListEpicTasks func(epic issue.Key) ([]issue.Key, bool)
	// States caches the states of other issues. It may be reused across rounds while the board is unchanged.
	States map[issue.Key]board.State
	// Unchanged is set if no issue has changed since the jobs were last observed.
	Unchanged bool

	// Both maps hold a zero value for a pull request or an issue that does not exist.
	pullRequests map[int]forge.PullRequestStatus
	discussions  map[issue.Key]forge.Discussion

	writers map[string]board.Writers // by provider
	checks  memo.Cache[string, []forge.Check]
}

// PrefetchPullRequests loads the pull requests and changed issues of all records into cache in one batch, which costs
// no more than a single read.
func (o *Observer) PrefetchPullRequests(ctx context.Context, cache *ReadCache, records []*job.Record) error {
	var pullRequests []int
	var issues []issue.Key
	for _, r := range records {
		if r.PullRequest != nil && r.Outcome == nil {
			pullRequests = append(pullRequests, r.PullRequest.Number)
		}
		if r.Parent != nil && r.Outcome == nil {
			pullRequests = append(append(pullRequests, r.Parent.PullRequest), r.Parent.AncestorPullRequests...)
		}
		issues = append(issues, o.listChangedIssues(r, cache)...)
	}
	if err := o.readActivity(ctx, cache, pullRequests, issues); err != nil {
		return err
	}
	var authors []issue.Actor
	for _, r := range records {
		authors = append(authors, o.listAuthorsToCheck(r, cache)...)
	}
	return o.readWriters(ctx, cache, authors...)
}

// ReadCurrentState fetches a job's issues and pull request into a new ReadCache.
func (o *Observer) ReadCurrentState(ctx context.Context, r *job.Record) (*ReadCache, error) {
	cache := &ReadCache{}
	cache.GetOpenIssue = func(key issue.Key) (board.Issue, bool) {
		issue := cache.discussions[key].Issue
		return issue, issue.State == board.Open
	}
	var pullRequests []int
	if r.PullRequest != nil {
		pullRequests = []int{r.PullRequest.Number}
	}
	return cache, o.readActivity(ctx, cache, pullRequests, r.Issues())
}

func (o *Observer) readPullRequestStatuses(ctx context.Context, cache *ReadCache, pullRequests ...int) error {
	return o.readActivity(ctx, cache, pullRequests, nil)
}

// readActivity fetches the pullRequests and issues that are not in cache yet.
func (o *Observer) readActivity(ctx context.Context, cache *ReadCache, pullRequests []int, issues []issue.Key) error {
	pullRequests, issues = listMissing(cache.pullRequests, pullRequests), listMissing(cache.discussions, issues)
	activity, err := forge.ReadActivity(ctx, o.Tracker, o.Host, pullRequests, issues)
	if err != nil {
		return err
	}
	if cache.pullRequests == nil {
		cache.pullRequests, cache.discussions = map[int]forge.PullRequestStatus{}, map[issue.Key]forge.Discussion{}
	}
	for _, number := range pullRequests {
		cache.pullRequests[number] = activity.PullRequestStatuses[number]
	}
	for _, key := range issues {
		cache.discussions[key] = activity.Discussions[key]
		o.discussionCache.Store(key, activity.Discussions[key])
	}
	return nil
}

// listMissing returns the keys that are not in m, sorted and deduplicated.
func listMissing[K int | ~string, V any](m map[K]V, keys []K) []K {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(keys))), func(key K) bool { _, found := m[key]; return found })
}

// findDiscussion returns an open issue with its comments, if both are available without a forge request.
func (o *Observer) findDiscussion(r *job.Record, cache *ReadCache, key issue.Key) (_ forge.Discussion, found bool) {
	if discussion, found := cache.discussions[key]; found {
		return discussion, true
	}
	listed, _ := cache.GetOpenIssue(key)
	// A listing can be older than the record, and may lack the edit history.
	if digest := r.IssueTracking.Digests[key]; digest != "" && digest != hashIssue(listed) {
		return forge.Discussion{}, false
	}
	if entry, found := o.discussionCache.Load(key); found {
		cached := entry.(forge.Discussion)
		sameRevision := listed.Revision != "" && listed.Revision == cached.Issue.Revision
		if (cache.Unchanged || sameRevision) && hashIssue(cached.Issue) == hashIssue(listed) {
			return forge.Discussion{Issue: listed, Comments: cached.Comments}, true
		}
	}
	return forge.Discussion{Issue: listed}, listed.HasNoComments
}

// listChangedIssues returns the job's open issues that must be read for their comments or their history.
func (o *Observer) listChangedIssues(r *job.Record, cache *ReadCache) []issue.Key {
	return slices.DeleteFunc(r.Issues(), func(key issue.Key) bool {
		if _, open := cache.GetOpenIssue(key); !open || !r.TracksActivity() {
			return true
		}
		_, found := o.findDiscussion(r, cache, key)
		return found
	})
}

// ReadValidatedState replaces ReadCurrentState for a new job, whose issues the Ready rule has just read. It fetches
// only the comments.
func (o *Observer) ReadValidatedState(ctx context.Context, validated map[issue.Key]board.Issue) (*ReadCache, error) {
	var commented []issue.Key
	for key, listed := range validated {
		if !listed.HasNoComments {
			commented = append(commented, key)
		}
	}
	cache := &ReadCache{GetOpenIssue: func(key issue.Key) (board.Issue, bool) { listed, found := validated[key]; return listed, found }}
	if err := o.readActivity(ctx, cache, nil, commented); err != nil {
		return nil, err
	}
	for key, listed := range validated {
		cache.discussions[key] = forge.Discussion{Issue: listed, Comments: cache.discussions[key].Comments}
	}
	return cache, nil
}

// GetDiscussion returns an issue and its comments, if they have been read into cache.
func (cache *ReadCache) GetDiscussion(key issue.Key) forge.Discussion {
	return cache.discussions[key]
}

// GetPullRequest returns a pull request's status, if it has been read into cache.
func (cache *ReadCache) GetPullRequest(number int) forge.PullRequestStatus {
	return cache.pullRequests[number]
}
