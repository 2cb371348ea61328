package observe

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// recentBaseCommitCount is the number of recent base commits checked to detect CI. The newest commit may have no
// checks yet.
const recentBaseCommitCount = 3

// FindBranchPullRequest returns the pull request of the job's branch, or forge.ErrNotFound.
func (o *Observer) FindBranchPullRequest(ctx context.Context, r *job.Record) (forge.PullRequest, error) {
	pr, err := o.Host.FindPullRequest(ctx, r.Branch)
	if err == nil && pr.Number == r.MistargetedPullRequest {
		return pr, forge.ErrNotFound
	}
	return pr, err
}

// NewPullRequestObservation converts p for the state machine.
func NewPullRequestObservation(p forge.PullRequest) *job.PullRequestObservation {
	return &job.PullRequestObservation{Number: p.Number, URL: p.URL, Base: p.Base, State: p.State, Draft: p.Draft}
}

func (o *Observer) observePullRequest(ctx context.Context, r *job.Record, cache *ReadCache, policy job.Policy) (*job.PullRequestObservation, error) {
	tip, base := cache.Branches[r.Branch], cache.Branches[r.Base]
	var number int
	if r.PullRequest != nil {
		number = r.PullRequest.Number
	} else if r.RemoteHead == "" && tip == "" {
		return nil, nil
	} else if pr, err := o.FindBranchPullRequest(ctx, r); errors.Is(err, forge.ErrNotFound) {
		return nil, nil
	} else if number = pr.Number; err != nil { // opened just before a crash, or manually
		return nil, err
	}
	if err := o.readPullRequestStatuses(ctx, cache, number); err != nil {
		return nil, err
	}
	s := cache.pullRequests[number]
	if s.Number == 0 {
		return nil, newNotFoundError("its pull request "+o.Host.Info().PullRequestPrefix.FormatRef(number), r.Issue)
	}
	p := NewPullRequestObservation(s.PullRequest)
	p.BaseDeleted = cache.Branches[s.Base] == ""
	p.Base = resolvePullRequestBase(r, s, cache)
	if tip == "" || base == "" || s.State == board.PullRequestClosed {
		return p, nil
	}
	preview, err := o.previewJobMerge(ctx, r, tip, base)
	if err != nil {
		return nil, err
	}
	p.ContainedInBase = preview.isNoOp || s.State == board.PullRequestMerged && s.HeadCommit == tip
	// After a manual squash merge, the base contains the approved change but none of its commits.
	squashed := preview.isNoOp && !preview.conflicts && tip == r.Head && r.IsPublished()
	if (preview.contained || squashed) && (p.State == board.PullRequestOpen || p.Base != r.Base) {
		// The branch was merged outside the forge, unless the branch was reset to discard the changes.
		if pushed, err := o.previewJobMerge(ctx, r, cmp.Or(r.RemoteHead, tip), base); err != nil {
			return nil, err
		} else if pushed.isNoOp && !pushed.conflicts {
			p.State, p.Base, p.MergedOutsideForge = board.PullRequestMerged, r.Base, p.State == board.PullRequestOpen
		}
	}
	if p.State != board.PullRequestOpen || !r.IsPublished() {
		return p, nil
	}
	p.Queued, p.HoldLabel = s.Queued, o.findHoldLabel(r, s, cache)
	p.BaseTip, p.Conflicts, p.ChangesRequestedBy = cmp.Or(cache.Branches[r.TargetBranch()], base), preview.conflicts, o.findChangeRequester(s, cache)
	if r.Parent == nil && tip == r.Head && base != r.BaseCommit && (preview.mergeBase != r.BaseCommit || r.HasDroppedParentCommits()) {
		containsBase, err := git.IsAncestor(ctx, o.Git, r.BaseCommit, base)
		p.BaseRewritten = !containsBase
		if err != nil {
			return nil, err
		}
		// The base contains some of the job's commits, possibly without their changes, which a merge by the forge would then
		// omit. For a reworked job this is possible even if the merge base equals r.BaseCommit, since there may be two merge
		// bases.
		p.Conflicts = p.Conflicts || !p.BaseRewritten
	}
	if cmp.Or(s.HeadCommit, tip) == tip { // a forge without git data reports no commit, and so is never outdated
		p.Commit, p.Checks = tip, convertChecks(s.Checks)
	}
	return p, o.observeBaseCI(ctx, r, cache, policy, p)
}

// mergePreview is the predicted result of merging a branch into the base.
type mergePreview struct {
	mergeBase                    string // merge base of the branch and the base
	contained, isNoOp, conflicts bool
}

