package azure_test

import (
	"testing"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/azure/azuretest"
)

func TestCheckPushRules_AppliesTheAuthorEmailPolicy(t *testing.T) {
	t.Parallel()
	checker := azuretest.NewServer(t, azuretest.WithAuthorEmailPolicy("*@acme.example", "!bot*@acme.example", "bot.ci@acme.example")).NewClient().(forge.PushRuleChecker)
	for email, isAllowed := range map[string]bool{
		"Ann@ACME.example": true, "bot.ci@acme.example": true, "bot.x@acme.example": false, "ann@acme.example.org": false, "drover@localhost": false,
	} {
		_, err := checker.CheckPushRules(t.Context(), forge.PushSample{AuthorEmail: email})
		if isAllowed {
			requireNoError(t, err)
		} else {
			assertError(t, err, nil, email+" does not match")
		}
	}
}
