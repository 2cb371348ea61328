package doctor

import (
	"context"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/job"
)

// checkPushRules compares drover's commits and branch names with the forge's rules for pushes.
func (d *Doctor) checkPushRules(ctx context.Context) (warnings []string, err error) {
	identity, err := d.Mirror.ReadIdentity(ctx)
	if err != nil {
		return nil, err
	}
	if checker, ok := d.Forge.(forge.PushRuleChecker); ok {
		branch := job.BranchPattern(d.Config.Branch).GenerateName(&job.Record{Issue: "123", Title: "Sample title"}, func(string) bool { return false })
		warnings, err = checker.CheckPushRules(ctx, forge.PushSample{
			Branch: branch, AuthorName: identity.AuthorName, AuthorEmail: identity.AuthorEmail, CommitterEmail: identity.CommitterEmail, IsSigned: identity.IsSigned,
		})
	}
	if d.Config.Forge.Kind != config.ForgeLocal && (identity.AuthorEmail == git.FallbackEmail || identity.CommitterEmail == git.FallbackEmail) {
		warnings = append(warnings, "commits use the address "+git.FallbackEmail+", which a rule on the server may reject: set git's user.name and user.email")
	}
	return warnings, err
}
