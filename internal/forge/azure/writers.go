package azure

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/git"
	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/webapi"
)

type identity struct {
	ID         string `json:"id"`
	UniqueName string `json:"uniqueName"`
}

// UnmarshalJSON also accepts the string form, "Name <login>".
func (i *identity) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &i.UniqueName)
	}
	type fields identity
	return json.Unmarshal(data, (*fields)(i))
}

func convertIdentity(ref *webapi.IdentityRef) identity {
	return identity{ID: deref(deref(ref).Id), UniqueName: deref(deref(ref).UniqueName)}
}

// resolveLogin returns the login of user and caches the identity ID for findPushers. The feeds may format a login as
// "Name <login>".
func (f *Forge) resolveLogin(user identity) string {
	name := user.UniqueName
	if inner, ok := strings.CutSuffix(name, ">"); ok {
		name = inner[strings.LastIndexByte(inner, '<')+1:]
	}
	if name != "" && user.ID != "" {
		f.identityIDs.Store(name, user.ID)
	}
	return name
}

// getCurrentUser returns the identity that owns the token.
func (f *Forge) getCurrentUser(ctx context.Context) (identity, error) {
	return f.currentUser.get(func() (identity, error) {
		var reply struct {
			AuthenticatedUser struct {
				ID         string
				Properties struct{ Account property }
			}
		}
		err := f.doRequest(ctx, request{operation: "reading the authenticated user", path: f.url + "/_apis/connectionData", version: apiVersion + "-preview.1"}, &reply)
		user := reply.AuthenticatedUser
		return identity{ID: user.ID, UniqueName: user.Properties.Account.String()}, err
	})
}

// pushWindow is how long a push counts as evidence of write access, and therefore how long revoked access can go
// undetected.
const pushWindow = 30 * 24 * time.Hour

// CheckWriteAccess implements forge.RepositoryClient. The writers are drover's own login and the users who pushed to the repository within
// pushWindow. Azure shows permissions only to a token that may also change them, and those permissions list a
// Stakeholder, who cannot push, as a contributor.
func (f *Forge) CheckWriteAccess(ctx context.Context, logins []string) (map[string]bool, error) {
	since := time.Now().Add(-pushWindow)
	unknown := func() []string {
		return slices.DeleteFunc(slices.Clone(logins), func(login string) bool { return login == "" || f.hasWrittenSince(login, since) })
	}
	if len(unknown()) > 0 {
		if err := f.findPushers(ctx, since, unknown); err != nil {
			return nil, err
		}
	}
	writers := map[string]bool{}
	for _, login := range logins {
		writers[login] = f.hasWrittenSince(login, since)
	}
	return writers, nil
}

func (f *Forge) hasWrittenSince(login string, since time.Time) bool {
	at, known := f.lastWriteTimes.Load(login)
	return known && at.(time.Time).After(since)
}

// findPushers reads the pushes since the previous scan. If that takes more pages than there are unknown logins, it
// queries each login instead.
func (f *Forge) findPushers(ctx context.Context, since time.Time, unknown func() []string) error {
	currentUser, err := f.getCurrentUser(ctx)
	if err != nil {
		return err
	}
	for _, login := range unknown() {
		if id, _ := f.identityIDs.Load(login); login == currentUser.UniqueName || id == currentUser.ID {
			f.lastWriteTimes.Store(login, time.Now())
		}
	}
	if read := f.pushesReadUntil.Load(); read != nil && read.After(since) {
		since = *read
	}
	var newest time.Time
	for pages, skip := 0, 0; pages < len(unknown()); pages++ {
		pushes, err := f.recordPushes(ctx, since, url.Values{"$skip": {strconv.Itoa(skip)}})
		if err != nil {
			return err
		}
		if len(pushes) == 0 { // a partial page may only reflect the server's page size limit
			f.pushesReadUntil.Store(&newest)
			return nil
		}
		if skip == 0 {
			newest = deref(pushes[0].Date).Time
		}
		skip += len(pushes)
	}
	_, err = mapConcurrently(ctx, unknown(), func(ctx context.Context, login string) ([]git.GitPush, error) {
		if id, seen := f.identityIDs.Load(login); seen {
			return f.recordPushes(ctx, since, url.Values{"searchCriteria.pusherId": {id.(string)}})
		}
		return nil, nil
	})
	return err
}

// recordPushes reads one page of the pushes that match criteria, newest first, and updates lastWriteTimes.
func (f *Forge) recordPushes(ctx context.Context, since time.Time, criteria url.Values) ([]git.GitPush, error) {
	query := url.Values{"$top": {"500"}, "searchCriteria.includeRefUpdates": {"true"}, "searchCriteria.fromDate": {since.UTC().Format(time.RFC3339)}}
	maps.Copy(query, criteria)
	pushes, err := readList[git.GitPush](ctx, f, request{operation: "listing pushes", path: f.repoAPIURL("/pushes"), query: query})
	for _, push := range pushes {
		if login, at := f.resolveLogin(convertIdentity(push.PushedBy)), deref(push.Date).Time; login != "" && !isPullRequestRefPush(push) && !f.hasWrittenSince(login, at) {
			f.lastWriteTimes.Store(login, at)
		}
	}
	return pushes, err
}

// isPullRequestRefPush reports whether push updated only refs under refs/pull/. A Reader can cause such a push by
// creating a pull request.
func isPullRequestRefPush(push git.GitPush) bool {
	updates := deref(push.RefUpdates)
	return len(updates) > 0 && !slices.ContainsFunc(updates, func(u git.GitRefUpdate) bool { return !strings.HasPrefix(deref(u.Name), "refs/pull/") })
}
