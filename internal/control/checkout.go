package control

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/drover/drover/internal/claim"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/guard"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/observe"
)

// Git is the part of git.Mirror that exports a job.
type Git interface {
	observe.Git
}

// CheckoutSwitcher is the part of git.Mirror that modifies the user's checkout.
type CheckoutSwitcher interface {
	VerifySwitch(ctx context.Context, options git.SwitchOptions) error
	SwitchCheckout(ctx context.Context, options git.SwitchOptions) (git.SwitchResult, error)
}

// CheckoutReport is the result of CheckOut.
type CheckoutReport struct {
	Record   *job.Record
	Export   Export
	Switched git.SwitchResult
	Withheld []guard.Violation
	// HasWorkElsewhere is set if another machine has unpushed work of the job, or was working on it.
	HasWorkElsewhere bool
	// HasCrashedCall is set if a process on this machine died during a call, whose edits were not stored.
	HasCrashedCall bool
}

// CheckOut stops the job of issue and switches the user's checkout to the job's branch, including unpushed work.
// report.Record is set once the job is stopped, even if err is non-nil.
func (s *Service) CheckOut(ctx context.Context, key issue.Key) (report CheckoutReport, err error) {
	entry, err := s.Jobs.Fetch(ctx, key)
	if err != nil {
		return report, err
	}
	isHeldElsewhere := entry.Claim.State == claim.StateHeld && !s.isOwnedHere(entry.Claim)
	export, err := s.exportJob(ctx, entry, isHeldElsewhere)
	if err == nil {
		err = s.Checkout.VerifySwitch(ctx, newSwitch(entry.Record, export))
	}
	if err != nil {
		return report, err
	}
	if _, err := s.StopJob(ctx, key); err != nil {
		return report, err
	}
	// Reload the job: the lease holder stores the changesets of its calls when it stops.
	if entry, err = s.Jobs.Fetch(ctx, key); err != nil {
		return report, err
	}
	if export, err = s.exportJob(ctx, entry, isHeldElsewhere); err != nil {
		return report, err
	}
	record := entry.Record
	report = CheckoutReport{
		Record: record, Export: export, HasWorkElsewhere: isHeldElsewhere || export.IsIncomplete,
		HasCrashedCall: !isHeldElsewhere && slices.ContainsFunc(record.Running, job.Step.IsCall),
	}
	if report.Withheld, err = s.findPushViolations(ctx, record, export); err != nil {
		return report, err
	}
	// An incomplete export must not replace that of the machine which has the work.
	isExportNew := !reflect.DeepEqual(record.Checkout, &export.Checkout) && (record.Checkout == nil || !export.IsIncomplete)
	if !s.Jobs.Claims.IsActive(entry.Claim) && (record.MarkCheckedOut() || isExportNew) {
		if isExportNew {
			record.Checkout = &export.Checkout
		}
		if err := s.saveEntry(ctx, entry); err != nil {
			return report, err
		}
	}
	report.Switched, err = s.Checkout.SwitchCheckout(ctx, newSwitch(record, export))
	return report, err
}

func (s *Service) exportJob(ctx context.Context, entry jobrepo.Entry, isHeldElsewhere bool) (export Export, err error) {
	record, branches := entry.Record, entry.Snapshot.Branches
	switch {
	case record.Outcome != nil:
		return export, fmt.Errorf("the job of #%s has ended (%s), and cannot be checked out: `git branch --remotes` lists any remaining branch", record.Issue, record.State())
	case record.Branch == "" || record.Kind == job.PlanJob:
		return export, fmt.Errorf("the job of #%s maintains a plan, and has no branch: check out a part of the plan", record.Issue)
	case isHeldElsewhere && branches[record.Branch] == "":
		err = errNoLocalWork
	default:
		export, err = s.buildExport(ctx, record, branches)
	}
	if errors.Is(err, errNoLocalWork) {
		err = fmt.Errorf("#%s cannot be checked out on this machine: %w. Run `drover checkout %[1]s` on the machine that ran the job", record.Issue, err)
	}
	return export, err
}

func newSwitch(record *job.Record, export Export) git.SwitchOptions {
	return git.SwitchOptions{
		Branch: record.Branch, Commit: export.Checkout.Commit, RemoteTip: export.Checkout.RemoteTip,
		PublishedCommits: []string{export.BaseCommit, export.Checkout.RemoteTip}, ExtraCommits: export.Checkout.Conflicting,
	}
}
