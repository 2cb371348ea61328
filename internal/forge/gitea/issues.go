package gitea

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

// getAuthorLogin returns the login of poster. It returns "" for content migrated from another forge, which Gitea may
// attribute to the user who ran the migration.
func getAuthorLogin(poster *sdk.User, original string) string {
	if poster == nil || original != "" {
		return ""
	}
	return poster.UserName
}

func convertIssueState(issue *sdk.Issue) board.State {
	switch {
	case issue.PullRequest != nil:
		return forge.ToIssueState(convertPullRequestState(issue.State, issue.PullRequest.HasMerged))
	case issue.State == sdk.StateClosed:
		return board.Closed
	default:
		return board.Open
	}
}

func toShallowIssue(versioned versionedIssue) board.Issue {
	item := &versioned.Issue
	author := getAuthorLogin(item.Poster, item.OriginalAuthor)
	return board.Issue{
		Key: issue.FromNumber(int(item.Index)), Title: item.Title, Body: item.Body, URL: item.HTMLURL, State: convertIssueState(item),
		Labels: getLabelNames(item.Labels), Author: author, Shallow: true,
		Assignees: listAssignees(item), Revision: computeRevision(item), Attachments: convertAttachments(versioned.Attachments, author),
	}
}

func listAssignees(issue *sdk.Issue) (logins []string) {
	for _, user := range issue.Assignees {
		logins = append(logins, user.UserName)
	}
	return logins
}

// computeRevision hashes the text and the comment count with updated_at, whose resolution is one second.
// Editing an existing comment changes none of them.
func computeRevision(issue *sdk.Issue) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%d %d %q %q", issue.Updated.Unix(), issue.Comments, issue.Title, issue.Body))
	return hex.EncodeToString(digest[:8])
}

func (f *Forge) listIssuesByState(ctx context.Context, state sdk.StateType, labels ...string) ([]versionedIssue, error) {
	listed, resp, err := readAllPages(func(i versionedIssue) int64 { return i.ID }, func(page sdk.ListOptions) (issues []versionedIssue, resp *sdk.Response, err error) {
		options := sdk.ListIssueOption{ListOptions: page, State: state, Type: sdk.IssueTypeIssue, Labels: labels}
		resp, err = f.getJSON(ctx, f.apiPath("/issues?%s", options.QueryEncode()), &issues)
		return issues, resp, err
	})
	return listed, f.wrapRepositoryError(ctx, "listing issues", resp, err)
}

func toShallowIssues(listed []versionedIssue) []board.Issue {
	issues := make([]board.Issue, len(listed))
	for i, item := range listed {
		issues[i] = toShallowIssue(item)
	}
	return issues
}

// ListOpenIssues implements tracker.IssueReader.
func (f *Forge) ListOpenIssues(ctx context.Context) ([]board.Issue, error) {
	open, err := f.listIssuesByState(ctx, sdk.StateOpen)
	if err != nil {
		return nil, err
	}
	if f.cache.dir == "" || len(open) == 0 {
		return toShallowIssues(open), nil
	}
	fingerprint, err := f.readFingerprint(ctx)
	if err != nil {
		return nil, err
	}
	return f.cache.populateIssues(fingerprint, open), nil
}

// ListClosedIssues implements tracker.IssueReader.
func (f *Forge) ListClosedIssues(ctx context.Context, labels []string) ([]board.Issue, error) {
	all, repoLabels, err := f.readAllLabels(ctx)
	if err != nil {
		return nil, err
	}
	var found []board.Issue
	for _, filter := range buildLabelFilters(all, repoLabels, labels) {
		issues, err := f.listIssuesByState(ctx, sdk.StateClosed, filter...)
		if err != nil {
			return nil, err
		}
		found = append(found, toShallowIssues(issues)...)
	}
	found = slices.DeleteFunc(found, func(issue board.Issue) bool { return !slices.ContainsFunc(labels, issue.HasLabel) })
	slices.SortFunc(found, func(a, b board.Issue) int { return issue.Compare(a.Key, b.Key) })
	return slices.CompactFunc(found, func(a, b board.Issue) bool { return a.Key == b.Key }), nil
}

