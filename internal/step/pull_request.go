package step

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/observe"
	"github.com/drover/drover/internal/render"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/tracker"
)

// writePullRequest creates or updates the job's pull request.
func (e *Executor) writePullRequest(ctx context.Context, req Request) (job.Result, error) {
	record := req.Record
	template, err := e.loadTemplate(ctx, record.TrustedCommit())
	if err != nil {
		return nil, err
	}
	links := render.FormatIssueLinks(record)
	first, last := render.StartMarker(), render.EndMarker()
	opening := first
	if record.IsReadyForReview() {
		opening = sanitize.JoinLines(first, render.NewReadyMarker())
	}
	// The links come first, so that an unclosed code fence in an agent's text cannot enclose them.
	formatBody := func(liveBody string) sanitize.Text {
		before, after := sanitize.SplitAroundMarkers(liveBody, first, last)
		limit := e.computeBodyLimit(sanitize.JoinParagraphs(before, opening, links, last, after))
		return sanitize.JoinParagraphs(before, opening, links, e.Renderer.FormatPullRequestBody(record, template, liveBody, limit), last, after)
	}
	text := forge.PullRequestContent{Title: e.Redactor.Filter().SanitizeTitle(record.ProposedTitle()), Body: formatBody(""), Draft: !record.IsReadyForReview()}
	pr, err := e.Observer.FindBranchPullRequest(ctx, record)
	existed := err == nil
	switch {
	case errors.Is(err, forge.ErrNotFound):
		if pr, err = e.Host.CreatePullRequest(ctx, record.Branch, record.TargetBranch(), text); err != nil {
			if moved, _ := e.Observer.ObserveParent(ctx, record, &observe.ReadCache{}); moved != nil && moved.Merged {
				return job.CheckParentResult{Parent: moved}, nil // the parent was merged and its branch deleted
			}
			if missing, _ := e.Observer.DiagnoseMissingBase(ctx, record); missing != nil {
				return missing, nil
			}
			return nil, fmt.Errorf("cannot open the pull request: %w\nThe job's commits are pushed. To open the pull request manually, %s", err, e.formatManualInstructions(record))
		}
	case err == nil && pr.State != board.PullRequestOpen:
		return job.PullRequestEndedResult{}, nil
	case err == nil:
		activity := e.Observer.BuildPullRequestActivity(record, pr)
		if e.isTakenOver(req, activity) || e.isEditedBeforeWrite(req, activity) {
			return job.TakeoverResult{PullRequest: *observe.NewPullRequestObservation(pr), Activity: activity}, nil
		}
		if activity.CustomTitle != "" {
			text.Title = e.Redactor.Filter().SanitizeTitle(pr.Title)
		}
		text.Body = formatBody(pr.Body)
		pr, err = e.updatePullRequest(ctx, req, pr, text)
	}
	if err == nil && !closesAllIssues(pr.Body, record.IssuesToClose()) {
		text.Body = sanitize.JoinParagraphs(links, e.Redactor.Filter().SanitizeBodyWithLimit(pr.Body, e.computeBodyLimit(links)))
		pr, err = e.Host.EditPullRequest(ctx, pr.Number, text)
	}
	if err != nil {
		return nil, err
	}
	routing, err := e.routePullRequest(ctx, record, pr)
	if err != nil {
		return nil, err
	}
	kind := "pull request"
	if text.Draft {
		kind = "draft pull request"
	}
	e.Events.Verbose(event.PullRequestWritten, record.Issue, "{type} {pull_request_url}", kind, pr.URL)
	return job.WritePullRequestResult{Existed: existed, PullRequest: job.PullRequest{
		Number: pr.Number, URL: pr.URL, Base: pr.Base, Draft: !record.IsReadyForReview(), DescriptionKey: record.DescriptionKey(),
		Title: record.ProposedTitle(), DescriptionDigest: observe.HashText(render.ExtractSummary(pr.Body)), Routing: routing,
	}}, nil
}

// updatePullRequest writes text to an open pull request that is not taken over, after correcting its base and its labels.
func (e *Executor) updatePullRequest(ctx context.Context, req Request, pr forge.PullRequest, text forge.PullRequestContent) (forge.PullRequest, error) {
	if formerParent := req.Record.FormerParent; formerParent != nil && pr.Base == formerParent.Branch || pr.Base == req.Record.FormerBase && req.Record.Parent == nil {
		if err := e.Host.RetargetPullRequest(ctx, pr.Number, req.Record.Base); err != nil {
			return pr, err
		}
	}
	if tracker.ContainsLabel(pr.Labels, board.ReadyForHuman) { // the pull request is being handed back
		if err := e.Host.UpdatePullRequestLabels(ctx, pr.Number, nil, []string{board.ReadyForHuman}); err != nil {
			return pr, err
		}
	}
	return e.Host.EditPullRequest(ctx, pr.Number, text)
}

// isTakenOver checks for a takeover, using the pull request's state before the running WritePullRequest step.
func (e *Executor) isTakenOver(req Request, activity job.PullRequestActivity) bool {
	before := job.PullRequest{Draft: true} // default for a pull request that is not in the record
	if req.Record.PullRequest != nil {
		before = *req.Record.PullRequest
		before.UnconfirmedWrites--
	}
	// On a retry, the first attempt may have converted the pull request to a draft.
	if wasDraft, _ := e.readBeforeWrite(preWriteKey{revision: req.Record.Revision, fact: factDraft}, func() (bool, error) { return activity.Draft, nil }); !wasDraft && !req.Record.IsReadyForReview() {
		before.Draft = true
	}
	return before.IsTakenOver(activity)
}

// isEditedBeforeWrite reports whether a user edited the description before the running step's first attempt to write it.
func (e *Executor) isEditedBeforeWrite(req Request, activity job.PullRequestActivity) bool {
	edited, _ := e.readBeforeWrite(preWriteKey{revision: req.Record.Revision, fact: factEditedDescription}, func() (bool, error) {
		return req.Record.HasEditedDescription(activity) && req.Record.PullRequest.UnconfirmedWrites == 1, nil
	})
	return edited
}

// computeBodyLimit returns the forge's pull request body limit minus the length of otherText, or 0 if the forge has no
// such limit.
func (e *Executor) computeBodyLimit(otherText sanitize.Text) int {
	if limit := e.Host.Info().MaxPullRequestBodyLength; limit > 0 {
		return max(limit-otherText.UTF16Length()-len("\n\n"), 1)
	}
	return 0
}

// closesAllIssues reports whether body, as stored by the forge, has a closing reference for each of issues.
func closesAllIssues(body string, issues []issue.Key) bool {
	closes := forge.ParseMentions(body)
	return !slices.ContainsFunc(issues, func(key issue.Key) bool { return !closes[key] })
}

func (e *Executor) formatManualInstructions(r *job.Record) string {
	instructions := fmt.Sprintf("propose the branch %s for %s", r.Branch, r.TargetBranch())
	info := e.Host.Info()
	if info.NewPullRequestURL != "" {
		instructions += " at " + strings.NewReplacer("{head}", url.QueryEscape(r.Branch), "{base}", url.QueryEscape(r.TargetBranch())).Replace(info.NewPullRequestURL)
	} else if info.URL != "" {
		instructions += fmt.Sprintf(" at %s/compare/%s...%s", info.URL, r.TargetBranch(), r.Branch)
	}
	return instructions
}
