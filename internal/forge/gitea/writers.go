package gitea

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/textutil"
)

// CheckWriteAccess implements forge.RepositoryClient. Only an admin may query another login's permission, but any user may list the
// assignable users. That list contains the writers and, depending on the server's version, some readers. A login that
// may be such a reader is verified separately.
func (f *Forge) CheckWriteAccess(ctx context.Context, logins []string) (map[string]bool, error) {
	assignable, err := f.listAssignableUsers(ctx)
	if err != nil {
		return nil, err
	}
	teams, err := f.readTeamMembers(ctx)
	if err != nil {
		return nil, err
	}
	writers := make(map[string]bool, len(logins))
	for _, login := range logins {
		writers[login] = containsLogin(assignable, login)
		if writers[login] && teams.needsVerification(login) {
			if writers[login], err = f.verifyWriteAccess(ctx, login); err != nil {
				return nil, err
			}
		}
	}
	return writers, nil
}

func (f *Forge) listAssignableUsers(ctx context.Context) ([]*sdk.User, error) {
	users, resp, err := f.newSDKClient(ctx).GetAssignees(f.owner, f.name)
	return users, f.wrapRepositoryError(ctx, "listing the writers", resp, err)
}

func containsLogin(users []*sdk.User, login string) bool {
	return slices.ContainsFunc(users, func(u *sdk.User) bool { return strings.EqualFold(u.UserName, login) })
}

func isWriteMode(mode sdk.AccessMode) bool {
	return mode == sdk.AccessModeWrite || mode == sdk.AccessModeAdmin || mode == sdk.AccessModeOwner
}

// teamMembers holds the visible membership of the teams with access to the repository. Gitea shows a team's members
// only to those members and to the organization's owners.
type teamMembers struct {
	writers, readers  []*sdk.User
	hiddenReaderTeams []string // names of the teams without push access whose members are not visible
	// hiddenWriterTeams names the teams whose members are not visible, and whose push access does not appear in a member's
	// permission.
	hiddenWriterTeams []string
	// mustVerifyAll is set if any assignable login may be a reader, regardless of the listed teams.
	mustVerifyAll bool
}

// needsVerification reports whether login may be assignable without having push access.
func (m teamMembers) needsVerification(login string) bool {
	return !containsLogin(m.writers, login) && (m.mustVerifyAll || len(m.hiddenReaderTeams) > 0 || containsLogin(m.readers, login))
}

// canPush reports whether t has write access to the code. It uses the team's overall permission if t lists no units,
// as on Gitea 29.
func canPush(t *sdk.Team) bool {
	return isWriteMode(sdk.AccessMode(t.UnitsMap["repo.code"])) || len(t.UnitsMap) == 0 && isWriteMode(t.Permission)
}

// makesAssignable reports whether membership in t can make a user assignable. It is false only for a read-only team
// without access to the units whose readers are assignable.
func (s serverTraits) makesAssignable(t *sdk.Team) bool {
	for unit, mode := range t.UnitsMap {
		assignsReaders := unit == "repo.pulls" || unit == "repo.issues" && s.assignsIssueReaders
		if isWriteMode(sdk.AccessMode(mode)) || assignsReaders && mode != string(sdk.AccessModeNone) {
			return true
		}
	}
	return len(t.UnitsMap) == 0 || isWriteMode(t.Permission)
}

func (f *Forge) readTeamMembers(ctx context.Context) (members teamMembers, err error) {
	traits, err := f.readServerTraits(ctx)
	if err != nil {
		return members, err
	}
	members.mustVerifyAll = traits.assignsAnyReader
	teams, resp, err := f.newSDKClient(ctx).GetRepoTeams(f.owner, f.name)
	if statusCode(resp) == http.StatusMethodNotAllowed { // the owner is a user, not an organization
		return members, nil
	}
	teams = slices.DeleteFunc(teams, func(t *sdk.Team) bool { return !traits.makesAssignable(t) || members.mustVerifyAll && !canPush(t) })
	if err != nil || !members.mustVerifyAll && !slices.ContainsFunc(teams, func(t *sdk.Team) bool { return !canPush(t) }) {
		return members, f.wrapRepositoryError(ctx, "listing the teams", resp, err)
	}
	for _, team := range teams {
		users, resp, err := readAllPages(func(u *sdk.User) int64 { return u.ID }, func(page sdk.ListOptions) ([]*sdk.User, *sdk.Response, error) {
			return f.newSDKClient(ctx).ListTeamMembers(team.ID, sdk.ListTeamMembersOptions{ListOptions: page})
		})
		switch {
		case err != nil && !isInaccessible(resp):
			return members, f.wrapError("listing the members of "+team.Name, resp, err)
		case canPush(team) && err != nil && !isWriteMode(team.Permission):
			members.hiddenWriterTeams = append(members.hiddenWriterTeams, team.Name)
		case canPush(team):
			members.writers = append(members.writers, users...)
		case err != nil:
			members.hiddenReaderTeams = append(members.hiddenReaderTeams, team.Name)
		default:
			members.readers = append(members.readers, users...)
		}
	}
	return members, nil
}

// verifyWriteAccess checks whether login is the owner, a collaborator with write access or an organization owner. It
// returns false if write access cannot be confirmed.
func (f *Forge) verifyWriteAccess(ctx context.Context, login string) (bool, error) {
	if strings.EqualFold(login, f.owner) {
		return true, nil
	}
	direct, resp, err := f.newSDKClient(ctx).CollaboratorPermission(f.owner, f.name, login)
	if err == nil && direct != nil && isWriteMode(direct.Permission) {
		return true, nil
	}
	if err == nil || isInaccessible(resp) {
		var orgPermissions *sdk.OrgPermissions
		if orgPermissions, resp, err = f.newSDKClient(ctx).GetOrgPermissions(f.owner, login); err == nil || isInaccessible(resp) {
			return err == nil && orgPermissions.IsOwner, nil
		}
	}
	return false, f.wrapError("reading the permissions of "+login, resp, err)
}

// CheckSetup returns a warning, with the fix, if writers may be misclassified as untrusted users. Otherwise it returns "".
func (f *Forge) CheckSetup(ctx context.Context) (string, error) {
	teams, err := f.readTeamMembers(ctx)
	if err != nil || !teams.mustVerifyAll && len(teams.hiddenReaderTeams) == 0 {
		return "", err
	}
	repo, err := f.getRepository(ctx)
	if err != nil {
		return "", err
	}
	const consequence = "users with write access may be treated as untrusted, because "
	// An admin can read every login's permission.
	switch isAdmin := repo.Permissions != nil && repo.Permissions.Admin; {
	case !isAdmin && teams.mustVerifyAll:
		return fmt.Sprintf(consequence+"Gitea 29 and later do not report write access to this login, and comments by untrusted users are ignored: "+
			"make it an admin of %s, and add it to each team that may push", f.fullName()), nil
	case !isAdmin:
		return fmt.Sprintf(consequence+"this login cannot list the members of a team without write access (%s): "+
			"add the login to that team, or make it an admin of %s", textutil.TruncateLine(strings.Join(teams.hiddenReaderTeams, ", "), 200), f.fullName()), nil
	case len(teams.hiddenWriterTeams) > 0:
		return fmt.Sprintf(consequence+"this login cannot list the members of a team with write access (%s): add it to that team",
			textutil.TruncateLine(strings.Join(teams.hiddenWriterTeams, ", "), 200)), nil
	}
	return "", nil
}
