// Package control carries out the commands with which a user intervenes in a job.
package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/commitmsg"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/scan"
)

// Store passes requests to the other processes on this machine.
type Store interface {
	RequestStop(key issue.Key) error
	// SignalChange wakes the schedulers, which then reread the claims.
	SignalChange() error
}

// Service carries out the commands that only change a job's claim, and so need no tracker and no engine.
type Service struct {
	Jobs     *jobrepo.Repository
	Store    Store
	Git      Git
	Checkout CheckoutSwitcher
	Scanner  *scan.Scanner
	Messages *commitmsg.Composer
	Policy   job.Policy
	Redactor sanitize.Redactor
}

const maxStopAttempts = 5

var errJobChanged = errors.New("was modified concurrently")

// AnswerQuestion stores answer in the job's claim, where every machine can read it. It fails if expectedDigest is set
// and differs from the record's ComputeQuestionDigest. The claim is written by compare-and-swap, so the record cannot
// change between the comparison and the write.
func (s *Service) AnswerQuestion(ctx context.Context, key issue.Key, expectedDigest string, answer job.Answer) (*job.Record, error) {
	// A job that has raised a question only needs to post a comment before it releases its lease.
	entry, err := s.Jobs.WaitForRelease(ctx, key, func(entry jobrepo.Entry) bool { return entry.Record.Question != nil })
	if err != nil {
		return nil, err
	}
	record := entry.Record
	if s.Jobs.Claims.IsActive(entry.Claim) && record.Question != nil {
		return nil, fmt.Errorf("the question on #%s is being asked at another terminal: answer that terminal's prompt, or dismiss the prompt and retry", key)
	}
	if expectedDigest != "" && record.Question != nil && expectedDigest != record.ComputeQuestionDigest() {
		return nil, fmt.Errorf("the question of #%s has changed since it was shown: read and answer the current question", key)
	}
	answer.Text = s.Redactor.Redact(answer.Text)
	if err := record.ApplyAnswer(answer, s.Policy, time.Now()); err != nil {
		return nil, err
	}
	return record, s.saveEntry(ctx, entry)
}

func (s *Service) saveEntry(ctx context.Context, entry jobrepo.Entry) error {
	if err := s.Jobs.Save(ctx, entry.Snapshot, entry.Record); errors.Is(err, claim.ErrLost) {
		return fmt.Errorf("the job of #%s %w: check `drover status`, and retry", entry.Record.Issue, errJobChanged)
	} else if err != nil {
		return err
	}
	return s.Store.SignalChange()
}

// StopJob halts the job of issue and preserves its work.
func (s *Service) StopJob(ctx context.Context, key issue.Key) (record *job.Record, err error) {
	for range maxStopAttempts { // a holder on another machine can write the claim between the read and the write
		if record, err = s.tryStop(ctx, key); !errors.Is(err, errJobChanged) {
			break
		}
	}
	return record, err
}

func (s *Service) isOwnedHere(c claim.Claim) bool {
	return c.Owner.Machine == s.Jobs.Claims.Self.Machine
}

func (s *Service) tryStop(ctx context.Context, key issue.Key) (*job.Record, error) {
	entry, err := s.Jobs.WaitForRelease(ctx, key, func(entry jobrepo.Entry) bool {
		return s.isOwnedHere(entry.Claim) && s.Store.RequestStop(entry.Record.Issue) == nil
	})
	if err != nil {
		return nil, err
	}
	if s.Jobs.Claims.IsActive(entry.Claim) && s.isOwnedHere(entry.Claim) {
		return nil, fmt.Errorf("the drover process that runs the job of #%s does not respond: terminate that process, and retry", key)
	}
	record := entry.Record
	if record.Outcome != nil || record.Halt != nil && record.Halt.State != job.Paused {
		return record, nil
	}
	// A lease holder on another machine detects the stop at its next push or renewal, and releases the job.
	record.Stop(time.Now())
	return record, s.saveEntry(ctx, entry)
}
