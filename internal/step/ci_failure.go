package step

import (
	"context"
	"slices"
	"strings"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/job"
)

// triageCI reruns each failed check once if the forge supports reruns, and otherwise fetches the logs.
func (e *Executor) triageCI(ctx context.Context, req Request) (job.Result, error) {
	record := req.Record
	style, err := e.Messages.LoadStyle(ctx, record.TrustedCommit())
	if err != nil {
		return nil, err
	}
	if result, err := e.repairCommitMessages(ctx, record, style.Rules); result != nil || err != nil {
		return result, err
	}
	failed, err := e.Observer.ListFailedChecks(ctx, record.Head, record.PullRequestSnapshot.OwnFailures)
	if err != nil {
		return nil, err
	}
	runs, rerunGroups := map[string]string{}, map[string]bool{}
	if rerunner, ok := e.Host.(forge.Rerunner); ok {
		for _, check := range failed {
			if _, wasRerun := record.CI.Reruns[check.Name]; wasRerun || rerunGroups[check.RerunGroup] {
				continue
			}
			if started, err := rerunner.RerunCheck(ctx, check); err != nil && len(runs) > 0 {
				break // a rerun in progress can block sibling reruns, which are retried after it ends
			} else if err != nil {
				return nil, err
			} else if started {
				rerunGroups[check.RerunGroup] = check.RerunGroup != ""
				for _, rerun := range selectRerunGroup(failed, check) {
					e.Events.Info(event.CIRerun, record.Issue, "CI failed: rerunning {check}", rerun.Name)
					runs[rerun.Name] = rerun.RunID
				}
			}
		}
	}
	if len(runs) > 0 || len(failed) == 0 {
		return job.CIRerunResult{Runs: runs}, nil
	}
	e.Events.Info(event.CIFailed, record.Issue, "CI failed: {checks}", strings.Join(record.PullRequestSnapshot.OwnFailures, ", "))
	logs, err := e.Observer.FetchCheckLogs(ctx, failed)
	for _, check := range failed {
		runs[check.Name] = check.RunID
	}
	return job.CILogResult{Log: logs, Runs: runs, Convention: style.Rules}, err
}

// selectRerunGroup returns the checks in failed that a rerun of check covers, including check.
func selectRerunGroup(failed []forge.Check, check forge.Check) []forge.Check {
	if check.RerunGroup == "" {
		return []forge.Check{check}
	}
	return slices.DeleteFunc(slices.Clone(failed), func(c forge.Check) bool { return c.RerunGroup != check.RerunGroup })
}
