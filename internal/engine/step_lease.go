package engine

import (
	"context"

	"github.com/drover/drover/internal/job"
)

// stepLease implements step.Lease. record is the step's copy of the record.
type stepLease struct {
	job    *Job
	record *job.Record
}

func (l stepLease) Push(ctx context.Context, commit string) error {
	return l.job.lease.Push(ctx, l.record, commit)
}

func (l stepLease) WithMergeLock(ctx context.Context, f func(context.Context, func() error) error) error {
	return l.job.engine.Jobs.Claims.WithMergeLock(ctx, func(ctx context.Context, confirm func() error) error {
		return f(ctx, func() error {
			if err := l.job.lease.Renew(l.job.effectCtx, l.record); err != nil {
				return err
			}
			return confirm()
		})
	})
}
