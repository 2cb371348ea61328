package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/azure/azuretest"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
)

// The job is a batch of two work items, and its pull request has a template that exceeds Azure's limit. The server
// accepts custom refs, but the claims must still be branches.
func TestAzure_MergesBatchAfterInitRepairAndReject(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	server := azuretest.NewServer(t, azuretest.WithProcess(azuretest.Basic), azuretest.WithCustomRefs(),
		azuretest.WithBuildPolicy(ciCheckName), azuretest.WithAuthorEmailPolicy("*@acme.example"))
	fx := newFixture(t, server)
	fx.setConfig("merge.ci_grace", `"0s"`)
	fx.commitFiles(".azuredevops/pull_request_template.md", "## Checklist of the shop\n\n"+strings.Repeat("- [ ] The 🐑 is fed.\n", 500))
	fx.setAgentScript("implementer", `work; result '{"status": "done", "summary": "A sheep walks."}'`)
	configPath, refsBefore := fx.moveConfigToUserDir(), fx.RunGit("ls-remote", "origin")

	fx.runDrover(0, "init").assertOutput("ready-for-agent, in-progress, in-review, needs-human")
	assertContains(t, "the config", fx.readConfig(configPath), `kind = "azure"`, `repo = "Web Shop/shop"`)
	assertContains(t, "the report", fx.runDoctor(1), "FAIL git", "drover@localhost does not match *@acme.example")
	fx.env = append(fx.env, "GIT_AUTHOR_EMAIL=bot@acme.example")
	report := fx.runDoctor(0)
	assertContains(t, "the report", report, "ok forge Web Shop/shop on azure, as drover", "ok git", "drover@localhost")
	assertNotContains(t, "the report", report, "would create")
	if refs := fx.RunGit("ls-remote", "origin"); refs != refsBefore {
		t.Errorf("got the refs %q after init and doctor, expected %q", refs, refsBefore)
	}

	first, second := fx.addReadyIssue("Show prices", ""), fx.addReadyIssue("Show taxes", "")
	fx.runDrover(0, "run", first, second)
	if claims := fx.listRefs("refs/heads/drover-claims/*"); len(claims) != 2 {
		t.Errorf("got the claim branches %q, expected 2", claims)
	}
	pr := fx.requireSinglePullRequest()
	if length := len(utf16.Encode([]rune(pr.Body))); length > 4000 || length < 3000 {
		t.Errorf("got a body of %d characters, expected 3000 to 4000:\n%s", length, pr.Body)
	}
	for _, key := range []issue.Key{first, second} {
		assertContains(t, "the body", pr.Body, "walks.", "Checklist of the shop", fmt.Sprintf("Closes #%s", key))
		expected := []board.LinkedPullRequest{{Number: pr.Number, State: board.PullRequestOpen, Head: pr.Head, Closes: true}}
		if actual := fx.getIssue(key).PullRequests; !slices.Equal(actual, expected) {
			t.Errorf("got the links %+v on #%s, expected %+v", actual, key, expected)
		}
	}

	fx.failCheckUntilRepaired(pr, func() int { return len(server.Reruns()) })

	// A Reject must survive the repair that it causes, and block the merge.
	server.Vote(forgetest.Writer, pr.Number, -10, "Show the price in euros.")
	fx.setAgentScript("fixer", `echo 5 >euros.txt; result '{"status": "done", "replies": [{"comment": 1, "text": "Done."}]}'`)
	fx.runDrover(0, "pickup")
	server.SetCheck(fx.resolveBranch(pr.Head), ciCheckName, forge.CheckSuccess, "")
	fx.startDrover("pickup", "--merge").wait()
	if votes, isDraft := server.Votes(pr.Number), fx.requireSinglePullRequest().Draft; votes[string(forgetest.Writer)] != -10 || isDraft {
		t.Errorf("got the votes %v and draft=%t, expected the Reject on a published pull request", votes, isDraft)
	}

	server.ApprovePullRequest(forgetest.Writer, pr.Number, "")
	fx.passCheckAndMerge(pr, "issue-1.txt", "prices.txt", "euros.txt")
	fx.assertFinalized(second)
}
