package gitlab_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
)

type fixture struct {
	*testing.T
	*gitlabtest.Server
	ctx    context.Context
	forge  forge.Forge
	filter sanitize.Filter
}

func newFixture(t *testing.T, tier gitlabtest.Tier) *fixture {
	t.Parallel()
	server := gitlabtest.NewServer(t, tier)
	return &fixture{t, server, t.Context(), server.NewClient(), sanitize.NewFilter(secret.NewFinder())}
}

func (f *fixture) requireNoError(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) assertEqual(description string, actual, expected any) {
	f.Helper()
	if diff := gocmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		f.Errorf("%s (-expected +got):\n%s", description, diff)
	}
}

// assertError asserts that err matches kind, if kind is not nil, and contains substring but not the token.
func (f *fixture) assertError(err, kind error, substring string) {
	f.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) || !strings.Contains(err.Error(), substring) || strings.Contains(err.Error(), gitlabtest.Token) {
		f.Errorf("got %v, expected %v with %q", err, kind, substring)
	}
}

func (f *fixture) mustGetIssue(key issue.Key) board.Issue {
	f.Helper()
	issue, err := f.forge.GetIssue(f.ctx, key)
	f.requireNoError(err)
	return issue
}

func (f *fixture) addIssue(labels ...string) issue.Key {
	return f.AddIssue(forgetest.Writer, "Task", "", labels...)
}

// pushCommit adds a commit to the branch topic, and returns it.
func (f *fixture) pushCommit() string {
	f.RunGit("commit", "--allow-empty", "--message", "More")
	f.RunGit("push", "origin", "HEAD:refs/heads/topic")
	return f.RunGit("rev-parse", "HEAD")
}

// openMergeRequest opens !1 from the branch "topic" and returns its head commit.
func (f *fixture) openMergeRequest() string {
	f.Helper()
	head := f.PushTopicBranch()
	_, err := f.forge.CreatePullRequest(f.ctx, "topic", "main", forge.PullRequestContent{Title: f.filter.SanitizeTitle("A change")})
	f.requireNoError(err)
	return head
}

func (f *fixture) getStatus() forge.PullRequestStatus {
	f.Helper()
	all, err := f.forge.GetPullRequestStatuses(f.ctx, []int{1})
	f.requireNoError(err)
	return all[1]
}