// previewJobMerge is previewMerge for a job's branch. For a stacked job, an empty merge result does not set isNoOp,
// because the merge omits any of the parent's changes that the job reverted.
func (o *Observer) previewJobMerge(ctx context.Context, r *job.Record, tip, base string) (mergePreview, error) {
	m, err := o.previewMerge(ctx, tip, base)
	m.isNoOp = m.contained || m.isNoOp && r.Parent == nil
	return m, err
}

func (o *Observer) previewMerge(ctx context.Context, tip, base string) (mergePreview, error) {
	return o.mergePreviews.Get([2]string{tip, base}, func() (mergePreview, error) {
		mergeBase, err := o.Git.FindMergeBase(ctx, tip, base)
		if err != nil || mergeBase == tip || mergeBase == base || mergeBase == "" {
			return mergePreview{mergeBase: mergeBase, contained: mergeBase == tip, isNoOp: mergeBase == tip}, err
		}
		merged, conflicts, err := o.Git.MergeCommits(ctx, base, tip)
		if err != nil {
			return mergePreview{}, err
		}
		before, err := o.Git.ResolveTree(ctx, base)
		return mergePreview{mergeBase: mergeBase, isNoOp: merged == before, conflicts: len(conflicts) > 0}, err
	})
}

func (o *Observer) findHoldLabel(r *job.Record, s forge.PullRequestStatus, cache *ReadCache) string {
	holdLabel := o.Labels.FindHoldLabel(board.Issue{Labels: s.Labels})
	for _, key := range r.IssuesToClose() {
		issue, _ := cache.GetOpenIssue(key)
		holdLabel = cmp.Or(holdLabel, o.Labels.FindHoldLabel(issue))
	}
	return holdLabel
}

// findChangeRequester returns a writer whose latest review requests changes, or "".
func (o *Observer) findChangeRequester(s forge.PullRequestStatus, cache *ReadCache) string {
	reviewed := map[string]bool{}
	for _, f := range slices.Backward(s.ReviewComments) {
		if f.RequestsChanges && !f.Resolved && !reviewed[f.Author] && cache.isWriter(issue.Actor{Provider: o.HostProvider, ID: f.Author}) {
			return f.Author
		}
		reviewed[f.Author] = reviewed[f.Author] || f.Approves || f.RequestsChanges
	}
	return ""
}

func convertChecks(checks []forge.Check) []job.CICheck {
	statusByState := map[forge.CheckState]job.CIStatus{forge.CheckSuccess: job.CISuccess, forge.CheckFailure: job.CIFailure}
	all := make([]job.CICheck, len(checks))
	for i, c := range checks {
		all[i] = job.CICheck{Name: c.Name, RunID: c.RunID, Status: cmp.Or(statusByState[c.State], job.CIPending)}
	}
	return all
}

// observeBaseCI reads the base's checks if they are needed to evaluate the head's checks.
func (o *Observer) observeBaseCI(ctx context.Context, r *job.Record, cache *ReadCache, policy job.Policy, p *job.PullRequestObservation) error {
	getChecks := func(commit string) ([]job.CICheck, error) {
		checks, err := cache.checks.Get(commit, func() ([]forge.Check, error) { return o.Host.ListChecks(ctx, commit) })
		return convertChecks(checks), err
	}
	if slices.ContainsFunc(p.Checks, func(c job.CICheck) bool { return c.Status == job.CIFailure }) {
		var err error
		if p.BaseChecks, err = getChecks(p.BaseTip); err != nil {
			return err
		}
		p.BaseCommitChecks, err = getChecks(r.BaseCommit)
		return err
	}
	merging, inGracePeriod := p.Commit != "" && (r.MergeMode(policy) != job.NoMerge || o.hasMergeCommand(r, cache)), time.Since(r.CI.Since) < policy.CIGrace
	p.BaseHasCI = true
	if merging && inGracePeriod && len(p.Checks) > 0 { // assume that the base has CI until shown otherwise
		var err error
		p.BaseChecks, err = getChecks(p.BaseTip)
		return err
	}
	if !merging || inGracePeriod || len(p.Checks) > 0 || len(r.CI.SeenChecks) > 0 {
		return nil
	}
	recent, err := o.Git.ListFirstParents(ctx, p.BaseTip, recentBaseCommitCount)
	for _, commit := range recent {
		checks, err := getChecks(commit)
		if p.BaseHasCI = len(checks) > 0; err != nil || p.BaseHasCI {
			return err
		}
	}
	return err
}
