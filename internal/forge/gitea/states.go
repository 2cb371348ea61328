package gitea

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	sdk "code.gitea.io/sdk/gitea"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
)

// GetIssueStates implements tracker.IssueReader.
func (f *Forge) GetIssueStates(ctx context.Context, refs []board.Ref) (map[board.Ref]board.State, error) {
	issues, err := f.readRefs(ctx, refs)
	if err != nil {
		return nil, err
	}
	return collectStates(issues), nil
}

func collectStates(issues map[board.Ref]issueWithHeader) map[board.Ref]board.State {
	states := map[board.Ref]board.State{}
	for ref, issue := range issues {
		states[ref] = convertIssueState(issue.Issue)
	}
	return states
}

// readRefs reads the issues for refs, omitting those that do not exist or are not readable.
func (f *Forge) readRefs(ctx context.Context, refs []board.Ref) (map[board.Ref]issueWithHeader, error) {
	issues, err := f.findInClosedIssues(ctx, refs)
	if err != nil {
		return nil, err
	}
	refs = slices.DeleteFunc(slices.Clone(refs), func(r board.Ref) bool { return issues[r].Issue != nil })
	found := make([]issueWithHeader, len(refs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(4)
	for i, ref := range refs {
		group.Go(func() (err error) {
			found[i], err = f.readRef(ctx, ref)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	var missingRefs []board.Ref
	for i, issue := range found {
		if issue.Issue == nil {
			missingRefs = append(missingRefs, refs[i])
		} else {
			issues[refs[i]] = issue
		}
	}
	f.cache.evictBlockedBy(missingRefs)
	return issues, nil
}

// findInClosedIssues searches the list of closed issues for refs, newest first, while that needs fewer requests than
// reading each ref. The result may be incomplete.
func (f *Forge) findInClosedIssues(ctx context.Context, refs []board.Ref) (map[board.Ref]issueWithHeader, error) {
	issues, remaining := map[board.Ref]issueWithHeader{}, map[board.Ref]bool{}
	for _, ref := range refs {
		if ref.Repo == "" {
			remaining[ref] = true
		}
	}
	for page, pagesLeft := 1, 1; pagesLeft > 0 && pagesLeft < len(remaining); page++ {
		closed, resp, err := f.newSDKClient(ctx).ListRepoIssues(f.owner, f.name, sdk.ListIssueOption{
			ListOptions: sdk.ListOptions{Page: page, PageSize: pageSize}, State: sdk.StateClosed,
		})
		if err != nil || len(closed) == 0 {
			return issues, f.wrapRepositoryError(ctx, "listing closed issues", resp, err)
		}
		for _, item := range closed {
			if ref := (board.Ref{Key: issue.FromNumber(int(item.Index))}); remaining[ref] {
				issues[ref] = issueWithHeader{item, resp.Header}
				delete(remaining, ref)
			}
		}
		total, _ := strconv.Atoi(resp.Header.Get("X-Total-Count"))
		if page == 1 {
			pagesLeft = (total + len(closed) - 1) / len(closed)
		}
		pagesLeft--
	}
	return issues, nil
}

// readRef reads the issue for ref. It returns the zero value if the issue does not exist or is not readable.
func (f *Forge) readRef(ctx context.Context, ref board.Ref) (issueWithHeader, error) {
	owner, name, ok := splitRepo(cmp.Or(ref.Repo, f.fullName()))
	if !ok {
		return issueWithHeader{}, nil
	}
	issue, resp, err := f.newSDKClient(ctx).GetIssue(owner, name, int64(ref.Key.Number()))
	if err == nil {
		return issueWithHeader{issue, resp.Header}, nil
	}
	if ref.Repo != "" && isInaccessible(resp) {
		return issueWithHeader{}, nil
	}
	if err := f.wrapReadError(ctx, "issue", ref.Key.Number(), resp, err); !errors.Is(err, forge.ErrNotFound) {
		return issueWithHeader{}, err
	}
	return issueWithHeader{}, nil
}
