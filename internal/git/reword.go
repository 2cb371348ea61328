package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/drover/drover/internal/convention"
)

// ListRecentCommits lists up to limit commits that are reachable from commit and are not merges, newest first.
func (m *Mirror) ListRecentCommits(ctx context.Context, commit string, limit int) (commits []convention.Commit, err error) {
	out, err := m.git.run(ctx, "log", "--no-merges", "--max-count="+strconv.Itoa(limit), "-z", "--format=%an%n%s", commit, "--")
	for _, entry := range splitNUL(out) {
		author, subject, _ := strings.Cut(entry, "\n")
		commits = append(commits, convention.Commit{Author: author, Subject: subject})
	}
	return commits, err
}

// ErrUserCommit is the error of RewordCommits if a commit that drover did not create would get a new ID.
var ErrUserCommit = errors.New("the branch has a commit that drover did not create")

// RewordCommits applies reword to the messages of drover's commits that are reachable from head and not from excluded.
// It returns the new head, which has the same tree, or head if no message changes.
func (m *Mirror) RewordCommits(ctx context.Context, head string, excluded []string, reword func(message string) (string, error)) (string, error) {
	return m.rewriteHistory(ctx, head, excluded, func(original commit, parents []string) (string, error) {
		c, err := original, error(nil)
		if c.isGenerated {
			c.message, err = reword(c.message)
		}
		switch {
		case err != nil || c.message == original.message && slices.Equal(parents, c.parents):
			return c.id, err
		case !c.isGenerated:
			return "", fmt.Errorf("%w: %.10s", ErrUserCommit, c.id)
		}
		return m.rewriteCommit(ctx, c, c.tree, parents...)
	})
}
