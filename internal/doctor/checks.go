package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/textutil"
)

const noChecksMessage = "no checks are configured: set workspace.checks, or only the reviewer verifies a change"

func (d *Doctor) diagnoseChecks(ctx context.Context) (string, error) {
	if _, err := d.LocalRunner.Pools.ListCopySources(); err != nil {
		return "", err
	}
	if d.Config.Workspace.Setup == "" && d.Config.Workspace.Lint == "" && d.Config.Workspace.Format == "" && len(d.Config.Workspace.Checks) == 0 {
		return noChecksMessage, nil
	}
	base, tip, err := d.BaseResolver.FetchTip(ctx)
	if err != nil {
		return "", errNoBase
	}
	if d.Fleet != nil {
		if _, err := d.Fleet.CountWorkers(ctx); err != nil {
			return "", errors.New("not run, since no worker is available: fix the fleet first")
		}
	}
	result, err := d.Checks.RunBaseCheck(ctx, base, tip)
	if err != nil {
		return "", err
	}
	if result.Failure != "" {
		deniedHosts, err := d.describeDeniedHosts(ctx, base, tip)
		if err != nil {
			return "", err
		}
		fix := cmp.Or(deniedHosts, d.describeAuthenticationFailure(result.Log), d.Checks.DescribeMissingProgram(result),
			"fix the branch or [workspace]; if it must write outside the repository, add the directory to sandbox.writable")
		return "", fmt.Errorf("%s\n%s\n%s", result.Failure, fix, textutil.TruncateMiddle(result.Log, 1500))
	}
	if missing, err := d.Checks.FindMissingLinter(ctx, base, tip); missing != "" || err != nil {
		return "", cmp.Or(err, errors.New(missing))
	}
	if log, err := d.Checks.RunFormatter(ctx, base, tip); log != "" || err != nil {
		return "", cmp.Or(err, fmt.Errorf("workspace.format fails on %s, so commits would not be formatted: correct the command, or exclude the files that it rejects\n%s", base, textutil.TruncateMiddle(log, 1500)))
	}
	summary := "pass on " + base
	if len(d.Config.Workspace.Checks) == 0 {
		summary = "[workspace] works on " + base + "; " + noChecksMessage
	}
	if d.Fleet == nil {
		summary += "\nruns are isolated by " + d.LocalRunner.Pools.DescribeIsolation()
	}
	return summary, nil
}

// describeDeniedHosts runs setup, every check and the linter on the base, ignoring failures, and formats the hosts
// that the sandbox denied as an allow_hosts setting. It returns "" if no host was denied.
func (d *Doctor) describeDeniedHosts(ctx context.Context, base, tip string) (string, error) {
	if !d.LocalRunner.Sandbox.RestrictsNetwork() && d.Fleet == nil {
		return "", nil
	}
	var script string
	for _, command := range append(slices.Clone(d.Config.Workspace.Checks), d.Config.Workspace.Lint) {
		script += "/bin/sh -c " + shellescape.Quote(command) + "\n"
	}
	result, err := d.Checks.Executor.RunChecks(ctx, runner.CheckSpec{
		Name: "doctor", Base: tip, Commit: tip, Refs: d.Mirror.CloneRefs(base), Commands: []string{script}, FreshSetup: true, IgnoresSetupFailure: true,
	}, runner.Progress{})
	if len(result.RefusedHosts) == 0 {
		return "", err
	}
	return fmt.Sprintf("the sandbox refused these hosts; allow those that the project needs, and run this again:\n[sandbox]\nallow_hosts = [\"%s\"]",
		strings.Join(slices.Concat(d.Config.Sandbox.AllowHosts, result.RefusedHosts), `", "`)), err
}
