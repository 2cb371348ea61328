package checks

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/drover/drover/internal/logexcerpt"
	"github.com/drover/drover/internal/runner"
	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/textutil"
)

// VerifyPrograms returns an error if setup, the checks, the linter or the formatter need a program that is not installed, so that a
// job does not pay for agent calls first. A success is cached until those commands or PATH change.
func (c *Runner) VerifyPrograms(ctx context.Context, base, tip string) (ran bool, err error) {
	key := computeKey(append([]string{"programs", os.Getenv("PATH"), c.Setup, c.Lint, c.Format}, c.Commands...)...)
	result, valid, err := c.loadResult(key)
	if err == nil && !valid && (c.Lint != "" || c.Format != "" || len(c.Commands) > 0) {
		ran, result.CheckedAt = true, time.Now()
		if result.Failure, err = c.findMissingProgram(ctx, base, tip); err == nil {
			err = c.Store.SaveBaseCheck(key, result)
		}
	}
	if err == nil && result.Failure != "" {
		err = errors.New(result.Failure)
	}
	return ran, err
}

func (c *Runner) findMissingProgram(ctx context.Context, base, tip string) (description string, err error) {
	result, _, err := c.CheckBase(ctx, base, tip)
	if description = c.DescribeMissingProgram(result); description != "" || err != nil {
		return description, err
	}
	err = c.Slots.WithCheckSlot(ctx, func() (err error) {
		if description, err = c.FindMissingLinter(ctx, base, tip); description != "" || err != nil {
			return err
		}
		log, err := c.RunFormatter(ctx, base, tip)
		description = describeMissingProgram("workspace.format", log)
		return err
	})
	return description, err
}

// FindMissingLinter runs workspace.lint on the tip of the branch base. It returns describeMissingProgram's text, or
// "". Lint findings are not an error.
func (c *Runner) FindMissingLinter(ctx context.Context, base, tip string) (string, error) {
	log, err := c.runTool(ctx, "lint", c.Lint, base, tip)
	return describeMissingProgram("workspace.lint", log), err
}

// RunFormatter runs workspace.format on the tip of the branch base, and discards its changes. It returns the log of a
// failure, or "".
func (c *Runner) RunFormatter(ctx context.Context, base, tip string) (failureLog string, err error) {
	return c.runTool(ctx, "format", c.Format, base, tip)
}

// runTool runs command, unless it is empty, without the services.
func (c *Runner) runTool(ctx context.Context, name, command, base, tip string) (failureLog string, err error) {
	if command == "" {
		return "", nil
	}
	result, err := c.Executor.RunChecks(ctx, runner.CheckSpec{Name: name, Base: tip, Commit: tip, Refs: c.Git.CloneRefs(base), Commands: []string{command}, WithoutServices: true}, runner.Progress{})
	if err != nil {
		return "", err
	}
	if result.CommandError == nil {
		_, err = c.findNeededHosts(result.RefusedHosts, true)
		return "", err
	}
	return c.Redactor.Secrets.Redact(result.CommandError.Log), nil
}

// DescribeMissingProgram is describeMissingProgram for a failed run of setup and the checks.
func (c *Runner) DescribeMissingProgram(result store.BaseCheck) string {
	return describeMissingProgram(settingsByStage[result.FailedStage], result.Log)
}

var settingsByStage = map[store.CheckStage]string{store.StageSetup: "workspace.setup", store.StageServices: "[services]", store.StageChecks: "workspace.checks"}

// describeMissingProgram returns instructions for the program that log reports as not installed, or "". setting is the
// config key that requires the program.
func describeMissingProgram(setting, log string) string {
	program := logexcerpt.FindMissingProgram(log)
	if program == "" {
		return ""
	}
	return fmt.Sprintf("%s needs %s, which is not installed: put it on PATH, install it in workspace.setup, or change %[1]s", setting, textutil.FormatCodeSpan(program))
}
