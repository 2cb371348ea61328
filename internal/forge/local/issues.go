package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/board/linkparser"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/tracker"
)

func readIssue(f file) (board.Issue, error) {
	issue, _, err := loadFile(f, decodeIssue)
	return issue, err
}

func decodeIssue(f file, doc *document) (board.Issue, error) {
	k := keyReader{doc: doc}
	item := board.Issue{
		Key:       issue.FromNumber(f.number),
		Title:     cmp.Or(k.readString("title"), strings.TrimSuffix(filepath.Base(f.path), filepath.Ext(f.path))),
		Body:      doc.body(),
		URL:       f.url(),
		State:     readEnum(&k, "state", board.Open, board.Closed, board.NotPlanned),
		Labels:    k.readLabels(),
		Author:    defaultAuthor,
		Assignees: k.readAssignees(),
		Parent:    issue.FromNumber(k.readParent()),
		BlockedBy: k.readRefs("blocked_by", "a list of issue numbers, such as [3, 4]"),
	}
	return item, f.wrapError(k.err)
}

// linkIssues sets the children and the linked pull requests of each of issues.
func linkIssues(issues []board.Issue, pullRequests []pullRequestWithMentions) {
	children := map[int][]int{}
	for _, issue := range issues {
		parent := issue.Parent
		if parent == "" && issue.State != board.Open { // package board parses only open bodies, and would treat a finished epic as a plain issue
			parent = linkparser.Parse(issue.Body, linkparser.RepositoryContext{}).Parent
		}
		if parent != "" {
			children[parent.Number()] = append(children[parent.Number()], issue.Key.Number())
		}
	}
	linked := map[int][]board.LinkedPullRequest{}
	for _, pr := range pullRequests {
		for key, closes := range pr.mentions {
			linked[key.Number()] = append(linked[key.Number()], board.LinkedPullRequest{Number: pr.pullRequest.Number, State: pr.pullRequest.State, Head: pr.pullRequest.Head, Closes: closes})
		}
	}
	for i := range issues {
		item := &issues[i]
		item.Children, item.PullRequests = issue.FromNumbers(slices.Compact(children[item.Key.Number()])), linked[item.Key.Number()]
	}
}

// listIssues returns the issues for which keep returns true.
func (f *Forge) listIssues(ctx context.Context, keep func(board.Issue) bool) ([]board.Issue, error) {
	issues, err := readAllStrict(ctx, f.issuesDir, readIssue)
	if err != nil {
		return nil, err
	}
	pullRequests, err := readAllStrict(ctx, f.pullRequestsDir, readMentions)
	if err != nil {
		return nil, err
	}
	linkIssues(issues, pullRequests)
	return slices.DeleteFunc(issues, func(issue board.Issue) bool { return !keep(issue) }), nil
}

// ListOpenIssues implements tracker.IssueReader.
func (f *Forge) ListOpenIssues(ctx context.Context) ([]board.Issue, error) {
	return f.listIssues(ctx, func(issue board.Issue) bool { return issue.State == board.Open })
}

// ListClosedIssues implements tracker.IssueReader.
func (f *Forge) ListClosedIssues(ctx context.Context, labels []string) ([]board.Issue, error) {
	return f.listIssues(ctx, func(issue board.Issue) bool {
		return issue.State != board.Open && slices.ContainsFunc(labels, issue.HasLabel)
	})
}

// GetIssue implements tracker.IssueReader. It ignores other malformed files, except a pull request that mentions this
// issue. A malformed sub-issue is included in Children if its parent key is readable.
func (f *Forge) GetIssue(ctx context.Context, key issue.Key) (board.Issue, error) {
	issues, fileErrs, err := readAll(ctx, f.issuesDir, readIssue)
	if err != nil {
		return board.Issue{}, err
	}
	i := slices.IndexFunc(issues, func(issue board.Issue) bool { return issue.Key == key })
	if i < 0 {
		return board.Issue{}, newNotFoundError(f.issuesDir, key.Number())
	}
	if fileErrs[i] != nil {
		return board.Issue{}, fileErrs[i]
	}
	pullRequests, fileErrs, err := readAll(ctx, f.pullRequestsDir, readMentions)
	if err != nil {
		return board.Issue{}, err
	}
	for j, pr := range pullRequests {
		if _, mentioned := pr.mentions[key]; mentioned && fileErrs[j] != nil {
			return board.Issue{}, fileErrs[j]
		}
	}
	linkIssues(issues, pullRequests)
	return issues[i], nil
}

