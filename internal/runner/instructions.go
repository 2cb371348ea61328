package runner

import (
	"cmp"
	"context"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/instructions"
)

// addInstructions gives call the repository's instructions at spec.Base that its prompt does not quote yet.
func (s *session) addInstructions(ctx context.Context, spec Spec, call *agent.Call) error {
	mirror := s.localRunner.Mirror
	set, err := instructions.Load(ctx, mirror, spec.Base)
	if err != nil {
		return err
	}
	if head := cmp.Or(spec.Draft.Tree, spec.Commit); head != spec.Base {
		if call.ChangedFiles, err = git.ListChangedPaths(ctx, mirror, spec.Base, head); err != nil {
			return err
		}
	}
	return set.PrepareCall(ctx, mirror, instructions.CallDirs{Workspace: s.Dir(), Home: s.home}, call)
}
