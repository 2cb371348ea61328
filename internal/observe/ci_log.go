package observe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/logexcerpt"
)

// maxLogs is the maximum number of failed checks' logs per repair. One cause often fails many checks.
const maxLogs = 3

// ListFailedChecks returns the checks in names that failed on commit.
func (o *Observer) ListFailedChecks(ctx context.Context, commit string, names []string) ([]forge.Check, error) {
	checks, err := o.Host.ListChecks(ctx, commit)
	return slices.DeleteFunc(checks, func(c forge.Check) bool { return c.State != forge.CheckFailure || !slices.Contains(names, c.Name) }), err
}

// FetchFailureLogs returns log excerpts for the checks in names that failed on commit.
func (o *Observer) FetchFailureLogs(ctx context.Context, commit string, names []string) (string, error) {
	failed, err := o.ListFailedChecks(ctx, commit, names)
	if err != nil {
		return "", err
	}
	return o.FetchCheckLogs(ctx, failed)
}

// FetchCheckLogs returns redacted log excerpts for the checks in failed.
func (o *Observer) FetchCheckLogs(ctx context.Context, failed []forge.Check) (string, error) {
	var logs strings.Builder
	for i, check := range failed {
		fmt.Fprintf(&logs, "== %s failed\n", check.Name)
		if i < maxLogs {
			var log logexcerpt.Log
			if err := o.Host.WriteCheckLog(ctx, check, &log); err != nil {
				return "", err
			}
			logs.WriteString(log.String() + "\n")
		}
	}
	return o.Redactor.Secrets.Redact(logs.String()), nil
}
