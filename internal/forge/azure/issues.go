package azure

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/tracker"
)

// convertWorkItem converts item to a shallow issue, without history and pull requests.
func (f *Forge) convertWorkItem(item workItem, p process) board.Issue {
	issueItem := board.Issue{
		Key: issue.FromNumber(item.ID), Title: item.Fields.Title, Body: item.body(), URL: fmt.Sprint(f.projectURL(), "/_workitems/edit/", item.ID),
		Labels: splitTags(item.Fields.Tags), Author: f.resolveLogin(item.Fields.CreatedBy), Children: issue.FromNumbers(item.listRelatedIDs(relChild)), Shallow: true,
		Revision:    strconv.Itoa(item.Rev), // a comment is a revision too
		Attachments: f.listAttachments(item),
	}
	if assignee := f.resolveLogin(item.Fields.AssignedTo); assignee != "" {
		issueItem.Assignees = []string{assignee}
	}
	issueItem.State, _ = p.lookupState(item.Fields)
	for _, parent := range item.listRelatedIDs(relParent) {
		issueItem.Parent = issue.FromNumber(parent)
	}
	for _, blocker := range item.listRelatedIDs(relPredecessor) {
		issueItem.BlockedBy = append(issueItem.BlockedBy, board.Ref{Key: issue.FromNumber(blocker)})
	}
	return issueItem
}

// ListOpenIssues implements tracker.IssueReader.
func (f *Forge) ListOpenIssues(ctx context.Context) ([]board.Issue, error) {
	p, err := f.getProcess(ctx, f.project)
	if err != nil {
		return nil, err
	}
	items, err := f.searchWorkItems(ctx, "[System.State] NOT IN ("+joinQuoted(p.listTerminalStates(), ", ")+")")
	if err != nil {
		return nil, err
	}
	if p, err = f.getProcess(ctx, f.project, items...); err != nil {
		return nil, err
	}
	items = slices.DeleteFunc(items, func(item workItem) bool { state, _ := p.lookupState(item.Fields); return state != board.Open })

	var histories map[int][]board.IssueEvent
	var pullRequests map[int][]board.LinkedPullRequest
	var reads errgroup.Group
	reads.Go(func() (err error) { histories, err = f.readHistoriesFromFeeds(ctx, items, p); return err })
	reads.Go(func() (err error) { pullRequests, err = f.matchActivePullRequests(ctx, items); return err })
	if err := reads.Wait(); err != nil {
		return nil, err
	}
	issues := make([]board.Issue, len(items))
	for i, item := range items {
		issues[i] = f.convertWorkItem(item, p)
		history, hasHistory := histories[item.ID]
		if linked, hasPullRequests := pullRequests[item.ID]; hasHistory && hasPullRequests {
			issues[i].History, issues[i].PullRequests, issues[i].Shallow = history, linked, false
		}
	}
	return issues, nil
}

// GetIssue implements tracker.IssueReader.
func (f *Forge) GetIssue(ctx context.Context, key issue.Key) (board.Issue, error) {
	item, err := f.readWorkItem(ctx, key.Number())
	if err != nil {
		return board.Issue{}, err
	}
	p, err := f.getProcess(ctx, f.project, item)
	if err != nil {
		return board.Issue{}, err
	}
	issue := f.convertWorkItem(item, p)
	issue.Shallow = false
	// Read the history after the text, so that the history includes every edit that the text reflects.
	var reads errgroup.Group
	reads.Go(func() (err error) { issue.History, err = f.readHistory(ctx, item, p); return err })
	reads.Go(func() (err error) { issue.PullRequests, err = f.readLinkedPullRequests(ctx, item); return err })
	if err := reads.Wait(); err != nil {
		return board.Issue{}, err
	}
	return issue, nil
}

// ListClosedIssues implements tracker.IssueReader.
func (f *Forge) ListClosedIssues(ctx context.Context, labels []string) ([]board.Issue, error) {
	if len(labels) == 0 {
		return nil, nil
	}
	const has = "[System.Tags] CONTAINS "
	items, err := f.searchWorkItems(ctx, "("+has+joinQuoted(labels, " OR "+has)+")")
	if err != nil || len(items) == 0 {
		return nil, err
	}
	p, err := f.getProcess(ctx, f.project, items...)
	if err != nil {
		return nil, err
	}
	var issues []board.Issue
	for _, item := range items {
		if issue := f.convertWorkItem(item, p); issue.State != board.Open && slices.ContainsFunc(labels, issue.HasLabel) {
			issues = append(issues, issue)
		}
	}
	return issues, nil
}

// GetIssueStates implements tracker.IssueReader. A number always identifies a work item, in any project of the organization.
func (f *Forge) GetIssueStates(ctx context.Context, refs []board.Ref) (map[board.Ref]board.State, error) {
	states, _, err := f.readStates(ctx, refs)
	return states, err
}

// readStates is States, and returns the work items too.
func (f *Forge) readStates(ctx context.Context, refs []board.Ref) (map[board.Ref]board.State, []workItem, error) {
	refs = slices.DeleteFunc(slices.Clone(refs), func(ref board.Ref) bool { return !f.isInOrganization(ref.Repo) })
	var ids []int
	for _, ref := range refs {
		ids = append(ids, ref.Key.Number())
	}
	items, err := f.readWorkItems(ctx, ids)
	if err != nil {
		return nil, nil, err
	}
	byProject := map[string][]workItem{}
	for _, item := range items {
		byProject[item.Fields.Project] = append(byProject[item.Fields.Project], item)
	}
	byID := map[int]board.State{}
	for project, items := range byProject {
		p, err := f.getProcess(ctx, project, items...)
		if err != nil {
			return nil, nil, err
		}
		for _, item := range items {
			byID[item.ID], _ = p.lookupState(item.Fields)
		}
	}
	states := map[board.Ref]board.State{}
	for _, ref := range refs {
		if state, found := byID[ref.Key.Number()]; found {
			states[ref] = state
		}
	}
	return states, items, nil
}

// isInOrganization reports whether repo is empty, this repository, or a scheme-less URL in this organization.
func (f *Forge) isInOrganization(repo string) bool {
	_, organization, _ := strings.Cut(f.url, "://")
	organization, _ = url.PathUnescape(organization) // New has parsed it
	return tracker.ContainsLabel([]string{"", f.project + "/" + f.name}, repo) || strings.HasPrefix(strings.ToLower(repo), strings.ToLower(organization)+"/")
}
