package local_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/sanitize"
)

func TestPlainComments_AreSortedByModificationTime(t *testing.T) {
	f, dir := newBoard(t, map[string]string{
		"pulls/1.md": formatDocument("head: topic"), "comments/1/z.md": toWindowsFormat("# Oldest\n"), "comments/1/a.MD": "Note: older", "comments/1/empty.md": "\n",
	})
	commentPath := func(name string) string { return filepath.Join(dir, "comments/1", name) }
	requireNoError(t, os.Chtimes(commentPath("z.md"), time.Time{}, time.Now().Add(-time.Hour)))
	requireNoError(t, f.ReplyToComment(t.Context(), 1, forge.ReviewComment{}, sanitize.FormatRelatesToLine("5")))
	requireNoError(t, os.WriteFile(commentPath("0.md"), []byte("At once"), 0o644))
	listComments := func() (bodies, ids []string) {
		statuses, err := f.GetPullRequestStatuses(t.Context(), []int{1})
		requireNoError(t, err)
		for _, comment := range statuses[1].ReviewComments {
			bodies, ids = append(bodies, comment.Body), append(ids, comment.ID)
		}
		return bodies, ids
	}
	bodies, before := listComments()
	assertEqual(t, bodies, []string{"# Oldest", "Note: older", "Relates to #5", "At once"})

	requireNoError(t, os.WriteFile(commentPath("0.md"), []byte("Something else"), 0o644))
	_, after := listComments()
	assertEqual(t, after[:3], before[:3])
	assertEqual(t, after[3] == before[3], false)
}

func TestMergePullRequest_RecordsOnlySuccessfulMerge(t *testing.T) {
	f, dir := newBoard(t, map[string]string{"pulls/1.md": formatDocument("head: topic\nstate: open # mine")})
	path := filepath.Join(dir, "pulls/1.md")
	merge := func(mergeBranch func() error, expected string) error {
		f.MergeBranch = func(context.Context, forge.PullRequest, forge.MergeOptions) error { return mergeBranch() }
		_, mergeErr := f.MergePullRequest(t.Context(), 1, forge.MergeOptions{HeadCommit: "abc123"})
		actual, err := os.ReadFile(path)
		requireNoError(t, err)
		assertEqual(t, string(actual), formatDocument(expected))
		return mergeErr
	}
	err := merge(func() error { return forge.ErrBehind }, "head: topic\nstate: open # mine")
	assertEqual(t, errors.Is(err, forge.ErrBehind), true)

	const merged = "head: topic\nsaved: meanwhile\nstate: merged\ncommit: abc123"
	requireNoError(t, merge(func() error {
		return os.WriteFile(path, []byte(formatDocument("head: topic\nsaved: meanwhile")), 0o644)
	}, merged))
	_, isBlocked := errors.AsType[*forge.MergeBlockedError](merge(func() error { return errors.New("merged twice") }, merged))
	assertEqual(t, isBlocked, true)
}
