package simulation_test

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/partition"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/tracker"
)

const firstPullRequestNumber = 100

// forgeState is the data of the fake forge. Unlike a real forge, it accepts a second pull request from the same branch,
// so drover itself must prevent duplicates.
type forgeState struct {
	issues       map[issue.Key]*board.Issue
	comments     map[issue.Key][]board.Comment
	pullRequests []*fakePullRequest
	ciRuns       map[string]*ciRun // keyed by commit

	competingPullRequests map[int]*fakePullRequest // other users' pull requests, keyed by the issue that each closes

	parts      []partition.Part // the parts of the plan
	partIssues []issue.Key      // the issue number of each part, or 0

	hasCI, supportsRerun   bool
	closesIssues           bool // whether a merge closes the linked issues
	requiresUpToDateBranch bool // whether a branch must contain the base tip to be merged
}

type fakePullRequest struct {
	forge.PullRequest
	reviewComments []forge.ReviewComment
	closedIssues   []issue.Key
	holdLabeledAt  time.Time
	mergedHead     string // the head commit at the time of the merge

	takenOverAt   time.Time
	draftedByUser bool
	resumed       bool // a user has ended a takeover with a resume comment
}

func (w *fixture) newForgeState() forgeState {
	return forgeState{
		issues: map[issue.Key]*board.Issue{}, comments: map[issue.Key][]board.Comment{}, ciRuns: map[string]*ciRun{}, competingPullRequests: map[int]*fakePullRequest{},
		closesIssues: w.randomBool(0.5, "closes issues"),
		hasCI:        w.randomBool(0.7, "has CI"), supportsRerun: w.randomBool(0.6, "reruns"), requiresUpToDateBranch: w.randomBool(0.25, "strict"),
	}
}

func (s *forgeState) addPullRequest(head, base string) *fakePullRequest {
	number := firstPullRequestNumber + len(s.pullRequests)
	s.pullRequests = append(s.pullRequests, &fakePullRequest{PullRequest: forge.PullRequest{Number: number, URL: fmt.Sprint("pull/", number), Head: head, Base: base, State: board.PullRequestOpen}})
	return s.getPullRequest(number)
}

func (s *forgeState) getPullRequest(number int) *fakePullRequest {
	return s.pullRequests[number-firstPullRequestNumber]
}

// listOpenPullRequests returns the open pull requests that drover created.
func (s *forgeState) listOpenPullRequests() []*fakePullRequest {
	return slices.DeleteFunc(slices.Clone(s.pullRequests), func(pr *fakePullRequest) bool { return pr.State != board.PullRequestOpen || pr.Head == "" })
}

// linkedIssues yields the issue of the head branch and the issues that pr closes.
func (pr *fakePullRequest) linkedIssues() iter.Seq[issue.Key] {
	return slices.Values(append([]issue.Key{parseBranchIssue(pr.Head)}, pr.closedIssues...))
}

func (s *forgeState) hasCompetingPullRequest(key issue.Key) bool {
	return s.competingPullRequests[key.Number()] != nil && s.competingPullRequests[key.Number()].State == board.PullRequestOpen
}

func (s *forgeState) listIssueNumbers() []issue.Key {
	return slices.SortedFunc(maps.Keys(s.issues), issue.Compare)
}

func (s *forgeState) getIssue(key issue.Key) board.Issue {
	issue := *s.issues[key]
	for _, pr := range s.pullRequests {
		if slices.Contains(pr.closedIssues, key) {
			issue.PullRequests = append(issue.PullRequests, board.LinkedPullRequest{Number: pr.Number, State: pr.State, Head: pr.Head, Closes: true})
		}
	}
	return issue
}

func applyLabelChanges(labels, add, remove []string) []string {
	labels = slices.DeleteFunc(slices.Concat(labels, add), func(l string) bool { return slices.Contains(remove, l) })
	slices.Sort(labels)
	return slices.Compact(labels)
}

// fakeForge is one process's forge client. It omits the methods that the scheduler never calls.
type fakeForge struct {
	forge.Forge
	p *simProcess
}

func (f fakeForge) runRead(ctx context.Context, name string, readState func(s *forgeState)) error {
	return f.p.runEffect(ctx, targetForge, name, func() error {
		readState(&f.p.forgeState)
		return nil
	})
}

func (f fakeForge) runWrite(ctx context.Context, name string, change func(s *forgeState) (detail any)) error {
	return f.runRead(ctx, name, func(s *forgeState) {
		f.p.tracef("%s %s: %v", f.p.name, name, change(s))
		f.p.writeCount++
		f.p.checkNoDuplicatePullRequests()
	})
}

func (f fakeForge) Info() forge.Info { return forge.Info{} }

func (f fakeForge) CheckAccess(context.Context) (string, error) { return "drover", nil }

