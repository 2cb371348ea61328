package github

import (
	"context"
	"net/http"
	"strings"

	"github.com/drover/drover/internal/httpclient"
)

// The prefixes of tokens.
const (
	installationTokenPrefix = "ghs_"
	fineGrainedTokenPrefix  = "github_pat_"
)

// CheckSetup implements forge.SetupChecker.
func (f *Forge) CheckSetup(ctx context.Context) (string, error) {
	if err := f.CheckProject(ctx); err != nil {
		return "", err
	}
	app, err := f.getAppLogin(ctx)
	switch {
	case err != nil:
		return "", err
	case f.app.ID != 0:
		if missing := f.getInstallation().describeMissingPermissions(ciPermissions); missing != "" {
			return "drover may be unable to read CI results or to re-run jobs, because " + missing, nil
		}
	case app == actionsLogin:
		return "with the GITHUB_TOKEN of an Actions run, pushes start no CI and the plans that drover creates count as untrusted: " +
			"use a user's token, or an App's", nil
	case app != "":
		return "the token is an App's installation token, which expires within an hour: set forge.app_id and forge.private_key_file, and drover renews it", nil
	case strings.HasPrefix(f.token, fineGrainedTokenPrefix):
		return f.describeFineGrainedToken(ctx)
	}
	return "", nil
}

func (f *Forge) describeFineGrainedToken(ctx context.Context) (string, error) {
	_, _, err := f.sendRequest(ctx, http.MethodGet, f.restURL("/actions/runs?per_page=1"), nil)
	if httpclient.HasStatus(err, http.StatusForbidden) {
		return `the token cannot follow CI in GitHub Actions: give it the permission "Actions: read and write"`, nil
	}
	return "on a private repository, a fine-grained token sees check runs from outside GitHub Actions only as one combined state, " +
		"without logs: if CI reports such checks, use a classic token or an App", err
}
