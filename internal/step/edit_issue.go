package step

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/issue"
)

// errIssueText marks a problem with an issue's text that requires user action.
var errIssueText = errors.New("the issue's body")

// editIssue applies change to an issue's body, which users may edit concurrently. It reads immediately before writing,
// reads again to verify the write, and retries once. change must be idempotent.
func (e *Executor) editIssue(ctx context.Context, key issue.Key, change func(body string) (string, error)) error {
	var written string
	for try := 0; ; try++ {
		issue, err := e.Tracker.GetIssue(ctx, key)
		if err != nil {
			return err
		}
		// The filter may have altered the written text, so that change would not recognize its own output.
		if written != "" && strings.TrimSpace(issue.Body) == strings.TrimSpace(written) {
			return nil
		}
		edited, err := change(issue.Body)
		switch {
		case err != nil:
			return fmt.Errorf("#%s: %w cannot be read: %w", key, errIssueText, err)
		case edited == issue.Body:
			return nil
		case try == 2:
			return fmt.Errorf("#%s: %w is repeatedly modified while drover edits it", key, errIssueText)
		}
		text := e.Redactor.Filter().SanitizeEdit(issue.Body, edited)
		if err := e.Tracker.EditIssue(ctx, key, text); err != nil {
			return err
		}
		written = text.String()
	}
}
