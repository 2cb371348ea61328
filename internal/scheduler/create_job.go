package scheduler

import (
	"context"
	"slices"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/jobrepo"
	"github.com/drover/drover/internal/promptcontext"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/textutil"
)

// CreateRecord builds the record of a new job, and returns the issues whose text may be passed to its agents.
func (s *Scheduler) CreateRecord(ctx context.Context, view *snapshot.Snapshot, policy job.Policy, keys ...issue.Key) (*job.Record, []board.Issue, error) {
	start, err := view.GetBaseTip()
	if err == nil {
		err = promptcontext.ValidateRules(ctx, s.Git, start)
	}
	if err == nil { // otherwise the first commit would fail, after the implementer's call
		_, err = s.Messages.ListTrailers(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	// Move an epic to the front of numbers, because the first issue identifies the job.
	if i := slices.IndexFunc(keys, func(n issue.Key) bool { return len(view.Board.ListChildren(n)) > 0 }); i > 0 {
		keys = slices.Concat(keys[i:i+1], keys[:i], keys[i+1:])
	}
	params := job.CreateParams{Base: view.Base, BaseIsExplicit: s.Loader.BaseResolver.IsExplicit(), BaseCommit: start, PartOf: view.Board.FindPlanOfPart(keys[0])}
	if top := view.Board.NewGroup(keys...).FindStackParent(); top != "" && policy.Stack {
		parent := view.Claims.ByIssue[top].Record
		if params.Parent, err = s.Observer.DescribeParent(ctx, parent); err != nil {
			return nil, nil, err
		}
		params.Base, params.BaseIsExplicit, params.BaseCommit = parent.Base, parent.BaseIsExplicit, parent.RemoteHead
	}
	var validated []board.Issue
	var previousRecords []*job.Record
	for _, part := range view.Board.NewGroup(keys...).ListMembers() {
		key := part.Issue.Key
		if part.ExclusionReason != "" {
			if part.IsTask {
				params.Tasks = append(params.Tasks, job.Task{Issue: key, State: job.TaskSkipped, Reason: part.ExclusionReason})
			}
			continue
		}
		title := s.Redactor.RedactTitle(part.Issue.Title)
		if part.IsTask {
			params.Tasks = append(params.Tasks, job.Task{Issue: key, Title: title, DependsOn: part.Dependencies, EpicIssue: part.Epic, OverriddenLabel: s.Labels.FindUserHoldLabel(part.Issue), Analysis: job.Analysis{Profile: buildProfile(part.Issue)}})
		} else if len(validated) == 0 {
			params.Epic = &job.Epic{SubIssues: view.Board.ListChildren(key), Analysis: job.Analysis{Profile: buildProfile(part.Issue)}}
		}
		for _, pr := range part.Issue.ListClosingPullRequests() {
			params.CompetingPullRequests = append(params.CompetingPullRequests, pr.Number)
		}
		member := job.ClaimedIssue{Issue: key}
		if part.Issue.HasLabel(s.Labels.Ready) {
			member.PreviousStatus, member.LabeledAt = job.StatusReady, s.Labels.ReadyLabelTime(part.Issue)
		}
		if c, ok := view.Claims.ByIssue[key]; ok {
			previousRecords = append(previousRecords, c.Record)
			member.NonBlockers = c.Record.FindClaimedIssue(key).ListReportedBlockers()
		}
		if len(validated) == 0 {
			params.Title, params.IsBaseFix = title, part.Issue.HasLabel(board.BaseFixLabel)
		}
		params.ClaimedIssues, validated = append(params.ClaimedIssues, member), append(validated, part.Issue)
	}
	params.CompetingPullRequests = slices.Compact(slices.Sorted(slices.Values(params.CompetingPullRequests)))
	params.ClaimedIssues[0].NonBlockers = board.SortRefs(append(params.ClaimedIssues[0].NonBlockers, view.Board.NewGroup(keys...).ListNonBlockers()...))
	record := job.New(params, previousRecords, time.Now())
	if slices.ContainsFunc(record.Issues(), view.Board.IsRestarted) {
		record.ResetAttempts(s.Loader.BranchPattern.CountAttempts(validated[0], view.Claims.Branches))
	}
	record.LimitUSD = policy.LimitUSD
	record.Branch = s.Loader.BranchPattern.GenerateName(record, func(branch string) bool {
		// Reusing a deleted branch's name would match its old pull request.
		hadPullRequest := slices.ContainsFunc(validated[0].PullRequests, func(pr board.LinkedPullRequest) bool { return pr.Head == branch })
		return hadPullRequest || job.IsBranchNameTaken(branch, view.Claims.Branches) || branch == view.Base
	})
	if len(keys) > 1 {
		record.Title += " (and " + textutil.FormatCount(len(keys)-1, "more issue") + ")"
	}
	return record, validated, jobrepo.CheckRefs(view.Claims, record.Branch)
}

// buildProfile classifies an issue from its labels and visible text.
func buildProfile(listed board.Issue) job.Profile {
	return job.NewProfile(listed, render.ExtractVisibleText(listed.Title)+"\n\n"+render.ExtractVisibleText(listed.Body))
}
