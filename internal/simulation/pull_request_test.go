package simulation_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/fake"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/sanitize"
)

// ciRun is the latest CI run for a commit.
type ciRun struct {
	number           int
	startsAt, endsAt time.Time
	flaky            bool
}

// listCIChecks returns the CI status of commit. The first query for a commit starts its CI run.
func (w *fixture) listCIChecks(commit string) []forge.Check {
	if !w.forgeState.hasCI || commit == "" {
		return nil
	}
	if w.forgeState.ciRuns[commit] == nil {
		w.startCI(commit, 0)
	}
	run := w.forgeState.ciRuns[commit]
	check := forge.Check{Name: "ci", State: forge.CheckSuccess, RunID: fmt.Sprint(commit, " ", run.number)}
	switch now := time.Now(); {
	case now.Before(run.startsAt):
		return nil
	case now.Before(run.endsAt):
		check.State = forge.CheckPending
	case run.flaky || w.objects.ReadFiles(commit).ContainsText(ciFailureLine):
		check.State = forge.CheckFailure
	}
	return []forge.Check{check}
}

func (w *fixture) startCI(commit string, number int) {
	run := &ciRun{number: number, startsAt: time.Now()}
	if number == 0 && !w.objects.ContainsCommit(w.remote.ResolveRef(baseRef), commit) {
		run.flaky = w.randomBool(0.15, "flaky", commit)
		if w.randomBool(0.2, "late", commit) {
			run.startsAt = run.startsAt.Add(w.randomDuration(3*w.policy.CIGrace, "delay", commit))
		}
	}
	run.endsAt = run.startsAt.Add(w.randomDuration(leaseDuration/2, "CI", commit, number))
	if w.randomBool(0.05, "slow", commit, number) {
		run.endsAt = run.endsAt.Add(w.policy.CITimeout)
	}
	w.forgeState.ciRuns[commit] = run
}

func (w *fixture) findHeadCommit(pr *fakePullRequest) string {
	return cmp.Or(pr.mergedHead, w.remote.ResolveRef("refs/heads/"+pr.Head))
}

// mergePullRequest merges pr into the base branch. It returns false and changes nothing if there are conflicts.
func (w *fixture) mergePullRequest(pr *fakePullRequest, squash bool) bool {
	base, tip := w.remote.ResolveRef(baseRef), w.findHeadCommit(pr)
	tree, conflicts := w.objects.MergeCommits(base, tip)
	if len(conflicts) > 0 {
		return false
	}
	parents := []string{base, tip}
	if squash {
		parents = parents[:1]
	}
	pr.State, pr.mergedHead = board.PullRequestMerged, tip
	for _, key := range pr.closedIssues {
		if w.forgeState.closesIssues && w.forgeState.issues[key].State == board.Open {
			w.forgeState.issues[key].State = board.Closed
		}
	}
	w.remote.SetRef(baseRef, w.objects.WriteCommit(fake.Commit{Tree: tree, Parents: parents, Message: pr.Title}))
	return true
}

func (pr *fakePullRequest) addComment(author, body string) {
	pr.reviewComments = append(pr.reviewComments, forge.ReviewComment{ID: fmt.Sprint(pr.Number, ".", len(pr.reviewComments)), Author: author, Body: body, CreatedAt: time.Now()})
}

func (f fakeForge) GetPullRequestStatuses(ctx context.Context, numbers []int) (map[int]forge.PullRequestStatus, error) {
	statuses := map[int]forge.PullRequestStatus{}
	return statuses, f.runRead(ctx, "read standings", func(s *forgeState) {
		for _, n := range numbers {
			pr, tip := s.getPullRequest(n), f.p.findHeadCommit(s.getPullRequest(n))
			statuses[n] = forge.PullRequestStatus{PullRequest: pr.PullRequest, HeadCommit: tip, Checks: f.p.listCIChecks(tip), ReviewComments: slices.Clone(pr.reviewComments)}
		}
	})
}

func (f fakeForge) ListChecks(ctx context.Context, commit string) (checks []forge.Check, err error) {
	err = f.runRead(ctx, "read checks", func(*forgeState) { checks = f.p.listCIChecks(commit) })
	return checks, err
}

func (f fakeForge) WriteCheckLog(ctx context.Context, _ forge.Check, log io.Writer) error {
	return f.runRead(ctx, "read log", func(*forgeState) { _, _ = io.WriteString(log, "FAIL: "+fakeSecrets[0]) })
}

func (f fakeForge) RerunCheck(ctx context.Context, check forge.Check) (can bool, err error) {
	err = f.runWrite(ctx, "rerun", func(s *forgeState) any {
		if commit, _, _ := strings.Cut(check.RunID, " "); s.supportsRerun {
			f.p.startCI(commit, s.ciRuns[commit].number+1)
		}
		can = s.supportsRerun
		return can
	})
	return can, err
}

func (f fakeForge) ReplyToComment(ctx context.Context, number int, to forge.ReviewComment, body sanitize.Text) error {
	return f.runWrite(ctx, "reply", func(s *forgeState) any {
		f.p.checkReply(s.getPullRequest(number), to, body.String())
		s.getPullRequest(number).addComment("drover", body.String())
		if to.Author == botLogin && !f.p.holderForBranch(s.getPullRequest(number).Head).answeredKinds[job.AskReview] {
			s.getPullRequest(number).addComment(botLogin, "And another thing.")
		}
		return to.ID
	})
}

func (f fakeForge) MergePullRequest(ctx context.Context, number int, options forge.MergeOptions) (bool, error) {
	var mergeErr error
	err := f.runWrite(ctx, fmt.Sprint("merge pull ", number), func(s *forgeState) any {
		mergeErr = f.tryMerge(s.getPullRequest(number), options)
		return mergeErr
	})
	return false, cmp.Or(err, mergeErr)
}

func (f fakeForge) tryMerge(pr *fakePullRequest, options forge.MergeOptions) error {
	p := f.p
	mergeErr := p.selectFault(0.25, p.newEffectID("protection"), []fault{"a review", "a review", "a signature"})
	switch {
	case pr.State != board.PullRequestOpen || p.findHeadCommit(pr) != options.HeadCommit:
		return forge.ErrHeadMoved
	case mergeErr != "":
		return &forge.MergeBlockedError{Code: string(mergeErr), Reason: string(mergeErr), Manual: mergeErr == "a signature"}
	case p.forgeState.requiresUpToDateBranch && !p.objects.ContainsCommit(options.HeadCommit, p.remote.ResolveRef(baseRef)):
		return forge.ErrBehind
	}
	p.holderForBranch(pr.Head).checkMerge(pr, options)
	p.holderForBranch(pr.Head).checkControls(pr)
	if pr.Draft { // a user made it one after the gate had read it, and every forge refuses to merge a draft
		return &forge.MergeBlockedError{Reason: "the pull request is a draft"}
	}
	if !p.mergePullRequest(pr, options.Method == forge.MethodSquash) {
		return forge.ErrBehind
	}
	p.lastMergeCommit = p.remote.ResolveRef(baseRef)
	return nil
}
