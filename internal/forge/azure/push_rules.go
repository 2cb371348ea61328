package azure

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/forge"
)

// authorEmailPolicyType is the ID of the repository policy "Commit author email validation".
const authorEmailPolicyType = "77ed4bd3-b063-4689-934a-175e4d0a78d7"

type authorEmailPolicy struct {
	IsEnabled, IsDeleted bool
	Settings             struct{ AuthorEmailPatterns []string }
}

// CheckPushRules implements forge.PushRuleChecker. The other repository policies depend on the files in a push.
func (f *Forge) CheckPushRules(ctx context.Context, sample forge.PushSample) (warnings []string, err error) {
	repo, err := f.getRepository(ctx)
	if err != nil {
		return nil, err
	}
	policies, err := readList[authorEmailPolicy](ctx, f, request{
		operation: "reading the repository's policies", path: f.projectAPIURL("git/policy/configurations"), version: apiVersion + "-preview.1",
		query: url.Values{"repositoryId": {repo.Id.String()}, "policyType": {authorEmailPolicyType}},
	})
	if isPermanentClientError(err) {
		return []string{"the policy on commit authors' addresses was not checked: " + err.Error()}, nil
	}
	for _, policy := range policies {
		if patterns := policy.Settings.AuthorEmailPatterns; policy.IsEnabled && !policy.IsDeleted && !allowsEmail(patterns, sample.AuthorEmail) {
			return nil, fmt.Errorf("the policy \"Commit author email validation\" would reject every push by drover: %s does not match %s; set git's user.email to an address that does",
				sample.AuthorEmail, f.sanitizeMessage(strings.Join(patterns, "; ")))
		}
	}
	return nil, err
}

// allowsEmail reports whether the wildcard patterns allow email. A pattern that starts with "!" excludes. The last
// match wins.
func allowsEmail(patterns []string, email string) bool {
	isAllowed := !slices.ContainsFunc(patterns, func(pattern string) bool { return !strings.HasPrefix(strings.TrimSpace(pattern), "!") })
	for _, pattern := range patterns {
		wildcard, isExclusion := strings.CutPrefix(strings.TrimSpace(pattern), "!")
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(wildcard))
		if matches, _ := regexp.MatchString("(?i)^"+expression+"$", email); matches { // a quoted expression always compiles
			isAllowed = !isExclusion
		}
	}
	return isAllowed
}
