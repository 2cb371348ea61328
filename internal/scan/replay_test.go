package scan_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/drover/drover/internal/detect"
	"github.com/drover/drover/internal/git/gittest"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/scan"
	"github.com/drover/drover/internal/secret"
)

// TestScan_ReplaysHistory measures how often the guards block a repository's real commits. It logs each violation, and
// fails if a commit cannot be scanned. It runs none of the repository's code.
func TestScan_ReplaysHistory(t *testing.T) {
	source := os.Getenv("DROVER_REPLAY_REPOSITORY")
	if source == "" {
		t.Skip("DROVER_REPLAY_REPOSITORY is not set to the path of a git repository")
	}
	r, checkout := gittest.NewRepository(t), t.TempDir()
	scanner := &scan.Scanner{Git: r.Mirror, Secrets: secret.NewFinder()}
	if out, err := exec.CommandContext(t.Context(), "git", "clone", "--quiet", "--shared", "--no-checkout", source, checkout).CombinedOutput(); err != nil {
		t.Fatalf("git clone: %v\n%s", err, out)
	}
	if err := os.WriteFile(r.Dir+"/objects/info/alternates", []byte(checkout+"/.git/objects\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	commits := strings.Fields(r.RunGit("", "--git-dir="+checkout+"/.git", "rev-list", "--first-parent", "--max-count=101", "HEAD"))
	stopCount := 0
	for i, parent := range commits[1:] {
		r.RunGit("", "--git-dir="+checkout+"/.git", "--work-tree="+checkout, "checkout", "--quiet", "--force", parent)
		workspace := detect.Workspace(os.DirFS(checkout))
		scanner.Commands = append([]string{workspace.Setup, workspace.Lint}, workspace.Checks...)
		// Squash merge commits, since an agent's changeset is one commit.
		record := &job.Record{}
		record.BaseCommit, record.Head = parent, r.RunGit("Replay", "commit-tree", commits[i]+"^{tree}", "-p", parent)
		result, err := scanner.Scan(t.Context(), record)
		if err != nil {
			t.Fatal(err)
		}
		if len(result.Violations) > 0 {
			stopCount++
		}
		for _, violation := range result.Violations {
			t.Logf("%.9s %s %s", commits[i], violation.Kind, violation)
		}
	}
	t.Logf("%d of %d commits up to %.9s stop; the commands are %q", stopCount, len(commits)-1, commits[0], scanner.Commands)
}
