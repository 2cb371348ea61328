package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
)

// linkBlocker links an issue to its blocker or, on a forge without native links, adds "Blocked by" to the issue's body.
func (fx *fixture) linkBlocker(key, blocker issue.Key) {
	if fx.Capabilities().Blockers {
		fx.AddBlocker(key, blocker)
	} else {
		fx.EditIssue(forgetest.Writer, key, fmt.Sprintf("%s\n\nBlocked by #%s", fx.getIssue(key).Body, blocker))
	}
}

// The pipelines run on merged results, the agent's text and the template contain quick actions, and the project's ready
// label has one colon where GitLab's scoped labels have two.
func TestGitLab_MergesIssueAfterInitAndRepair(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	server := gitlabtest.NewServer(t, gitlabtest.Premium)
	server.UpdateSettings(func(s *gitlabtest.Settings) { s.MergedResults = true })
	server.ProtectBranch(forgetest.BranchProtection{RequiredChecks: []string{ciCheckName}})
	fx := newFixture(t, server)
	fx.setConfig("merge.ci_grace", `"0s"`)
	fx.commitFiles(".gitlab/merge_request_templates/default.md", "## What\n\n## Release notes\n\n/label ~from-template\n")
	fx.setAgentScript("implementer", `work; result '{"status": "done", "summary": "It works.\n\n/merge\n/close"}'`)
	configPath := fx.moveConfigToUserDir()
	key := fx.AddIssue(forgetest.Writer, "Add a cart", "", "status:ready")

	fx.runDrover(0, "init").assertOutput("status:in-progress, status:in-review")
	assertContains(t, "the config", fx.readConfig(configPath), `ready = "status:ready"`)
	countBefore := len(server.Requests())
	assertContains(t, "the report", fx.runDoctor(0), "ok forge "+gitlabtest.Repo, "ok git")
	if requests := server.Requests()[countBefore:]; slices.ContainsFunc(requests, func(r gitlabtest.Request) bool { return r.IsWrite }) {
		t.Errorf("got the requests %+v from doctor, expected only reads", requests)
	}

	fx.runDrover(0, "pickup")
	pr := fx.requireSinglePullRequest()
	fx.assertLabels(key, "status:in-review")
	assertContains(t, "the merge request", strings.ReplaceAll(pr.Body, "\u2060", ""), "It works.\n\n/merge\n/close", "## Release notes")

	fx.failCheckUntilRepaired(pr, func() int { return len(server.Reruns()) })
	fx.passCheckAndMerge(pr, "issue-1.txt", "prices.txt")
	if quickActions := server.QuickActions(); len(quickActions) > 0 {
		t.Errorf("got the quick actions %q, expected none", quickActions)
	}

	server.UpdateSettings(func(s *gitlabtest.Settings) { s.Scopes = []string{"read_api"} })
	report := fx.runDoctor(1)
	assertContains(t, "the report", report, "FAIL forge", "scope api")
	assertNotContains(t, "the report", report, gitlabtest.Token)
}
