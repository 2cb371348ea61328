package github

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

func canPush(permission string) bool {
	return permission == "WRITE" || permission == "MAINTAIN" || permission == "ADMIN"
}

// CheckAccess implements forge.RepositoryClient. GitHub does not report the permissions of a fine-grained token or a
// fixed installation token, so their missing permissions are detected only when a write is rejected.
func (f *Forge) CheckAccess(ctx context.Context) (string, error) {
	r, err := f.postGraphQL(httpclient.AsRead(ctx), "query",
		"viewer {login} "+f.selectRepository("viewerPermission isPrivate isArchived hasIssuesEnabled"), nil)
	if err != nil {
		return "", err
	}
	data, err := decodeResponse[struct {
		Viewer     actor
		Repository *struct {
			ViewerPermission                        string // empty for an app
			IsPrivate, IsArchived, HasIssuesEnabled bool
		}
	}](f, r)
	if err != nil {
		return "", err
	}
	header, isClassic := r.header["X-Oauth-Scopes"]
	scopes := strings.Fields(strings.ReplaceAll(strings.Join(header, ","), ",", " "))
	var reason string
	missingPermissions := f.getInstallation().describeMissingPermissions(requiredPermissions)
	switch repository := data.Repository; {
	case repository == nil:
		return "", errIncomplete
	case repository.IsArchived:
		reason = "it is archived: unarchive it in its settings"
	case !repository.HasIssuesEnabled:
		reason = "its issues are disabled: enable them in its settings"
	case missingPermissions != "":
		reason = missingPermissions
	case repository.ViewerPermission != "" && !canPush(repository.ViewerPermission):
		reason = "that login may not push: give it the Write role"
	case isClassic && !slices.Contains(scopes, "repo") && (repository.IsPrivate || !slices.Contains(scopes, "public_repo")):
		reason = "the token lacks the repo scope: add it, or run `gh auth refresh --scopes repo`"
	default:
		return data.Viewer.Login, nil
	}
	return "", fmt.Errorf("%w: the login %s has insufficient access to the repository %s: %s", forge.ErrDenied, data.Viewer.Login, f.repo(), reason)
}

// CheckWriteAccess implements forge.RepositoryClient. It queries the permission of each login, because a member or a
// collaborator may have read-only access.
func (f *Forge) CheckWriteAccess(ctx context.Context, logins []string) (map[string]bool, error) {
	writers := map[string]bool{}
	for _, login := range logins {
		writers[login] = false
	}
	app, err := f.getAppLogin(ctx)
	if err != nil {
		return nil, err
	}
	// An app is never a collaborator, but drover must trust the plans and parts that it created itself.
	if _, isRequested := writers[app]; isRequested && app != "" && app != actionsLogin {
		writers[app] = true
	}
	userLogins := slices.DeleteFunc(slices.Sorted(maps.Keys(writers)), func(login string) bool { return !isValidName(login) })
	err = queryInBatches(ctx, &f.pageSizes.writers, userLogins, func(ctx context.Context, batch []string) error {
		var selection strings.Builder
		for i, login := range batch {
			fmt.Fprintf(&selection, " c%d: collaborators(login: %q, first: 1) {edges {permission node {login}}}", i, login)
		}
		r, err := f.postGraphQL(ctx, "query", f.selectRepository(selection.String()), nil)
		if err != nil {
			return err
		}
		r.Errors = slices.DeleteFunc(r.Errors, func(p graphQLError) bool { return p.Type == errorTypeNotFound && len(p.Path) == 2 })
		found, err := decodeRepository[map[string]struct {
			Edges []struct {
				Permission string
				Node       actor
			}
		}](f, r)
		for i, login := range batch {
			for _, edge := range found[fmt.Sprint("c", i)].Edges {
				writers[login] = strings.EqualFold(edge.Node.Login, login) && canPush(edge.Permission)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return writers, nil
}

// actionsLogin is shared by all workflows, including workflows that untrusted users can trigger.
const actionsLogin = "github-actions" + botSuffix

// getAppLogin returns the login of the app that drover is authenticated as, or "" for a personal token.
func (f *Forge) getAppLogin(ctx context.Context) (string, error) {
	if f.app.ID != 0 {
		_, err := f.GetToken(ctx, "")
		return f.getInstallation().Slug + botSuffix, err
	}
	if !strings.HasPrefix(f.token, installationTokenPrefix) {
		return "", nil
	}
	if cached := f.appLogin.Load(); cached != nil {
		return *cached, nil
	}
	r, err := f.postGraphQL(httpclient.AsRead(ctx), "query", "viewer {login}", nil)
	if err != nil {
		return "", err
	}
	data, err := decodeResponse[struct{ Viewer actor }](f, r)
	if err != nil {
		return "", err
	}
	login := strings.TrimSuffix(data.Viewer.Login, botSuffix) + botSuffix
	f.appLogin.Store(&login)
	return login, nil
}
