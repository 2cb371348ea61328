package step

import (
	"context"
	"slices"
	"strings"

	"github.com/drover/drover/internal/commitmsg"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

// integrateChangeset commits a call's changeset on top of the current head, which may have advanced since the call
// began.
func (e *Executor) integrateChangeset(ctx context.Context, req Request) (job.Result, error) {
	record := req.Record
	changeset := record.SelectChangeset(req.Step)
	tree := changeset.Tree
	if changeset.ParentCommit != record.Head {
		merged, conflicts, err := e.Git.ReplayChange(ctx, changeset.ParentCommit, changeset.Tree, record.Head)
		if err != nil {
			return nil, err
		}
		tree = merged
		if len(conflicts) > 0 {
			e.Events.Info(event.BranchConflict, record.Issue, "#{issue} conflicts with the branch in {files}", changeset.Issue, strings.Join(conflicts, ", "))
			return job.ConflictResult{Changeset: job.Changeset{Tree: tree, ParentCommit: record.Head}, Files: conflicts}, nil
		}
	}
	style, err := e.Messages.LoadStyle(ctx, record.TrustedCommit())
	if err != nil {
		return nil, err
	}
	parents := []string{record.Head}
	if record.Repair != nil && record.Repair.MergeParent != "" {
		parents = append(parents, record.Repair.MergeParent)
	}
	committed, err := e.listCommitted(ctx, record, tree)
	if err != nil {
		return nil, err
	}
	head, err := e.Messages.CreateCommit(ctx, record.TrustedCommit(), tree, parents, commitmsg.Draft{
		Subject: changeset.Subject, DefaultType: changeset.CommitType, Reference: "#" + string(changeset.Issue), Body: changeset.Summary,
	})
	return job.IntegrateResult{Head: head, Convention: style.Rules, NoLongerOmitted: committed}, err
}

// listCommitted returns the paths in r.OmittedFiles that tree contains, because a later call has staged them.
func (e *Executor) listCommitted(ctx context.Context, r *job.Record, tree string) ([]string, error) {
	if len(r.OmittedFiles) == 0 {
		return nil, nil
	}
	changed, err := git.ListChangedPaths(ctx, e.Git, r.Head, tree)
	return slices.DeleteFunc(changed, func(path string) bool {
		return !slices.ContainsFunc(r.OmittedFiles, func(f job.OmittedFile) bool { return f.Path == path })
	}), err
}
