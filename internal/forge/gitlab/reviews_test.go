package gitlab_test

import (
	"slices"
	"testing"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
)

func TestChangeRequest_IsResolvedByRemovalOrBypass(t *testing.T) {
	for name, c := range map[string]struct {
		tier       gitlabtest.Tier
		act        func(*fixture)
		isResolved bool
	}{
		"untouched":               {gitlabtest.Premium, func(*fixture) {}, false},
		"on the free schema":      {gitlabtest.Free, func(*fixture) {}, false},
		"without a licence":       {gitlabtest.Premium, func(f *fixture) { f.UpdateSettings(func(s *gitlabtest.Settings) { s.Unlicensed = true }) }, false},
		"removed":                 {gitlabtest.Premium, func(f *fixture) { f.RemoveChangeRequest(forgetest.Writer, 1) }, true},
		"bypassed":                {gitlabtest.Premium, func(f *fixture) { f.SetBypass(1, true) }, true},
		"bypass removed":          {gitlabtest.Premium, func(f *fixture) { f.SetBypass(1, true); f.SetBypass(1, false) }, false},
		"repeated after a bypass": {gitlabtest.Premium, func(f *fixture) { f.SetBypass(1, true); f.RequestChanges(forgetest.Writer, 1, "") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.tier)
			f.openMergeRequest()
			f.RequestChanges(forgetest.Writer, 1, "Not this way")
			c.act(f)

			hasChangeRequest := slices.ContainsFunc(f.getStatus().ReviewComments, func(entry forge.ReviewComment) bool { return entry.RequestsChanges && !entry.Resolved })
			f.assertEqual("an unresolved request for changes", hasChangeRequest, !c.isResolved)
		})
	}
}