func (f fakeForge) GetIssue(ctx context.Context, key issue.Key) (issue board.Issue, err error) {
	err = f.runRead(ctx, fmt.Sprint("read #", key), func(s *forgeState) { issue = s.getIssue(key) })
	return issue, err
}

func (f fakeForge) GetIssueStates(ctx context.Context, refs []board.Ref) (map[board.Ref]board.State, error) {
	states := map[board.Ref]board.State{}
	return states, f.runRead(ctx, "read states", func(s *forgeState) {
		for _, ref := range refs {
			states[ref] = s.issues[ref.Key].State
		}
	})
}

func (f fakeForge) ListComments(ctx context.Context, key issue.Key) (comments []board.Comment, err error) {
	err = f.runRead(ctx, fmt.Sprint("read comments on #", key), func(s *forgeState) { comments = slices.Clone(s.comments[key]) })
	return comments, err
}

func (f fakeForge) UpdateIssueLabels(ctx context.Context, key issue.Key, add, remove []string) error {
	return f.runWrite(ctx, fmt.Sprint("label #", key), func(s *forgeState) any {
		s.issues[key].Labels = applyLabelChanges(s.issues[key].Labels, add, remove)
		return s.issues[key].Labels
	})
}

func (f fakeForge) CreateComment(ctx context.Context, key issue.Key, body sanitize.Text) error {
	return f.runWrite(ctx, fmt.Sprint("comment on #", key), func(*forgeState) any {
		f.p.checkComment(key, body.String())
		f.p.addComment(key, "drover", body.String())
		return strings.Split(body.String(), "\n")[1]
	})
}

func (f fakeForge) CloseIssue(ctx context.Context, key issue.Key) error {
	return f.runWrite(ctx, fmt.Sprint("close #", key), func(s *forgeState) any {
		if s.issues[key].State == board.Open {
			s.issues[key].State = board.Closed
		}
		return s.issues[key].State
	})
}

func (f fakeForge) CloseIssueAsNotPlanned(ctx context.Context, key issue.Key) error {
	return f.runWrite(ctx, fmt.Sprint("drop #", key), func(s *forgeState) any {
		s.issues[key].State = board.NotPlanned
		return board.NotPlanned
	})
}

func (f fakeForge) EditIssue(ctx context.Context, key issue.Key, body sanitize.Text) error {
	return f.runWrite(ctx, fmt.Sprint("edit #", key), func(s *forgeState) any {
		s.issues[key].Body = body.String()
		return "body"
	})
}

func (f fakeForge) RetargetPullRequest(ctx context.Context, number int, base string) error {
	return f.runWrite(ctx, fmt.Sprint("retarget pull ", number), func(s *forgeState) any {
		s.getPullRequest(number).Base = base
		return base
	})
}

func (f fakeForge) FindPullRequest(ctx context.Context, head string) (forge.PullRequest, error) {
	var pullRequests []forge.PullRequest
	err := f.runRead(ctx, "find pull from "+head, func(s *forgeState) {
		for _, pr := range s.pullRequests {
			pullRequests = append(pullRequests, pr.PullRequest)
		}
	})
	if err != nil {
		return forge.PullRequest{}, err
	}
	return forge.SelectPullRequest(head, pullRequests)
}

func (f fakeForge) GetPullRequest(ctx context.Context, number int) (pr forge.PullRequest, err error) {
	err = f.runRead(ctx, fmt.Sprint("read pull ", number), func(s *forgeState) { pr = s.getPullRequest(number).PullRequest })
	return pr, err
}

func (f fakeForge) CreatePullRequest(ctx context.Context, head, base string, text forge.PullRequestContent) (pr forge.PullRequest, err error) {
	err = f.runWrite(ctx, "open pull from "+head, func(s *forgeState) any {
		pr = f.setContent(s.addPullRequest(head, base).Number, text)
		return fmt.Sprint("draft=", pr.Draft)
	})
	return pr, err
}

func (f fakeForge) EditPullRequest(ctx context.Context, number int, text forge.PullRequestContent) (pr forge.PullRequest, err error) {
	err = f.runWrite(ctx, fmt.Sprint("edit pull ", number), func(*forgeState) any {
		pr = f.setContent(number, text)
		return fmt.Sprint("draft=", pr.Draft)
	})
	return pr, err
}

func (f fakeForge) setContent(number int, text forge.PullRequestContent) forge.PullRequest {
	pr := f.p.forgeState.getPullRequest(number)
	f.p.checkTakeover(pr.Head, "edits")
	if pr.draftedByUser { // an in-flight write overwrites the draft state that the user set
		pr.draftedByUser, pr.takenOverAt = false, time.Time{}
	}
	pr.Title, pr.Body, pr.Draft = text.Title.String(), text.Body.String(), text.Draft
	mentions := forge.ParseMentions(pr.Body)
	pr.closedIssues = slices.DeleteFunc(f.p.forgeState.listIssueNumbers(), func(key issue.Key) bool { return !mentions[key] })
	f.p.holderForBranch(pr.Head).checkPullRequest(pr)
	return pr.PullRequest
}

