// Package doctor tests everything that an unattended run depends on, and names the fix for each failure.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/drover/drover/internal/basebranch"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/checks"
	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/notify"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/textutil"
	"github.com/drover/drover/internal/tracker"
)

// WorkerCounter counts a fleet's workers. It returns an error if there is none.
type WorkerCounter interface {
	CountWorkers(ctx context.Context) (int, error)
}

// Doctor diagnoses one repository.
type Doctor struct {
	Config   config.Config
	Checkout git.Checkout
	// TempDir is a directory that the sandbox can expose to a program.
	TempDir      string
	Forge        forge.Forge
	DetectLabels func(context.Context) (board.Labels, error)
	Mirror       *git.Mirror
	Claims       *claim.Manager
	BaseResolver *basebranch.Resolver
	Checks       *checks.Runner
	LocalRunner  *runner.LocalRunner
	Fleet        WorkerCounter // nil if calls run locally
	Agents       runner.Agents
	// AgentSummary names the configured agents.
	AgentSummary string
	// MCPServers names the servers of agent.mcp_config.
	MCPServers []string
	Secrets    *secret.Finder
}

// Diagnostic is one check of `drover doctor`. Run returns a summary, or an error that names the fix.
type Diagnostic struct {
	Name string
	Run  func(context.Context) (string, error)
}

// ListDiagnostics returns the diagnostics for everything that an unattended run depends on. None incurs a cost or
// sends a message.
func (d *Doctor) ListDiagnostics() []Diagnostic {
	runtimeDiagnostics := []Diagnostic{{"agent", d.diagnoseAgent}, {"sandbox", d.diagnoseSandbox}}
	if d.Fleet != nil {
		runtimeDiagnostics = []Diagnostic{{"fleet", d.diagnoseFleet}}
	}
	return slices.Concat([]Diagnostic{{"forge", d.diagnoseForge}, {"git", d.diagnoseGit}}, runtimeDiagnostics, []Diagnostic{{"instructions", d.diagnoseInstructions}, {"checks", d.diagnoseChecks}, {"notification", d.diagnoseNotifier}})
}

func (d *Doctor) diagnoseForge(ctx context.Context) (string, error) {
	login, err := d.Forge.CheckAccess(ctx)
	if err != nil {
		return "", err
	}
	f := d.Config.Forge
	if f.Kind == config.ForgeLocal {
		issues, err := d.Forge.ListOpenIssues(ctx)
		return "a local board with " + textutil.FormatCount(len(issues), "open issue"), err
	}
	var caveat string
	if advisor, ok := d.Forge.(forge.SetupChecker); ok {
		if caveat, err = advisor.CheckSetup(ctx); err != nil {
			return "", err
		}
	}
	labels, err := d.DetectLabels(ctx)
	if err != nil {
		return "", err
	}
	// A token can lack only the permission to read CI checks. If the base cannot be fetched, the git diagnostic reports
	// it.
	if _, tip, err := d.BaseResolver.FetchTip(ctx); err == nil {
		if _, err := d.Forge.ListChecks(ctx, tip); err != nil {
			return "", err
		}
	}
	existing, err := d.Forge.ListLabels(ctx)
	summary := fmt.Sprintf("%s on %s, as %s", f.Repo, f.Kind, login)
	if missing := tracker.FindMissingLabels(existing, tracker.ListRequiredLabels(labels)); len(missing) > 0 {
		summary += fmt.Sprintf("; `drover init` would create %s", textutil.FormatCount(len(missing), "label"))
	}
	if address, _ := url.Parse(f.URL); address != nil && address.Scheme == "http" && !httpclient.IsLoopback(address) {
		summary += "; its address is plain http, so the token is sent unencrypted"
	}
	return summary + "\n" + caveat, err
}

func (d *Doctor) diagnoseGit(ctx context.Context) (string, error) {
	version, err := git.CheckVersion(ctx)
	if err != nil {
		return "", err
	}
	const fix = "%w\nto fix it, check origin's URL, and give git credentials that may fetch and push there without a prompt"
	base, _, err := d.BaseResolver.FetchTip(ctx)
	if errors.Is(err, git.ErrUnreachable) {
		return "", fmt.Errorf(fix, err)
	} else if err != nil {
		return "", err
	}
	if err := d.Mirror.DryRunPush(ctx); err != nil {
		return "", fmt.Errorf(fix, err)
	}
	view, err := d.Claims.FetchSnapshot(ctx)
	if err == nil {
		err = jobrepo.CheckRefs(view, d.Config.Branch)
	}
	if err != nil {
		return "", err
	}
	warnings, err := d.checkPushRules(ctx)
	if err != nil {
		return "", err
	}
	if warning := d.checkSignOff(ctx); warning != "" {
		warnings = append(warnings, warning)
	}
	summary := fmt.Sprintf("version %s; can fetch and push; the base is %s", version, base)
	if ignoredCount := d.Checkout.CountIgnoredRemotes(); ignoredCount > 0 {
		summary += fmt.Sprintf("\ndrover pushes only to the repository that origin is fetched from, and ignores %s", textutil.FormatCount(ignoredCount, "other URL"))
	}
	return strings.Join(append([]string{summary}, warnings...), "\n"), nil
}

var errNoBase = errors.New("not run, because the base branch is unavailable: fix the git failure first")

func (d *Doctor) diagnoseSandbox(ctx context.Context) (string, error) {
	method, err := d.LocalRunner.Sandbox.Probe(ctx)
	lines := []string{method, d.LocalRunner.Sandbox.DescribeNetwork()}
	if !d.LocalRunner.Sandbox.LimitsMemory() {
		lines = append(lines, "runs have no memory limit: that needs cgroup v2 and a systemd unit with Delegate=memory")
	}
	if names := d.Config.Agent.Env; len(names) > 0 {
		lines = append(lines, "every run can read the variables of agent.env: "+strings.Join(names, ", "))
	}
	return strings.Join(lines, "\n"), err
}

func (d *Doctor) diagnoseNotifier(ctx context.Context) (string, error) {
	notifier, err := notify.New(d.Config.Notify, os.Getenv)
	if err != nil {
		return "", err
	}
	if !notifier.Enabled() {
		return "none is configured", nil
	}
	if err := d.checkTrackedSecrets(ctx); err != nil {
		return "", err
	}
	return "the settings are valid; nothing was sent", notifier.CheckMailLogin(ctx)
}