// buildLabelFilters returns label filters whose combined results include every issue with a label in requested.
// Gitea's filter works only for the exact, comma-free name of a single repository label; any other name requires the
// unfiltered list.
func buildLabelFilters(all, repoLabels []*sdk.Label, requested []string) [][]string {
	var filters [][]string
	for _, name := range requested {
		switch matches := findLabelsByName(all, name); {
		case len(matches) == 0:
		case len(matches) == 1 && slices.Contains(repoLabels, matches[0]) && !strings.Contains(name, ","):
			filters = append(filters, []string{matches[0].Name})
		default:
			return [][]string{nil}
		}
	}
	return filters
}

// versionedIssue adds the fields that the SDK lacks.
type versionedIssue struct {
	sdk.Issue
	Attachments []*sdk.Attachment `json:"assets"`
	// ContentVersion counts the edits of the body. It is nil before Gitea 1.26, and on Forgejo.
	ContentVersion *int `json:"content_version"`
}

func (f *Forge) readRawIssue(ctx context.Context, number int) (*sdk.Issue, error) {
	issue, _, err := f.readVersionedIssue(ctx, number)
	return &issue.Issue, err
}

func (f *Forge) readVersionedIssue(ctx context.Context, number int) (issue versionedIssue, resp *sdk.Response, err error) {
	if resp, err = f.getJSON(ctx, f.apiPath("/issues/%d", number), &issue); err != nil {
		return issue, nil, f.wrapReadError(ctx, "issue", number, resp, err)
	}
	if issue.PullRequest != nil {
		return issue, nil, fmt.Errorf("issue #%d %w in %s: the number identifies a pull request", number, forge.ErrNotFound, f.fullName())
	}
	return issue, resp, nil
}

// GetIssue implements tracker.IssueReader. It never reads from the cache.
func (f *Forge) GetIssue(ctx context.Context, key issue.Key) (board.Issue, error) {
	versioned, reply, err := f.readVersionedIssue(ctx, key.Number())
	if err != nil {
		return board.Issue{}, err
	}
	raw := &versioned.Issue
	issue := toShallowIssue(versioned)
	issue.Shallow = false
	var hasDependencies, isDefinitive bool
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		issue.BlockedBy, hasDependencies, err = f.listDependencies(ctx, raw)
		return err
	})
	group.Go(func() error {
		events, err := f.readTimeline(ctx, key.Number())
		if err != nil {
			return err
		}
		var edits []board.IssueEvent
		edits, isDefinitive = f.listBodyEdits(ctx, versioned, events)
		issue.History = buildHistory(events, edits)
		issue.PullRequests, err = f.readLinkedPullRequests(ctx, raw, events)
		return err
	})
	if err := group.Wait(); err != nil {
		return board.Issue{}, err
	}
	if fingerprint := f.cache.fingerprint.Load(); fingerprint != nil && fingerprint.hasDependencies == hasDependencies && isDefinitive {
		f.cache.storeEntry(*fingerprint, raw, reply, issue)
	}
	return issue, nil
}

func isSameRepository(a, b *sdk.Issue) bool {
	return a.Repository != nil && b.Repository != nil && a.Repository.ID == b.Repository.ID
}

// listDependencies returns the blockers of issue, and whether the repository has dependencies enabled.
func (f *Forge) listDependencies(ctx context.Context, issue *sdk.Issue) (refs []board.Ref, isEnabled bool, err error) {
	// A blocker that the login may not read has no ID, so blockers are deduplicated by reference.
	blockers, resp, err := readAllPages(func(b *sdk.Issue) board.Ref { return newRelativeRef(issue, b) }, func(page sdk.ListOptions) ([]*sdk.Issue, *sdk.Response, error) {
		return f.newSDKClient(ctx).ListIssueDependencies(f.owner, f.name, issue.Index, sdk.ListIssueDependenciesOptions{ListOptions: page})
	})
	if statusCode(resp) == http.StatusNotFound {
		if repo, err := f.getRepository(ctx); err != nil || !repo.InternalTracker.EnableIssueDependencies {
			return nil, false, err
		}
	}
	for _, blocker := range blockers {
		refs = append(refs, newRelativeRef(issue, blocker))
	}
	return refs, true, f.wrapError(fmt.Sprintf("listing the blockers of #%d", issue.Index), resp, err)
}

// newRelativeRef returns a reference to other, relative to the repository of issue.
func newRelativeRef(item, other *sdk.Issue) board.Ref {
	switch {
	case isSameRepository(item, other):
		return board.Ref{Key: issue.FromNumber(int(other.Index))}
	case other.Repository == nil:
		return board.Ref{Repo: "hidden", Key: issue.FromNumber(int(other.Index))}
	default:
		return board.Ref{Repo: other.Repository.FullName, Key: issue.FromNumber(int(other.Index))}
	}
}

