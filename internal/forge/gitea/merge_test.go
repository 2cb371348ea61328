package gitea_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/drover/drover/internal/forge"
)

// mergeWhenChecked retries Merge until Gitea has finished its conflict check.
func mergeWhenChecked(t *testing.T, f forge.PullRequestLifecycle, options forge.MergeOptions) (queued bool, err error) {
	t.Helper()
	waitUntil(t, func() bool {
		queued, err = f.MergePullRequest(t.Context(), 1, options)
		return err == nil || !strings.Contains(err.Error(), "still checking") && !errors.Is(err, forge.ErrBehind)
	})
	return queued, err
}

func TestMerge_RebaseReplaysCommitsOrReportsConflict(t *testing.T) {
	for baseFile, conflicts := range map[string]bool{"other.go": false, "cart.go": true} {
		t.Run(baseFile, func(t *testing.T) {
			r := newRepoFixture(t)
			r.openPullRequest()
			r.RunGit("switch", "main")
			r.pushFile(baseFile, "from the base\n")
			r.RunGit("switch", "topic")
			r.RunGit("merge", "--no-edit", "--strategy-option=ours", "main")
			_, err := mergeWhenChecked(t, r.newBotForge(), forge.MergeOptions{HeadCommit: r.pushFile("last.go", "last\n"), Method: forge.MethodRebase})
			if conflicts {
				if refusal, isRefusal := errors.AsType[*forge.MergeBlockedError](err); !isRefusal || !refusal.Manual || !strings.Contains(refusal.Reason, "merge.method") {
					t.Errorf("got %v, expected a manual MergeBlockedError that names merge.method", err)
				}
				return
			}
			requireNoError(t, err)
			r.RunGit("fetch", "origin")
			if log, expected := r.RunGit("log", "--format=%s", "origin/main"), "Write last.go\nWrite cart.go\nWrite other.go\nWrite README"; log != expected {
				t.Errorf("main has %q, expected %q", log, expected)
			}
		})
	}
}
