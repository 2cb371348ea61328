package gitlab_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
	"github.com/drover/drover/internal/testenv"
)

// glab is GitLab's official client, so its requests and expectations are independent of the fake server.
func TestGlab_InteroperatesWithAdapter(t *testing.T) {
	testenv.SkipIfShort(t)
	program := testenv.RequireProgram(t, "glab")
	f := newFixture(t, gitlabtest.Free)
	projectPath, host := t.TempDir(), strings.TrimPrefix(f.Options().URL, "http://")
	config := fmt.Sprintf("check_update: false\ntelemetry: false\nhost: %s\nhosts:\n  %[1]s:\n    api_protocol: http\n    api_host: %[1]s\n    token: %s\n", host, gitlabtest.Token)
	f.requireNoError(os.WriteFile(filepath.Join(projectPath, "config.yml"), []byte(config), 0o600))
	glab := func(args ...string) string {
		t.Helper()
		cmd := exec.Command(program, append(args, "--repo", f.forge.Info().URL)...)
		cmd.Dir, cmd.Env = projectPath, []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + projectPath, "GLAB_CONFIG_DIR=" + projectPath, "GITLAB_HOST=" + host, "NO_COLOR=1",
			"GLAB_CHECK_UPDATE=false", "GLAB_SEND_TELEMETRY=false", "GLAB_NO_PROMPT=true",
			// Route requests for any other host to the fake server.
			"HTTPS_PROXY=http://" + host, "HTTP_PROXY=http://" + host,
		}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("glab %s: %v\n%s", strings.Join(args, " "), err, out)
		}
		return string(out)
	}

	glab("issue", "create", "--title", "From glab", "--description", "Some text.\n/label ~quick", "--label", "status::ready", "--yes")
	issue := f.mustGetIssue("1")
	f.assertEqual("glab's issue", []any{issue.Title, issue.Body, issue.Labels}, []any{"From glab", "Some text.", []string{"status::ready", "quick"}})

	f.requireNoError(f.forge.UpdateIssueLabels(f.ctx, "1", []string{"status::in-review"}, []string{"status::ready"}))
	f.requireNoError(f.forge.CreateComment(f.ctx, "1", f.filter.SanitizeBody("From drover.\n/close")))
	view := glab("issue", "view", "1", "--comments")
	for _, expected := range []string{"state:\topen", "status::in-review", "From drover."} {
		if !strings.Contains(view, expected) {
			t.Errorf("glab's view lacks %q:\n%s", expected, view)
		}
	}

	f.openMergeRequest()
	glab("mr", "update", "1", "--draft")
	pr := f.getStatus().PullRequest
	f.assertEqual("the merge request", []any{pr.Title, pr.Draft}, []any{"A change", true})
}
