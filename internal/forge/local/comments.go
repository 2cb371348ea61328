package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
)

// issueThreadDir returns the directory of the comments on issue number.
func (f *Forge) issueThreadDir(number int) string {
	return filepath.Join(f.commentsDir, strconv.Itoa(number))
}

// pullRequestThreadDir returns the directory of the comments on pull request number. If an issue has the same number,
// it returns a separate directory, so that the issue's comments are not treated as review comments.
func (f *Forge) pullRequestThreadDir(number int, issues fileList) string {
	if _, err := issues.findByNumber(number); errors.Is(err, forge.ErrNotFound) {
		return f.issueThreadDir(number)
	}
	return filepath.Join(f.commentsDir, fmt.Sprint("pull-", number))
}

// readThread returns the non-empty comments in threadDir, oldest first.
func readThread(threadDir string) ([]forge.ReviewComment, error) {
	files, err := listMarkdownFiles(threadDir)
	if err != nil {
		return nil, err
	}
	var reviewComments []forge.ReviewComment
	for _, file := range files {
		comment, err := readComment(file)
		if err != nil {
			return nil, err
		}
		if comment.Body == "" {
			continue
		}
		// The ID includes a hash of the body, so a file overwritten with different text is a new comment.
		bodyHash := fnv.New32a()
		_, _ = bodyHash.Write([]byte(comment.Body))
		id := fmt.Sprintf("%s@%08x", filepath.Base(file.path), bodyHash.Sum32())
		reviewComments = append(reviewComments, forge.ReviewComment{ID: id, Author: comment.Author, Body: comment.Body, CreatedAt: comment.CreatedAt})
	}
	slices.SortStableFunc(reviewComments, func(a, b forge.ReviewComment) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return reviewComments, nil
}

// ListComments implements tracker.IssueReader.
func (f *Forge) ListComments(_ context.Context, key issue.Key) ([]board.Comment, error) {
	if _, err := findFile(f.issuesDir, key.Number()); err != nil {
		return nil, err
	}
	reviewComments, err := readThread(f.issueThreadDir(key.Number()))
	var comments []board.Comment
	for _, c := range reviewComments {
		comments = append(comments, board.Comment{ID: c.ID, Author: c.Author, Body: c.Body, CreatedAt: c.CreatedAt})
	}
	return comments, err
}

// readComment reads a comment file. Front matter is optional, so that a user can create a comment with echo.
func readComment(f file) (board.Comment, error) {
	text, err := f.read()
	if err != nil {
		return board.Comment{}, err
	}
	info, err := os.Stat(f.path)
	if err != nil {
		return board.Comment{}, err
	}
	comment := board.Comment{Author: defaultAuthor, Body: cleanBody(text), CreatedAt: info.ModTime()}
	doc, err := parseDocument(text)
	if errors.Is(err, errNoFrontMatter) {
		return comment, nil
	} else if err != nil {
		return board.Comment{}, f.wrapError(err)
	}
	k := keyReader{doc: doc}
	comment.Author, comment.Body = cmp.Or(k.readString("author"), defaultAuthor), doc.body()
	if timestamp := k.readString("at"); timestamp != "" {
		if comment.CreatedAt, err = time.Parse(time.RFC3339, timestamp); err != nil {
			k.recordInvalid("at", "a time such as 2027-01-02T15:04:05Z")
		}
	}
	return comment, f.wrapError(k.err)
}

// CreateComment implements tracker.IssueWriter.
func (f *Forge) CreateComment(ctx context.Context, key issue.Key, body sanitize.Text) error {
	return f.addComment(ctx, f.issuesDir, key.Number(), body)
}

// fileClockLag is the maximum lag of the kernel's file timestamps behind the wall clock.
const fileClockLag = 10 * time.Millisecond

// addComment adds a comment to the issue or pull request number in dir.
func (f *Forge) addComment(ctx context.Context, dir string, number int, body sanitize.Text) error {
	return f.withLock(ctx, func() error {
		if _, err := findFile(dir, number); err != nil {
			return err
		}
		threadDir := f.issueThreadDir(number)
		if dir == f.pullRequestsDir {
			issues, err := listNumberedFiles(f.issuesDir)
			if err != nil {
				return err
			}
			threadDir = f.pullRequestThreadDir(number, issues)
		}
		files, err := listMarkdownFiles(threadDir)
		if err != nil {
			return err
		}
		createdAt := time.Now().UTC()
		// Without this delay, an immediate reply without front matter could have a modification time before createdAt.
		time.Sleep(fileClockLag)
		created := file{path: filepath.Join(threadDir, fmt.Sprintf("%03d.md", files.maxNumber()+1))}
		return created.write(fmt.Sprintf("---\nauthor: %s\nat: %s\n---\n\n%s\n", login, createdAt.Format(time.RFC3339Nano), body))
	})
}
