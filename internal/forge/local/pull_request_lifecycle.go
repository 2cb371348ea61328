package local

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/sanitize"
)

func decodePullRequestStatus(f file, doc *document) (forge.PullRequestStatus, error) {
	pr, err := decodePullRequest(f, doc)
	if err != nil || pr.State != board.PullRequestMerged {
		return forge.PullRequestStatus{PullRequest: pr}, err
	}
	k := keyReader{doc: doc}
	commit := k.readString("commit")
	return forge.PullRequestStatus{PullRequest: pr, HeadCommit: commit}, f.wrapError(k.err)
}

// GetPullRequestStatuses implements forge.PullRequestLifecycle. The local board has no access to git, so HeadCommit is
// empty unless MergePullRequest has recorded it.
func (f *Forge) GetPullRequestStatuses(_ context.Context, numbers []int) (map[int]forge.PullRequestStatus, error) {
	pullRequests, err := listNumberedFiles(f.pullRequestsDir)
	if err != nil {
		return nil, err
	}
	issues, err := listNumberedFiles(f.issuesDir)
	if err != nil {
		return nil, err
	}
	statuses := map[int]forge.PullRequestStatus{}
	for _, number := range numbers {
		found, err := pullRequests.findByNumber(number)
		if errors.Is(err, forge.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		status, _, err := loadFile(found, decodePullRequestStatus)
		if err != nil {
			return nil, err
		}
		if status.ReviewComments, err = readThread(f.pullRequestThreadDir(number, issues)); err != nil {
			return nil, err
		}
		statuses[number] = status
	}
	return statuses, nil
}

// ListChecks implements forge.PullRequestLifecycle. The board has no CI.
func (f *Forge) ListChecks(context.Context, string) ([]forge.Check, error) { return nil, nil }

// WriteCheckLog implements forge.PullRequestLifecycle.
func (f *Forge) WriteCheckLog(_ context.Context, check forge.Check, w io.Writer) error {
	_, err := io.WriteString(w, check.Description)
	return err
}

// ReplyToComment implements forge.PullRequestLifecycle. The board has no threads.
func (f *Forge) ReplyToComment(ctx context.Context, pr int, _ forge.ReviewComment, body sanitize.Text) error {
	return f.addComment(ctx, f.pullRequestsDir, pr, body)
}

// MergePullRequest implements forge.PullRequestLifecycle. It holds the board's lock while MergeBranch runs, so that no
// other drover process merges or closes the pull request concurrently.
func (f *Forge) MergePullRequest(ctx context.Context, pr int, options forge.MergeOptions) (queued bool, err error) {
	if f.MergeBranch == nil {
		return false, errors.New("the local board cannot merge: MergeBranch is not set")
	}
	return false, f.withLock(ctx, func() error {
		record := func(_ forge.PullRequestStatus, doc *document) error {
			return errors.Join(doc.setValue("state", string(board.PullRequestMerged)), doc.setValue("commit", quoteScalar(options.HeadCommit)))
		}
		found, err := findFile(f.pullRequestsDir, pr)
		if err != nil {
			return err
		}
		before, doc, err := loadFile(found, decodePullRequestStatus)
		if err != nil {
			return err
		}
		if before.State != board.PullRequestOpen {
			return &forge.MergeBlockedError{Code: "closed", Reason: fmt.Sprintf("%s says state: %s, and only an open pull request can be merged", found.path, before.State)}
		}
		if before.Draft {
			return &forge.MergeBlockedError{Code: "draft", Reason: fmt.Sprintf("#%d is a draft: write draft: false in %s", pr, found.path)}
		}
		// Apply the update in memory first, so that a file that cannot be updated prevents the merge.
		if err := record(before, doc); err != nil {
			return found.wrapError(err)
		}
		if err := f.MergeBranch(ctx, before.PullRequest, options); err != nil {
			return err
		}
		// Read the file again, because a user may have saved it while git was running.
		if _, err := editFileLocked(f.pullRequestsDir, pr, decodePullRequestStatus, record); err != nil {
			return fmt.Errorf("#%d is merged, but the pull request's file was not updated: write state: merged in the file: %w", pr, err)
		}
		return nil
	})
}
