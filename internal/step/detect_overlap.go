package step

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/textutil"
)

const (
	// maxComparedBranches is the maximum number of pull request branches to diff, newest first.
	maxComparedBranches = 50
	// maxReportedOverlaps limits the overlaps listed in a pull request, and the files listed per overlap.
	maxReportedOverlaps = 5
)

// detectOverlap reports other jobs and pull requests that change the same files. The result is informational, so a
// read error is reported in the result and does not fail the job.
func (e *Executor) detectOverlap(ctx context.Context, req Request) (job.Result, error) {
	overlaps, err := e.listOverlaps(ctx, req.Record)
	if err != nil && ctx.Err() == nil {
		return job.OverlapResult{Overlaps: []string{"other work could not be read, so overlaps are unknown"}}, nil
	}
	overlaps = overlaps[:min(len(overlaps), maxReportedOverlaps)]
	for _, overlap := range overlaps {
		if !slices.Contains(req.Record.Collisions.Overlaps, overlap) {
			e.Events.Info(event.OverlapFound, req.Record.Issue, "{overlap}", overlap)
		}
	}
	return job.OverlapResult{Overlaps: overlaps}, err
}

func (e *Executor) listOverlaps(ctx context.Context, r *job.Record) ([]string, error) {
	var pullRequests []forge.PullRequestSummary
	var others jobrepo.ConcurrentWork
	ownPaths := r.ExpectedFiles()
	var reads errgroup.Group
	reads.Go(func() (err error) { pullRequests, err = e.Host.ListOpenPullRequests(ctx); return err })
	reads.Go(func() (err error) { others, err = e.Jobs.FetchConcurrentWork(ctx); return err })
	if r.Head != r.BaseCommit {
		reads.Go(func() (err error) { ownPaths, err = git.ListChangedPaths(ctx, e.Git, r.BaseCommit, r.Head); return err })
	}
	if err := reads.Wait(); err != nil {
		return nil, err
	}

	var notes []string
	addNote := func(owner string, otherPaths []string) {
		shared := slices.Compact(slices.Sorted(slices.Values(job.FindOverlap(ownPaths, otherPaths))))
		if len(shared) > 0 {
			notes = append(notes, e.Redactor.Redact(owner+" also changes "+textutil.FormatCodeSpans(shared[:min(len(shared), maxReportedOverlaps)])))
		}
	}
	slices.SortFunc(pullRequests, func(a, b forge.PullRequestSummary) int { return b.Number - a.Number })
	seen := map[string]bool{r.Branch: true}
	// Skip the job's ancestors in the stack, which are expected to change the same files.
	for ancestor := r.Parent; ancestor != nil && !seen[ancestor.Branch]; {
		seen[ancestor.Branch] = true
		i := slices.IndexFunc(others.Jobs, func(j *job.Record) bool { return j.Issue == ancestor.Issue })
		ancestor = nil
		if i >= 0 {
			ancestor = others.Jobs[i].Parent
		}
	}
	for i, pr := range pullRequests {
		if pr.Head != "" && seen[pr.Head] {
			continue
		}
		if len(pr.Files) == 0 && i < maxComparedBranches {
			var err error
			if pr.Files, err = e.listBranchPaths(ctx, others.Branches, r.Base, pr.Head); err != nil {
				return nil, err
			}
		}
		seen[pr.Head] = true
		addNote("the pull request "+e.Host.Info().PullRequestPrefix.FormatRef(pr.Number), pr.Files)
	}
	for _, other := range others.Jobs {
		if !seen[other.Branch] && other.Outcome == nil {
			pushed, err := e.listBranchPaths(ctx, others.Branches, r.Base, other.Branch)
			if err != nil {
				return nil, err
			}
			addNote(fmt.Sprintf("the job for #%s", other.Issue), append(pushed, other.ExpectedFiles()...))
		}
	}
	return notes, nil
}

// listBranchPaths returns the paths that the remote branch changes, or nil if branch or base does not exist.
func (e *Executor) listBranchPaths(ctx context.Context, tips map[string]string, base, branch string) ([]string, error) {
	if tips[branch] == "" || tips[base] == "" {
		return nil, nil
	}
	start, err := e.Git.FindMergeBase(ctx, tips[base], tips[branch])
	if err != nil || start == "" {
		return nil, err
	}
	return git.ListChangedPaths(ctx, e.Git, start, tips[branch])
}
