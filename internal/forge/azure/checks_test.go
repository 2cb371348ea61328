package azure_test

import (
	"testing"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/azure/azuretest"
)

func TestFailedStatus_FailsCheckUnlessAdvisory(t *testing.T) {
	for name, c := range map[string]struct {
		status   string
		policies []azuretest.StatusPolicy
		expected []string
	}{
		"coverage without a policy":          {"codecoverage", nil, nil},
		"coverage with an optional policy":   {"codecoverage", []azuretest.StatusPolicy{{Genre: "ci", Name: "codecoverage"}}, nil},
		"coverage with a blocking policy":    {"codecoverage", []azuretest.StatusPolicy{{Genre: "CI", Name: "codecoverage", IsBlocking: true}}, []string{"ci/codecoverage red"}},
		"another pipeline's coverage blocks": {"codecoverage", []azuretest.StatusPolicy{{Genre: "nightly", Name: "codecoverage", IsBlocking: true}}, nil},
		"no policy":                          {"scan", nil, []string{"ci/scan red"}},
		"an optional policy":                 {"scan", []azuretest.StatusPolicy{{Genre: "ci", Name: "scan"}}, []string{"ci/scan green"}},
		"an optional and a blocking policy": {
			"scan", []azuretest.StatusPolicy{{Genre: "ci", Name: "scan", IsBlocking: true}, {Genre: "ci", Name: "scan"}}, []string{"ci/scan red"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPullRequestFixture(t, azuretest.WithStatusPolicies(c.policies...))
			p.SetPullRequestStatus(p.number, "ci", c.status, forge.CheckFailure)
			p.assertChecks(c.expected...)
		})
	}
}

func TestOptionalBuild_FailureCountsAsSuccess(t *testing.T) {
	p := newPullRequestFixture(t, azuretest.WithOptionalBuildPolicy("lint"))
	p.assertChecks()
	p.SetCheck(p.head, "lint", forge.CheckPending, "")
	p.assertChecks("lint pending")
	p.SetCheck(p.head, "lint", forge.CheckFailure, "")
	p.assertChecks("lint green")
	requireNoError(t, p.merge())
}
