package gitlab

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/tracker"
)

// CheckPushRules implements forge.PushRuleChecker.
func (f *Forge) CheckPushRules(ctx context.Context, sample forge.PushSample) (warnings []string, err error) {
	rules, _, err := f.api.Projects.GetProjectPushRules(f.repo, sdk.WithContext(ctx))
	switch {
	case sdk.HasStatusCode(err, http.StatusForbidden):
		return []string{"push rules, a Premium feature, were not checked: only a Maintainer can read them, at " + f.Info().URL + "/-/settings/repository"}, nil
	case sdk.HasStatusCode(err, http.StatusNotFound), err == nil && rules == nil: // the tier has no push rules, or none are configured
		return nil, nil
	case err != nil:
		return nil, f.wrapError("reading the push rules", err)
	}
	var user account
	if rules.CommitCommitterCheck || rules.CommitCommitterNameCheck || rules.MemberCheck {
		if user, err = f.readAccount(ctx); err != nil {
			return nil, err
		}
	}
	violations, warnings := f.evaluatePushRules(rules, sample, user)
	if len(violations) > 0 {
		return nil, errors.New("the push rules of " + f.repo + " would reject drover's pushes:\n" + strings.Join(violations, "\n"))
	}
	return warnings, nil
}

func (f *Forge) evaluatePushRules(rules *sdk.ProjectPushRules, sample forge.PushSample, user account) (violations, warnings []string) {
	if !matchesRule(rules.BranchNameRegex, sample.Branch) {
		violations = append(violations, fmt.Sprintf("a branch such as %s does not match `%s`: change the setting `branch`", sample.Branch, f.sanitizeMessage(rules.BranchNameRegex)))
	}
	for _, email := range slices.Compact([]string{sample.AuthorEmail, sample.CommitterEmail}) {
		if !matchesRule(rules.AuthorEmailRegex, email) {
			violations = append(violations, fmt.Sprintf("the address %s does not match `%s`: set git's user.email", email, f.sanitizeMessage(rules.AuthorEmailRegex)))
		}
		if rules.MemberCheck && !user.hasEmail(email) {
			warnings = append(warnings, fmt.Sprintf("a push rule rejects commits unless %s is a GitLab user's verified address: otherwise, set git's user.email", email))
		}
	}
	if rules.CommitCommitterCheck && !user.hasEmail(sample.CommitterEmail) {
		violations = append(violations, fmt.Sprintf("%s is not a verified address of %s: set git's user.email to a verified address", sample.CommitterEmail, f.sanitizeMessage(user.Username)))
	}
	if rules.CommitCommitterNameCheck && sample.AuthorName != user.Name {
		violations = append(violations, fmt.Sprintf("the author's name %q is not the account's: set git's user.name to %q", sample.AuthorName, f.sanitizeMessage(user.Name)))
	}
	if rules.RejectUnsignedCommits && !sample.IsSigned {
		violations = append(violations, "commits must be signed: set git's commit.gpgsign and user.signingkey")
	}
	if rules.RejectNonDCOCommits {
		violations = append(violations, "commits must have a Signed-off-by trailer, which drover does not add: turn off the rule that requires DCO certification")
	}
	const messageWarning = "a push rule rejects commit messages that %s `%s`, and drover does not adapt its messages: a push can fail after the agent has run"
	if rules.CommitMessageRegex != "" {
		warnings = append(warnings, fmt.Sprintf(messageWarning, "do not match", f.sanitizeMessage(rules.CommitMessageRegex)))
	}
	if rules.CommitMessageNegativeRegex != "" {
		warnings = append(warnings, fmt.Sprintf(messageWarning, "match", f.sanitizeMessage(rules.CommitMessageNegativeRegex)))
	}
	return violations, warnings
}

// matchesRule accepts value if pattern is empty, or is RE2 syntax that Go does not support.
func matchesRule(pattern, value string) bool {
	matches, err := regexp.MatchString(pattern, value)
	return matches || err != nil
}

// account is the user who owns the token.
type account struct {
	sdk.User
	verifiedEmails []string
}

// hasEmail also accepts the private commit address, whose host is a setting of the server.
func (a account) hasEmail(email string) bool {
	return tracker.ContainsLabel(a.verifiedEmails, email) || strings.HasPrefix(strings.ToLower(email), strings.ToLower(fmt.Sprintf("%d-%s@", a.ID, a.Username)))
}

func (f *Forge) readAccount(ctx context.Context) (account, error) {
	user, _, err := f.api.Users.CurrentUser(sdk.WithContext(ctx))
	if err != nil {
		return account{}, f.wrapError("reading the authenticated user", err)
	}
	login := account{User: *user, verifiedEmails: []string{user.Email, user.CommitEmail}}
	emails, err := readAllPages(ctx, f.api.Users.ListEmails)
	for _, email := range emails {
		if email.ConfirmedAt != nil {
			login.verifiedEmails = append(login.verifiedEmails, email.Email)
		}
	}
	return login, f.wrapError("listing the login's addresses", err)
}
