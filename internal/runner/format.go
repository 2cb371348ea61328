package runner

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/sandbox"
	"github.com/drover/drover/internal/textutil"
	"github.com/drover/drover/internal/workspace"
)

// applyFormatter formats the changeset of a successful call. isPrepared is false if the workspace is as a killed process left it.
// An interruption leaves the changeset unformatted, so that the call's result is not lost.
func (s *session) applyFormatter(ctx context.Context, spec Spec, out *Outcome, isPrepared bool) (err error) {
	// In a merge, the formatter's changes to the other side would count as reverting that side.
	if s.localRunner.Format == "" || out.Changeset.Tree == "" || out.Result.Status == "" || out.Failure != "" || spec.ResolvesConflicts {
		return nil
	}
	if err := s.progress.saveResult(*out, true); err != nil {
		return err
	}
	content := workspace.Content{Commit: out.Changeset.ParentCommit, Tree: out.Changeset.Tree, TrustedCommit: spec.Base, Refs: spec.Refs, Job: spec.Job}
	if isPrepared {
		err = s.workspace.AdoptSnapshot(ctx, content)
	} else {
		_, err = splitCommandError(s.workspace.Prepare(ctx, content, s))
	}
	if err == nil {
		out.Changeset, err = s.formatChangeset(ctx, spec, out.Changeset)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// formatChangeset runs workspace.format in the workspace, which holds changeset, and returns the formatted changeset. If
// the command fails, it returns changeset, and leaves the verdict to the checks and the linter.
func (s *session) formatChangeset(ctx context.Context, spec Spec, changeset job.Changeset) (job.Changeset, error) {
	tree, err := s.runFormatter(ctx)
	if tree == "" && err == nil {
		s.localRunner.Events.Warn(event.CallWarning, spec.Job, "workspace.format failed, so the changes of the {role} are not formatted; `drover logs` has its output", spec.Role)
	}
	if tree == "" || tree == changeset.Tree || err != nil {
		return changeset, err
	}
	if tree, err = s.revertBaseDrift(ctx, spec, changeset, tree); err != nil {
		return changeset, err
	}
	parentTree, err := s.localRunner.Mirror.ResolveTree(ctx, changeset.ParentCommit)
	if err != nil {
		return changeset, err
	}
	if tree == parentTree {
		s.LogLine("[workspace.format reverted all changes]")
		return job.Changeset{}, nil
	}
	return job.Changeset{Tree: tree, ParentCommit: changeset.ParentCommit}, nil
}

// runFormatter returns the workspace's tree after workspace.format, or "" if the command fails.
func (s *session) runFormatter(ctx context.Context) (tree string, err error) {
	failed, err := splitCommandError(s.runSequence(ctx, sandbox.Command{}, s.localRunner.Format))
	if failed != nil {
		s.LogLine("[workspace.format failed, so its changes are discarded]")
	}
	if failed != nil || err != nil {
		return "", err
	}
	snapshot, err := s.workspace.Snapshot(ctx)
	return snapshot.Tree, err
}

// revertBaseDrift returns formatted without the changes that the formatter also makes to the base, in files that the agent
// has not changed. The other changes to such files are the output of a generator.
func (s *session) revertBaseDrift(ctx context.Context, spec Spec, changeset job.Changeset, formatted string) (string, error) {
	mirror := s.localRunner.Mirror
	agentPaths, err := git.ListChangedPaths(ctx, mirror, changeset.ParentCommit, changeset.Tree)
	if err != nil {
		return "", err
	}
	changes, err := listFileChanges(ctx, mirror, changeset.Tree, formatted)
	maps.DeleteFunc(changes, func(path string, _ fileChange) bool { return slices.Contains(agentPaths, path) })
	if len(changes) == 0 || err != nil {
		return formatted, err
	}
	drift, err := s.localRunner.baseDrift.Get(spec.Base, func() (map[string]fileChange, error) { return s.measureBaseDrift(ctx, spec) })
	if err != nil {
		return "", err
	}
	var reverted []git.Entry
	for path, change := range changes {
		// A file that the formatter creates on the base, such as a cache, has other content in each run.
		if onBase, drifts := drift[path]; drifts && (onBase.after == change.after || onBase.before.ID == "" && change.before.ID == "") {
			reverted = append(reverted, cmp.Or(change.before, git.Entry{Mode: "0", ID: change.after.ID, Path: path}))
		}
	}
	if len(reverted) == 0 {
		return formatted, nil
	}
	s.LogLine(fmt.Sprintf("[not committed: the changes to %s that workspace.format also makes on the base]", textutil.FormatCount(len(reverted), "other file")))
	return mirror.EditTree(ctx, formatted, reverted)
}

// measureBaseDrift returns the changes that the formatter makes to the base, in another workspace.
func (s *session) measureBaseDrift(ctx context.Context, spec Spec) (map[string]fileChange, error) {
	base, err := s.localRunner.openSession(workspace.Edit, "", spec.Base, Progress{})
	if err != nil {
		return nil, err
	}
	defer base.workspace.Release()
	if _, err := splitCommandError(base.workspace.Prepare(ctx, workspace.Content{Commit: spec.Base, TrustedCommit: spec.Base, Refs: spec.Refs, Job: spec.Job}, base)); err != nil {
		return nil, err
	}
	tree, err := base.runFormatter(ctx)
	if tree == "" || err != nil {
		return nil, err
	}
	return listFileChanges(ctx, s.localRunner.Mirror, spec.Base, tree)
}

// fileChange holds two versions of a path. The zero Entry is an absent file.
type fileChange struct{ before, after git.Entry }

// listFileChanges returns the changes between two trees by path. A rename is a deletion and an addition.
func listFileChanges(ctx context.Context, mirror *git.Mirror, from, to string) (map[string]fileChange, error) {
	deltas, err := mirror.ListDeltas(ctx, from, to)
	changes := map[string]fileChange{}
	for _, d := range deltas {
		if d.Old.ID != "" {
			changes[d.Old.Path] = fileChange{d.Old, changes[d.Old.Path].after}
		}
		if d.New.ID != "" {
			changes[d.New.Path] = fileChange{changes[d.New.Path].before, d.New}
		}
	}
	return changes, err
}