// ListComments implements tracker.IssueReader.
func (f *Forge) ListComments(ctx context.Context, key issue.Key) ([]board.Comment, error) {
	if _, err := f.readRawIssue(ctx, key.Number()); err != nil {
		return nil, err
	}
	listed, err := f.readRawComments(ctx, key.Number())
	if err != nil {
		return nil, err
	}
	comments := make([]board.Comment, len(listed))
	for i, c := range listed {
		author := getAuthorLogin(c.Poster, c.OriginalAuthor)
		comments[i] = board.Comment{Author: author, Body: c.Body, CreatedAt: c.Created, EditedAt: c.Updated, Attachments: convertAttachments(c.Attachments, author)}
	}
	return comments, nil
}

func (f *Forge) readRawComments(ctx context.Context, number int) ([]*sdk.Comment, error) {
	listed, resp, err := readAllPages(func(c *sdk.Comment) int64 { return c.ID }, func(page sdk.ListOptions) ([]*sdk.Comment, *sdk.Response, error) {
		return f.newSDKClient(ctx).ListIssueComments(f.owner, f.name, int64(number), sdk.ListIssueCommentOptions{ListOptions: page})
	})
	return listed, f.wrapRepositoryError(ctx, fmt.Sprintf("listing the comments on #%d", number), resp, err)
}

// CreateComment implements tracker.IssueWriter.
func (f *Forge) CreateComment(ctx context.Context, key issue.Key, body sanitize.Text) error {
	if _, err := f.readRawIssue(ctx, key.Number()); err != nil {
		return err
	}
	return f.postComment(ctx, key.Number(), body)
}

func (f *Forge) postComment(ctx context.Context, number int, body sanitize.Text) error {
	option := sdk.CreateIssueCommentOption{Body: body.String()}
	if err := option.Validate(); err != nil {
		return fmt.Errorf("commenting on #%d: %w", number, err)
	}
	_, resp, err := f.newSDKClient(ctx).CreateIssueComment(f.owner, f.name, int64(number), option)
	return f.wrapRepositoryError(ctx, fmt.Sprintf("commenting on #%d", number), resp, err)
}

// CreateIssue implements forge.IssueCreator.
func (f *Forge) CreateIssue(ctx context.Context, title, body sanitize.Text, labels []string) (issue.Key, error) {
	option := sdk.CreateIssueOption{Title: title.String(), Body: body.String()}
	err := option.Validate()
	if err != nil {
		return "", fmt.Errorf("creating an issue: %w", err)
	}
	if option.Labels, err = f.resolveLabelIDs(ctx, labels); err != nil {
		return "", err
	}
	item, resp, err := f.newSDKClient(ctx).CreateIssue(f.owner, f.name, option)
	if err != nil {
		return "", f.wrapRepositoryError(ctx, "creating an issue", resp, err)
	}
	return issue.FromNumber(int(item.Index)), nil
}

// CloseIssue implements tracker.IssueWriter.
func (f *Forge) CloseIssue(ctx context.Context, key issue.Key) error {
	issue, err := f.readRawIssue(ctx, key.Number())
	if err != nil || issue.State == sdk.StateClosed {
		return err
	}
	_, resp, err := f.newSDKClient(ctx).EditIssue(f.owner, f.name, int64(key.Number()), sdk.EditIssueOption{State: new(sdk.StateClosed)})
	return f.wrapRepositoryError(ctx, fmt.Sprintf("closing #%s", key), resp, err)
}

// CloseIssueAsNotPlanned implements tracker.IssueWriter. Gitea has no close reasons.
func (f *Forge) CloseIssueAsNotPlanned(ctx context.Context, key issue.Key) error {
	return f.CloseIssue(ctx, key)
}

// EditIssue implements tracker.IssueWriter. It reads the issue first, because Gitea would also edit a pull request with
// that number.
func (f *Forge) EditIssue(ctx context.Context, key issue.Key, body sanitize.Text) error {
	if _, err := f.readRawIssue(ctx, key.Number()); err != nil {
		return err
	}
	_, resp, err := f.newSDKClient(ctx).EditIssue(f.owner, f.name, int64(key.Number()), sdk.EditIssueOption{Body: new(body.String())})
	return f.wrapRepositoryError(ctx, fmt.Sprintf("editing #%s", key), resp, err)
}