func (f fakeForge) UpdatePullRequestLabels(ctx context.Context, number int, add, remove []string) error {
	return f.runWrite(ctx, fmt.Sprint("label pull ", number), func(s *forgeState) any {
		pr := s.getPullRequest(number)
		pr.Labels = applyLabelChanges(pr.Labels, add, remove)
		return pr.Labels
	})
}

func (f fakeForge) ClosePullRequest(ctx context.Context, number int) error {
	return f.runWrite(ctx, fmt.Sprint("close pull ", number), func(s *forgeState) any {
		pr := s.getPullRequest(number)
		if pr.State == board.PullRequestOpen {
			pr.State = board.PullRequestClosed
		}
		return pr.State
	})
}

func (f fakeForge) CheckWriteAccess(_ context.Context, logins []string) (map[string]bool, error) {
	writers := map[string]bool{}
	for _, login := range logins {
		writers[login] = login != untrustedLogin
	}
	return writers, nil
}

func (f fakeForge) ListOpenPullRequests(ctx context.Context) (pullRequests []forge.PullRequestSummary, err error) {
	err = f.runRead(ctx, "list pulls", func(s *forgeState) {
		for _, pr := range s.pullRequests {
			if pr.State == board.PullRequestOpen {
				pullRequests = append(pullRequests, forge.PullRequestSummary{Number: pr.Number, Head: pr.Head, Base: pr.Base})
			}
		}
	})
	return pullRequests, err
}

func (f fakeForge) filterIssues(ctx context.Context, name string, matches func(*board.Issue) bool) (issues []board.Issue, err error) {
	err = f.runRead(ctx, name, func(s *forgeState) {
		for _, key := range s.listIssueNumbers() {
			if matches(s.issues[key]) {
				issues = append(issues, s.getIssue(key))
			}
		}
	})
	return issues, err
}

func (f fakeForge) ListOpenIssues(ctx context.Context) ([]board.Issue, error) {
	return f.filterIssues(ctx, "list issues", func(i *board.Issue) bool { return i.State == board.Open })
}

func (f fakeForge) ListClosedIssues(ctx context.Context, labels []string) ([]board.Issue, error) {
	return f.filterIssues(ctx, "list closed issues", func(i *board.Issue) bool { return i.State != board.Open && slices.ContainsFunc(labels, i.HasLabel) })
}

// fakePollingForge is a fakeForge that supports change detection through Revision. CI results do not change the
// revision.
type fakePollingForge struct{ fakeForge }

func (f fakePollingForge) GetRevision(ctx context.Context) (revision string, err error) {
	err = f.runRead(ctx, "poll", func(s *forgeState) {
		for _, n := range s.listIssueNumbers() {
			revision += fmt.Sprint(s.issues[n].State, s.issues[n].Labels, len(s.issues[n].Body), len(s.comments[n]))
		}
		for _, pr := range s.pullRequests {
			revision += fmt.Sprint(pr.State, pr.Base, pr.Draft, pr.Labels, len(pr.reviewComments), f.p.findHeadCommit(pr))
		}
	})
	return revision, err
}

func (f fakeForge) CreateIssue(ctx context.Context, title, body sanitize.Text, labels []string) (key issue.Key, err error) {
	err = f.runWrite(ctx, "open issue", func(s *forgeState) any {
		for _, issue := range s.issues {
			isDuplicate := issue.Body == body.String() && issue.Title == title.String()
			if slices.Contains(labels, board.BaseFixLabel) {
				isDuplicate = issue.State == board.Open && issue.HasLabel(board.BaseFixLabel)
			}
			if isDuplicate {
				f.p.recordViolation(invariantNoDuplicateComment, "#%s is filed again", issue.Key)
			}
		}
		key = issue.FromNumber(10*firstPullRequestNumber + len(s.issues))
		s.issues[key] = &board.Issue{Key: key, Title: title.String(), Body: body.String(), State: board.Open, Author: "drover", Labels: applyLabelChanges(nil, labels, nil)}
		f.p.checkPart(s.issues[key])
		return key
	})
	return key, err
}

// ReadBlockers reports no merges: the simulation has one base branch.
func (f fakeForge) ReadBlockers(ctx context.Context, refs []board.Ref) (tracker.Blockers, error) {
	states, err := f.GetIssueStates(ctx, refs)
	return tracker.NewBlockers(states), err
}
