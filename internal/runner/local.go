package runner

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/memo"
	"github.com/drover/drover/internal/pricing"
	"github.com/drover/drover/internal/prompt"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/workspace"
)

// LocalRunner runs calls and checks on this machine: sandboxed, in a reusable workspace, with timeouts.
type LocalRunner struct {
	Redact  RedactFunc
	Prices  pricing.Table
	Events  event.Sink
	Pools   *workspace.Pools
	Mirror  *git.Mirror
	Sandbox *sandbox.Sandbox

	Format string // workspace.format

	Timeout, IdleTimeout, CheckTimeout time.Duration

	Network  NetworkPolicy
	Services Services
	SetupEnv []string // NAME=value entries that only setup gets
	// SetupSecrets masks the secrets among those values.
	SetupSecrets secret.Masker
	// SerializesSharedChecks runs checks one at a time if they have no private network.
	SerializesSharedChecks bool

	baseDrift       memo.Cache[string, map[string]fileChange] // by commit
	warnedUnmetered sync.Map                                  // the bindings for which the unmetered warning was logged
}

// RunAgent implements Runner. It runs spec.Binding.
func (l *LocalRunner) RunAgent(ctx context.Context, spec Spec, progress Progress) (Outcome, error) {
	purpose := workspace.Edit
	if !spec.Role.NeedsSetup() {
		purpose = workspace.Read
	}
	s, err := l.openSession(purpose, spec.ID, spec.Base, progress)
	if err != nil {
		return Outcome{Changeset: spec.Draft}, err
	}
	defer s.workspace.Release()
	s.hasShell = purpose == workspace.Edit
	outcome, err := s.executeCall(ctx, spec)
	outcome.RefusedHosts = s.deniedHosts.list()
	if err == nil {
		err = progress.saveResult(outcome, true)
	}
	return outcome, err
}

func (s *session) executeCall(ctx context.Context, spec Spec) (Outcome, error) {
	out := Outcome{Changeset: spec.Draft}
	if parentCommit := s.workspace.UnsavedParentCommit(spec.ID); parentCommit != "" {
		// If the work of a killed call cannot be captured, the call is repeated.
		if submodules, err := s.captureChangeset(ctx, parentCommit, &out); err == nil {
			if spec.recoveredResult != nil && len(submodules) == 0 {
				out.Result = *spec.recoveredResult
				return out, s.applyFormatter(ctx, spec, &out, false)
			}
		}
	}
	if spec.DraftIsMerge && out.Changeset == (job.Changeset{}) { // the killed call had discarded the merge
		out.Changeset = spec.Draft
	}
	content := workspace.Content{Commit: cmp.Or(out.Changeset.ParentCommit, spec.Commit), Tree: out.Changeset.Tree, TrustedCommit: spec.Base, Refs: spec.Refs, Job: spec.Job}
	if content.Tree != "" && (!spec.DraftIsMerge || out.Changeset != spec.Draft) {
		spec.Prompt += prompt.UnfinishedNotice()
		if err := s.progress.savePrompt(spec.Prompt); err != nil {
			return out, err
		}
	}
	failed, err := splitCommandError(s.workspace.Prepare(ctx, content, s))
	if err != nil {
		return out, err
	}
	// On a commit other than the base, the call may be intended to fix the failing setup.
	if failed != nil && content.Commit == spec.Base && content.Tree == "" && !spec.IsBaseFix {
		out.Outage = &agent.Outage{Kind: OutageSetup, Detail: s.localRunner.Redact.formatTail(failed.Log, 300)}
		return out, nil
	}
	if spec.Role.IsReadOnly() {
		return out, s.runAgent(ctx, spec, &out)
	}
	if err := s.workspace.SetOwner(spec.ID, content.Commit); err != nil {
		return out, err
	}
	if err := s.runAgent(ctx, spec, &out); err != nil {
		return out, err
	}
	if err := s.progress.saveResult(out, false); err != nil {
		return out, err
	}
	submodules, err := s.captureChangeset(context.WithoutCancel(ctx), content.Commit, &out)
	switch {
	case IsMachineFault(err):
		return out, err
	case err != nil:
		out.Failure, out.Outage, out.Interrupted = "cannot store the agent's files: "+err.Error(), nil, false
		return out, nil
	case len(submodules) > 0 && out.Result.Status != "":
		out.Failure = fmt.Sprintf("the agent changed files in the submodule %s, which a pull request in this repository cannot contain", strings.Join(submodules, ", "))
	}
	return out, s.applyFormatter(ctx, spec, &out, true)
}

// captureChangeset stores the workspace's files in out as a changeset on parentCommit, and lists the submodules with
// changes.
func (s *session) captureChangeset(ctx context.Context, parentCommit string, out *Outcome) (changedSubmodules []string, err error) {
	snapshot, err := s.workspace.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	before, err := s.localRunner.Mirror.ResolveTree(ctx, parentCommit)
	if err != nil {
		return nil, err
	}
	for _, file := range snapshot.Omitted {
		s.LogLine("[not committed: " + file.String() + "]")
	}
	if out.Changeset, out.Omitted = (job.Changeset{}), job.MergeOmitted(snapshot.Omitted); snapshot.Tree != before {
		out.Changeset = job.Changeset{Tree: snapshot.Tree, ParentCommit: parentCommit}
	}
	return snapshot.ChangedSubmodules, nil
}
