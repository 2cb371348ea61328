package azure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/microsoft/azure-devops-go-api/azuredevops/v7/build"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

func (f *Forge) buildURL(id int) string {
	return fmt.Sprint(f.projectURL(), "/_build/results?buildId=", id)
}

func (f *Forge) buildPath(id int) string { return f.projectAPIURL(fmt.Sprint("build/builds/", id)) }

// CheckSetup returns a warning if the token lacks the Build scope, and "" otherwise.
func (f *Forge) CheckSetup(ctx context.Context) (string, error) {
	err := f.doRequest(ctx, request{operation: "listing pipelines", path: f.projectAPIURL("build/definitions"), query: url.Values{"$top": {"1"}}}, nil)
	if errors.Is(err, forge.ErrDenied) {
		return "AZURE_DEVOPS_PAT may not read builds, so a repair gets no log: give it the scope Build (read and execute)", nil
	}
	return ignoreNotFound("", err)
}

// isInaccessible reports whether err means that a build or pipeline was deleted or is not visible to the token.
func isInaccessible(err error) bool {
	return errors.Is(err, forge.ErrNotFound) || errors.Is(err, forge.ErrDenied)
}

// readBuildState returns the state of build id. An inaccessible build is pending.
func (f *Forge) readBuildState(ctx context.Context, id int) (forge.CheckState, error) {
	var b build.Build
	err := f.doRequest(ctx, request{operation: fmt.Sprint("reading build ", id), path: f.buildPath(id)}, &b)
	if isInaccessible(err) {
		return forge.CheckPending, nil
	}
	switch results := build.BuildResultValues; deref(b.Result) {
	case results.Succeeded, results.PartiallySucceeded:
		return forge.CheckSuccess, err
	case results.Failed, results.Canceled:
		return forge.CheckFailure, err
	}
	return forge.CheckPending, err
}

// WriteCheckLog implements forge.PullRequestLifecycle. For a build, it writes the error messages and the logs of the failed steps.
func (f *Forge) WriteCheckLog(ctx context.Context, check forge.Check, w io.Writer) error {
	if _, err := fmt.Fprintln(w, check.Description); err != nil {
		return err
	}
	id := parseRunRef(check).buildID
	if id == 0 {
		return nil
	}
	err := f.writeBuildLog(ctx, id, w)
	if isInaccessible(err) {
		_, err = fmt.Fprintln(w, "The log cannot be read:", err)
	}
	return err
}

func (f *Forge) writeBuildLog(ctx context.Context, id int, w io.Writer) error {
	operation := fmt.Sprint("reading the log of build ", id)
	var timeline build.Timeline
	if err := f.doRequest(ctx, request{operation: operation, path: f.buildPath(id) + "/timeline"}, &timeline); err != nil {
		return err
	}
	for _, step := range deref(timeline.Records) {
		if result := deref(step.Result); result != build.TaskResultValues.Failed && result != build.TaskResultValues.Canceled {
			continue
		}
		for _, issue := range deref(step.Issues) {
			if _, err := fmt.Fprintf(w, "%s: %s: %s\n", deref(step.Name), deref(issue.Type), deref(issue.Message)); err != nil {
				return err
			}
		}
		// A job's log repeats those of all its steps.
		if deref(step.Type) == "Task" && step.Log != nil {
			if err := f.doRequest(httpclient.AsStream(ctx), request{operation: operation, path: fmt.Sprint(f.buildPath(id), "/logs/", deref(step.Log.Id))}, w); err != nil {
				return err
			}
		}
	}
	return nil
}

// RerunCheck implements forge.Rerunner.
func (f *Forge) RerunCheck(ctx context.Context, check forge.Check) (bool, error) {
	var err error
	switch r := parseRunRef(check); {
	case r.isPolicy:
		err = f.requeueEvaluation(ctx, r.id)
	case r.buildID != 0:
		err = f.doRequest(ctx, request{
			operation: fmt.Sprint("retrying build ", r.buildID), method: http.MethodPatch, path: f.buildPath(r.buildID), query: url.Values{"retry": {"true"}}, body: build.Build{},
		}, nil)
	default:
		return false, nil
	}
	if isPermanentClientError(err) { // the token lacks permission, or the pipeline does not support retries
		return false, nil
	}
	return err == nil, err
}
