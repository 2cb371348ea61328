package git_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/git/gittest"
)

func TestRewordCommits_RewritesOnlyGeneratedCommits(t *testing.T) {
	repository := gittest.NewRepository(t)
	mirror, ctx := repository.Mirror, t.Context()
	tree := repository.RunGit("", "mktree")
	commit := func(message string, parents ...string) string {
		id, err := mirror.CreateCommit(ctx, tree, parents, message)
		if err != nil {
			t.Fatal(err)
		}
		return id
	}
	reword := func(message string) (string, error) { return strings.Replace(message, "Old", "New", 1), nil }
	base := commit(git.AddTrailer("Old base"))
	head := commit(git.AddTrailer("Second"), commit(git.AddTrailer("Old first"), commit("Old by a user", base)))

	rewritten, err := mirror.RewordCommits(ctx, head, []string{base}, reword)
	if err != nil {
		t.Fatal(err)
	}

	history, err := mirror.ListRecentCommits(ctx, rewritten, 10)
	var subjects []string
	for _, c := range history {
		subjects = append(subjects, c.Subject)
	}
	if expected := []string{"Second", "New first", "Old by a user", "Old base"}; !slices.Equal(subjects, expected) || err != nil {
		t.Errorf("got the subjects %q and the error %v, expected %q", subjects, err, expected)
	}
	if again, err := mirror.RewordCommits(ctx, rewritten, []string{base}, reword); again != rewritten || err != nil {
		t.Errorf("got the head %s and the error %v from a second run, expected %s", again, err, rewritten)
	}
	if _, err := mirror.RewordCommits(ctx, commit("By a user", head), []string{base}, reword); !errors.Is(err, git.ErrUserCommit) {
		t.Errorf("got the error %v below a user's commit, expected ErrUserCommit", err)
	}
}
