package web

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/textutil"
)

// checkRow is the result of one check that a job's head commit must pass.
type checkRow struct{ Name, Verdict, Detail string }

const verdictNotRun = "not yet"

func buildCheckRows(r *job.Record, policy job.Policy, hasChecks bool) []checkRow {
	if len(r.Tasks) == 0 {
		return nil
	}
	checks := []checkRow{buildGuardRow(r), buildWorkspaceChecksRow(r, hasChecks)}
	if policy.Lint != "" {
		checks = append(checks, buildLintRow(r, policy))
	}
	checks = append(checks, buildReviewRow(r))
	if o := r.PullRequestSnapshot; o.Commit == r.Head && o.CI != "" {
		failing := slices.Clone(o.OwnFailures)
		for _, name := range o.InheritedFailures {
			failing = append(failing, name+" (also fails on the base)")
		}
		checks = append(checks, checkRow{"CI", string(o.CI), strings.Join(failing, ", ")})
	}
	return checks
}

func isStepRunning(r *job.Record, kind job.StepKind) bool {
	return slices.ContainsFunc(r.Running, func(s job.Step) bool { return s.Kind == kind })
}

func buildGuardRow(r *job.Record) checkRow {
	switch {
	case len(r.Guards.Violations) > 0:
		var violations []string
		for _, violation := range r.Guards.Violations {
			violations = append(violations, fmt.Sprintf("%s: `%s`", violation.Kind, violation.Path))
		}
		return checkRow{"Guards", "waiting", strings.Join(violations, "\n")}
	case r.Guards.ScannedCommit == r.Head && r.Head != r.BaseCommit:
		return checkRow{"Guards", "passed", ""}
	}
	return checkRow{"Guards", verdictNotRun, ""}
}

func buildWorkspaceChecksRow(r *job.Record, hasChecks bool) checkRow {
	switch {
	case isStepRunning(r, job.Check):
		return checkRow{"Checks", "running", ""}
	case r.Checks.PassedCommit == r.Head:
		return checkRow{"Checks", "passed", "`" + strings.Join(r.Checks.Commands, "`\n`") + "`"}
	case r.Checks.Failures > 0:
		return checkRow{"Checks", "failed", textutil.FormatCount(r.Checks.Failures, "time") + " in a row"}
	case !hasChecks:
		return checkRow{"Checks", "none", "`workspace.checks` is empty"}
	case r.Halt != nil && r.Halt.State == job.Failed && r.Head != r.BaseCommit:
		return checkRow{"Checks", "not passed", ""}
	}
	return checkRow{"Checks", verdictNotRun, ""}
}

func buildLintRow(r *job.Record, policy job.Policy) checkRow {
	c := checkRow{"Lint", "passed", "`" + policy.Lint + "`"}
	if r.Lint.Commit != r.Head {
		c.Verdict = verdictNotRun
	} else if r.Lint.Failed {
		c.Verdict = "warning"
	}
	return c
}

func buildReviewRow(r *job.Record) checkRow {
	switch review := r.Review; {
	case isStepRunning(r, job.Review):
		return checkRow{"Review", "running", fmt.Sprint("round ", review.Rounds+1)}
	case review.ApprovedCommit == r.Head && review.Accepted:
		return checkRow{"Review", "approved", "by a user, despite the findings"}
	case review.ApprovedCommit == r.Head:
		return checkRow{"Review", "approved", fmt.Sprint("in round ", review.Rounds)}
	case review.ConsecutiveRejections > 0:
		return checkRow{"Review", "failed", fmt.Sprintf("round %d has blocking findings", review.Rounds)}
	}
	return checkRow{"Review", verdictNotRun, ""}
}
