package gitlab_test

import (
	"strings"
	"testing"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/gitlab/gitlabtest"
)

func TestCheckPushRules_ReportsRuleAndRemedy(t *testing.T) {
	f := newFixture(t, gitlabtest.Premium)
	checker := f.forge.(forge.PushRuleChecker)
	compliant := forge.PushSample{Branch: "feature/1", AuthorName: gitlabtest.Name, AuthorEmail: gitlabtest.Email, CommitterEmail: gitlabtest.Email, IsSigned: true}
	other := forge.PushSample{Branch: "drover/1", AuthorName: "drover", AuthorEmail: gitlabtest.UnverifiedEmail, CommitterEmail: gitlabtest.UnverifiedEmail}

	warnings, err := checker.CheckPushRules(f.ctx, other)
	f.requireNoError(err)
	f.assertEqual("a Developer is told that the rules are unread", len(warnings) == 1 && strings.Contains(warnings[0], "Maintainer"), true)

	for _, c := range []struct {
		rules              *sdk.ProjectPushRules
		sample             forge.PushSample
		violation, warning string
	}{
		{sample: other},
		{sample: compliant, rules: &sdk.ProjectPushRules{
			BranchNameRegex: "^feature/", AuthorEmailRegex: "^drover@", MemberCheck: true, CommitCommitterCheck: true, CommitCommitterNameCheck: true, RejectUnsignedCommits: true,
		}},
		{sample: forge.PushSample{CommitterEmail: "1-drover@users.noreply.example.invalid"}, rules: &sdk.ProjectPushRules{CommitCommitterCheck: true}},
		{sample: other, rules: &sdk.ProjectPushRules{BranchNameRegex: "^feature/"}, violation: "the setting `branch`"},
		{sample: other, rules: &sdk.ProjectPushRules{AuthorEmailRegex: "^drover@"}, violation: "user.email"},
		{sample: other, rules: &sdk.ProjectPushRules{CommitCommitterCheck: true}, violation: "not a verified address"},
		{sample: other, rules: &sdk.ProjectPushRules{CommitCommitterNameCheck: true}, violation: gitlabtest.Name},
		{sample: other, rules: &sdk.ProjectPushRules{RejectUnsignedCommits: true}, violation: "commit.gpgsign"},
		{sample: other, rules: &sdk.ProjectPushRules{RejectNonDCOCommits: true}, violation: "Signed-off-by"},
		{sample: other, rules: &sdk.ProjectPushRules{MemberCheck: true}, warning: gitlabtest.UnverifiedEmail},
		{sample: other, rules: &sdk.ProjectPushRules{CommitMessageRegex: "^JIRA-"}, warning: "do not match `^JIRA-`"},
		{sample: other, rules: &sdk.ProjectPushRules{CommitMessageNegativeRegex: "WIP"}, warning: "that match `WIP`"},
	} {
		f.UpdateSettings(func(s *gitlabtest.Settings) {
			s.Roles[gitlabtest.Login], s.PushRules = sdk.MaintainerPermissions, c.rules
		})
		warnings, err := checker.CheckPushRules(f.ctx, c.sample)
		if c.violation != "" {
			f.assertError(err, nil, c.violation)
		} else if text := strings.Join(warnings, "\n"); err != nil || !strings.Contains(text, c.warning) || (text == "") != (c.warning == "") {
			t.Errorf("rules %+v: got %q, %v, expected the warning %q", c.rules, text, err, c.warning)
		}
	}
}
