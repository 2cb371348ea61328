package fake

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/tracker"
)

// ForgeClient is a client of a Forge that is authenticated as Drover. It implements forge.Forge, and the optional
// interfaces Poller, Rerunner, MergeQueue and ProjectBoard.
type ForgeClient struct {
	forge     *Forge
	intercept Interceptor
}

var _ interface {
	forge.Forge
	tracker.Poller
	forge.Rerunner
	forge.MergeQueue
	forge.ProjectBoard
	tracker.ProjectBoard
} = (*ForgeClient)(nil)

// NewClient returns a client that sends its requests through intercept, which may be nil.
func (f *Forge) NewClient(intercept Interceptor) *ForgeClient {
	return &ForgeClient{forge: f, intercept: intercept}
}

// sendRequest returns the result of handle, which runs with the forge locked. The result is zero on an error.
func sendRequest[T any](ctx context.Context, c *ForgeClient, request Request, handle func(*Forge) (T, error)) (T, error) {
	var result, zero T
	request.Target = TargetForge
	if err := c.intercept.send(ctx, request, func() (err error) {
		defer c.forge.lock()()
		result, err = handle(c.forge)
		return err
	}); err != nil {
		return zero, err
	}
	return result, nil
}

type itemKind string

const kindIssue, kindPullRequest itemKind = "issue", "pull request"

// sendItemRequest is sendRequest for the item request.Number, which must be of kind.
func sendItemRequest[T any](ctx context.Context, c *ForgeClient, kind itemKind, request Request, handle func(*item) (T, error)) (T, error) {
	return sendRequest(ctx, c, request, func(f *Forge) (result T, err error) {
		it := f.findItem(request.Key)
		if it == nil || (it.pullRequest != nil) != (kind == kindPullRequest) {
			return result, fmt.Errorf("%s #%s: %w", kind, request.Key, forge.ErrNotFound)
		}
		if result, err = handle(it); err == nil && request.IsWrite {
			f.markChanged(it)
		}
		return result, err
	})
}

func (c *ForgeClient) editItem(ctx context.Context, kind itemKind, method string, key issue.Key, edit func(*item)) error {
	_, err := sendItemRequest(ctx, c, kind, Request{Method: method, Key: key, IsWrite: true}, func(it *item) (bool, error) {
		edit(it)
		return true, nil
	})
	return err
}

func (c *ForgeClient) getOptions() ForgeOptions {
	c.forge.mu.Lock()
	defer c.forge.mu.Unlock()
	return c.forge.options
}

// Info implements forge.Forge.
func (c *ForgeClient) Info() forge.Info { return c.getOptions().Info }

// CheckAccess implements forge.Forge.
func (c *ForgeClient) CheckAccess(ctx context.Context) (string, error) {
	return sendRequest(ctx, c, Request{Method: "CheckAccess"}, func(*Forge) (string, error) { return string(Drover), nil })
}

// CheckWriteAccess implements forge.Forge.
func (c *ForgeClient) CheckWriteAccess(ctx context.Context, logins []string) (map[string]bool, error) {
	return sendRequest(ctx, c, Request{Method: "CheckWriteAccess"}, func(f *Forge) (map[string]bool, error) {
		writers := map[string]bool{}
		for _, login := range logins {
			writers[login] = f.writers[User(login)]
		}
		return writers, nil
	})
}

// EnsureLabels implements forge.Forge.
func (c *ForgeClient) EnsureLabels(ctx context.Context, labels []tracker.Label) ([]string, error) {
	return sendRequest(ctx, c, Request{Method: "EnsureLabels", IsWrite: true}, func(f *Forge) (created []string, err error) {
		for _, label := range tracker.FindMissingLabels(f.labels, labels) {
			created = append(created, label.Name)
		}
		f.labels = append(f.labels, created...)
		return created, nil
	})
}

// ListLabels implements forge.Forge.
func (c *ForgeClient) ListLabels(ctx context.Context) ([]string, error) {
	return sendRequest(ctx, c, Request{Method: "ListLabels"}, func(f *Forge) ([]string, error) { return slices.Clone(f.labels), nil })
}

// GetRevision implements tracker.Poller. CI results do not change the revision.
func (c *ForgeClient) GetRevision(ctx context.Context) (string, error) {
	return sendRequest(ctx, c, Request{Method: "GetRevision"}, func(f *Forge) (string, error) {
		if f.options.HasNoRevision {
			f.changeCount++
		}
		return fmt.Sprint(f.changeCount), nil
	})
}

