package github

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/httpclient"
)

// runHandle is the parsed form of forge.Check.RunID.
type runHandle struct {
	kind      string
	number    int64  // for REST
	id        string // for GraphQL
	timestamp int64  // distinguishes runs when a new result overwrites the old result
}

const (
	runKindJob      = "job" // of GitHub Actions
	runKindCheckRun = "check"
	runKindStatus   = "status"
)

func (r runHandle) String() string {
	return fmt.Sprintf("%s %d %s %d", r.kind, r.number, r.id, r.timestamp)
}

// parseRunHandle parses check.RunID. A malformed value is treated as a commit status without an ID.
func parseRunHandle(check forge.Check) (r runHandle) {
	if _, err := fmt.Sscan(check.RunID, &r.kind, &r.number, &r.id, &r.timestamp); err != nil {
		return runHandle{kind: runKindStatus}
	}
	return r
}

// WriteCheckLog implements forge.PullRequestLifecycle.
func (f *Forge) WriteCheckLog(ctx context.Context, check forge.Check, w io.Writer) error {
	r := parseRunHandle(check)
	if r.kind == runKindJob {
		resp, err := f.openResponse(httpclient.AsStream(ctx), http.MethodGet, f.restURL("/actions/jobs/%d/logs", r.number), nil)
		if err == nil {
			defer resp.Body.Close()
			return copyWithoutTimestamps(w, resp.Body)
		}
		// Logs expire, and a job that never started has none.
		if !httpclient.HasStatus(err, http.StatusForbidden, http.StatusNotFound, http.StatusGone) {
			return err
		}
	}
	text := check.Description
	if r.kind != runKindStatus {
		output, err := queryNode[struct{ Title, Summary, Text string }](ctx, f, r.id, "... on CheckRun {title summary text}")
		if err != nil && !errors.Is(err, forge.ErrNotFound) && !hasGraphQLError(err, matchType(errorTypeForbidden)) {
			return err
		}
		if parts := slices.DeleteFunc([]string{output.Title, output.Summary, output.Text}, func(s string) bool { return s == "" }); len(parts) > 0 {
			text = strings.Join(parts, "\n")
		}
	}
	_, err := io.WriteString(w, text)
	return err
}

// copyWithoutTimestamps copies log to w without the timestamp of each line. Memory use is bounded for any line length.
func copyWithoutTimestamps(w io.Writer, log io.Reader) error {
	timestampPattern := regexp.MustCompile(`^\x{FEFF}?\d{4}-\d\d-\d\dT[\d:.]+Z `)
	in, out := bufio.NewReaderSize(log, 64<<10), bufio.NewWriterSize(w, 64<<10)
	for startsLine := true; ; {
		chunk, err := in.ReadSlice('\n')
		if startsLine {
			chunk = chunk[len(timestampPattern.Find(chunk)):]
		}
		if _, err := out.Write(chunk); err != nil {
			return err
		}
		startsLine = err == nil
		if errors.Is(err, io.EOF) {
			return out.Flush()
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
}

// RerunCheck implements forge.Rerunner. For a job it re-runs all failed jobs of the workflow run, because GitHub
// rejects a re-run while the workflow is running. That rejection is transient, and is returned as ErrUnavailable.
func (f *Forge) RerunCheck(ctx context.Context, check forge.Check) (bool, error) {
	var address string
	switch r := parseRunHandle(check); r.kind {
	case runKindJob:
		address = f.restURL("/actions/runs/%s/rerun-failed-jobs", check.RerunGroup)
	case runKindCheckRun:
		address = f.restURL("/check-runs/%d/rerequest", r.number)
	default:
		return false, nil
	}
	_, _, err := f.sendRequest(ctx, http.MethodPost, address, nil)
	switch {
	case httpclient.HasStatus(err, http.StatusForbidden) && strings.Contains(err.Error(), "already running"):
		return false, fmt.Errorf("%w: %s cannot run again until the workflow has finished", forge.ErrUnavailable, f.sanitizeMessage(check.Name))
	case httpclient.HasStatus(err, http.StatusForbidden, http.StatusNotFound, http.StatusUnprocessableEntity):
		return false, nil
	}
	return err == nil, err
}
