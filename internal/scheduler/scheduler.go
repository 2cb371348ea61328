// Package scheduler selects the jobs that the engine runs.
//
// One loop serves every command. It repeatedly lets a scope read the current state and start jobs, and then waits for a
// job to finish or for a change. The scope holds the rules that differ: the board for pickup and watch, named issues
// for run, or one plan. In a dry run the loop lists the jobs instead of claiming them.
package scheduler

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/checks"
	"github.com/drover/drover/internal/commitmsg"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/engine"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/tracker"
)

// Store is the part of store.Store that a Scheduler uses.
type Store interface {
	snapshot.SignalCounter
	ListOpenJobs() ([]*job.Record, error)
	CountIssuesSince(time.Time) (int, error)
	DeleteJobResults(job issue.Key) error
	CheckDiskSpace() error
}

// Budget reports why no agent may be called today, or "".
type Budget interface{ DescribeExhaustion() string }

// Confirmer asks the user at the terminal which issues to start.
type Confirmer interface {
	ConfirmIssues(ctx context.Context, issues []ReadyIssue) (selected []issue.Key)
}

// Fleet counts the workers that can run calls. It returns an error if there is none.
type Fleet interface {
	CountWorkers(ctx context.Context) (int, error)
}

// Scheduler schedules the jobs of one repository. Its fields do not change after construction: each run receives its
// own job.Policy.
type Scheduler struct {
	Engine    *engine.Engine
	Loader    *snapshot.Loader
	Observer  *observe.Observer
	Jobs      *jobrepo.Repository
	Checks    *checks.Runner
	Messages  *commitmsg.Composer
	Tracker   tracker.Tracker
	Git       git.TreeReader
	Store     Store
	Budget    Budget
	Limits    config.Pickup
	Labels    board.Labels
	Redactor  sanitize.Redactor
	Heartbeat *snapshot.Heartbeat
	Events    event.Sink

	Confirmer Confirmer // nil when unattended
	Fleet     Fleet     // nil if calls run locally
}

// Run processes one job, either a new job for issues or their existing job. It waits through short pauses and, if the
// job is to be merged, until the job is merged or needs user action.
func (s *Scheduler) Run(ctx context.Context, issues []issue.Key, policy job.Policy) (report.Cycle, error) {
	l := s.newLoop(s.newPoller())
	_, err := runIssues(ctx, l, issues, policy)
	return l.result, err
}

// RunCycle runs one scheduling cycle. The caller must hold this machine's lock for the repository.
func (s *Scheduler) RunCycle(ctx context.Context, policy job.Policy) report.Cycle {
	l := s.newLoop(s.newPoller())
	l.result.Err = l.run(ctx, newBoardScope(l, policy, newBoardHistory()))
	if l.result.IsEmpty() {
		l.result.Err = cmp.Or(l.result.Err, ctx.Err())
	}
	return l.result
}

// PreviewJobs lists the jobs that Run would process for issues or, if issues is empty, that a cycle would process. It
// is read-only. note explains why the list contains no further jobs.
func (s *Scheduler) PreviewJobs(ctx context.Context, issues []issue.Key, policy job.Policy) (jobs []*job.Record, note string, err error) {
	l := s.newLoop(s.newPoller())
	l.preview = &preview{}
	if len(issues) > 0 {
		_, err = runIssues(ctx, l, issues, policy)
	} else {
		b := newBoardScope(l, policy, newBoardHistory())
		err = cmp.Or(l.run(ctx, b), ctx.Err())
		if err == nil && len(l.result.JobErrors) > 0 {
			err = errors.New(strings.Join(l.result.JobErrors, "; "))
		}
		l.preview.note = b.describePreviewEnd()
	}
	return l.preview.jobs, l.preview.note, err
}

// RunRecord claims the job in record and runs it once, until it is idle.
func (s *Scheduler) RunRecord(ctx context.Context, view *snapshot.Snapshot, record *job.Record, validated []board.Issue, policy job.Policy) (_ report.Outcome, err error) {
	c := candidate{record: record, policy: policy}
	if c.job, err = s.Engine.ClaimJob(ctx, view.Claims, record, validated, policy); err != nil {
		return report.Outcome{}, err
	}
	return s.runJob(ctx, c), nil
}

func (s *Scheduler) newPoller() *snapshot.Poller {
	return &snapshot.Poller{Loader: s.Loader, Signals: s.Store, Interval: s.Limits.PollInterval.Duration, Heartbeat: s.Heartbeat}
}

func (s *Scheduler) loadSnapshot(ctx context.Context, policy job.Policy, requested ...issue.Key) (*snapshot.Snapshot, error) {
	return s.Loader.Load(ctx, snapshot.Query{Requested: requested, AllowStacking: policy.Stack})
}