// ListOpenIssues implements forge.Forge.
func (c *ForgeClient) ListOpenIssues(ctx context.Context) ([]board.Issue, error) {
	return sendRequest(ctx, c, Request{Method: "ListOpenIssues"}, func(f *Forge) ([]board.Issue, error) {
		return f.listIssues(func(issue board.Issue) bool { return issue.State == board.Open }), nil
	})
}

// ListClosedIssues implements forge.Forge.
func (c *ForgeClient) ListClosedIssues(ctx context.Context, labels []string) ([]board.Issue, error) {
	return sendRequest(ctx, c, Request{Method: "ListClosedIssues"}, func(f *Forge) ([]board.Issue, error) {
		return f.listIssues(func(issue board.Issue) bool {
			return issue.State != board.Open && slices.ContainsFunc(labels, issue.HasLabel)
		}), nil
	})
}

// GetIssue implements forge.Forge.
func (c *ForgeClient) GetIssue(ctx context.Context, key issue.Key) (board.Issue, error) {
	return sendItemRequest(ctx, c, kindIssue, Request{Method: "GetIssue", Key: key}, func(it *item) (board.Issue, error) { return c.forge.buildIssue(it), nil })
}

func (f *Forge) readStates(refs []board.Ref) map[board.Ref]board.State {
	states := map[board.Ref]board.State{}
	for _, ref := range refs {
		if it := f.findItem(ref.Key); ref.Repo == "" && it != nil {
			states[ref] = it.issue.State
		} else if state, exists := f.foreignStates[ref]; exists {
			states[ref] = state
		}
	}
	return states
}

// GetIssueStates implements forge.Forge.
func (c *ForgeClient) GetIssueStates(ctx context.Context, refs []board.Ref) (map[board.Ref]board.State, error) {
	return sendRequest(ctx, c, Request{Method: "GetIssueStates"}, func(f *Forge) (map[board.Ref]board.State, error) { return f.readStates(refs), nil })
}

// ReadBlockers implements forge.Forge.
func (c *ForgeClient) ReadBlockers(ctx context.Context, refs []board.Ref) (tracker.Blockers, error) {
	return sendRequest(ctx, c, Request{Method: "ReadBlockers"}, func(f *Forge) (tracker.Blockers, error) {
		blockers := tracker.NewBlockers(f.readStates(refs))
		for ref := range blockers.States {
			for _, it := range f.items {
				pr := it.pullRequest
				if blockers.IsClosedInRepo(ref) && pr != nil && pr.state == board.PullRequestMerged && (pr.mentions[ref.Key] || it.issue.Key == ref.Key) {
					blockers.Merges[ref.Key] = append(blockers.Merges[ref.Key], it.buildPullRequest().ToMerge(pr.mergeCommit))
				}
			}
		}
		return blockers, nil
	})
}

// ListComments implements forge.Forge.
func (c *ForgeClient) ListComments(ctx context.Context, key issue.Key) ([]board.Comment, error) {
	return sendItemRequest(ctx, c, kindIssue, Request{Method: "ListComments", Key: key}, func(it *item) ([]board.Comment, error) { return slices.Clone(it.comments), nil })
}

// CreateIssue implements forge.Forge.
func (c *ForgeClient) CreateIssue(ctx context.Context, title, body sanitize.Text, labels []string) (issue.Key, error) {
	return sendRequest(ctx, c, Request{Method: "CreateIssue", IsWrite: true}, func(f *Forge) (issue.Key, error) {
		it := f.addItem(Drover, "issues", title.String(), body.String())
		f.updateLabels(Drover, it, labels, nil)
		return it.issue.Key, nil
	})
}

// UpdateIssueLabels implements forge.Forge.
func (c *ForgeClient) UpdateIssueLabels(ctx context.Context, key issue.Key, add, remove []string) error {
	return c.editItem(ctx, kindIssue, "UpdateIssueLabels", key, func(it *item) { c.forge.updateLabels(Drover, it, add, remove) })
}

// CreateComment implements forge.Forge.
func (c *ForgeClient) CreateComment(ctx context.Context, key issue.Key, body sanitize.Text) error {
	return c.editItem(ctx, kindIssue, "CreateComment", key, func(it *item) { it.addComment(Drover, body.String()) })
}

