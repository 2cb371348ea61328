package snapshot

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/basebranch"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/tracker"
)

// maxParallelRequests limits concurrent requests, such as reads of issues that the listing returns incomplete.
const maxParallelRequests = 8

// forgeData is the part of a Snapshot that comes from the forge. It is valid until the board changes.
type forgeData struct {
	draft   *board.Builder
	states  map[board.Ref]board.State
	merges  map[issue.Key][]board.Merge
	writers board.Writers
	plans   map[issue.Key]parsedPlan
	// unmergedParts lists the parts whose issues were closed without their changes being merged.
	unmergedParts []issue.Key
	stateCache    map[issue.Key]board.State // becomes observe.ReadCache.States
}

// Loader reads the snapshots of one repository.
type Loader struct {
	Tracker tracker.Tracker
	// Repository describes the code host's repository, to which the issues' text can refer.
	Repository    forge.Info
	Git           Git
	Jobs          *jobrepo.Repository
	BaseResolver  *basebranch.Resolver
	Labels        board.Labels
	BranchPattern job.BranchPattern
	// SettleDelay is how long an issue must be unchanged before it is Ready.
	SettleDelay time.Duration
}

// Query holds the parameters of a snapshot that differ between commands.
type Query struct {
	// Requested lists the issues that the user has named, which are read completely even without the ready label.
	Requested []issue.Key
	// AllowStacking makes an issue Ready once its blockers are in review.
	AllowStacking bool
}

// Load reads the tracker and the claims without a cache. It fails if any read fails, because a blocker with an unknown
// state must not be treated as closed.
func (l *Loader) Load(ctx context.Context, query Query) (*Snapshot, error) {
	s, _, err := l.loadSnapshot(ctx, nil, query)
	return s, err
}

// loadSnapshot reads the claims, and also the forge if data is nil.
func (l *Loader) loadSnapshot(ctx context.Context, data *forgeData, query Query) (*Snapshot, *forgeData, error) {
	s := Snapshot{labels: l.Labels}
	var forgeErr, claimsErr, baseErr error
	var baseLookup sync.WaitGroup
	baseLookup.Go(func() { s.Base, baseErr = l.BaseResolver.GetName(ctx) })
	if data == nil {
		data, forgeErr = l.readForge(ctx, query.Requested)
	}
	// Fetch after reading the forge, so that the base contains the code of every blocker that was read as closed.
	if forgeErr == nil {
		s.Claims, claimsErr = l.Jobs.Claims.FetchSnapshot(ctx)
	}
	baseLookup.Wait()
	if cmp.Or(forgeErr, claimsErr, baseErr) == nil && s.Claims.Branches[s.Base] == "" && !l.BaseResolver.IsExplicit() {
		s.Base, baseErr = l.BaseResolver.RefreshName(ctx) // the default branch may have been renamed
	}
	// A rejected token causes all three errors, and forgeErr has the clearest message.
	if err := cmp.Or(forgeErr, claimsErr, baseErr); err != nil {
		return nil, nil, err
	}
	statuses := l.computeIssueStatuses(s.Claims)
	if err := l.readResearchBlockers(ctx, data, statuses); err != nil {
		return nil, nil, err
	}
	for _, part := range data.unmergedParts {
		status := statuses[part]
		status.MergedIntoWrongBase = true
		statuses[part] = status
	}
	if err := l.markUndelivered(ctx, &s, data.merges, statuses); err != nil {
		return nil, nil, err
	}
	s.Board = data.draft.Build(board.Inputs{
		States: data.states, Writers: data.writers, JobStatuses: statuses,
		IssueForBranch: l.BranchPattern.NewMatcher(), Now: time.Now(), SettleTime: l.SettleDelay, AllowStacking: query.AllowStacking, PullRequestPrefix: l.Repository.PullRequestPrefix,
	})
	s.Cache = &observe.ReadCache{Branches: s.Claims.Branches, GetOpenIssue: s.Board.FindIssue, ListEpicTasks: s.Board.ListTasks, States: data.stateCache}
	s.plans = data.plans
	s.describePlans()
	return &s, data, nil
}

func (l *Loader) readForge(ctx context.Context, requested []issue.Key) (*forgeData, error) {
	issues, err := l.Tracker.ListOpenIssues(ctx)
	if err != nil {
		return nil, err
	}
	data := &forgeData{draft: board.NewBuilder(issues, l.Labels, l.Repository.ToContext(), requested), stateCache: map[issue.Key]board.State{}}
	for shallow := data.draft.ListShallowIssues(); len(shallow) > 0; shallow = data.draft.ListShallowIssues() {
		complete := make([]board.Issue, len(shallow))
		reads, ctx := errgroup.WithContext(ctx)
		reads.SetLimit(maxParallelRequests)
		for i, key := range shallow {
			reads.Go(func() (err error) {
				complete[i], err = l.Tracker.GetIssue(ctx, key)
				return err
			})
		}
		if err := reads.Wait(); err != nil {
			return nil, err
		}
		for _, issue := range complete {
			data.draft.PutIssue(issue)
		}
	}
	var lookups errgroup.Group
	var parts []board.Ref
	data.plans, parts = parsePlans(issues)
	if refs := append(data.draft.ListUnresolvedRefs(), parts...); len(refs) > 0 {
		lookups.Go(func() error {
			blockers, err := l.Tracker.ReadBlockers(ctx, refs)
			if data.states, data.merges = blockers.States, blockers.Merges; err == nil {
				data.unmergedParts, err = l.findUnmergedParts(ctx, data)
			}
			return err
		})
	}
	if logins := data.draft.ListLoginsToCheck(); len(logins) > 0 {
		lookups.Go(func() (err error) {
			data.writers, err = l.Tracker.CheckWriteAccess(ctx, logins)
			return err
		})
	}
	return data, lookups.Wait()
}
