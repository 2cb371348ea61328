package claim

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/testenv"
)

// createGitRemote creates a bare repository that lacks the features for which strategy has fallbacks.
func createGitRemote(t *testing.T, strategy writeStrategy) string {
	directory := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "git", "init", "--quiet", "--bare", "--template=", directory)
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1"}
	requireError(t, cmd.Run(), nil)
	config := "[core]\nbare = true\n[receive]\nautoGC = false\ndenyNonFastForwards = true\n"
	if strategy.isSequential {
		config += "advertiseAtomic = false\n"
	}
	if strategy.usesBranches {
		config += "hideRefs = refs/drover\n" // git rejects a push to a hidden ref
	}
	requireError(t, os.WriteFile(filepath.Join(directory, "config"), []byte(config), 0o600), nil)
	return directory
}

func TestAcquire_HasOneWinnerOnRealGit(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	for _, strategy := range []writeStrategy{{}, {usesBranches: true}, {isSequential: true}} {
		origin := createGitRemote(t, strategy)
		var managers [2]*Manager
		var leases [2]*Lease
		var errs [2]error
		for i, machine := range []string{"a", "b"} {
			mirror, err := git.OpenMirrorWithConfig(t.Context(), filepath.Join(t.TempDir(), "mirror.git"), t.TempDir(), git.MirrorConfig{Remote: origin, ObjectFormat: "sha1"})
			requireError(t, err, nil)
			managers[i] = &Manager{Remote: mirror, Self: Process{Machine: machine}, LeaseDuration: testLeaseDuration}
		}
		var race sync.WaitGroup
		for i, m := range managers {
			race.Go(func() { leases[i], errs[i] = m.Acquire(t.Context(), Snapshot{}, newRecord("1", "2")) })
		}
		race.Wait()

		winner := 0
		if errs[0] != nil {
			winner = 1
		}
		// The loser gets ErrRejected if the winner still has the ref locked.
		if loserErr := errs[1-winner]; errs[winner] != nil || !errors.Is(loserErr, ErrLost) && !errors.Is(loserErr, git.ErrRejected) {
			t.Fatalf("%+v: got the errors %v, expected nil and ErrLost", strategy, errs)
		}
		if actual := managers[winner].strategy.load(); actual != strategy {
			t.Errorf("got %+v, expected %+v", actual, strategy)
		}
		requireError(t, leases[winner].Renew(t.Context(), newRecord("1", "2")), nil)
		other := managers[1-winner]
		requireError(t, other.Remove(t.Context(), fetchSnapshot(t, other), []issue.Key{"1", "2"}), nil)
		requireError(t, leases[winner].Renew(t.Context(), newRecord("1", "2")), ErrLost)
	}
}
