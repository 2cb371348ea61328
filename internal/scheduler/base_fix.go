package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/checks"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/store"
)

// prepareBaseFix builds the job that fixes a failing base, creating the base-fix issue if none is open. If that
// issue already has a job or is ineligible, it returns a nil candidate and the reason.
func (s *Scheduler) prepareBaseFix(ctx context.Context, view *snapshot.Snapshot, policy job.Policy, describeCause func() (string, error)) (*snapshot.Snapshot, *candidate, string, error) {
	key := view.Board.FindBaseFixIssue()
	if key == "" {
		var err error
		if key, err = s.createBaseFixIssue(ctx, view, describeCause); errors.Is(err, errEnvironmental) {
			return view, nil, err.Error(), nil
		} else if err != nil {
			return view, nil, "", err
		}
	}
	view, err := s.loadSnapshot(ctx, policy, key)
	if err != nil {
		return view, nil, "", err
	}
	if _, open := view.Board.FindIssue(key); !open {
		return view, nil, fmt.Sprintf("the base fix, #%s, is not on the board yet", key), nil
	}
	for o := range view.Board.NewGroup(key).Ineligibilities() {
		if !slices.Contains([]board.IneligibleReason{board.ReasonBaseFix, board.ReasonRecentlyChanged}, o.Reason) {
			return view, nil, fmt.Sprintf("the base fix is #%s: %s", key, o.Detail), nil
		}
	}
	record, validated, err := s.CreateRecord(ctx, view, policy, key)
	return view, &candidate{record: record, policy: policy, validated: validated}, "", err
}

// createBaseFixIssue rechecks for a base-fix issue while holding the repository claim, so that concurrent jobs and
// machines create only one.
func (s *Scheduler) createBaseFixIssue(ctx context.Context, view *snapshot.Snapshot, describeCause func() (string, error)) (key issue.Key, err error) {
	detail, err := describeCause()
	if err != nil {
		return "", err
	}
	err = s.Jobs.Claims.WithMergeLock(ctx, func(ctx context.Context, confirm func() error) error {
		latest, err := s.Loader.Load(ctx, snapshot.Query{})
		if err != nil {
			return err
		}
		if key = latest.Board.FindBaseFixIssue(); key != "" {
			return nil
		}
		if err := confirm(); err != nil {
			return err
		}
		filter := s.Redactor.Filter()
		body := fmt.Sprintf("The checks fail on `%s` at %.10s, which blocks every other change. Find the cause and fix it, with the smallest change that does.\n\n%s",
			view.Base, view.Claims.Branches[view.Base], prompt.FormatCodeBlock("text", detail))
		title := fmt.Sprintf("Get %s passing again (%s)", view.Base, time.Now().Format(time.DateOnly))
		if key, err = s.Tracker.CreateIssue(ctx, filter.SanitizeTitle(title), filter.SanitizeBody(body), []string{board.BaseFixLabel, "type:bug", s.Labels.Ready}); err == nil {
			s.Events.Info(event.IssueCreated, "", "opened #{issue} to fix {base}", key, view.Base)
		}
		return err
	})
	return key, err
}

var errEnvironmental = errors.New("no base fix is started, because the checks on the base branch failed with an environment error")

// describeBaseFailure returns the body text for a base-fix issue. It omits base.Log, which must not be published.
func describeBaseFailure(base store.BaseCheck) (string, error) {
	if checks.IsEnvironmental(base) {
		return "", errEnvironmental
	}
	return base.Failure, nil
}

// newCIFailureDescriber returns a function that describes the failing checks that record inherits from the base.
func (s *Scheduler) newCIFailureDescriber(ctx context.Context, view *snapshot.Snapshot, record *job.Record) func() (string, error) {
	return func() (string, error) {
		if slices.Contains(record.InheritedFailures(), job.LocalChecksName) {
			base, _, err := s.checkBase(ctx, view)
			if err != nil {
				return "", err
			}
			return describeBaseFailure(base)
		}
		return s.Observer.FetchFailureLogs(ctx, view.Claims.Branches[record.Base], record.InheritedFailures())
	}
}

// startBaseFix starts the base-fix job, at most once per issue and cycle. The job is exempt from the capacity limits
// because all other jobs wait for it.
func (b *boardScope) startBaseFix(ctx context.Context, view *snapshot.Snapshot, describeCause func() (string, error)) (note string, err error) {
	if key := view.Board.FindBaseFixIssue(); b.attempted[key] || b.loop.active[key] != nil || b.baseFixCount >= b.scheduler.Limits.MaxFailures {
		return "the base fix has not fixed it yet", nil
	}
	view, fix, note, err := b.scheduler.prepareBaseFix(ctx, view, b.policy, describeCause)
	if fix == nil || err != nil {
		return note, err
	}
	key := fix.record.Issue
	started, err := b.loop.startJobs(ctx, view, *fix)
	if len(started) > 0 {
		b.baseFixCount++
		b.attempted[key] = true
	}
	b.loop.poller.Invalidate()
	return fmt.Sprintf("#%s is fixing it", key), err
}