// CloseIssue implements forge.Forge.
func (c *ForgeClient) CloseIssue(ctx context.Context, key issue.Key) error {
	return c.editItem(ctx, kindIssue, "CloseIssue", key, func(it *item) {
		if it.issue.State == board.Open {
			it.issue.State = board.Closed
		}
	})
}

// CloseIssueAsNotPlanned implements forge.Forge.
func (c *ForgeClient) CloseIssueAsNotPlanned(ctx context.Context, key issue.Key) error {
	return c.editItem(ctx, kindIssue, "CloseIssueAsNotPlanned", key, func(it *item) { it.issue.State = board.NotPlanned })
}

// EditIssue implements forge.Forge.
func (c *ForgeClient) EditIssue(ctx context.Context, key issue.Key, body sanitize.Text) error {
	return c.editItem(ctx, kindIssue, "EditIssue", key, func(it *item) { it.setBody(Drover, body.String()) })
}

// MoveIssue implements tracker.ProjectBoard.
func (c *ForgeClient) MoveIssue(ctx context.Context, key issue.Key, column tracker.Column) error {
	if !c.getOptions().HasProject {
		return nil
	}
	return c.editItem(ctx, kindIssue, "MoveIssue", key, func(it *item) { it.column = column })
}

// FindPullRequest implements forge.Forge.
func (c *ForgeClient) FindPullRequest(ctx context.Context, head string) (forge.PullRequest, error) {
	return sendRequest(ctx, c, Request{Method: "FindPullRequest"}, func(f *Forge) (forge.PullRequest, error) { return forge.SelectPullRequest(head, f.listPullRequests()) })
}

// GetPullRequest implements forge.Forge.
func (c *ForgeClient) GetPullRequest(ctx context.Context, number int) (forge.PullRequest, error) {
	return sendItemRequest(ctx, c, kindPullRequest, Request{Method: "GetPullRequest", Key: issue.FromNumber(number)}, func(it *item) (forge.PullRequest, error) { return it.buildPullRequest(), nil })
}

// ListOpenPullRequests implements forge.Forge.
func (c *ForgeClient) ListOpenPullRequests(ctx context.Context) ([]forge.PullRequestSummary, error) {
	return sendRequest(ctx, c, Request{Method: "ListOpenPullRequests"}, func(f *Forge) (summaries []forge.PullRequestSummary, err error) {
		for _, it := range f.items {
			if it.isOpenPullRequest() {
				summaries = append(summaries, forge.PullRequestSummary{Number: it.issue.Key.Number(), Head: it.pullRequest.head, Base: it.pullRequest.base})
			}
		}
		return summaries, nil
	})
}

// CreatePullRequest implements forge.Forge. It accepts a second open pull request from head, so that a test detects one.
func (c *ForgeClient) CreatePullRequest(ctx context.Context, head, base string, content forge.PullRequestContent) (forge.PullRequest, error) {
	return sendRequest(ctx, c, Request{Method: "CreatePullRequest", IsWrite: true}, func(f *Forge) (forge.PullRequest, error) {
		if f.remote.ResolveBranch(head) == "" || f.remote.ResolveBranch(base) == "" {
			return forge.PullRequest{}, fmt.Errorf("create a pull request from %s into %s: one of the branches does not exist", head, base)
		}
		it := f.addPullRequest(Drover, head, base)
		it.setContent(content.Title.String(), content.Body.String(), content.Draft)
		return it.buildPullRequest(), nil
	})
}

// EditPullRequest implements forge.Forge.
func (c *ForgeClient) EditPullRequest(ctx context.Context, number int, content forge.PullRequestContent) (forge.PullRequest, error) {
	return sendItemRequest(ctx, c, kindPullRequest, Request{Method: "EditPullRequest", Key: issue.FromNumber(number), IsWrite: true}, func(it *item) (forge.PullRequest, error) {
		it.setContent(content.Title.String(), content.Body.String(), content.Draft)
		return it.buildPullRequest(), nil
	})
}

// RetargetPullRequest implements forge.Forge.
func (c *ForgeClient) RetargetPullRequest(ctx context.Context, number int, base string) error {
	_, err := sendItemRequest(ctx, c, kindPullRequest, Request{Method: "RetargetPullRequest", Key: issue.FromNumber(number), IsWrite: true}, func(it *item) (bool, error) {
		isNeeded, err := forge.NeedsRetarget(it.buildPullRequest(), base)
		if isNeeded {
			it.pullRequest.base = base
		}
		return isNeeded, err
	})
	return err
}

