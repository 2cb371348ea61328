package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/commitmsg"
	"github.com/drover/drover/internal/convention"
	"github.com/drover/drover/internal/guard"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
)

// errNoLocalWork is returned if a job has no remote branch and its head is not in this machine's mirror.
var errNoLocalWork = errors.New("the job has no pushed commits, and its unpushed commits are on another machine")

// Export is a job's branch and unpushed changes, as commits in the mirror.
type Export struct {
	Checkout job.Checkout
	// BaseCommit is the base branch commit on which the branch is based.
	BaseCommit string
	// IsIncomplete is set if the record references unpushed objects that the mirror does not have.
	IsIncomplete bool
}

// HasUnpushedChanges reports whether Commit contains changes that are not on the remote.
func (e Export) HasUnpushedChanges() bool {
	return e.Checkout.Commit != cmp.Or(e.Checkout.RemoteTip, e.BaseCommit)
}

// buildExport applies the job's unpushed commits and pending changesets on top of the remote branch. It pushes nothing,
// and reuses the commits of r.Checkout if the job is unchanged.
func (s *Service) buildExport(ctx context.Context, r *job.Record, branches map[string]string) (Export, error) {
	obs := job.Observation{Tip: branches[r.Branch]}
	if err := observe.ReadBranch(ctx, s.Git, r, branches, &obs); err != nil {
		return Export{}, err
	}
	isMissing := func(id string) bool { return slices.Contains(obs.MissingObjects, id) }
	if isMissing(r.Head) && obs.Tip == "" {
		return Export{}, errNoLocalWork
	}
	all := r.ListPendingChangesets()
	changesets := slices.DeleteFunc(slices.Clone(all), func(w job.PendingChangeset) bool { return isMissing(w.Tree) || isMissing(w.ParentCommit) })
	export := Export{BaseCommit: cmp.Or(obs.BaseCommit, r.BaseCommit), IsIncomplete: len(changesets) < len(all) || isMissing(r.Head) && r.Head != r.RemoteHead}
	if isCurrent, err := s.isCheckoutCurrent(ctx, r, obs.Tip, changesets); err != nil {
		return export, err
	} else if isCurrent {
		export.Checkout = *r.Checkout
		return export, nil
	}
	export.Checkout = job.Checkout{Head: r.Head, RemoteTip: obs.Tip, Commit: obs.Tip}
	var err error
	switch {
	case isMissing(r.Head), obs.Tip != "" && (obs.Ahead || r.Head == cmp.Or(r.RemoteHead, r.BaseCommit)):
	case obs.Tip == "", obs.Tip == r.RemoteHead, obs.Behind:
		export.Checkout.Commit = r.Head
	default:
		err = s.exportDivergedHead(ctx, r, &export.Checkout)
	}
	for _, changeset := range changesets {
		if err != nil {
			break
		}
		if slices.Contains(obs.PushedChangesets, changeset.Changeset) {
			export.Checkout.Drafts = append(export.Checkout.Drafts, r.Checkout.Drafts[r.Checkout.FindDraftIndex(changeset.Changeset)])
		} else {
			err = s.exportChangeset(ctx, r, changeset, &export.Checkout)
		}
	}
	return export, err
}

func (s *Service) isCheckoutCurrent(ctx context.Context, r *job.Record, tip string, changesets []job.PendingChangeset) (bool, error) {
	c := r.Checkout
	if c == nil || c.Head != r.Head || c.RemoteTip != tip || !slices.EqualFunc(c.Drafts, changesets, func(draft job.DraftCommit, w job.PendingChangeset) bool { return draft.Changeset == w.Changeset }) {
		return false, nil
	}
	missing, err := s.Git.ListMissingObjects(ctx, append(c.ListCommits(), c.Head))
	return len(missing) == 0, err
}

// exportDivergedHead merges the job's unpushed commits with the commits that someone else has pushed.
func (s *Service) exportDivergedHead(ctx context.Context, r *job.Record, c *job.Checkout) error {
	tree, conflicts, err := s.Git.MergeCommits(ctx, r.Head, c.RemoteTip)
	if err != nil || len(conflicts) > 0 {
		c.Conflicting = append(c.Conflicting, r.Head)
		return err
	}
	c.Commit, err = s.Messages.CreateCommit(ctx, r.TrustedCommit(), tree, []string{r.Head, c.RemoteTip},
		commitmsg.Draft{Subject: fmt.Sprintf("Update %s with commits pushed to it", r.Branch), DefaultType: convention.Chore})
	return err
}

// exportChangeset commits changeset on top of c.Commit. A conflicting changeset or a merge is committed on its
// original parent instead.
func (s *Service) exportChangeset(ctx context.Context, r *job.Record, changeset job.PendingChangeset, c *job.Checkout) error {
	tree, conflicts, err := s.Git.ReplayChange(ctx, changeset.ParentCommit, changeset.Tree, c.Commit)
	if err != nil {
		return err
	}
	parents, isConflicting := []string{c.Commit}, changeset.HasConflicts || changeset.MergeParent != "" || len(conflicts) > 0
	if isConflicting {
		tree, parents = changeset.Tree, slices.DeleteFunc([]string{changeset.ParentCommit, changeset.MergeParent}, func(id string) bool { return id == "" })
	}
	commit, err := s.Messages.CreateCommit(ctx, r.TrustedCommit(), tree, parents,
		commitmsg.Draft{Subject: "Unfinished: " + changeset.Subject, DefaultType: convention.Chore, Reference: "#" + string(changeset.Issue)})
	c.Drafts = append(c.Drafts, job.DraftCommit{Changeset: changeset.Changeset, Commit: commit})
	if isConflicting {
		c.Conflicting = append(c.Conflicting, commit)
	} else {
		c.Commit = commit
	}
	return err
}

// findPushViolations scans export and returns the violations that would block a push. Pending changesets have not been
// scanned before.
func (s *Service) findPushViolations(ctx context.Context, r *job.Record, export Export) (violations []guard.Violation, err error) {
	heads := slices.Clone(export.Checkout.Conflicting)
	if export.HasUnpushedChanges() {
		heads = append(heads, export.Checkout.Commit)
	}
	for _, head := range heads {
		scanned := r.Clone()
		scanned.BaseCommit, scanned.Head, scanned.RemoteHead, scanned.UnmergedRemoteHead = export.BaseCommit, head, export.Checkout.RemoteTip, ""
		result, err := s.Scanner.Scan(ctx, scanned)
		if err != nil {
			return nil, err
		}
		for _, violation := range result.Violations {
			if violation.BlocksPush() && !slices.ContainsFunc(violations, violation.IsEquivalent) {
				violations = append(violations, violation)
			}
		}
	}
	return violations, nil
}
