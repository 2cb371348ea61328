package git

import (
	"errors"
	"path/filepath"
	"testing"
)

func TestPush_UpdatesRefOnlyFromExpectedCommit(t *testing.T) {
	const ref = "refs/drover/claims/1"
	f := newFixture(t)
	origin := filepath.Join(t.TempDir(), "origin.git")
	f.runGit("init", "--quiet", "--bare", "--template=", origin)
	f.runGitInMirror("config", "remote.origin.url", origin)
	writeRecord := func(text string) string {
		commit, err := f.mirror.WriteRecordCommit(t.Context(), text, nil)
		f.assertNoError(err)
		return commit
	}
	first, second, third := writeRecord("first"), writeRecord("second"), writeRecord("third")

	for _, step := range []struct {
		name           string
		update         RefUpdate
		expectedErr    error
		expectedCommit string
	}{
		{"create", RefUpdate{Ref: ref, New: first, CompareAndSwap: true}, nil, first},
		{"create an existing ref", RefUpdate{Ref: ref, New: second, CompareAndSwap: true}, ErrRejected, first},
		{"update", RefUpdate{Ref: ref, New: second, CompareAndSwap: true, Old: first}, nil, second},
		{"update from a stale commit", RefUpdate{Ref: ref, New: third, CompareAndSwap: true, Old: first}, ErrRejected, second},
		{"delete from a stale commit", RefUpdate{Ref: ref, CompareAndSwap: true, Old: first}, ErrRejected, second},
		{"non-fast-forward", RefUpdate{Ref: ref, New: third}, ErrRejected, second},
	} {
		if err := f.mirror.Push(t.Context(), []RefUpdate{step.update}); !errors.Is(err, step.expectedErr) {
			t.Errorf("%s: got the error %v, expected %v", step.name, err, step.expectedErr)
		}
		f.assertEqual(step.name, f.runGit("--git-dir", origin, "rev-parse", ref), step.expectedCommit)
	}
}
