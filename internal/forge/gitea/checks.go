package gitea

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/forge"
)

func convertStatusState(state sdk.StatusState) forge.CheckState {
	switch state {
	case sdk.StatusSuccess, sdk.StatusWarning, "skipped":
		return forge.CheckSuccess
	case sdk.StatusFailure, sdk.StatusError:
		return forge.CheckFailure
	default:
		return forge.CheckPending
	}
}

// ListChecks implements forge.PullRequestLifecycle. It lists all statuses instead of the combined status, where a check can move between
// pages during pagination.
func (f *Forge) ListChecks(ctx context.Context, commit string) ([]forge.Check, error) {
	statuses, resp, err := readAllPages(func(s *sdk.Status) int64 { return s.ID }, func(page sdk.ListOptions) (statuses []*sdk.Status, resp *sdk.Response, err error) {
		// The default order is by timestamp with one-second resolution, so ties are unordered.
		resp, err = f.getJSON(ctx, f.apiPath("/commits/%s/statuses?sort=leastindex&page=%d&limit=%d", url.PathEscape(commit), page.Page, page.PageSize), &statuses)
		return statuses, resp, err
	})
	if err != nil {
		return nil, f.wrapRepositoryError(ctx, "listing the checks on "+commit, resp, err)
	}
	latest := map[string]*sdk.Status{}
	for _, s := range statuses {
		if before := latest[s.Context]; before == nil || s.ID > before.ID {
			latest[s.Context] = s
		}
	}
	var checks []forge.Check
	for _, s := range latest {
		checks = append(checks, forge.Check{
			Name: s.Context, State: convertStatusState(s.State), RunID: fmt.Sprintf("%s/%d", commit, s.ID), URL: f.resolveURL(s.TargetURL), Description: s.Description,
		})
	}
	slices.SortFunc(checks, func(a, b forge.Check) int { return strings.Compare(a.Name, b.Name) })
	return checks, nil
}

// resolveURL makes a root-relative link, as Gitea Actions uses, absolute.
func (f *Forge) resolveURL(link string) string {
	server, err := url.Parse(f.url)
	if err != nil || !strings.HasPrefix(link, "/") {
		return link
	}
	return server.Scheme + "://" + server.Host + link
}
