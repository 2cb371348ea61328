package azure_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/drover/drover/internal/forge/azure/azuretest"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
)

var filter = sanitize.NewFilter(secret.NewFinder())

func TestConformance(t *testing.T) {
	t.Parallel()
	forgetest.Run(t, func(t testing.TB) forgetest.TestForge { return azuretest.NewServer(t) })
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual(t *testing.T, description string, actual, expected any) {
	t.Helper()
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s (-expected +got):\n%s", description, diff)
	}
}
