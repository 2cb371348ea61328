package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/tracker"
)

// PreparePlan modifies the state of a plan job before the job is claimed, or returns an error to abort.
type PreparePlan func(*snapshot.Snapshot, *job.Plan) error

// planScope runs one job on a plan, once no other process holds the plan's lease.
type planScope struct {
	loop     *loop
	key      issue.Key
	policy   job.Policy
	prepare  PreparePlan
	deadline time.Time

	isStarted bool
	outcome   *report.Outcome
	next      wakeup
}

// RunPlanJob runs one job on plan number.
func (s *Scheduler) RunPlanJob(ctx context.Context, key issue.Key, policy job.Policy, prepare PreparePlan) (report.Outcome, error) {
	return runPlanJob(ctx, s.newLoop(s.newPoller()), key, policy, prepare)
}

// runPlanJob is RunPlanJob on l. In a dry run the outcome is zero.
func runPlanJob(ctx context.Context, l *loop, key issue.Key, policy job.Policy, prepare PreparePlan) (report.Outcome, error) {
	sc := &planScope{loop: l, key: key, policy: policy, prepare: prepare, deadline: time.Now().Add(jobrepo.ReleaseTimeout)}
	if err := l.run(ctx, sc); err != nil || l.isDryRun() {
		return report.Outcome{}, err
	}
	if sc.outcome == nil {
		return report.Outcome{}, cmp.Or(ctx.Err(), claim.ErrLost)
	}
	return *sc.outcome, nil
}

func (sc *planScope) getWakeup() wakeup { return sc.next }

func (sc *planScope) recordOutcome(outcome report.Outcome) { sc.outcome = &outcome }

func (sc *planScope) iterate(ctx context.Context) error {
	if sc.next = (wakeup{}); sc.isStarted {
		return nil
	}
	s := sc.loop.scheduler
	view, err := s.loadSnapshot(ctx, sc.policy, sc.key)
	if err != nil {
		return err
	}
	record, err := sc.resolveRecord(ctx, view)
	if errors.Is(err, errBusy) && time.Now().Before(sc.deadline) && !sc.loop.isDryRun() {
		// Poll only the claim, which needs no API request. An error here recurs in the next iteration.
		_, _ = s.Jobs.WaitForRelease(ctx, sc.key, func(jobrepo.Entry) bool { return time.Now().Before(sc.deadline) })
		sc.next.at = time.Now()
		return nil
	} else if err != nil {
		return err
	}
	record.Plan.NeedsSync = true
	if err := sc.prepare(view, record.Plan); err != nil {
		return err
	}
	started, err := sc.loop.startJobs(ctx, view, candidate{record: record, policy: sc.policy})
	sc.isStarted = len(started) > 0
	return err
}

// resolveRecord returns the record of the plan's idle job, or builds a new one.
func (sc *planScope) resolveRecord(ctx context.Context, view *snapshot.Snapshot) (*job.Record, error) {
	s := sc.loop.scheduler
	plan, open := view.Board.FindIssue(sc.key)
	switch c, claimed := view.Claims.ByIssue[sc.key]; {
	case !open:
		return nil, tracker.ExplainNotOpen(ctx, s.Tracker, sc.key)
	case c.Err != nil:
		return nil, c.Err
	case !claimed || c.State == claim.StateEnded:
		return s.createPlanRecord(view, plan, job.Plan{})
	case s.Jobs.Claims.IsActive(c):
		return nil, fmt.Errorf("cannot update the plan #%s: %w", sc.key, errBusy)
	case c.Record.Kind != job.PlanJob:
		return nil, fmt.Errorf("#%s has a job that is not finished: run `drover release %[1]s` first", sc.key)
	default:
		record, _, err := s.Engine.PreviewResume(ctx, c, view.Cache, sc.policy, true)
		return record, err
	}
}

// runPlan opens the next parts of plan number, and runs the first part that has no job yet.
func runPlan(ctx context.Context, l *loop, key issue.Key, policy job.Policy) error {
	outcome, err := runPlanJob(ctx, l, key, policy, func(view *snapshot.Snapshot, p *job.Plan) error {
		if awaited := view.Board.NewGroup(key).ListPendingBlockerNames(); len(awaited) > 0 {
			return newIneligibleError(board.Ineligibility{Issue: key, Reason: board.ReasonBlocked, Detail: "no part is opened before " + strings.Join(awaited, ", ")})
		}
		p.CanCreateParts = true
		return nil
	})
	if err != nil || !l.isDryRun() && outcome.Record.State() != job.Completed {
		return err
	}
	view, err := l.scheduler.loadSnapshot(ctx, policy)
	if err != nil {
		return err
	}
	part := view.FindIdlePart(key)
	if part == "" {
		if l.isDryRun() {
			l.preview.note = view.Board.JobStatuses[key].PlanDetail
		}
		return nil
	}
	// A part is opened before its dependency is merged only in order to be stacked.
	policy.Stack = policy.Stack || !l.isDryRun() && slices.Contains(outcome.Record.Plan.CreatedIssues, part)
	_, err = runIssues(ctx, l, []issue.Key{part}, policy)
	return err
}

// syncParentPlan updates the plan of a merged part. If that fails, a later cycle updates the plan.
func (s *Scheduler) syncParentPlan(ctx context.Context, part *job.Record, policy job.Policy) {
	if part.State() != job.Merged || part.PartOf == "" {
		return
	}
	if plan, err := s.Tracker.GetIssue(ctx, part.PartOf); err == nil && plan.State != board.Open {
		return
	}
	// A blocker on the plan prevents opening parts, but not checking off rows.
	syncOnly := func(view *snapshot.Snapshot, p *job.Plan) error {
		if detail := view.Board.CheckPlanLabel(part.PartOf); detail != "" {
			return errors.New(detail)
		}
		p.CanCreateParts = p.CanCreateParts && len(view.Board.NewGroup(part.PartOf).ListPendingBlockerNames()) == 0
		return nil
	}
	if _, err := s.RunPlanJob(ctx, part.PartOf, policy, syncOnly); err != nil {
		s.Events.Warn(event.PlanError, part.Issue, "its plan is not updated yet: {error}", err)
	}
}
