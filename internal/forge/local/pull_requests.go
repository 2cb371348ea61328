package local

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
)

func readPullRequest(f file) (forge.PullRequest, error) {
	pr, _, err := loadFile(f, decodePullRequest)
	return pr, err
}

func decodePullRequest(f file, doc *document) (forge.PullRequest, error) {
	k := keyReader{doc: doc}
	pr := forge.PullRequest{
		Number: f.number,
		URL:    f.url(),
		Title:  k.readString("title"),
		Body:   doc.body(),
		Head:   k.readString("head"),
		Base:   k.readString("base"),
		Draft:  readEnum(&k, "draft", "false", "true") == "true",
		State:  readEnum(&k, "state", board.PullRequestOpen, board.PullRequestMerged, board.PullRequestClosed),
		Labels: k.readLabels(),
	}
	return pr, f.wrapError(k.err)
}

type pullRequestWithMentions struct {
	pullRequest forge.PullRequest
	mentions    map[issue.Key]bool
}

func readMentions(f file) (pullRequestWithMentions, error) {
	pr, err := readPullRequest(f)
	return pullRequestWithMentions{pr, forge.ParseMentions(pr.Body)}, err
}

// FindPullRequest implements forge.PullRequestClient.
func (f *Forge) FindPullRequest(ctx context.Context, head string) (forge.PullRequest, error) {
	pullRequests, err := readAllStrict(ctx, f.pullRequestsDir, readPullRequest)
	if err != nil {
		return forge.PullRequest{}, err
	}
	return forge.SelectPullRequest(head, pullRequests)
}

// ListOpenPullRequests implements forge.IssueCreator. Files is empty, because the local board has no access to git.
func (f *Forge) ListOpenPullRequests(ctx context.Context) ([]forge.PullRequestSummary, error) {
	pullRequests, err := readAllStrict(ctx, f.pullRequestsDir, readPullRequest)
	var open []forge.PullRequestSummary
	for _, pr := range pullRequests {
		if pr.State == board.PullRequestOpen {
			open = append(open, forge.PullRequestSummary{Number: pr.Number, Head: pr.Head, Base: pr.Base})
		}
	}
	return open, err
}

// GetPullRequest implements forge.PullRequestClient.
func (f *Forge) GetPullRequest(_ context.Context, number int) (forge.PullRequest, error) {
	found, err := findFile(f.pullRequestsDir, number)
	if err != nil {
		return forge.PullRequest{}, err
	}
	return readPullRequest(found)
}

// CreatePullRequest implements forge.PullRequestClient.
func (f *Forge) CreatePullRequest(ctx context.Context, head, base string, content forge.PullRequestContent) (pr forge.PullRequest, err error) {
	err = f.withLock(ctx, func() error {
		pullRequests, err := readAllStrict(ctx, f.pullRequestsDir, readPullRequest)
		if err != nil {
			return err
		}
		for _, other := range pullRequests {
			if other.Head == head && other.Base == base && other.State == board.PullRequestOpen {
				return fmt.Errorf("%s already has an open pull request, %s: close that pull request first", head, other.URL)
			}
		}
		created, err := f.allocateFile(f.pullRequestsDir)
		if err != nil {
			return err
		}
		err = created.write(fmt.Sprintf("---\ntitle: %s\nhead: %s\nbase: %s\ndraft: %t\nstate: open\n---\n\n%s\n",
			quoteScalar(content.Title.String()), quoteScalar(head), quoteScalar(base), content.Draft, content.Body))
		if err != nil {
			return err
		}
		pr, err = readPullRequest(created)
		return err
	})
	return pr, err
}

// EditPullRequest implements forge.PullRequestClient.
func (f *Forge) EditPullRequest(ctx context.Context, number int, content forge.PullRequestContent) (forge.PullRequest, error) {
	return editFile(ctx, f, f.pullRequestsDir, number, decodePullRequest, func(_ forge.PullRequest, doc *document) error {
		doc.setBody(content.Body.String())
		return errors.Join(doc.setValue("title", quoteScalar(content.Title.String())), doc.setValue("draft", strconv.FormatBool(content.Draft)))
	})
}

// RetargetPullRequest implements forge.PullRequestClient.
func (f *Forge) RetargetPullRequest(ctx context.Context, number int, base string) error {
	_, err := editFile(ctx, f, f.pullRequestsDir, number, decodePullRequest, func(pr forge.PullRequest, doc *document) error {
		if needed, err := forge.NeedsRetarget(pr, base); !needed {
			return err
		}
		return doc.setValue("base", quoteScalar(base))
	})
	return err
}

// UpdatePullRequestLabels implements forge.PullRequestClient.
func (f *Forge) UpdatePullRequestLabels(ctx context.Context, number int, add, remove []string) error {
	_, err := editFile(ctx, f, f.pullRequestsDir, number, decodePullRequest, func(pr forge.PullRequest, doc *document) error {
		return applyLabelChanges(doc, pr.Labels, add, remove)
	})
	return err
}

// ClosePullRequest implements forge.PullRequestClient.
func (f *Forge) ClosePullRequest(ctx context.Context, number int) error {
	_, err := editFile(ctx, f, f.pullRequestsDir, number, decodePullRequest, func(pr forge.PullRequest, doc *document) error {
		if pr.State != board.PullRequestOpen {
			return nil
		}
		return doc.setValue("state", string(board.PullRequestClosed))
	})
	return err
}
