package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/agent/claude/claudetest"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/testenv"
)

// isolateClaudeTest returns true only inside the loopback-only network namespace. See testenv.RunInLoopbackNamespace.
func isolateClaudeTest(t *testing.T) bool {
	t.Parallel()
	testenv.RequireSetting(t, "claude")
	return testenv.RunInLoopbackNamespace(t)
}

// newClaudeFixture returns a fixture whose agent is the real Claude Code, connected to a fake model server that runs
// script.
func newClaudeFixture(t *testing.T, testForge forgetest.TestForge, script claudetest.Script) (*fixture, *claudetest.Server) {
	fx, model := newFixture(t, testForge), claudetest.NewServer(t, script)
	fx.setConfig("agent.kind", `"claude"`)
	fx.setConfig("agent.command", fmt.Sprintf("[%q]", testenv.RequireSetting(t, "claude")))
	fx.setConfig("sandbox.writable", "")
	fx.env = append(append(fx.env, model.Env()...), "PATH="+buildSystemPath(t))
	return fx, model
}

func hasRole(c claudetest.Conversation, role string) bool {
	return strings.Contains(c.Prompt, "# Your role: "+role+"\n")
}

// newImplementerScript returns a model script that sends replies to the implementer, and no findings for other roles.
func newImplementerScript(replies ...claudetest.Reply) claudetest.Script {
	return func(c claudetest.Conversation) claudetest.Reply {
		if hasRole(c, "implementer") {
			return claudetest.NewSequence(replies...)(c)
		}
		return claudetest.NewSequence(claudetest.StructuredOutputReply(`{"status":"done","findings":[]}`))(c)
	}
}

func TestClaudeCode_OpensPullRequestAsNonRootUser(t *testing.T) {
	t.Parallel()
	program := testenv.RequireSetting(t, "claude")
	if !runAsNonRootUser(t, "DROVER_TEST_CLAUDE="+program) || !testenv.RunInLoopbackNamespace(t) {
		return
	}
	outside := filepath.Join(t.TempDir(), "outside")
	script := newImplementerScript(
		claudetest.WriteReply("greeting.txt", "hello\n"),
		// drover's own git can read the locked files only after restoring their modes.
		claudetest.BashReply(`psql -At "$DATABASE_URL" -c "select 'It greets.'" >>README.md; env; touch `+outside+`; mkdir locked; echo a >locked/a; chmod 0 locked/a locked`),
		claudetest.StructuredOutputReply(fmt.Sprintf(`{"status":"done","summary":"Logged in with %s."}`, claudetest.AccessToken(1))),
	)
	fx, model := newClaudeFixture(t, localtest.NewTestForge(t), func(c claudetest.Conversation) claudetest.Reply {
		if c.Credential != claudetest.AccessToken(1) {
			return claudetest.HTTPError(http.StatusUnauthorized, "authentication_error", "expired")
		}
		return script(c)
	})
	key := fx.addReadyIssue("Greet the customer", "Say hello.")

	assertContains(t, "doctor's output", fx.runDrover(0, "doctor").stdout(), "ANTHROPIC_API_KEY", "starts: ", "(Claude Code)")
	oauth, login := claudetest.NewOAuthServer(t), filepath.Join(fx.homeDir, ".claude", ".credentials.json")
	fx.env = append(append(fx.env, oauth.Env()...), "ANTHROPIC_API_KEY=")
	assertContains(t, "doctor's output", fx.runDrover(1, "doctor").stdout(), "found no login")
	writeFile(t, login, claudetest.FormatCredentials(0, time.Now().Add(-time.Hour)))
	fx.usePostgres()
	run := fx.runDrover(0, "run", key).assertOutput("subscription")

	pr := fx.requireSinglePullRequest()
	if pr.Draft || run.stdout() != pr.URL+"\n" {
		t.Errorf("got the output %q, expected the URL of a ready pull request: %+v", run.stdout(), pr)
	}
	assertContains(t, "the pull request", pr.Body, fmt.Sprintf("Closes #%s", key), "Logged in with")
	assertNotContains(t, "the pull request", pr.Body, claudetest.AccessToken(1))
	fx.assertLabels(key, "in-review")
	fx.assertChangedFiles(pr.Head, "README.md", "greeting.txt", "locked/a")
	assertContains(t, "README.md", fx.readBranchFile(pr.Head, "README.md"), "# shop\nIt greets.")
	if status := fx.assertState(key, "in-review"); status.CostUSD <= 0 {
		t.Errorf("got the cost $%g, expected a positive one", status.CostUSD)
	}
	if granted, rejected := oauth.RefreshCounts(); granted != 1 || rejected != 0 {
		t.Errorf("got %d granted and %d rejected refreshes, expected one granted", granted, rejected)
	}
	saved, _ := os.ReadFile(login)
	assertContains(t, "the user's login", string(saved), claudetest.RefreshToken(1))
	if _, err := os.Stat(outside); err == nil {
		t.Error("the agent wrote outside its workspace")
	}
	if !slices.ContainsFunc(model.Requests(), func(c claudetest.Conversation) bool {
		return hasRole(c, "reviewer") && strings.Contains(c.Prompt, "+hello")
	}) {
		t.Error("no reviewer's prompt contains the diff")
	}
}
