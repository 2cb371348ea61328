package runner

import (
	"context"
	"io"
	"time"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/store"
)

// recorder is the layer that stores the record, log and usage of each run.
type recorder struct {
	next   Runner
	store  *store.Store
	redact RedactFunc
}

func (r recorder) RunAgent(ctx context.Context, spec Spec, progress Progress) (outcome Outcome, err error) {
	record := store.Call{Job: spec.Job, Issue: spec.Issue, Role: string(spec.Role), Agent: spec.Binding.Program, Model: spec.Binding.Model, Attempt: spec.Attempt}
	log, err := r.beginRecord(&record, progress.getOutput())
	if err != nil {
		return Outcome{}, err
	}
	inner := progress
	inner.Output, inner.onPrompt = log, log.savePrompt
	inner.OnUsage = func(total job.Usage) {
		if total == (job.Usage{}) || total == record.Usage {
			return
		}
		record.Usage = total
		progress.reportUsage(total)
		_ = r.store.UpdateCall(record) // written again when the call ends
	}
	outcome.Changeset = spec.Draft
	if err = log.savePrompt(spec.Prompt); err == nil {
		outcome, err = r.next.RunAgent(ctx, spec, inner)
	}
	outcome.Usage = record.Usage
	outcome, err = applyCancellation(ctx, outcome, err)
	log.close()
	r.endRecord(record, outcome.String(), err)
	return outcome, err
}

func (r recorder) RunChecks(ctx context.Context, spec CheckSpec, progress Progress) (CheckResult, error) {
	record := store.Call{Job: spec.Job, Issue: spec.Job, Role: spec.getName(), Attempt: spec.Attempt}
	log, err := r.beginRecord(&record, progress.getOutput())
	if err != nil {
		return CheckResult{}, err
	}
	progress.Output = log
	result, err := r.next.RunChecks(ctx, spec, progress)
	log.close()
	r.endRecord(record, result.String(), err)
	return result, err
}

// beginRecord stores record and creates its log, of which echo receives a copy.
func (r recorder) beginRecord(record *store.Call, echo io.Writer) (*logFile, error) {
	record.StartedAt = time.Now()
	if err := r.store.BeginCall(record); err != nil {
		return nil, err
	}
	id := record.ID
	log, err := createLog(r.store.LogPath(*record), echo, func(line, partial string) {
		_ = r.store.UpdateAction(id, r.redact.formatAction(line, partial)) // the action is only displayed
	})
	if err != nil {
		r.endRecord(*record, "", err)
	}
	return log, err
}

func (r recorder) endRecord(record store.Call, outcome string, err error) {
	if err != nil {
		outcome = "failed: " + err.Error()
	}
	record.EndedAt, record.Outcome = time.Now(), r.redact.formatLine(outcome)
	_ = r.store.UpdateCall(record) // the job's record is saved next, which reports any store error
}
