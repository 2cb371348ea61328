package gitlab_test

import (
	"testing"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
)

func TestMerge_UsesRequestedMethodOrFails(t *testing.T) {
	const never, always = sdk.SquashOptionNever, sdk.SquashOptionAlways
	for name, c := range map[string]struct {
		method                          forge.MergeMethod
		projectSquash, branchSquash     sdk.SquashOptionValue
		isSquashSelected, isFastForward bool
		// refusal is a substring of the expected error. If refusal is empty, subject is the expected subject of main's tip,
		// and keepsHead is whether main contains the head commit.
		refusal, subject string
		keepsHead        bool
	}{
		"a merge after a user selected squash":  {method: forge.MethodMerge, isSquashSelected: true, subject: "A change", keepsHead: true},
		"a branch rule forbids squashing":       {method: forge.MethodSquash, branchSquash: never, refusal: `merge.method = "merge"`},
		"a branch rule requires squashing":      {method: forge.MethodMerge, branchSquash: always, refusal: `merge.method = "squash"`},
		"a branch rule overrides the project":   {method: forge.MethodSquash, projectSquash: never, branchSquash: always, subject: "A change"},
		"a rebase after a user selected squash": {method: forge.MethodRebase, isFastForward: true, isSquashSelected: true, subject: "More", keepsHead: true},
		"a rebase without fast-forward merges":  {method: forge.MethodRebase, refusal: "Fast-forward merge"},
		"a rebase where squashing is required":  {method: forge.MethodRebase, isFastForward: true, projectSquash: always, refusal: `merge.method = "squash"`},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, gitlabtest.Premium)
			head := f.openMergeRequest()
			f.UpdateSettings(func(s *gitlabtest.Settings) {
				s.Squash, s.BranchSquash, s.FastForward = c.projectSquash, c.branchSquash, c.isFastForward
			})
			f.SetSquash(1, c.isSquashSelected)

			_, err := f.forge.MergePullRequest(f.ctx, 1, forge.MergeOptions{HeadCommit: head, Method: c.method, Title: f.filter.SanitizeTitle("A change")})

			if c.refusal != "" {
				f.assertError(err, nil, c.refusal)
				f.assertEqual("state", f.getStatus().State, board.PullRequestOpen)
				return
			}
			f.requireNoError(err)
			f.RunGit("fetch", "origin")
			f.assertEqual("the subject of main", f.RunGit("log", "-1", "--format=%s", "origin/main"), c.subject)
			f.assertEqual("main contains the head", f.RunGit("merge-base", "origin/main", head) == head, c.keepsHead)
		})
	}
}