// UpdatePullRequestLabels implements forge.Forge.
func (c *ForgeClient) UpdatePullRequestLabels(ctx context.Context, number int, add, remove []string) error {
	return c.editItem(ctx, kindPullRequest, "UpdatePullRequestLabels", issue.FromNumber(number), func(it *item) { c.forge.updateLabels(Drover, it, add, remove) })
}

// ClosePullRequest implements forge.Forge.
func (c *ForgeClient) ClosePullRequest(ctx context.Context, number int) error {
	return c.editItem(ctx, kindPullRequest, "ClosePullRequest", issue.FromNumber(number), func(it *item) {
		if it.isOpenPullRequest() {
			c.forge.setPullRequestState(it, board.PullRequestClosed)
		}
	})
}

// GetPullRequestStatuses implements forge.Forge.
func (c *ForgeClient) GetPullRequestStatuses(ctx context.Context, numbers []int) (map[int]forge.PullRequestStatus, error) {
	return sendRequest(ctx, c, Request{Method: "GetPullRequestStatuses"}, func(f *Forge) (map[int]forge.PullRequestStatus, error) {
		statuses := map[int]forge.PullRequestStatus{}
		for _, number := range numbers {
			if it := f.findItem(issue.FromNumber(number)); it != nil && it.pullRequest != nil {
				statuses[number] = forge.PullRequestStatus{
					PullRequest: it.buildPullRequest(), HeadCommit: it.pullRequest.headCommit, Checks: f.listChecks(it.pullRequest.headCommit),
					Queued: slices.Contains(f.queue, it), ReviewComments: slices.Clone(it.pullRequest.comments),
				}
			}
		}
		return statuses, nil
	})
}

// ReplyToComment implements forge.Forge.
func (c *ForgeClient) ReplyToComment(ctx context.Context, number int, comment forge.ReviewComment, body sanitize.Text) error {
	return c.editItem(ctx, kindPullRequest, "ReplyToComment", issue.FromNumber(number), func(it *item) { it.addReply(Drover, comment.ThreadID, body.String()) })
}

// MergePullRequest implements forge.Forge.
func (c *ForgeClient) MergePullRequest(ctx context.Context, number int, options forge.MergeOptions) (isQueued bool, err error) {
	return sendItemRequest(ctx, c, kindPullRequest, Request{Method: "MergePullRequest", Key: issue.FromNumber(number), IsWrite: true}, func(it *item) (bool, error) {
		return c.forge.requestMerge(it, options)
	})
}

// DequeuePullRequest implements forge.MergeQueue.
func (c *ForgeClient) DequeuePullRequest(ctx context.Context, number int) error {
	return c.editItem(ctx, kindPullRequest, "DequeuePullRequest", issue.FromNumber(number), c.forge.removeFromQueue)
}

// ListChecks implements forge.Forge.
func (c *ForgeClient) ListChecks(ctx context.Context, commit string) ([]forge.Check, error) {
	return sendRequest(ctx, c, Request{Method: "ListChecks"}, func(f *Forge) ([]forge.Check, error) { return f.listChecks(commit), nil })
}

// WriteCheckLog implements forge.Forge.
func (c *ForgeClient) WriteCheckLog(ctx context.Context, check forge.Check, w io.Writer) error {
	log, err := sendRequest(ctx, c, Request{Method: "WriteCheckLog"}, func(f *Forge) (string, error) {
		run, err := f.ci.findRun(check.RunID)
		if err != nil {
			return "", err
		}
		return run.result.Log, nil
	})
	if err == nil {
		_, err = io.WriteString(w, log)
	}
	return err
}

// RerunCheck implements forge.Rerunner.
func (c *ForgeClient) RerunCheck(ctx context.Context, check forge.Check) (bool, error) {
	return sendRequest(ctx, c, Request{Method: "RerunCheck", IsWrite: true}, func(f *Forge) (bool, error) {
		run, err := f.ci.findRun(check.RunID)
		if err != nil || run.cannotRerun || f.options.CannotRerun {
			return false, err
		}
		for _, other := range f.listChecks(run.Commit) {
			if other.Name == run.Name || other.RerunGroup != "" && other.State == forge.CheckFailure {
				f.ci.reruns = append(f.ci.reruns, f.startRun(run.Commit, other.Name).CIRun)
			}
		}
		return true, nil
	})
}
