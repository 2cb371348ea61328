package gitlab_test

import (
	"testing"

	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
)

func TestConformance_FreeTier(t *testing.T) {
	t.Parallel()
	forgetest.Run(t, func(t testing.TB) forgetest.TestForge { return gitlabtest.NewServer(t, gitlabtest.Free) })
}

func TestConformance_PremiumTierWithSubPath(t *testing.T) {
	t.Parallel()
	forgetest.Run(t, func(t testing.TB) forgetest.TestForge {
		return gitlabtest.NewServerWithSubPath(t, gitlabtest.Premium, "/code/gitlab")
	})
}
