package gitlab

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "gitlab.com/gitlab-org/api/client-go/v3"

	"github.com/drover/drover/internal/forge"
)

func (f *Forge) getProject(ctx context.Context) (*sdk.Project, error) {
	project, _, err := f.api.Projects.GetProject(f.repo, nil, sdk.WithContext(ctx))
	return project, f.wrapError("reading "+f.repo, err)
}

// CheckAccess implements forge.RepositoryClient.
func (f *Forge) CheckAccess(ctx context.Context) (string, error) {
	project, err := f.getProject(ctx)
	switch {
	case err != nil:
		return "", err
	case project.Archived:
		return "", fmt.Errorf("%w: %s is archived, so nothing can be pushed: unarchive the project at %s/edit", forge.ErrDenied, f.repo, f.Info().URL)
	case project.IssuesAccessLevel == sdk.DisabledAccessControl:
		return "", f.newFeatureDisabledError("issues")
	case project.MergeRequestsAccessLevel == sdk.DisabledAccessControl:
		return "", f.newFeatureDisabledError("merge requests")
	}
	user, _, err := f.api.Users.CurrentUser(sdk.WithContext(ctx))
	if err != nil {
		return "", f.wrapError("reading the authenticated user", err)
	}
	writers, err := f.CheckWriteAccess(ctx, []string{user.Username})
	if err != nil {
		return "", err
	}
	if !writers[user.Username] {
		return "", fmt.Errorf("%w: %s, whose token is in GITLAB_TOKEN, lacks the role Developer in %s: assign that role at %s/-/project_members",
			forge.ErrDenied, user.Username, f.repo, f.Info().URL)
	}
	return user.Username, f.checkScopes(ctx)
}

// checkScopes returns an error if the token lacks the api scope. It accepts OAuth and fine-grained tokens, which have
// no scopes to inspect.
func (f *Forge) checkScopes(ctx context.Context) error {
	token, _, err := f.api.PersonalAccessTokens.GetSinglePersonalAccessToken(sdk.WithContext(ctx))
	if code := sdk.StatusCode(err); code >= http.StatusBadRequest && code <= http.StatusNotFound {
		return nil
	} else if err != nil {
		return f.wrapError("reading the token's scopes", err)
	}
	if slices.Contains(token.Scopes, "api") || slices.Contains(token.Scopes, "granular") {
		return nil
	}
	return fmt.Errorf("%w: GITLAB_TOKEN lacks the scope api and has the scopes %s: %s", forge.ErrDenied, f.sanitizeMessage(strings.Join(token.Scopes, ", ")), f.formatTokenHint())
}

// CheckWriteAccess implements forge.RepositoryClient. Members inherited from ancestor groups and invited groups are included.
func (f *Forge) CheckWriteAccess(ctx context.Context, logins []string) (map[string]bool, error) {
	members, err := f.findMembers(ctx, logins)
	if err != nil {
		return nil, f.wrapError("listing the project's members", err)
	}
	writers := make(map[string]bool, len(logins))
	for _, login := range logins {
		writers[login] = slices.ContainsFunc(members, func(m *sdk.ProjectMember) bool {
			return strings.EqualFold(m.Username, login) && m.AccessLevel >= sdk.DeveloperPermissions && m.State == "active"
		})
	}
	return writers, nil
}

// findMembers lists all project members, or searches for each of logins if that takes fewer requests.
func (f *Forge) findMembers(ctx context.Context, logins []string) ([]*sdk.ProjectMember, error) {
	searches := slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(logins))), func(login string) bool { return login == "" })
	if len(searches) == 0 {
		return nil, nil
	}
	list := func(search string) func(...sdk.RequestOptionFunc) ([]*sdk.ProjectMember, *sdk.Response, error) {
		return func(o ...sdk.RequestOptionFunc) ([]*sdk.ProjectMember, *sdk.Response, error) {
			return f.api.ProjectMembers.ListAllProjectMembers(f.repo, &sdk.ListProjectMembersOptions{ListOptions: newListOptions(), Query: &search}, o...)
		}
	}
	members, first, err := list("")(sdk.WithContext(ctx))
	if err != nil || first.NextPage == 0 {
		return members, err
	}
	// GitLab omits the total above 10,000 results.
	if first.TotalPages > 0 && int(first.TotalPages) < len(searches) {
		return readAllPages(ctx, list(""))
	}
	for _, search := range searches {
		found, err := readAllPages(ctx, list(search))
		if err != nil {
			return nil, err
		}
		members = append(members, found...)
	}
	return members, nil
}