// GetIssueStates implements tracker.IssueReader. Refs to other repositories are omitted. If an issue and a pull request
// have the same number, the issue takes precedence.
func (f *Forge) GetIssueStates(_ context.Context, refs []board.Ref) (map[board.Ref]board.State, error) {
	issues, err := listNumberedFiles(f.issuesDir)
	if err != nil {
		return nil, err
	}
	pullRequests, err := listNumberedFiles(f.pullRequestsDir)
	if err != nil {
		return nil, err
	}
	states := map[board.Ref]board.State{}
	for _, ref := range refs {
		if ref.Repo != "" {
			continue
		}
		state, err := readState(ref.Key.Number(), issues, pullRequests)
		if err == nil {
			states[ref] = state
		} else if !errors.Is(err, forge.ErrNotFound) {
			return nil, err
		}
	}
	return states, nil
}

func readState(number int, issues, pullRequests fileList) (board.State, error) {
	found, err := issues.findByNumber(number)
	if err == nil {
		issue, err := readIssue(found)
		return issue.State, err
	}
	if errors.Is(err, forge.ErrNotFound) {
		found, err = pullRequests.findByNumber(number)
	}
	if err != nil {
		return "", err
	}
	pr, err := readPullRequest(found)
	return forge.ToIssueState(pr.State), err
}

// CreateIssue implements forge.IssueCreator.
func (f *Forge) CreateIssue(ctx context.Context, title, body sanitize.Text, labels []string) (key issue.Key, err error) {
	labels, _ = tracker.DiffLabels(nil, labels, nil)
	err = f.withLock(ctx, func() error {
		created, err := f.allocateFile(f.issuesDir)
		if err != nil {
			return err
		}
		key = issue.FromNumber(created.number)
		return created.write(fmt.Sprintf("---\ntitle: %s\nlabels: %s\nstate: open\n---\n\n%s\n", quoteScalar(title.String()), quoteList(labels), body))
	})
	return key, err
}

// UpdateIssueLabels implements tracker.IssueWriter.
func (f *Forge) UpdateIssueLabels(ctx context.Context, key issue.Key, add, remove []string) error {
	_, err := editFile(ctx, f, f.issuesDir, key.Number(), decodeIssue, func(issue board.Issue, doc *document) error {
		return applyLabelChanges(doc, issue.Labels, add, remove)
	})
	return err
}

// CloseIssue implements tracker.IssueWriter.
func (f *Forge) CloseIssue(ctx context.Context, key issue.Key) error {
	return f.closeWithState(ctx, key.Number(), board.Closed)
}

// CloseIssueAsNotPlanned implements tracker.IssueWriter.
func (f *Forge) CloseIssueAsNotPlanned(ctx context.Context, key issue.Key) error {
	return f.closeWithState(ctx, key.Number(), board.NotPlanned)
}

func (f *Forge) closeWithState(ctx context.Context, number int, state board.State) error {
	_, err := editFile(ctx, f, f.issuesDir, number, decodeIssue, func(issue board.Issue, doc *document) error {
		if issue.State != board.Open {
			return nil
		}
		return doc.setValue("state", string(state))
	})
	return err
}

// EditIssue implements tracker.IssueWriter.
func (f *Forge) EditIssue(ctx context.Context, key issue.Key, body sanitize.Text) error {
	_, err := editFile(ctx, f, f.issuesDir, key.Number(), decodeIssue, func(_ board.Issue, doc *document) error {
		doc.setBody(body.String())
		return nil
	})
	return err
}
