package gitea

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// WriteCheckLog implements forge.PullRequestLifecycle. Only an Actions job has a log; for other checks it writes the description.
func (f *Forge) WriteCheckLog(ctx context.Context, check forge.Check, w io.Writer) error {
	var copied int64
	path, resp, err := f.findLogPath(ctx, check)
	if path != "" {
		copied, resp, err = f.copyLog(ctx, path, w)
	}
	// Logs expire, and a private repository's logs may be readable only by its owners.
	if err != nil && !isInaccessible(resp) {
		return f.wrapError("reading the log of "+check.Name, resp, err)
	}
	if copied > 0 {
		return nil
	}
	_, err = io.WriteString(w, check.Description)
	return err
}

func (f *Forge) copyLog(ctx context.Context, path string, w io.Writer) (int64, *sdk.Response, error) {
	resp, err := f.openRequest(httpclient.AsStream(ctx), http.MethodGet, path, nil)
	if err != nil {
		return 0, resp, err
	}
	defer resp.Body.Close()
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") { // the sign-in page
		return 0, resp, nil
	}
	copied, err := io.Copy(w, resp.Body)
	return copied, resp, err
}

// actionsJob identifies a job by the run and job numbers in its web URL.
type actionsJob struct{ run, job uint }

func (j actionsJob) runPath() string { return fmt.Sprint("/actions/runs/", j.run) }

func (j actionsJob) path() string { return fmt.Sprint(j.runPath(), "/jobs/", j.job) }

// findLogPath returns the path of the check's log, or "" if check is not a job in this repository. Any writer can set
// a check's URL, so only the numbers in the URL are used.
func (f *Forge) findLogPath(ctx context.Context, check forge.Check) (string, *sdk.Response, error) {
	var j actionsJob
	repo, numbers, _ := strings.Cut(check.URL, "/actions/runs/")
	if n, _ := fmt.Sscanf(numbers, "%d/jobs/%d", &j.run, &j.job); n != 2 || !strings.EqualFold(repo, f.Info().URL) {
		return "", nil, nil
	}
	commit, _, _ := strings.Cut(check.RunID, "/")
	id, resp, err := f.findJobID(ctx, commit, j)
	switch {
	case isInaccessible(resp): // Gitea 1.25 lists runs only to owners, and Forgejo lists no jobs before 16
		return f.findPublicLogPath(ctx, j)
	case id == 0:
		return "", resp, err
	}
	return f.apiPath("/actions/jobs/%d/logs", id), resp, nil
}

// findPublicLogPath returns the log download path of the job's web page. Web pages do not accept a token, so the path
// works only in a public repository. Forgejo's page redirects to the latest attempt.
func (f *Forge) findPublicLogPath(ctx context.Context, j actionsJob) (string, *sdk.Response, error) {
	page := f.webPath() + j.path()
	_, resp, err := f.sendRequest(ctx, http.MethodGet, page, nil)
	if err != nil {
		return "", resp, err
	}
	_, digits, _ := strings.Cut(resp.Request.URL.Path, j.path()+"/attempt/")
	if attempt, err := strconv.Atoi(digits); err == nil {
		page += fmt.Sprint("/attempt/", attempt)
	}
	return page + "/logs", resp, nil
}

// findJobID returns the API ID of job j, or 0.
func (f *Forge) findJobID(ctx context.Context, commit string, j actionsJob) (int64, *sdk.Response, error) {
	runs, resp, err := f.listActions(ctx, f.apiPath("/actions/runs?head_sha=%s&", url.QueryEscape(commit)))
	run := findIDByURLSuffix(runs, j.runPath())
	if run == 0 {
		return 0, resp, err
	}
	jobs, resp, err := f.listActions(ctx, f.apiPath("/actions/runs/%d/jobs?", run))
	// Forgejo's jobs have no URL, and their web pages are numbered by index in this list.
	if j.job < uint(len(jobs)) && jobs[j.job].URL == "" {
		return jobs[j.job].ID, resp, nil
	}
	return findIDByURLSuffix(jobs, j.path()), resp, err
}

// actionsEntry is a run or a job.
type actionsEntry struct {
	ID  int64  `json:"id"`
	URL string `json:"html_url"`
}

// findIDByURLSuffix returns the ID of the entry whose URL ends with suffix, or 0.
func findIDByURLSuffix(pages []actionsEntry, suffix string) int64 {
	for _, page := range pages {
		if strings.HasSuffix(page.URL, suffix) {
			return page.ID
		}
	}
	return 0
}

// actionsList decodes a list that is wrapped in an object or, for Forgejo's jobs, a bare array.
type actionsList []actionsEntry

func (l *actionsList) UnmarshalJSON(data []byte) error {
	var wrapped struct {
		Runs []actionsEntry `json:"workflow_runs"`
		Jobs []actionsEntry `json:"jobs"`
	}
	if json.Unmarshal(data, &wrapped) != nil {
		return json.Unmarshal(data, (*[]actionsEntry)(l))
	}
	*l = slices.Concat(wrapped.Runs, wrapped.Jobs)
	return nil
}

func (f *Forge) listActions(ctx context.Context, listing string) ([]actionsEntry, *sdk.Response, error) {
	return readAllPages(func(p actionsEntry) int64 { return p.ID }, func(page sdk.ListOptions) ([]actionsEntry, *sdk.Response, error) {
		var listed actionsList
		resp, err := f.getJSON(ctx, fmt.Sprintf("%spage=%d&limit=%d", listing, page.Page, page.PageSize), &listed)
		return listed, resp, err
	})
}

// isMissingActionsRoute reports whether resp is the plain-text 404 of a server version that lacks an Actions endpoint.
func isMissingActionsRoute(resp *http.Response) bool {
	return resp.StatusCode == http.StatusNotFound && strings.Contains(resp.Request.URL.Path, "/actions/runs/")
}
