package giteatest

import (
	"path"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/forge/forgetest"
)

// MakePrivate makes the repository of site private, with forgetest.UntrustedUser as a read-only collaborator.
func (s *Server) MakePrivate(t testing.TB, site forgetest.TestForge) {
	t.Helper()
	name := path.Base(site.NewClient().Info().Repo)
	if _, _, err := s.AdminClient().EditRepo(Organization, name, sdk.EditRepoOption{Private: new(true)}); err != nil {
		t.Fatal(err)
	}
	if _, err := s.AdminClient().AddCollaborator(Organization, name, string(forgetest.UntrustedUser), sdk.AddCollaboratorOption{Permission: new(sdk.AccessModeRead)}); err != nil {
		t.Fatal(err)
	}
}
