package scheduler

import (
	"context"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/store"
)

// checkBase returns the result of setup and the checks on the base branch. ran is true if no stored result was valid.
func (s *Scheduler) checkBase(ctx context.Context, view *snapshot.Snapshot) (result store.BaseCheck, ran bool, err error) {
	tip, err := view.GetBaseTip()
	if err != nil {
		return result, false, err
	}
	return s.Checks.CheckBase(ctx, view.Base, tip)
}

func (s *Scheduler) verifyPrograms(ctx context.Context, view *snapshot.Snapshot) (ran bool, err error) {
	tip, err := view.GetBaseTip()
	if err != nil {
		return false, err
	}
	return s.Checks.VerifyPrograms(ctx, view.Base, tip)
}

// recheckFailingBases reruns the checks on each base that failed them at the merge gate of a job in claims, once the
// stored result has expired. The next observation of that job reads the new result.
func (l *loop) recheckFailingBases(ctx context.Context, view *snapshot.Snapshot, claims ...claim.Claim) error {
	for _, c := range claims {
		if r := c.Record; !l.isDryRun() && r != nil && r.Outcome == nil && r.MergeGate.FailingBase != "" && r.MergeGate.FailingBase == view.Claims.Branches[r.Base] {
			if _, _, err := l.scheduler.Checks.CheckBase(ctx, r.Base, r.MergeGate.FailingBase); err != nil {
				return err
			}
		}
	}
	return nil
}
