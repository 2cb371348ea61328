package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/drover/drover/internal/report"
)

// sendNotification sends one notification for report, unless the report has nothing to announce.
func (s *session) sendNotification(ctx context.Context, result report.Cycle) error {
	if !s.notifier.Enabled() || result.IsEmpty() && !result.BaseStartedFailing && (result.Err == nil || errors.Is(result.Err, context.Canceled)) {
		return nil
	}
	filter := s.repository.Redactor.Filter()
	// Ignore cancellation, so that the report is also sent after a shutdown.
	err := s.notifier.Send(context.WithoutCancel(ctx), filter.SanitizeTitle(fmt.Sprintf("drover, %s: %s", s.repository.Settings.Name(), result.Summary())), filter.SanitizeBody(result.String()))
	if err != nil {
		return fmt.Errorf("the notification was not sent: %w", err)
	}
	return nil
}

// handleReport sends the notification and converts report into an exit status.
func (s *session) handleReport(ctx context.Context, result report.Cycle) error {
	switch err := errors.Join(result.Err, s.sendNotification(ctx, result)); {
	case err != nil:
		return err
	case result.HasFailures():
		return exitFailed
	case result.HasWaitingJobs():
		return exitWaiting
	}
	return nil
}
