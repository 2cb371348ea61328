package e2e

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
)

func assertClosesIssues(t *testing.T, pr forge.PullRequest, expected ...issue.Key) {
	t.Helper()
	closes := forge.ParseMentions(pr.Body)
	maps.DeleteFunc(closes, func(_ issue.Key, closes bool) bool { return !closes })
	if actual := slices.SortedFunc(maps.Keys(closes), issue.Compare); !slices.Equal(actual, expected) {
		t.Errorf("the pull request closes %v, want %v:\n%s", actual, expected, pr.Body)
	}
}

func (fx *fixture) assertCommitSubjects(branch string, expected ...string) {
	fx.t.Helper()
	fx.fetchOrigin()
	if actual := slices.Sorted(strings.SplitSeq(fx.RunGit("log", "--format=%s", "origin/main..origin/"+branch), "\n")); !slices.Equal(actual, expected) {
		fx.t.Errorf("the commits are %q, want %q", actual, expected)
	}
}

func TestEpic_MergeClosesAllSubIssues(t *testing.T) {
	runOnForges(t, "gitlab-free", func(t *testing.T, fx *fixture) {
		fx.configureMergeWithoutCI("true")
		epic := fx.addReadyIssue("Checkout", "")
		for _, title := range []string{"Cart", "Payment"} {
			if fx.Capabilities().SubIssues {
				fx.SetParent(fx.AddIssue(forgetest.Writer, title, ""), epic)
			} else {
				fx.AddIssue(forgetest.Writer, title, "Part of #1")
			}
		}
		fx.linkBlocker("2", "3")
		fx.setAgentScriptForIssue("implementer", "2", `cp issue-3.txt issue-2.txt`)

		fx.runDrover(0, "pickup")
		pr := fx.requireSinglePullRequest()
		assertClosesIssues(t, pr, "1", "2", "3")
		fx.assertCommitSubjects(pr.Head, "Cart (#2)", "Payment (#3)")

		fx.runDrover(0, "merge", epic)
		assertContains(t, "main", fx.listMainFiles(), "issue-2.txt", "issue-3.txt")
		fx.assertFinalized("1", "2", "3")
	})
}
