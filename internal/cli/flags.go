package cli

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/config"
)

// configuredAddress is the value of --email when the flag has no argument.
const configuredAddress = "configured"

// workFlags are the flags that run, pickup and watch share.
type workFlags struct {
	flagSet               *pflag.FlagSet
	auto, dryRun, prepare bool
	waitForFleet          bool // wait if the fleet has no worker or no server
	confirmsIssues        bool // ask at the terminal which Ready issues to start
	// overrides holds the flag values. Only flags set on the command line are applied.
	overrides config.Config
}

func addWorkFlags(cmd *cobra.Command) *workFlags {
	w := &workFlags{flagSet: cmd.Flags()}
	f, c := w.flagSet, &w.overrides
	f.SortFlags = false
	f.BoolVar(&w.auto, "auto", false, autoUsage)
	f.BoolVar(&w.dryRun, "dry-run", false, "show the jobs, their calls and a cost estimate, and change nothing")
	f.BoolVar(&w.prepare, "prepare", false, "stop after research, so that its questions can be answered now")
	f.StringVar(&c.Base, "base", "", formatOverrideHelp("base", "BRANCH"))
	f.IntVar(&c.Parallel, "parallel", 0, formatOverrideHelp("parallel", "N"))
	f.IntVar(&c.Pickup.MaxIssues, "max-issues", 0, formatOverrideHelp("pickup.max_issues", "N"))
	f.IntVar(&c.Pickup.MaxBatch, "max-batch", 0, formatOverrideHelp("pickup.max_batch", "N"))
	f.Float64Var(&c.Budget.PerIssue, "cost-limit", 0, formatOverrideHelp("budget.per_issue", "USD"))
	f.StringVar(&c.Notify.Email, "email", "", formatOverrideHelp("notify.email", "ADDRESS"))
	f.Lookup("email").NoOptDefVal = configuredAddress
	f.Bool("no-email", false, "send no mail")
	cmd.MarkFlagsMutuallyExclusive("email", "no-email")
	for _, toggle := range []struct {
		name, key string
		value     *bool
	}{
		{"merge", "merge.auto", &c.Merge.Auto},
		{"base-fix", "merge.base_fix", &c.Merge.BaseFix},
		{"stack", "merge.stack", &c.Merge.Stack},
	} {
		f.BoolVar(toggle.value, toggle.name, false, formatOverrideHelp(toggle.key, ""))
		f.Bool("no-"+toggle.name, false, "the opposite of --"+toggle.name)
		cmd.MarkFlagsMutuallyExclusive(toggle.name, "no-"+toggle.name)
	}
	f.SetNormalizeFunc(normalizeFlagName)
	return w
}

// formatOverrideHelp returns the help text of a flag that overrides the config key. value names the flag's argument,
// if any.
func formatOverrideHelp(key, value string) string {
	setting := "true"
	if value != "" {
		setting = "`" + value + "`"
	}
	return fmt.Sprintf("%s (%s = %s)", config.Describe(key).Summary, key, setting)
}

const autoUsage = "never prompt: leave questions to be answered later (alias --unattended)"

func normalizeFlagName(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	if name == "unattended" {
		name = "auto"
	}
	return pflag.NormalizedName(name)
}

// apply overrides s with the flags set on the command line.
func (w *workFlags) apply(s *app.Settings) error {
	flagValues := w.overrides
	for name, override := range map[string]func(){
		"base":        func() { s.Config.Base = flagValues.Base },
		"parallel":    func() { s.Config.Parallel = flagValues.Parallel },
		"max-issues":  func() { s.Config.Pickup.MaxIssues = flagValues.Pickup.MaxIssues },
		"max-batch":   func() { s.Config.Pickup.MaxBatch = flagValues.Pickup.MaxBatch },
		"cost-limit":  func() { s.Config.Budget.PerIssue = flagValues.Budget.PerIssue },
		"no-email":    func() { s.Config.Notify.Email, s.Config.Notify.SMTP, s.Config.Notify.From = "", "", "" },
		"merge":       func() { s.Config.Merge.Auto = flagValues.Merge.Auto },
		"no-merge":    func() { s.Config.Merge.Auto = false },
		"stack":       func() { s.Config.Merge.Stack = flagValues.Merge.Stack },
		"no-stack":    func() { s.Config.Merge.Stack = false },
		"base-fix":    func() { s.Config.Merge.BaseFix = flagValues.Merge.BaseFix },
		"no-base-fix": func() { s.Config.Merge.BaseFix = false },
	} {
		if !w.flagSet.Changed(name) {
			continue
		}
		override()
		if err := s.Config.Validate(); err != nil {
			return newUsageError("--%s: %w", name, err)
		}
	}
	switch address := flagValues.Notify.Email; {
	case address == configuredAddress && s.Config.Notify.Email == "":
		return newUsageError("--email has no address: use --email=ADDRESS, or set notify.email")
	case address != configuredAddress && w.flagSet.Changed("email"):
		s.Config.Notify.Email = address
	}
	return nil
}

func addAutoFlag(cmd *cobra.Command) *bool {
	cmd.Flags().SetNormalizeFunc(normalizeFlagName)
	return cmd.Flags().Bool("auto", false, autoUsage)
}
